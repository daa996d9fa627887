"""What the tutor reads: a folder of texts, and the web where that is switched on."""

from chesseval.coach.library.search import Library, can_search

__all__ = ["Library", "can_search"]
