"""Say why a move is illegal, and what kind of mistake that shows."""

from typing import NamedTuple

import chess

from chesseval.board.moves import IllegalMoveError, MoveError, parse_move, side_name
from chesseval.traces.check.findings import Cause, Mistake
from chesseval.traces.check.mentions import shape
from chesseval.traces.check.tree import Node

_CAUSES = {  # By the move reader's words.
    "there is no ": Cause.NO_PIECE,
    " reach ": Cause.OUT_OF_REACH,
    "blocked by": Cause.BLOCKED,
    "'s own": Cause.OWN_PIECE,
    "nothing to capture": Cause.NO_VICTIM,
    "is pinned": Cause.PINNED,
    "the king ": Cause.KING_IN_CHECK,
    "to castle": Cause.CASTLING,
}
_MISTAKES = {
    Cause.NO_PIECE: Mistake.PHANTOM_PIECE,
    Cause.NO_VICTIM: Mistake.PHANTOM_PIECE,
    Cause.OUT_OF_REACH: Mistake.IMPOSSIBLE_GEOMETRY,
    Cause.BLOCKED: Mistake.IMPOSSIBLE_GEOMETRY,
    Cause.OWN_PIECE: None,
}


class Illegality(NamedTuple):
    """Why a move is illegal, and the kind of mistake that this shows."""

    cause: Cause
    reason: str
    mistake: Mistake | None


def illegality(move: str, node: Node) -> Illegality | None:
    """Return why a move is illegal, or None if it is legal or merely ambiguous."""
    try:
        parse_move(move, node.board)
    except IllegalMoveError as error:
        cause, reason = _cause(move, node.board, str(error))
        return Illegality(cause, reason, _mistake(move, node, cause))
    except MoveError:
        pass
    return None


def _cause(move: str, board: chess.Board, reason: str) -> tuple[Cause, str]:
    piece, _, target = shape(move)
    if target is None:
        return Cause.CASTLING, reason
    if piece and not board.pieces_mask(piece, board.turn):
        side = side_name(board.turn)
        return Cause.NO_PIECE, f"{side} has no {chess.piece_name(piece)}"
    return next((cause for words, cause in _CAUSES.items() if words in reason), Cause.OTHER), reason


def _mistake(move: str, node: Node, cause: Cause) -> Mistake | None:
    if cause not in _MISTAKES:
        return None
    # It would have been legal, had the line's own moves not changed the board.
    turn = node.board.turn
    earlier = (each if each.board.turn == turn else each.passed for each in node.path())
    if any(each.play(move) for each in earlier):
        return Mistake.STATE_DRIFT
    return _MISTAKES[cause]
