"""Where men can go between obstacles, and in how many moves."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import chess
from chess import Bitboard, Color, PieceType, Square

from chesseval.retro.engine.position import attacks, behind, rank
from chesseval.retro.engine.unmoves import pawn_origins

NEVER = 99
"""The cost of what cannot be done. It exceeds every budget of moves or captures."""

_NOT_A, _NOT_H = ~chess.BB_FILE_A & chess.BB_ALL, ~chess.BB_FILE_H & chess.BB_ALL


def sideways(squares: Bitboard) -> Bitboard:
    """The squares one file to the left and to the right of *squares*."""
    return (squares & _NOT_A) >> 1 | (squares & _NOT_H) << 1


def pawn_attacks(pawns: Bitboard, color: Color) -> Bitboard:
    return sideways(behind(pawns, not color))


def steps(piece: PieceType, color: Color, squares: Bitboard) -> Bitboard:
    """The squares one shortest step from *squares*. Pawns step backward, capturing at will."""
    beside = sideways(squares)
    if piece == chess.PAWN:
        return behind(squares | beside, color) & ~chess.BB_BACKRANKS
    if piece == chess.KNIGHT:
        far = chess.shift_2_left(squares) | chess.shift_2_right(squares)
        return (beside << 16 | beside >> 16 | far << 8 | far >> 8) & chess.BB_ALL
    straight = 0 if piece == chess.BISHOP else beside | squares << 8 | squares >> 8
    diagonal = 0 if piece == chess.ROOK else beside << 8 | beside >> 8
    return (straight | diagonal) & chess.BB_ALL


@lru_cache(maxsize=1 << 16)
def region(piece: PieceType, color: Color, squares: Bitboard, walls: Bitboard) -> Bitboard:
    """Everywhere that a man gets from *squares* in any number of :func:`steps`."""
    while fresh := steps(piece, color, squares) & ~walls & ~squares:
        squares |= fresh
    return squares


@lru_cache(maxsize=1 << 14)
def distances(piece: PieceType, origins: Bitboard, walls: Bitboard) -> Sequence[int]:
    """For each square, the fewest moves in which anything but a pawn gets there."""
    table = [NEVER] * 64
    seen, front, moves = walls | origins, origins, 0
    while front:
        reached = 0
        for square in chess.scan_reversed(front):
            table[square] = moves
            reached |= attacks(piece, square, walls)
        front, moves = reached & ~seen, moves + 1
        seen |= front
    return bytes(table)


@lru_cache(maxsize=1 << 14)
def pawn_captures(color: Color, targets: Bitboard, walls: Bitboard) -> Sequence[int]:
    """For each file, the fewest captures with which its pawn reaches one of *targets*."""
    costs = dict.fromkeys(chess.scan_reversed(targets), 0)
    for number in range(8, 2, -1):
        on_rank = [square for square in costs if chess.BB_SQUARES[square] & rank(color, number)]
        for square in on_rank:
            for capture in (False, True):
                origins = pawn_origins(color, square, ~walls, capture=capture)
                cost = costs[square] + 1 if capture else costs[square]
                for origin in chess.scan_reversed(origins):
                    costs[origin] = min(costs.get(origin, NEVER), cost)
    return bytes(costs.get(home, NEVER) for home in chess.scan_forward(rank(color, 2)))


def cheapest_assignment(costs: Iterable[Sequence[int]]) -> int:
    """The least total when each row takes a column of its own, or ``NEVER``."""
    best = {0: 0}  # The least total so far, by the bit set of the columns that are taken.
    for row in costs:
        choices = [(1 << column, cost) for column, cost in enumerate(row) if cost < NEVER]
        earlier, best = best, {}
        for taken, total in earlier.items():
            for column, cost in choices:
                if not taken & column and total + cost < best.get(taken | column, NEVER):
                    best[taken | column] = total + cost
    return min(best.values(), default=NEVER)


def advance(color: Color, square: Square) -> int:
    """How many ranks a pawn on *square* has come."""
    return chess.square_rank(square) - 1 if color else 6 - chess.square_rank(square)
