"""Any UCI engine as a player: ``uci/PATH``, with the engine's own options as keys."""

from collections.abc import Mapping
from functools import cached_property, partial
from pathlib import PurePath
from typing import Any, ClassVar, NamedTuple

import chess
from chess.engine import ConfigValue, EngineError, Limit
from msgspec.structs import replace

from chesseval.board.engine import POOL_SIZE, SEARCH_TIMEOUT, Engine, Pool, Supervisor, find_program
from chesseval.core.errors import Failure, ProviderError, UsageError, unknown
from chesseval.core.messages import Reply, Request
from chesseval.core.prompting import is_general
from chesseval.core.provider import Heartbeat
from chesseval.core.spec import Count, ModelSpec, Seconds, convert
from chesseval.providers.baselines import (
    DECLINED,
    BaselinePlayer,
    asks_for_a_move,
    board_in,
    can_search,
    reply_with,
)

DEPTH = 8
"""The depth of a search, unless the spec sets a limit."""


class EngineSetup(NamedTuple):
    """An engine that has been seen to start and to take its options."""

    program: str
    name: str
    options: dict[str, ConfigValue]


class Uci(BaselinePlayer):
    """Plays the move that an engine finds within a depth, a number of nodes or a time."""

    keys: ClassVar[Mapping[str, Any]] = {
        **dict.fromkeys(("depth", "nodes"), Count),
        **dict.fromkeys(("movetime", "search_timeout"), Seconds),
    }
    takes_model = True
    concurrency = 4 * POOL_SIZE

    @classmethod
    def short_name(cls, model: str) -> str:
        return PurePath(model).name

    def __init__(self, spec: ModelSpec) -> None:
        if not spec.model:
            raise UsageError("name the engine's program, as in uci/lc0 or uci//opt/maia/lc0")
        ours = {k: v for k, v in spec.extra.items() if k in self.keys or is_general(k)}
        super().__init__(replace(spec, extra=ours))
        self.spec = spec
        self._given = {key: value for key, value in spec.extra.items() if key not in ours}
        depth, nodes, seconds = map(self.options.get, ("depth", "nodes", "movetime"))
        has_limit = depth or nodes or seconds
        self._limit = Limit(time=seconds, depth=depth if has_limit else DEPTH, nodes=nodes)
        timeout = self.options.get("search_timeout", SEARCH_TIMEOUT + (seconds or 0))
        self._pool = Pool(lambda: Supervisor(self._setup.program, timeout=timeout))

    def check(self) -> None:
        _ = self._setup  # It raises if the engine does not start, or refuses an option.

    def identity(self) -> dict[str, Any]:
        limit = {name: getattr(self._limit, name) for name in ("depth", "nodes", "time")}
        _, name, options = self._setup
        return super().identity() | limit | {"engine": name, "uci": options, "search_timeout": None}

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        board = board_in(request)
        if not (board and can_search(board) and asks_for_a_move(request.hint)):
            return DECLINED
        try:
            return await self._pool.run(lambda engine: engine.run(partial(self._play, board)))
        except (EngineError, UsageError) as error:
            # A new process has failed too, and each further try could take a minute.
            raise ProviderError(f"the engine failed twice: {error}", Failure.FATAL) from error

    async def aclose(self) -> None:
        self._pool.close()

    def _play(self, board: chess.Board, engine: Engine) -> Reply:
        move = engine.play(board, self._limit, self._setup.options)
        if not move:
            raise EngineError("it played no move")
        return reply_with(move.uci(), engine.name)

    @cached_property
    def _setup(self) -> EngineSetup:
        program = find_program(self.spec.model)
        if program is None:
            raise UsageError(
                f"there is no program {self.spec.model} that can be run: give a name on the PATH, "
                "as in uci/lc0, or a path, as in uci/./lc0 or uci//opt/lc0"
            )
        with Engine(program) as engine:
            options = dict(_option(engine, key, value) for key, value in self._given.items())
            if refusal := engine.refusal(options):
                raise UsageError(refusal)
            return EngineSetup(program, engine.name, options)


def _option(engine: Engine, key: str, value: object) -> tuple[str, ConfigValue]:
    """Return an option under the engine's own name. An underscore may stand for a space."""
    option = engine.options.get(key) or engine.options.get(key.replace("_", " "))
    if option is None:
        raise unknown("key", key, [*Uci.keys, *engine.options])
    try:
        return option.name, convert(key, value, bool) if option.type == "check" else str(value)
    except ValueError as error:
        raise UsageError(str(error)) from None
