"""Scores for near misses. None of them enters the reward."""

from collections.abc import Sequence

import chess

from chesseval.core.attempt import Score
from chesseval.retro.grading.expected import EndingKey
from chesseval.retro.grading.grades import plies_right

_SHARE = Score("higher", is_rate=True, optional=True)
NEAR_MISSES = dict.fromkeys(("legal_plies", "men_right", "suffix_right", "witnesses"), _SHARE)


def game_scores(played: Sequence[str], placement: str, plies: int) -> dict[str, float]:
    """Score the legal beginning of a game, given in UCI, up to the length that was asked for."""
    board = chess.Board()
    for move in played[:plies]:
        board.push_uci(move)
    men = men_right(board, placement) if played else 0.0
    return {"legal_plies": board.ply() / plies, "men_right": men}


def men_right(board: chess.BaseBoard, placement: str) -> float:
    """Return the share of the diagram's men that stand on their squares."""
    diagram = chess.BaseBoard(placement).piece_map()
    return sum(board.piece_at(square) == man for square, man in diagram.items()) / len(diagram)


def suffix_scores(read: Sequence[str], expected: str, placement: str) -> dict[str, float]:
    """Score the share of an ending's plies that are right, counted from the last."""
    key = EndingKey.read(expected, placement)
    return {"suffix_right": plies_right(read, key) / len(key.events)}
