"""Whether a piece attacks, defends or pins, by the kindest reading that a player would allow."""

from functools import cache
from typing import Literal

import chess

from chesseval.traces.check.tree import Node

Action = Literal["attack", "defend", "cover", "pin", "bear on"]
"""To bear on a piece is to attack it, or to stand on a line with it."""


def acts(action: Action, node: Node, square: chess.Square, target: chess.Square) -> bool:
    """Whether the piece on a square acts on a target."""
    board = node.board
    if action == "pin":
        return _pins(board, square, target)
    if action == "bear on" and _is_on_a_line(board, square, target):
        return True
    return target in board.attacks(square) or _backs_up(board, square, target)


def move_acts(action: Action, node: Node, target: chess.Square) -> bool:
    """Whether the last move acts on a target: by its piece, an uncovered one, or as a shield."""
    before, board = node.before.board, node.board
    side = before.turn
    uncovered = board.attackers(side, target) - before.attackers(side, target)
    shut_out = before.attackers(not side, target) - board.attackers(not side, target)
    if action == "defend" and shut_out:
        return True
    return any(acts(action, node, square, target) for square in (node.move.to_square, *uncovered))


def is_pinned(board: chess.Board, square: chess.Square) -> bool:
    """Whether the piece shields any piece of its side, and not only the king."""
    attackers = board.attackers(not board.color_at(square), square)
    return any(_pins(board, attacker, square) for attacker in attackers)


@cache
def reaches(piece: chess.PieceType | None, square: chess.Square, target: chess.Square) -> bool:
    """Whether a piece other than a pawn can go from a square to a target on an empty board."""
    if piece in (None, chess.PAWN):
        return False
    alone = chess.BaseBoard.empty()
    alone.set_piece_at(square, chess.Piece(piece, chess.WHITE))
    return target in alone.attacks(square)


def _is_on_a_line(board: chess.Board, square: chess.Square, target: chess.Square) -> bool:
    return reaches(board.piece_type_at(square), square, target)


def _backs_up(board: chess.Board, square: chess.Square, target: chess.Square) -> bool:
    """Whether a piece sees the target through a king, or through pieces that move as it does."""
    between = chess.SquareSet(chess.between(square, target) & board.occupied)
    sliders = board.bishops | board.rooks | board.queens
    return _is_on_a_line(board, square, target) and all(
        chess.BB_SQUARES[each] & board.kings
        or (chess.BB_SQUARES[each] & sliders and _is_on_a_line(board, each, target))
        for each in between
    )


def _pins(board: chess.Board, square: chess.Square, target: chess.Square) -> bool:
    """Whether any piece of the target's side stands behind it."""
    lifted = board.copy(stack=False)
    lifted.remove_piece_at(target)
    behind = lifted.attacks_mask(square) & ~board.attacks_mask(square)
    return bool(behind & board.occupied_co[not board.color_at(square)])
