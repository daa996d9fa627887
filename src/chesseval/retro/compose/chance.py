"""Random choices that the composers share."""

import random

import chess

from chesseval.retro.engine.position import Position


def random_square(squares: chess.Bitboard, rng: random.Random) -> chess.Square:
    """One of *squares*, at random."""
    return rng.choice(list(chess.scan_reversed(squares)))


def in_either_colour(position: Position, rng: random.Random) -> Position:
    """The position, or the same with the colours exchanged."""
    return rng.choice((position, Position.of(position.board().mirror(), not position.mover)))
