"""Stockfish as a model: at full depth, weakened under a seed, or weakened its own way."""

import random
import re
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import Annotated, Any, ClassVar, TypeVar

import chess
import msgspec
from chess.engine import EngineError, Limit
from msgspec import Meta

from chesseval.board import analysis, evaluation
from chesseval.board.engine import (
    POOL_SIZE,
    SEARCH_TIMEOUT,
    Engine,
    Pool,
    Supervisor,
    find_stockfish,
)
from chesseval.board.levels import HASH_MB, RUNGS, Level
from chesseval.board.referee import read_position_command
from chesseval.core.errors import Failure, ProviderError, UsageError
from chesseval.core.messages import Hint, Reply, Request
from chesseval.core.provider import Heartbeat
from chesseval.core.spec import Count, ModelSpec, Seconds
from chesseval.providers.baselines import (
    DECLINED,
    NO_TOKENS,
    BaselinePlayer,
    asks_for_a_move,
    board_in,
    can_search,
    reply_with,
)

T = TypeVar("T")

DEPTH = 12
MOVETIME = 0.01
STRENGTHS = ("depth", "level", "rung", "skill", "elo")
"""The keys that set its strength, of which a spec may give one."""
HIGHEST = {"level": 19, "rung": len(RUNGS) - 1, "skill": 20}

FromZero = Annotated[int, Meta(ge=0)]


class Stockfish(BaselinePlayer):
    """Plays a move, names the nearest evaluation, or analyses. It declines all else."""

    keys: ClassVar[Mapping[str, Any]] = {
        **dict.fromkeys(("level", "rung", "skill"), FromZero),
        **dict.fromkeys(("depth", "elo"), Count),
        **dict.fromkeys(("movetime", "search_timeout"), Seconds),
        "seed": int,
        "path": str,
    }
    concurrency = 4 * POOL_SIZE

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        options = self.options
        _check_strength(options)
        self._path, self._depth = options.get("path"), options.get("depth", DEPTH)
        self._level, self._native = _seeded_level(options), _native_options(options)
        hash_mb = HASH_MB if self._level else None
        timeout = options.get("search_timeout", SEARCH_TIMEOUT)
        self._pool = Pool(lambda: Supervisor(self._path, hash_mb=hash_mb, timeout=timeout))

    def check(self) -> None:
        find_stockfish(self._path)
        if self._native and self._refusal:
            raise UsageError(self._refusal)

    @cached_property
    def _refusal(self) -> str | None:
        """Why the engine refuses its options, if it does. Each version has its range of ``elo``."""
        with Engine(self._path) as engine:
            return engine.refusal(self._native)

    def identity(self) -> dict[str, Any]:
        strength = {k: v for k, v in self.options.items() if k not in ("path", "search_timeout")}
        with Engine(self._path) as engine:
            return {"provider": "stockfish", "engine": engine.name, "depth": self._depth} | strength

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        text = request.messages[-1].text
        try:
            return (
                await self._review(text)
                or await self._analyse(text)
                or await self._answer(board_in(request), request.hint)
            )
        except EngineError as error:
            raise ProviderError(f"Stockfish failed: {error}", Failure.UNAVAILABLE) from error

    async def aclose(self) -> None:
        self._pool.close()

    async def _review(self, text: str) -> Reply | None:
        """Return the review of a game, if the text asks for one."""
        if not text.startswith(evaluation.COMMAND):
            return None
        game = read_position_command(text.removeprefix(evaluation.COMMAND))
        if game is None:
            return None
        return _as_json(await self._pool.run(partial(evaluation.review, game, self._depth)))

    async def _analyse(self, text: str) -> Reply | None:
        """Return the best lines of a position, if the text asks for them."""
        asked = analysis.read_analysis_request(text)
        if asked is None:
            return None
        game, lines = asked
        if not can_search(game):
            return None
        return _as_json(await self._search(partial(analysis.analyse, game, self._depth, lines)))

    async def _search(self, search: Callable[[Engine], T]) -> T:
        return await self._pool.run(lambda supervisor: supervisor.run(search))

    async def _answer(self, board: chess.Board | None, hint: Hint) -> Reply:
        """Choose among evaluations if the options are numbers, or play a move, or decline."""
        judges = bool(hint.options) and all(re.fullmatch(r"[-+]?\d+", o) for o in hint.options)
        if board and can_search(board) and (judges or asks_for_a_move(hint)):
            return await self._search(partial(self._judge if judges else self._play, board, hint))
        return DECLINED

    def _judge(self, board: chess.Board, hint: Hint, engine: Engine) -> Reply:
        [line] = engine.analyse(board, depth=self._depth)
        score = line.score.white().score(mate_score=10_000)
        return reply_with(
            min(hint.options, key=lambda option: abs(int(option) - score)), engine.name
        )

    def _play(self, board: chess.Board, hint: Hint, engine: Engine) -> Reply:
        move: chess.Move | None
        if self._level:
            rng = random.Random(hint.seed + self.options.get("seed", 0))
            move = self._level.move(board, engine, rng)
        elif self._native:
            limit = Limit(time=self.options.get("movetime", MOVETIME))
            move = engine.play(board, limit, self._native)
        else:
            move = engine.analyse(board, depth=self._depth)[0].move
        if not move:
            raise EngineError("it played no move")
        return reply_with(move.uci(), engine.name)


def _as_json(value: object) -> Reply:
    return Reply(msgspec.json.encode(value).decode(), usage=NO_TOKENS)


def _check_strength(options: dict[str, Any]) -> None:
    given = [key for key in STRENGTHS if key in options]
    if len(given) > 1:
        raise UsageError(f"{' and '.join(given)} each set its strength: give one")
    for key, most in HIGHEST.items():
        if options.get(key, 0) > most:
            raise UsageError(f"{key} must be from 0 to {most}")
    if "movetime" in options and not _native_options(options):
        raise UsageError("movetime goes with skill or elo")
    if "seed" in options and not _seeded_level(options):
        raise UsageError("seed goes with level or rung")


def _seeded_level(options: dict[str, Any]) -> Level | None:
    if "rung" in options:
        return RUNGS[int(options["rung"])]
    return Level(options["level"]) if "level" in options else None


def _native_options(options: dict[str, Any]) -> dict[str, int]:
    if "elo" in options:
        return {"UCI_LimitStrength": True, "UCI_Elo": options["elo"]}
    return {"Skill Level": options["skill"]} if "skill" in options else {}
