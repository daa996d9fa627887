"""The random baseline, and what it shares with the engines: none ever sees the key."""

import random
from collections.abc import Mapping
from typing import Any, ClassVar

import chess

from chesseval.board.facts import piece_name
from chesseval.board.fen import FEN_PATTERN
from chesseval.board.referee import read_position_command
from chesseval.core.errors import UsageError
from chesseval.core.messages import Feature, Form, Hint, Reply, Request, Stop, Usage
from chesseval.core.provider import Heartbeat, Provider
from chesseval.core.spec import ModelSpec

NO_TOKENS = Usage(0, 0)
DECLINED = Reply(
    "An engine has no answer to this question.",
    Stop.REFUSED,
    NO_TOKENS,
    stop_detail="not_an_engine_question",
)


class BaselinePlayer(Provider):
    """A free provider that goes by the position alone, to compare models with."""

    free = True
    features = frozenset({Feature.IMAGES, Feature.CHOICES, Feature.UCI})
    """With ``uci``, a game comes as UCI's ``position`` line instead of a prompt."""
    takes_model = False

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.model and not self.takes_model:
            raise UsageError(f"{spec.provider} takes no model name")
        if spec.reasons or spec.temperature is not None:
            raise UsageError(f"{spec.provider} takes no effort or temperature")


class Random(BaselinePlayer):
    """Guesses in the shape of the answer: a legal move, an option, a square."""

    keys: ClassVar[Mapping[str, Any]] = {"seed": int}

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        rng = random.Random(request.hint.seed + self.options.get("seed", 0))
        if request.choices:
            return Reply(rng.choice(request.choices), usage=NO_TOKENS)
        return reply_with(_guess(request.hint, board_in(request) or chess.Board(), rng))


def reply_with(text: str, engine: str = "") -> Reply:
    """Return a reply that gives this text as its final answer."""
    return Reply(f"FINAL ANSWER: {text}", usage=NO_TOKENS, served_model=engine)


def asks_for_a_move(hint: Hint) -> bool:
    """Whether the answer is a move. A user's own test names no form, and is taken to want one."""
    return hint.form is Form.MOVE or (hint.form is Form.TEXT and not hint.item)


def can_search(board: chess.Board) -> bool:
    """Whether an engine can search a position: it has a move, and is not impossible.

    An impossible position can crash an engine.
    """
    return not board.status() & ~chess.STATUS_INVALID_CASTLING_RIGHTS and any(board.legal_moves)


def board_in(request: Request) -> chess.Board | None:
    """Return the game so far, or the item's position, or the first FEN in the prompt."""
    if game := read_position_command(request.messages[-1].text):
        return game
    quoted = FEN_PATTERN.search(request.messages[-1].text)
    try:
        return chess.Board(request.hint.fen or (quoted[0] if quoted else ""))
    except ValueError:
        return None


def _guess(hint: Hint, board: chess.Board, rng: random.Random) -> str:
    if hint.options:
        return rng.choice(hint.options)
    pieces = {chess.square_name(square): piece for square, piece in board.piece_map().items()}
    squares = rng.sample(sorted(pieces), min(3, len(pieces)))
    moves = sorted(board.legal_moves, key=chess.Move.uci)
    if not (squares and moves):
        return "none"
    name = piece_name(pieces[squares[0]])
    move = rng.choice(moves)
    board.push(move)
    return {
        Form.SQUARES: rng.choice(chess.SQUARE_NAMES),
        Form.FEN: board.fen(),
        Form.PIECES: f"{name} at {squares[0]}",
        Form.ARRANGEMENT: f"{name}: {squares[:1]}",
        Form.LINES: ">".join(squares),
        Form.BATTERIES: ">".join(sorted(squares[:2])),
        Form.FORKS: f"{squares[0]}>{'-'.join(sorted(squares[1:]))}",
    }.get(hint.form, move.uci())
