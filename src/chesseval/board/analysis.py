"""The lines that an engine expects from one position, with their true scores."""

import chess
import msgspec
from chess.engine import EngineError

from chesseval.board.engine import Engine
from chesseval.core.messages import Request, Value

COMMAND = "analyse "


class EngineLine(Value, frozen=True):
    """The moves that an engine expects, and their score for the side that makes the first."""

    moves: tuple[str, ...]
    """In UCI."""
    cp: int | None = None
    """Centipawns, with no upper bound. None if there is a forced mate."""
    mate: int | None = None
    """Moves to a forced mate, negative if the other side gives it."""


class _Question(Value, frozen=True):
    fen: str
    moves: tuple[str, ...]
    lines: int
    chess960: bool = False


def analysis_request(game: chess.Board, lines: int = 1) -> Request:
    """Return what asks ``stockfish`` for its best lines where a game stands.

    The reply's text is a JSON list of :class:`EngineLine`, best first.
    """
    moves = tuple(move.uci() for move in game.move_stack)
    question = _Question(game.root().fen(), moves, lines, game.chess960)
    # With no cap, it would get one from a session but not from an agent, and be stored twice.
    return Request.of(COMMAND + msgspec.json.encode(question).decode(), max_tokens=1)


def read_analysis_request(text: str) -> tuple[chess.Board, int] | None:
    """Return the game and the number of lines, or None if the text is no such request."""
    if not text.startswith(COMMAND):
        return None
    try:
        question = msgspec.json.decode(text.removeprefix(COMMAND), type=_Question)
        game = chess.Board(question.fen, chess960=question.chess960)
        for move in question.moves:
            game.push_uci(move)
    except ValueError:
        return None
    return game, question.lines


def analyse(game: chess.Board, depth: int, lines: int, engine: Engine) -> list[EngineLine]:
    """Return the engine's best lines, best first, or raise ``EngineError`` if it gives none."""
    found = [
        EngineLine(
            tuple(move.uci() for move in moves), score.relative.score(), score.relative.mate()
        )
        for moves, score in engine.variations(game, depth=depth, lines=lines)
    ]
    if not found:
        raise EngineError("it gave no line")
    return found
