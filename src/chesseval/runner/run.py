"""What all the calls of one run share: its record, its meter, and the order to stop."""

import asyncio
import platform
import re
import secrets
import shutil
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import requires, version
from typing import Any

from filelock import FileLock, Timeout

from chesseval.core.errors import ProviderError, Stopped, StoreError, UsageError
from chesseval.core.messages import Reply, Request
from chesseval.core.provider import Provider
from chesseval.core.settings import RunSettings
from chesseval.runner.money import Budget, OverBudget, Reservation, counted_cost, worst_case
from chesseval.store.records import RunInfo
from chesseval.store.store import Store, WriteQueue
from chesseval.store.unstored import restore_unstored

ROOM_FOR_A_REPLY = 256 * 1024
"""Bytes: a trace of 32,000 tokens, in the store and in its log."""


@dataclass
class Meter:
    """Running totals for the progress line. Reports count from the store instead."""

    jobs: int = 0
    done: int = 0
    reused: int = 0
    """Jobs done without a call."""
    in_flight: int = 0
    tokens: float = 0.0
    usd: float = 0.0
    unpriced: int = 0
    """Replies whose cost is unknown."""
    batched: int = 0
    """Calls that wait in a provider's batch."""

    def add(self, reply: Reply, streamed: float = 0.0) -> None:
        """Count a reply. ``streamed`` of its tokens were counted as they came."""
        if reply.replayed:
            return
        self.tokens += max(0, (reply.usage.output or 0) - streamed)
        if reply.cost.usd is None:
            self.unpriced += 1
        else:
            self.usd += reply.cost.usd


class Run:
    """What one run's calls share: the store, the record, the budget and the order to stop."""

    def __init__(self, settings: RunSettings) -> None:
        now = datetime.now(UTC)
        self.settings = settings
        self.meter = Meter()
        self.store = Store(settings.dir)
        self.info = RunInfo(
            id=f"{now:%Y%m%d-%H%M%S}-{secrets.token_hex(3)}",
            started=now.isoformat(timespec="milliseconds"),
            version=version("chesseval"),
            scoring=settings.scoring,
            sample=settings.sample,
            seed=settings.seed,
            trials=settings.trials,
            limit=settings.limit,
            versions=_versions(),
        )
        self.writes = WriteQueue(self.store, self.info.id)
        self.usage_error = False
        """Whether it was stopped by a bad option, such as a missing key."""
        self.buying: dict[str, asyncio.Event] = {}
        """The keys that are being bought, so that no two requests pay for one."""
        self.budget = None if settings.budget is None else Budget(settings.budget)
        self._began = time.monotonic()
        self._waiting: set[asyncio.Task[Any]] = set()
        self._alive = _run_lock(self.store, self.info.id)
        try:
            self._begin()
        except StoreError:
            self._alive.release()
            self.store.close()
            raise

    @property
    def is_stopped(self) -> bool:
        return bool(self.info.cause)

    def stop(self, cause: str) -> Stopped:
        """Send nothing more. Calls in flight go on, for they are paid. Safe from any thread."""
        if not self.is_stopped:
            self.info.cause = cause
            for task in list(self._waiting):
                task.get_loop().call_soon_threadsafe(self._wake, task)
        return Stopped(self.info.cause)

    def resume(self) -> None:
        """Take back the order to stop."""
        self.info.cause = ""

    def check(self) -> None:
        """Raise :class:`Stopped` if the run is to send nothing more."""
        if self.is_stopped:
            raise Stopped(self.info.cause)

    def stop_if_disk_is_full(self) -> None:
        """Stop sending while there is still room for the replies that are on their way."""
        with suppress(OSError):
            disk = shutil.disk_usage(self.store.folder)
            if disk.total and disk.free < self.meter.in_flight * ROOM_FOR_A_REPLY:
                left = f"{disk.free / 1e6:.1f} MB"
                self.stop(f"the disk of {self.store.folder} is nearly full: {left} is left")

    def mark_if_killed(self, run: str) -> None:
        """If no process stands behind a run, mark it as killed and its calls as in doubt."""
        try:
            with suppress(Timeout), _run_lock(self.store, run).acquire(blocking=False):
                self.store.doubt_calls(run)
                for info in self.store.runs():  # It may have ended well since it was last read.
                    if info.id == run and info.status == "running":
                        info.status = "killed"
                        self.store.save_run(info)
        except OSError as error:
            raise StoreError(f"cannot write to {self.store.folder}: {error}") from None

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Mark a wait that :meth:`stop` cuts short."""
        task = asyncio.current_task()
        assert task is not None
        self._waiting.add(task)
        try:
            self.check()
            yield
        except asyncio.CancelledError:
            self.check()
            raise
        finally:
            self._waiting.discard(task)

    @asynccontextmanager
    async def paying(
        self, request: Request, provider: Provider, *, batched: bool
    ) -> AsyncIterator[Reservation]:
        """Wait until the budget has room for a call. Say how it ended with :meth:`charge`."""
        self.check()
        if self.budget is None or not provider.paid:
            yield Reservation(0.0)
            return
        most = worst_case(request, provider, batched=batched)
        if most is None:
            needs = _needed_for_a_bound(request)
            raise UsageError(
                f"{provider.spec.name}: --chess-budget needs {needs}, to bound its cost"
            )
        try:
            with self.waiting():
                reservation = await self.budget.reserve(most)
        except OverBudget as error:
            raise self.stop(str(error)) from None
        try:
            self.check()
            yield reservation
        finally:
            self.budget.settle(reservation)

    def charge(
        self,
        reservation: Reservation,
        result: Reply | ProviderError,
        request: Request,
        provider: Provider,
    ) -> None:
        """Note how a call ended, for the budget to count when its reservation is settled."""
        if self.budget and provider.paid:
            reservation.billed = counted_cost(result, request, provider)

    def begin_call(self, key: str, account: str, request: Request) -> int | None:
        """Record a call before it leaves. Return None if another run has taken the request."""
        begin = self.store.begin_call if self.settings.no_cache else self.store.claim_call
        return begin(self.info.id, key, account, request)

    def end(self, *, complete: bool) -> None:
        """Record how the run ended."""
        if complete:
            self.resume()
        self.info.status = "finished" if complete else "stopped"
        self.info.seconds = round(time.monotonic() - self._began, 3)
        try:
            self.store.end_run(self.info)
        finally:
            self._alive.release()

    def _wake(self, task: asyncio.Task[Any]) -> None:
        if task in self._waiting:
            task.cancel()

    def _begin(self) -> None:
        """Record the run as under way, and tidy up after earlier ones that did not end."""
        self.store.check()
        unended = [info.id for info in self.store.runs() if info.status == "running"]
        try:
            self._alive.acquire()
        except OSError as error:
            raise StoreError(f"cannot write to {self.store.folder}: {error}") from None
        self.store.save_run(self.info)
        for run in unended:
            self.mark_if_killed(run)
        restore_unstored(self.store)


def _needed_for_a_bound(request: Request) -> str:
    if request.hosted_code:
        return "a call without hosted code"
    return "a price" if request.max_tokens else "max_tokens="


def _versions() -> dict[str, str]:
    """Return the versions of Python and of the packages that chesseval requires."""
    names = (
        re.split(r"[^\w.-]", line)[0] for line in requires("chesseval") or [] if ";" not in line
    )
    return {"python": platform.python_version()} | {name: version(name) for name in names}


def _run_lock(store: Store, run: str) -> FileLock:
    """Return the lock that a run holds, and that the system frees however the run ends."""
    return FileLock(store.run_folder(run) / ".lock", thread_local=False)
