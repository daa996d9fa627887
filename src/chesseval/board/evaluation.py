"""An engine's evaluation of each position of a game."""

from functools import partial

import chess
from chess.engine import EngineError

from chesseval.board.engine import Engine, Supervisor
from chesseval.board.referee import game_outcome, position_command
from chesseval.core.messages import Request, Value

DECIDED = 1500
"""Centipawns. What a won game counts, and so the most that any position does."""
COMMAND = "evaluate "


class Evaluation(Value, frozen=True):
    """An engine's evaluation of one position, from White's side."""

    cp: int
    """Centipawns, from -1500 to 1500. A forced mate counts in full."""
    mate: int | None = None
    """Moves to a forced mate, negative if Black gives it."""
    best: str | None = None
    """The engine's move here, in UCI. None where the game is over."""


class Review(Value, frozen=True):
    """An engine's evaluations of a game."""

    engine: str
    depth: int
    evaluations: list[Evaluation]
    """The first position's, then one after each move."""


def review_request(game: chess.Board) -> Request:
    """Return what asks ``stockfish`` for a :class:`Review`, which it gives as JSON."""
    return Request.of(COMMAND + position_command(game))


def review(game: chess.Board, depth: int, supervisor: Supervisor) -> Review:
    """Evaluate each position on the way to this one."""
    board, evaluations = game.root(), []
    for move in game.move_stack:
        evaluations.append(supervisor.run(partial(_evaluate, board, depth)))
        board.push(move)
    if ended := game_outcome(board):
        evaluations.append(Evaluation(result_in_centipawns(ended.winner)))
    else:
        evaluations.append(supervisor.run(partial(_evaluate, board, depth)))
    return Review(supervisor.run(lambda engine: engine.name), depth, evaluations)


def result_in_centipawns(winner: chess.Color | None) -> int:
    """Return the evaluation of a finished game, from White's side."""
    return {chess.WHITE: DECIDED, chess.BLACK: -DECIDED, None: 0}[winner]


def _evaluate(board: chess.Board, depth: int, engine: Engine) -> Evaluation:
    lines = engine.analyse(board, depth=depth)
    if not lines:
        raise EngineError("it gave no evaluation")
    line = lines[0]
    centipawns = line.centipawns if board.turn == chess.WHITE else -line.centipawns
    mate = line.score.white().mate()
    return Evaluation(max(-DECIDED, min(DECIDED, centipawns)), mate, line.move.uci())
