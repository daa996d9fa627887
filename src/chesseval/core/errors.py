"""Errors that are shown to the user as one line, without a traceback."""


class ChessevalError(Exception):
    """A problem that the user can mend. The message names its cause."""


class UsageError(ChessevalError):
    """A bad option, model spec or input file, found before any call is made."""
