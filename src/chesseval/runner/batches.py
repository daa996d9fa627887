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
from chesseval.core.messages import Reply
from chesseval.core.provider import BatchProvider, BatchResults
from chesseval.runner import replies
from chesseval.runner.money import Reservation, worst_case
from chesseval.runner.replies import Cache, Order
from chesseval.runner.run import Run
from chesseval.store.store import BatchEntry
from chesseval.store.unstored import PaidReply, SubmittedBatch, save_or_set_aside

T = TypeVar("T")

MOST_ENTRIES = 10_000
MOST_BYTES = 15_000_000
"""The size at which a batch is full. Gemini takes 20 MB, and Anthropic and OpenAI more."""
QUIET = 0.3
"""Seconds without a new request, after which those gathered are submitted."""
FIRST_POLL, LONGEST_POLL = 0.25, 60.0
"""Seconds between polls, which grow from the one to the other."""
KEPT_FOR = 42 * 24 * 3600
"""Seconds. No provider keeps a batch's results for longer."""


class CannotPoll(Exception):
    """A batch's state cannot be read, so its calls go on waiting."""


@dataclass
class OpenBatch:
    """The requests of the next batch."""

    orders: list[Order] = field(default_factory=list)
    size: int = 0

    @property
    def full(self) -> bool:
        return len(self.orders) >= MOST_ENTRIES or self.size >= MOST_BYTES


class Batches:
    """Gathers requests into batches, submits them, and polls each until it ends."""

    def __init__(self, provider: BatchProvider, run: Run) -> None:
        self._provider = provider
        self._run = run
        self._next: tuple[OpenBatch, asyncio.Task[SubmittedBatch]] | None = None
        self._polls: dict[str, asyncio.Task[dict[str, ProviderError]]] = {}
        self._reservations: dict[str, Reservation] = {}
        """The budget's room for each call that waits in a batch, by key."""

    async def buy(self, order: Order, cache: Cache) -> Call | None:
        """Put a request in the next batch. Return None if another run has taken it."""
        async with self._run.paying(order.request, self._provider, batched=True) as reservation:
            submission = await self._shared(self._gather(order))
            if order.key not in submission.calls:
                return None
            reservation.billed = None
            self._reservations[order.key] = reservation
            return await self.collect(submission.batch, order, cache)

    async def collect(self, batch: str, order: Order, cache: Cache) -> Call:
        """Wait for the batch that holds a request, and return its reply."""
        if batch not in self._polls:
            self._polls[batch] = _background(self._poll(batch))
        try:
            errors = await self._shared(self._polls[batch])
        except CannotPoll as error:
            raise self._run.stop(f"{self._provider.spec.name}: {error}") from None
        if order.key not in errors and (stored := cache.find(order.key, order.request)):
            return replace(stored, cached=False)
        raise errors.get(order.key) or _unanswered(batch)

    def adopt(self, batch: str) -> None:
        """Poll a batch that an earlier run left, and hold its worst case until it ends."""
        budget = self._run.budget
        if budget is None or batch in self._polls:
            return
        held = {
            key: budget.hold(worst_case(entry.request, self._provider, batched=True) or 0.0)
            for key, entry in self._run.store.batch_entries(batch).items()
        }
        for reservation in held.values():
            reservation.billed = None
        self._reservations |= held

        async def poll() -> dict[str, ProviderError]:
            try:
                return await self._poll(batch)
            finally:
                for reservation in held.values():
                    budget.settle(reservation)

        self._polls[batch] = _background(poll())

    async def _shared(self, task: asyncio.Task[T]) -> T:
        """Wait for a task that other calls wait for too, so that a stop does not cancel it."""
        with self._run.waiting():
            return await asyncio.shield(task)

    def _gather(self, order: Order) -> asyncio.Task[SubmittedBatch]:
        """Add a request to the open batch, and return the task that will submit that."""
        if self._next is None or self._next[0].full:
            batch = OpenBatch()
            self._next = batch, _background(self._submit_when_quiet(batch))
        batch, submission = self._next
        batch.orders.append(order)
        batch.size += len(msgspec.json.encode(order.request))
        return submission

    async def _submit_when_quiet(self, batch: OpenBatch) -> SubmittedBatch:
        size = 0
        while size < batch.size:
            size = batch.size
            await asyncio.sleep(QUIET)
        if self._next and self._next[0] is batch:
            self._next = None
        self._run.check()
        self._run.meter.in_flight += 1  # So that Ctrl-C waits for the batch's id.
        try:
            return await self._submit(batch.orders)
        finally:
            self._run.meter.in_flight -= 1

    async def _submit(self, orders: list[Order]) -> SubmittedBatch:
        """Record the calls as sent, submit those that no other run has taken, and store the id."""
        store, name = self._run.store, self._provider.spec.name
        begun = {o.key: self._run.begin_call(o.key, o.account, o.request) for o in orders}
        calls = {key: call for key, call in begun.items() if call is not None}
        if not calls:
            return SubmittedBatch("", {})
        try:
            batch = await self._provider.submit(
                {o.key: o.request for o in orders if o.key in calls}
            )
        except ProviderError as error:
            error = replies.safe_error(error, self._provider)
            for call in calls.values():
                store.fail_call(call, error)
            if error.billed:  # It may have been accepted, and another would be paid for as well.
                raise self._run.stop(f"{name}: a batch may have been submitted: {error}") from None
            raise error from None
        submission = SubmittedBatch(batch, calls)
        save_or_set_aside(store, submission)
        return submission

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
            try:
                if error := self._keep(key, entry, results.get(key) or _unanswered(batch)):
                    errors[key] = error
            except StoreError as cause:  # The rest must be set aside too.
                trouble = cause
        if trouble:
            raise trouble
        return errors

    def _keep(
        self, key: str, entry: BatchEntry, result: Reply | ProviderError
    ) -> ProviderError | None:
        """Store one entry's result. Return its error, if it has no usable reply."""
        run, provider = self._run, self._provider
        if isinstance(result, Reply):
            reply = replace(result, batched=True)
            try:
                result = replies.as_received(reply, entry.request, provider, seconds=0)
            except ProviderError as error:
                result = error
        if isinstance(result, Reply):
            paid = PaidReply(entry.call, key, run.info.id, result)
            result = replies.store_reply(run.store, paid, provider)
            run.meter.add(result)
        else:
            run.store.fail_call(entry.call, replies.safe_error(result, provider))
        if reservation := self._reservations.pop(key, None):
            run.charge(reservation, result, entry.request, provider)
        if isinstance(result, ProviderError):
            return result
        return replies.UnusableReply(result) if result.fault else None

    async def _results(self, batch: str, entries: dict[str, BatchEntry]) -> BatchResults:
        """Poll a batch until it ends, and return its results."""
        requests = {key: entry.request for key, entry in entries.items()}
        sent_at = min(entry.sent_at for entry in entries.values())
        delay, heard = FIRST_POLL, time.monotonic()
        while True:
            try:
                results = await self._provider.results(batch, requests)
                if results is not None:
                    return results
                heard = time.monotonic()
            except ProviderError as error:
                hopeless = error.failure in (Failure.FATAL, Failure.REJECTED)
                if hopeless and time.time() - sent_at > KEPT_FOR:
                    gone = ProviderError(f"batch {batch} is no longer kept", Failure.DROPPED)
                    return dict.fromkeys(requests, gone)
                if hopeless or time.monotonic() - heard > self._provider.spec.patience:
                    cause = replies.safe_error(error, self._provider)
                    raise CannotPoll(f"cannot poll batch {batch}: {cause}") from None
            await asyncio.sleep(delay)
            delay = min(1.5 * delay, LONGEST_POLL)


def _unanswered(batch: str) -> ProviderError:
    return ProviderError(f"batch {batch} ended without this reply", Failure.UNAVAILABLE)


def _background(work: Awaitable[T]) -> asyncio.Task[T]:
    task = asyncio.ensure_future(work)
    # Else asyncio would log an error that comes after its waiters have been stopped.
    task.add_done_callback(lambda task: task.cancelled() or task.exception())
    return task
