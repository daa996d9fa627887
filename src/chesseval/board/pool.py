"""Engine processes that are replaced when they crash or hang: one alone, or a few for a loop."""

import asyncio
import os
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import TypeVar

from chess.engine import EngineError

from chesseval.board.engine import Engine

T = TypeVar("T")

SIZE = min(4, max(1, (os.cpu_count() or 1) // 2))
TIMEOUT = 60.0
"""Seconds for one search."""


class Supervisor:
    """Runs one thread's searches. The first starts the process, and any thread may close it."""

    def __init__(
        self, path: str | None = None, *, hash_mb: int | None = None, timeout: float = TIMEOUT
    ) -> None:
        self._path, self._hash_mb, self._timeout = path, hash_mb, timeout
        self._engine: Engine | None = None
        self._closed = False

    def run(self, search: Callable[[Engine], T]) -> T:
        """Return a search's result, or raise ``EngineError`` if a new process fails it too."""
        try:
            return self._try(search)
        except EngineError:
            if self._closed:
                raise
            return self._try(search)

    def close(self) -> None:
        self._closed = True
        self._kill()

    def _try(self, search: Callable[[Engine], T]) -> T:
        engine = self._engine = self._engine or Engine(self._path, hash_mb=self._hash_mb)
        watchdog = threading.Timer(self._timeout, self._kill)
        try:
            if self._closed:  # While the process was starting.
                raise EngineError("the engine was closed")
            watchdog.start()
            return search(engine)
        except (EngineError, CancelledError) as error:  # python-chess's loop may end under it.
            overdue = self._engine is None and not self._closed
            self._kill()
            cause = f"a search took over {self._timeout:g} s" if overdue else str(error)
            raise EngineError(cause or "the engine's process ended") from None
        except BaseException:
            self._kill()  # It may still be searching.
            raise
        finally:
            watchdog.cancel()

    def _kill(self) -> None:
        """End the process, which frees the thread that waits for it."""
        engine, self._engine = self._engine, None
        if engine:
            engine.close()


class Pool:
    """Supervisors for one event loop. A process starts only when a search finds none idle."""

    def __init__(self, supervisor: Callable[[], Supervisor] = Supervisor) -> None:
        self._supervisor = supervisor
        self._places = asyncio.Semaphore(SIZE)
        self._idle: list[Supervisor] = []

    async def run(self, work: Callable[[Supervisor], T]) -> T:
        """Do the work on a thread. To cancel it ends its engine."""
        async with self._places:
            supervisor = self._idle.pop() if self._idle else self._supervisor()
            try:
                result = await asyncio.to_thread(work, supervisor)
            except BaseException:
                supervisor.close()
                raise
            self._idle.append(supervisor)
            return result

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
