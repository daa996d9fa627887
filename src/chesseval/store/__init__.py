"""A results folder: every call, reply, attempt and verdict, in one SQLite file."""
