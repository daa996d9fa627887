"""What the page says of a call that failed."""

import logging

from chesseval import ChessevalError
from chesseval.toolkit import one_line

BROKEN_OFF = "the connection to the model broke off. Try again (the terminal has more)"

_BROKEN_STREAM = "the stream broke: "
"""How a provider's error begins when it goes on in the words of an HTTP library."""
_log = logging.getLogger(__name__)


def explained(error: Exception) -> str:
    """Return any error in words for a learner. What is meant for a programmer is logged."""
    if not isinstance(error, ChessevalError):
        _log.error("a fault in chesseval", exc_info=error)
        return f"{type(error).__name__} (the terminal has more)"
    message = one_line(str(error), 1000)
    if _BROKEN_STREAM in message:
        _log.warning("%s", message)
        return BROKEN_OFF
    return message
