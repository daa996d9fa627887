"""Tactics with one best move. Mates are proved on the board, and the rest by Stockfish."""

from collections.abc import Iterator
from typing import Any

import chess

from chesseval.board.engine import ScoredMove
from chesseval.board.mates import mating_moves
from chesseval.board.motifs import value_at
from chesseval.core.messages import Form
from chesseval.reading.tasks import Task
from chesseval.suites.fresh.generate.analyst import Analyst
from chesseval.suites.fresh.generate.moments import Moment

MIN_CHOICE = 8
"""Legal moves in a position, so that a guess is rarely right."""
GAP = 250
"""Centipawns between the best move and the second."""
DECISIVE = 200
"""The evaluation from which a side counts as winning."""

_QUESTIONS = {
    "short_tactics_mate_in_1": "The side to move has exactly one move that mates. Which is it?",
    "short_tactics_mate_in_2": (
        "The side to move can force mate in two moves, and only one first move does so. "
        "Which is it?"
    ),
    "short_tactics_win": (
        "The side to move has one move that Stockfish rates as winning, and far above all others. "
        "Which is it?"
    ),
    "short_tactics_defence": (
        "The side to move has one move that keeps the game close, and Stockfish rates it far above "
        "all others. Which is it?"
    ),
}
TASK_TYPES = tuple(_QUESTIONS)
_MATES = {"short_tactics_mate_in_1": 1, "short_tactics_mate_in_2": 2}


def search(task_type: str, moments: list[Moment], analyst: Analyst) -> Iterator[Task]:
    """Yield the positions that have a tactic of this type, each with a different key."""
    keys = set()
    for moment in moments:
        lines = analyst.glance(moment.fen)
        if lines[0].move not in keys and (proof := _proof(task_type, moment, analyst)):
            keys.add(lines[0].move)
            yield Task(
                id="",
                fen=moment.fen,
                question=_QUESTIONS[task_type],
                answer=lines[0].move.uci(),
                form=Form.MOVE,
                task_type=task_type,
                category="Short Tactics",
                metadata={"source": moment.source} | proof,
            )


def _proof(task_type: str, moment: Moment, analyst: Analyst) -> dict[str, Any] | None:
    """Return why the glance's first move is the one best move, or None."""
    glance = analyst.glance(moment.fen)
    if (
        _task_type_of(moment, glance) != task_type
        or moment.board().legal_moves.count() < MIN_CHOICE
    ):
        return None
    if moves := _MATES.get(task_type):
        is_only = mating_moves(moment.board(), moves) == [glance[0].move]
        return {"mate_in": moves} if is_only else None

    def holds(lines: list[ScoredMove]) -> bool:
        return lines[0].move == glance[0].move and _task_type_of(moment, lines) == task_type

    confirmed = analyst.confirm(moment.fen, holds, lines=2)
    if not confirmed:
        return None
    best, second = (str(line.score.relative) for line in confirmed)
    return {"best": best, "second": second} | analyst.provenance


def _task_type_of(moment: Moment, lines: list[ScoredMove]) -> str | None:
    """Return the type of the tactic that a search shows. Taking back, or grabbing, is none."""
    mate = lines[0].score.relative.mate()
    if mate in _MATES.values():
        return f"short_tactics_mate_in_{mate}"
    if len(lines) < 2 or lines[0].move.to_square == moment.captured_on:
        return None
    best, second = lines[0].centipawns, lines[1].centipawns
    if best - second < GAP or second >= DECISIVE or best <= -DECISIVE:
        return None
    if _is_greedy(moment.board(), lines[0].move):
        return None
    return "short_tactics_win" if best >= DECISIVE else "short_tactics_defence"


def _is_greedy(board: chess.Board, move: chess.Move) -> bool:
    """Whether "take the biggest piece" finds the move, with no other to choose from."""
    gains = {other: value_at(board, other.to_square) for other in board.legal_moves}
    return gains.pop(move) > max(gains.values())
