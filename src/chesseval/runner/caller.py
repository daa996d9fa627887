"""One model's calls: look in the store, wait for a place, send, retry, and keep the reply."""

import asyncio
import itertools
import time

from msgspec.structs import replace

from chesseval.core.attempt import Call
from chesseval.core.errors import Failure, ProviderError, UsageError
from chesseval.core.provider import BatchProvider, Provider
from chesseval.core.reply import Reply
from chesseval.core.request import Request
from chesseval.runner import replies, rescue
from chesseval.runner.batches import MOST_ENTRIES, Batches
from chesseval.runner.cache import Cache, Order
from chesseval.runner.limiter import Limiter
from chesseval.runner.retries import Breaker, Retries
from chesseval.runner.run import Run
from chesseval.runner.stream import Stream

LOOK_AGAIN = 0.2
"""Seconds between looks for a reply that another run is buying."""
LONGEST_WAIT = 1800.0
"""Seconds. That run may have been suspended."""


class Caller:
    def __init__(self, provider: Provider, run: Run) -> None:
        self.provider = provider
        self._spec = spec = provider.spec
        self._run = run
        self._cache = Cache(provider, run.store, run.info.id if run.settings.no_cache else None)
        limits = filter(None, (run.settings.concurrency, spec.concurrency))
        self._limiter = Limiter(min(limits, default=provider.concurrency))
        self._batches = Batches(provider, run) if isinstance(provider, BatchProvider) else None
        self._breaker = Breaker(spec)
        self._places = itertools.count()

    @property
    def width(self) -> int:
        """How many of its jobs are worth having under way."""
        return (
            10 * MOST_ENTRIES if self._batches and self._run.settings.batch else self._limiter.most
        )

    async def call(self, request: Request, sample: object, account: str) -> Call:
        """Return the reply to a request, bought in the account's name if the store has none."""
        key, request = self._cache.prepare(request, sample)
        while buying := self._run.buying.get(key):
            await buying.wait()
        if stored := self._cache.find(key, request):
            self._breaker.works()
            return replace(stored, model=account)
        self._run.buying[key] = asyncio.Event()
        try:
            return replace(await self._buy(Order(key, request, account)), model=account)
        finally:
            self._run.buying.pop(key).set()

    def keep(self, request: Request, sample: object, reply: Reply, account: str) -> Call:
        """Store an agent's reply. Made again from the same steps, it is the same reply."""
        key, request = self._cache.prepare(request, (sample, reply))
        if stored := self._cache.find(key, request):
            return replace(stored, model=account, reply=reply)
        store, run = self._run.store, self._run.info.id
        call = store.begin_call(run, key, account, request)
        store.answer_call(call, key, run, reply)
        return Call(call, account, request, reply, cached=False)

    async def _buy(self, order: Order) -> Call:
        try:
            self.provider.check()
        except UsageError as error:
            raise UsageError(f"{self._spec.name}: {error}") from None
        place, retries = next(self._places), Retries(self._spec)
        while True:
            try:
                call = await self._try(order, again=retries.count > 0)
            except ProviderError as error:
                self._stop_if(self._breaker.after_try(error))
                if (delay := retries.delay(error)) is None:
                    if self.provider.breaker:
                        self._stop_if(self._breaker.after_last_try(error, place))
                    raise
            else:
                self._breaker.answered()
                return call
            with self._run.waiting():
                await asyncio.sleep(delay)

    def _stop_if(self, cause: str | None) -> None:
        if cause:
            raise self._run.stop(f"{self._spec.name}: {cause}")

    async def _try(self, order: Order, *, again: bool) -> Call:
        # A batch that was submitted is paid for, so it is collected even without --chess-batch.
        if self._batches and (self._run.settings.batch or self._run.store.batch_of(order.key)):
            return await self._batches.call(order, self._cache)
        with self._run.waiting():
            call_round = await self._limiter.acquire(first=again)
        try:
            return await self._send(order)
        except ProviderError as error:
            if error.failure is Failure.RATE_LIMIT:
                self._limiter.shrink(call_round)
                self._limiter.pause(error.retry_after or 0)
            raise
        finally:
            self._limiter.release()

    async def _send(self, order: Order) -> Call:
        run, (key, request, name) = self._run, order
        async with run.paying(request, self.provider, batched=False) as reservation:
            begin = run.store.begin_call if run.settings.no_cache else run.store.claim_call
            call = begin(run.info.id, key, name, request) or await self._after_others(order)
            if isinstance(call, Call):
                return call
            reservation.billed = None
            try:
                reply = await Stream(run.meter, self._breaker).read(self.provider, request)
            except ProviderError as error:
                error = replies.safe(error, self.provider)
                reservation.billed = None if error.billed else 0.0
                run.store.fail_call(call, error)
                raise error from None
            reservation.billed = 0.0 if reply.replayed else reply.cost.usd
            rescue.keep(run.store, rescue.Answer(call, key, run.info.id, reply))
        self._limiter.grow()
        return Call(call, name, request, reply, cached=False)

    async def _after_others(self, order: Order) -> Call | int:
        """Return the reply that another run on this folder buys, or else begin our own call."""
        run, (key, request, name) = self._run, order
        deadline = time.monotonic() + LONGEST_WAIT
        while not (stored := self._cache.find(key, request)):
            for sender in set(run.store.senders(key)) - {run.info.id}:
                run.bury_if_killed(sender)
            begin = run.store.claim_call if time.monotonic() < deadline else run.store.begin_call
            if call := begin(run.info.id, key, name, request):
                return call
            with run.waiting():
                await asyncio.sleep(LOOK_AGAIN)
        return stored
