"""Errors that are shown to the user as one line, without a traceback."""

from collections.abc import Iterable
from enum import Enum, auto


class ChessevalError(Exception):
    """A problem that the user can mend. The message names its cause."""


class UsageError(ChessevalError):
    """A bad option, model spec or input file, found before any call is made."""


class StoreError(ChessevalError):
    """The results folder cannot be read or written."""


class DataUnavailable(ChessevalError):
    """A suite's items are not on this machine. The message says how to get them."""


class NotNeeded(ChessevalError):
    """An attempt was not made, because its gate had already decided."""


class Stopped(ChessevalError):
    """The run sends no more calls. What is stored stays, and the same command carries on."""


class Failure(Enum):
    """The classes of failed call, each with its own remedy."""

    RATE_LIMIT = auto()  # Slow down, wait and ask again.
    UNAVAILABLE = auto()  # A server error. Nothing was billed: ask again.
    UNREACHABLE = auto()  # No connection was made: ask again.
    DROPPED = auto()  # It may have been billed: ask again, once.
    REJECTED = auto()  # This request will never succeed, though others may.
    FATAL = auto()  # No request will succeed: stop the run.


class ProviderError(ChessevalError):
    """A call failed. This is never the model's mistake."""

    def __init__(
        self,
        message: str,
        failure: Failure = Failure.REJECTED,
        retry_after: float | None = None,
        *,
        status: int | None = None,
    ) -> None:
        super().__init__(message)
        self.failure = failure
        self.retry_after = retry_after
        self.status = status
        """The HTTP status that the server answered with, if any."""
        self.names_fault = False
        """Whether its server says which part of a request it objects to."""
        self.billed = failure is Failure.DROPPED
        """Whether the call may have been billed."""


class BadValue(ValueError):
    """A row cannot be used. The message is the reason, without the file and the line."""


def unknown(kind: str, name: str, known: Iterable[str]) -> UsageError:
    """Return the error for an unknown name, with the nearest known one."""
    from difflib import get_close_matches

    known = sorted(map(str, known))
    nearest = get_close_matches(name, known, n=1, cutoff=0.5)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return UsageError(f"unknown {kind} {name!r}.{guess} Known: {', '.join(known)}")
