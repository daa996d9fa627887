"""What the page says of a call that failed."""

import logging

from chesseval import ChessevalError
from chesseval.toolkit import one_line


def explained(error: Exception) -> str:
    """Even a fault in the code must end the page's wait."""
    if isinstance(error, ChessevalError):
        return one_line(str(error), 1000)
    logging.getLogger(__name__).error("a fault in chesseval", exc_info=error)
    return f"{type(error).__name__} (the terminal has more)"
