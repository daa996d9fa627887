"""Baselines that see the position and the options, and never the key."""

import asyncio
import random
import re
from collections.abc import Mapping
from typing import Any, ClassVar

import chess
import chess.engine

from chesseval.board.engine import Engine, Line, find_stockfish
from chesseval.core.errors import Failure, ProviderError, UsageError
from chesseval.core.provider import Heartbeat, Provider
from chesseval.core.reply import Reply, Stop, Usage
from chesseval.core.request import Form, Hint, Request
from chesseval.core.spec import Count, ModelSpec

_FEN = re.compile(r"(?:[1-8KQRBNPkqrbnp]{1,8}/){7}[1-8KQRBNPkqrbnp]{1,8}(?: [wb] [KQkq-]+ \S\d?)?")
_NO_TOKENS = Usage(0, 0)


class Baseline(Provider):
    free = True
    features = frozenset({"images", "choices"})

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.model or spec.reasons or spec.temperature is not None:
            raise UsageError(f"{spec.provider} takes no model name, effort or temperature")


class Random(Baseline):
    """Guesses in the shape of the answer: a legal move, an option, a square."""

    keys: ClassVar[Mapping[str, Any]] = {"seed": int}

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        rng = random.Random(request.hint.seed + self.options.get("seed", 0))
        if request.choices:
            return Reply(rng.choice(request.choices), usage=_NO_TOKENS)
        return _answer(_guess(request.hint, _board(request) or chess.Board(), rng))


class Stockfish(Baseline):
    """Names the best move, or the nearest evaluation. It declines all else."""

    keys: ClassVar[Mapping[str, Any]] = {"depth": Count, "path": str}
    concurrency = 1

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._depth = self.options.get("depth", 12)
        self._engine: Engine | None = None
        self._turn = asyncio.Lock()

    def check(self) -> None:
        find_stockfish(self.options.get("path"))

    def identity(self) -> dict[str, Any]:
        with Engine(self.options.get("path")) as engine:
            return {"provider": "stockfish", "engine": engine.name, "depth": self._depth}

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        board, hint = _board(request), request.hint
        judges = bool(hint.options) and all(re.fullmatch(r"[-+]?\d+", o) for o in hint.options)
        plays = hint.form is Form.MOVE or (hint.form is Form.TEXT and not hint.item)
        line = await self._best_line(board) if board and (judges or plays) else None
        if line is None:
            text = "An engine has no answer to this question."
            return Reply(text, Stop.REFUSED, _NO_TOKENS, stop_detail="not_an_engine_question")
        if judges:
            score = line.score.white().score(mate_score=10_000)
            return _answer(min(hint.options, key=lambda option: abs(int(option) - score)))
        return _answer(line.move.uci())

    async def aclose(self) -> None:
        if self._engine:
            self._engine.close()
            self._engine = None

    async def _best_line(self, board: chess.Board) -> Line | None:
        if board.status() & ~chess.STATUS_INVALID_CASTLING_RIGHTS:
            return None  # An impossible position can crash the engine.
        async with self._turn:
            self._engine = self._engine or Engine(self.options.get("path"))
            try:
                lines = await asyncio.to_thread(self._engine.analyse, board, depth=self._depth)
            except chess.engine.EngineError as error:
                await self.aclose()
                raise ProviderError(f"Stockfish failed: {error}", Failure.UNAVAILABLE) from error
        return lines[0] if lines else None


def _answer(text: str) -> Reply:
    return Reply(f"FINAL ANSWER: {text}", usage=_NO_TOKENS)


def _board(request: Request) -> chess.Board | None:
    """Return the item's position, or else the first that the prompt gives as a FEN."""
    quoted = _FEN.search(request.messages[-1].text)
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
    piece = pieces[squares[0]]
    name = f"{chess.COLOR_NAMES[piece.color]} {chess.piece_name(piece.piece_type)}".title()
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
