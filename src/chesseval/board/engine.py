"""A UCI engine, searched so that every result repeats, and replaced when it crashes or hangs."""

import asyncio
import os
import shutil
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from tempfile import TemporaryFile
from types import TracebackType
from typing import NamedTuple, Self, TypeVar

import chess
import chess.engine
from chess.engine import EngineError

from chesseval.core.errors import UsageError
from chesseval.core.text import one_line

T = TypeVar("T")

MATE_SCORE = 100_000
"""Centipawns that a mate counts."""
POOL_SIZE = min(4, max(1, (os.cpu_count() or 1) // 2))
"""The most searches that a :class:`Pool` runs at once."""
SEARCH_TIMEOUT = 60.0
"""Seconds for one search."""


class ScoredMove(NamedTuple):
    """A move that the engine considered, with its evaluation."""

    move: chess.Move
    score: chess.engine.PovScore

    @property
    def centipawns(self) -> int:
        """From the mover's side. A mate outweighs any material."""
        return self.score.relative.score(mate_score=MATE_SCORE)


def find_program(name: str) -> str | None:
    """Return a program by its path or its name. Debian's engines are not on root's PATH."""
    name = os.path.expanduser(name)  # noqa: PTH111  A Path would drop a leading ./
    return shutil.which(name) or shutil.which(name, path="/usr/games")


def find_stockfish(path: str | None = None) -> str:
    """Return the program named here or in CHESSEVAL_STOCKFISH, else the one installed."""
    if named := path or os.environ.get("CHESSEVAL_STOCKFISH"):
        if found := find_program(named):
            return found
        raise UsageError(
            f"Stockfish was not found at {named}: correct the path, or install Stockfish"
        )
    if found := find_program("stockfish"):
        return found
    raise UsageError(
        "Stockfish was not found: install it (apt install stockfish, brew install stockfish) "
        "or name it in CHESSEVAL_STOCKFISH"
    )


class _GroupProtocol(chess.engine.UciProtocol):
    """Ends the process's group with it, for the process may be a script around the engine."""

    def process_exited(self) -> None:
        if self.transport and sys.platform != "win32":
            with suppress(OSError):
                os.killpg(self.transport.get_pid(), signal.SIGKILL)
        super().process_exited()


class Engine:
    """One engine's process, by default Stockfish's, for one thread at a time."""

    def __init__(self, path: str | None = None, *, hash_mb: int | None = None) -> None:
        program = find_stockfish(path)
        with TemporaryFile("w+", errors="replace") as errors:
            try:
                # In a group of its own, so that Ctrl-C lets a search finish.
                self._uci = chess.engine.SimpleEngine.popen(
                    _GroupProtocol, program, setpgrp=True, stderr=errors
                )
            except (OSError, EngineError) as error:
                errors.seek(0)
                reason = one_line(f"{str(error) or 'it does not answer'}. {errors.read(300)}")
                raise UsageError(f"{program} does not start as a UCI engine: {reason}") from None
        self.name = self._uci.id.get("name", "unnamed engine")
        self.options = self._uci.options
        if hash_mb and "Hash" in self._uci.options:
            self._uci.configure({"Hash": hash_mb})

    def analyse(
        self,
        board: chess.Board,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        lines: int = 1,
    ) -> list[ScoredMove]:
        """Return the best moves, best first; none if there is no legal move."""
        variations = self.variations(board, depth=depth, nodes=nodes, lines=lines)
        return [ScoredMove(moves[0], score) for moves, score in variations]

    def variations(
        self,
        board: chess.Board,
        *,
        depth: int | None = None,
        nodes: int | None = None,
        lines: int = 1,
    ) -> list[tuple[list[chess.Move], chess.engine.PovScore]]:
        """Like :meth:`analyse`, with all the moves that it expects in each line."""
        limit = chess.engine.Limit(depth=depth, nodes=nodes)
        # A new game clears the hash table, so no search depends on the one before.
        infos = self._uci.analyse(board, limit, multipv=lines, game=object())
        return [(info["pv"], info["score"]) for info in infos if info.get("pv")]

    def play(
        self, board: chess.Board, limit: chess.engine.Limit, options: chess.engine.ConfigMapping
    ) -> chess.Move | None:
        """Return the move that it picks. On the clock, this does not repeat."""
        return self._uci.play(board, limit, options=options, game=object()).move

    def refusal(self, options: chess.engine.ConfigMapping) -> str | None:
        """Return why it would not take these options, if it would not."""
        try:
            self._uci.configure(options)
        except EngineError as error:
            return str(error)
        return None

    def close(self) -> None:
        self._uci.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self.close()


class Supervisor:
    """Runs one thread's searches. The first starts the process, and any thread may close it."""

    def __init__(
        self,
        path: str | None = None,
        *,
        hash_mb: int | None = None,
        timeout: float = SEARCH_TIMEOUT,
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
        self._places = asyncio.Semaphore(POOL_SIZE)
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
