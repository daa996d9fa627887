"""What the tutor reads: a folder of texts, and the web where that is switched on."""

from chesseval.coach.library.search import Library, is_search_installed

__all__ = ["Library", "is_search_installed"]
