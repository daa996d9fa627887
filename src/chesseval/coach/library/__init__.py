"""What the tutor reads: a folder of texts, and the web where that is switched on."""

from chesseval.coach.library.search import Library

__all__ = ["Library"]
