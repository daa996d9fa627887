"""The broker and its store: all that decides whether a call is made, and keeps its reply."""
