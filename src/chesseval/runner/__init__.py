"""The broker: all that decides whether a call is made, and makes it."""
