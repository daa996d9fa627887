"""A few engine processes for many games. One that crashes or hangs is replaced."""

import asyncio
import os
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import TypeVar

from chess.engine import EngineError

from chesseval.board.engine import Engine

T = TypeVar("T")

SIZE = min(4, max(1, (os.cpu_count() or 1) // 2))
TIMEOUT = 60.0
"""Seconds for one search."""


class Pool:
    """For one event loop. A process starts only when a search finds none idle."""

    def __init__(
        self, path: str | None = None, *, hash_mb: int | None = None, timeout: float = TIMEOUT
    ) -> None:
        self._path, self._hash_mb, self._timeout = path, hash_mb, timeout
        self._places = asyncio.Semaphore(SIZE)
        self._idle: list[Engine] = []

    async def run(self, search: Callable[[Engine], T]) -> T:
        """Return a search's result, or raise ``EngineError`` if a new process fails it too."""
        async with self._places:
            try:
                return await self._run_on(self._idle.pop() if self._idle else None, search)
            except EngineError:
                return await self._run_on(None, search)

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    async def _run_on(self, engine: Engine | None, search: Callable[[Engine], T]) -> T:
        engine = engine or await self._start()
        try:
            async with asyncio.timeout(self._timeout):
                result = await asyncio.to_thread(_guarded, search, engine)
        except BaseException as error:
            engine.close()  # This kills the process, and so frees the thread that waits for it.
            if isinstance(error, TimeoutError):
                raise EngineError(f"a search took over {self._timeout:g} s") from None
            raise
        self._idle.append(engine)
        return result

    async def _start(self) -> Engine:
        starting = asyncio.get_running_loop().run_in_executor(
            None, lambda: Engine(self._path, hash_mb=self._hash_mb)
        )
        try:
            return await asyncio.shield(starting)
        except asyncio.CancelledError:
            (await starting).close()  # Its thread would keep Python from exiting.
            raise


def _guarded(search: Callable[[Engine], T], engine: Engine) -> T:
    try:
        return search(engine)
    except CancelledError:  # python-chess's loop ended under the search; our own task goes on.
        raise EngineError("the engine's process ended") from None
