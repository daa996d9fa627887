"""Set up boards quickly: grading reads one item's FEN several times over."""

from functools import lru_cache

import chess

_parsed = lru_cache(maxsize=64)(chess.Board)


def board_of(fen: str | None) -> chess.Board:
    """Return a board of the caller's own, which is empty for None."""
    return _parsed(fen).copy(stack=False)
