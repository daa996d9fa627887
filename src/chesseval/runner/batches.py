"""One model's calls through its provider's batch API.

A batch's id is stored as soon as it is known, so a later run polls it and submits nothing twice.
"""

import asyncio
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from chesseval.core.attempt import Call
from chesseval.core.errors import Failure, ProviderError, StoreError
from chesseval.core.provider import BatchProvider, BatchResults
from chesseval.core.reply import Reply
from chesseval.core.request import Request
from chesseval.runner import replies, rescue
from chesseval.runner.cache import Cache, Order
from chesseval.runner.run import Run
from chesseval.runner.store import BatchEntry

T = TypeVar("T")

MOST_ENTRIES = 10_000
MOST_BYTES = 15_000_000
"""Gemini takes 20 MB, the least of the three."""
QUIET = 0.3
"""Seconds without a new request, after which those gathered are submitted."""
LONGEST_POLL = 60.0
KEPT_FOR = 42 * 24 * 3600
"""Seconds. No provider keeps a batch's results for longer."""


@dataclass
class Gathering:
    orders: list[Order] = field(default_factory=list)
    size: int = 0

    @property
    def full(self) -> bool:
        return len(self.orders) >= MOST_ENTRIES or self.size >= MOST_BYTES


class Batches:
    def __init__(self, provider: BatchProvider, run: Run) -> None:
        self._provider = provider
        self._run = run
        self._next: tuple[Gathering, asyncio.Task[str]] | None = None
        self._polls: dict[str, asyncio.Task[dict[str, ProviderError]]] = {}

    async def call(self, order: Order, cache: Cache) -> Call:
        key, request, _ = order
        if batch := self._run.store.batch_of(key):
            return await self._collected(batch, key, request, cache)
        async with self._run.paying(request, self._provider, batched=True) as reservation:
            if stored := cache.find(key, request):
                return stored
            try:
                batch = await self._shared(self._gather(order))
                call = await self._collected(batch, key, request, cache)
            except ProviderError as error:
                reservation.billed = None if error.billed else 0.0
                raise
            reservation.billed = call.reply.cost.usd
            return call

    async def _collected(self, batch: str, key: str, request: Request, cache: Cache) -> Call:
        if batch not in self._polls:
            self._polls[batch] = _task(self._poll(batch))
        errors = await self._shared(self._polls[batch])
        if key not in errors and (stored := cache.find(key, request)):
            return replace(stored, cached=False)
        raise errors.get(key) or _unanswered(batch)

    async def _shared(self, task: asyncio.Task[T]) -> T:
        with self._run.waiting():
            return await asyncio.shield(task)

    def _gather(self, order: Order) -> asyncio.Task[str]:
        if self._next is None or self._next[0].full:
            gathering = Gathering()
            self._next = gathering, _task(self._submit_when_quiet(gathering))
        gathering, submission = self._next
        gathering.orders.append(order)
        gathering.size += len(msgspec.json.encode(order.request))
        return submission

    async def _submit_when_quiet(self, gathering: Gathering) -> str:
        size = 0
        while size < gathering.size:
            size = gathering.size
            await asyncio.sleep(QUIET)
        if self._next and self._next[0] is gathering:
            self._next = None
        self._run.check()
        self._run.meter.in_flight += 1  # So that Ctrl-C waits for the batch's id.
        try:
            return await self._submit(gathering.orders)
        finally:
            self._run.meter.in_flight -= 1

    async def _submit(self, orders: list[Order]) -> str:
        store, run, name = self._run.store, self._run.info.id, self._provider.spec.name
        calls = {o.key: store.begin_call(run, o.key, o.account, o.request) for o in orders}
        try:
            batch = await self._provider.submit({key: request for key, request, _ in orders})
        except ProviderError as error:
            error = replies.safe(error, self._provider)
            for call in calls.values():
                store.fail_call(call, error)
            if error.billed:  # It may have been accepted, and another would be paid for as well.
                raise self._run.stop(f"{name}: a batch may have been submitted: {error}") from None
            raise error from None
        rescue.keep(store, rescue.Submission(batch, calls))
        return batch

    async def _poll(self, batch: str) -> dict[str, ProviderError]:
        """Wait for a batch, and store all its replies, whether or not this run wants them."""
        store, meter = self._run.store, self._run.meter
        entries = store.batch_entries(batch)
        meter.batched += len(entries)
        try:
            results = await self._results(batch, entries) if entries else {}
        finally:
            meter.batched -= len(entries)
        with suppress(StoreError):
            entries = store.batch_entries(batch)  # Another run may have come first.
        errors, trouble = {}, None
        for key, entry in entries.items():
            result = self._finished(results.get(key) or _unanswered(batch), entry.request)
            try:
                if isinstance(result, Reply):
                    meter.add(result)
                    rescue.keep(store, rescue.Answer(entry.call, key, self._run.info.id, result))
                else:
                    errors[key] = result
                    store.fail_call(entry.call, result)
            except StoreError as error:  # The rest must be set aside too.
                trouble = error
        if trouble:
            raise trouble
        return errors

    def _finished(self, result: Reply | ProviderError, request: Request) -> Reply | ProviderError:
        if isinstance(result, Reply):
            try:
                return replies.finish(replace(result, batched=True), request, self._provider, 0)
            except ProviderError as error:
                result = error
        return replies.safe(result, self._provider)

    async def _results(self, batch: str, entries: dict[str, BatchEntry]) -> BatchResults:
        requests = {key: entry.request for key, entry in entries.items()}
        sent_at = min(entry.sent_at for entry in entries.values())
        delay, heard = 0.25, time.monotonic()
        while True:
            try:
                if (results := await self._provider.results(batch, requests)) is not None:
                    return results
                heard = time.monotonic()
            except ProviderError as error:
                hopeless = error.failure in (Failure.FATAL, Failure.REJECTED)
                if hopeless and time.time() - sent_at > KEPT_FOR:
                    gone = ProviderError(f"batch {batch} is no longer kept", Failure.DROPPED)
                    return dict.fromkeys(requests, gone)
                if hopeless or time.monotonic() - heard > self._provider.spec.patience:
                    cause = f"cannot poll batch {batch}: {replies.safe(error, self._provider)}"
                    raise self._run.stop(f"{self._provider.spec.name}: {cause}") from None
            await asyncio.sleep(delay)
            delay = min(1.5 * delay, LONGEST_POLL)


def _unanswered(batch: str) -> ProviderError:
    return ProviderError(f"batch {batch} ended without this reply", Failure.UNAVAILABLE)


def _task(work: Awaitable[T]) -> asyncio.Task[T]:
    task = asyncio.ensure_future(work)
    # Else asyncio would log an error that comes after its waiters have been stopped.
    task.add_done_callback(lambda task: task.cancelled() or task.exception())
    return task
