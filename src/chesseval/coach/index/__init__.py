"""What strong players played in a position, or in positions like it. See docs/coach-index.md."""

from chesseval.coach.index.lookup import GameIndex, Precedent

__all__ = ["GameIndex", "Precedent"]
