"""One model's calls: look in the store, wait for a slot, send, retry, and keep the reply."""

import asyncio
import itertools
import time

from msgspec.structs import replace

from chesseval.core.attempt import Call
from chesseval.core.errors import Failure, ProviderError, Stopped, UsageError
from chesseval.core.messages import CHARS_PER_TOKEN, Reply, Request, Usage
from chesseval.core.provider import BatchProvider, Provider
from chesseval.runner import replies
from chesseval.runner.batches import MOST_ENTRIES, Batches
from chesseval.runner.limits import Breaker, Limiter, Pacer, Retries
from chesseval.runner.replies import Cache, Order
from chesseval.runner.run import Meter, Run
from chesseval.runner.tracker import TRACKER, Tracker
from chesseval.store.unstored import PaidReply

LOOK_AGAIN = 0.2
"""Seconds between looks for a reply that another run is buying."""
LONGEST_WAIT = 1800.0
"""Seconds after which that reply is bought here, since the other run may have been suspended."""
SLOW_FAILURE = 30.0
"""Seconds. An error after so long a wait may have ended a model's hidden reasoning."""

GRADED_AS_STORED = "graded as an earlier chesseval stored it, though only --no-cache asks again"


class Caller:
    """Makes one model's calls, with at most ``sockets`` of them in flight."""

    def __init__(self, provider: Provider, run: Run, sockets: int) -> None:
        self.provider = provider
        self._spec = spec = provider.spec
        self._run = run
        self._cache = Cache(provider, run.store, run.info.id if run.settings.no_cache else None)
        self.batches = Batches(provider, run) if isinstance(provider, BatchProvider) else None
        self._sends_batches = bool(self.batches) and run.settings.batch
        limits = filter(None, (run.settings.concurrency, spec.concurrency))
        most = min(min(limits, default=provider.concurrency), sockets)
        self._limiter = Limiter(10 * MOST_ENTRIES if self._sends_batches else most)
        self._pacer = Pacer(provider.requests_per_minute, provider.tokens_per_minute)
        self._breaker = Breaker(spec)
        self._request_numbers = itertools.count()

    @property
    def width(self) -> int:
        """How many of its jobs are worth having under way."""
        return self._limiter.most

    async def call(self, request: Request, sample: object, account: str) -> Call:
        """Return the reply to a request, bought in the account's name if the store has none."""
        key, request = self._cache.prepare(request, sample)
        while buying := self._run.buying.get(key):
            await buying.wait()
        if stored := self._cache.find(key, request):
            self._check_stored(stored, account)
            self._breaker.answered()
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

    def _check_stored(self, stored: Call, account: str) -> None:
        """Warn of a spoilt reply that format 1 stored as an answer. It is not bought again."""
        if fault := self.provider.fault_in(stored.reply, stored.request):
            if stored.reply.replayed:
                raise replies.safe_error(ProviderError(str(fault)), self.provider)
            self._run.info.warn(account, f"{GRADED_AS_STORED}: {fault.cause}")

    async def _buy(self, order: Order) -> Call:
        """Try a request until it has a reply, or until its retries are spent."""
        try:
            self.provider.check()
        except UsageError as error:
            raise UsageError(f"{self._spec.name}: {error}") from None
        number, retries = next(self._request_numbers), Retries(self._spec)
        while True:
            try:
                call = await self._try(order, again=retries.count > 0)
            except ProviderError as error:
                self._stop_if(self._breaker.after_try(error))
                delay = retries.delay(error)
                if delay is None:
                    if self.provider.breaker:
                        self._stop_if(self._breaker.after_last_try(error, number))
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
        """Make one try: collect the reply from a batch, buy it, or take another run's."""
        while True:
            # A batch that was submitted is paid for, so it is collected even without --chess-batch.
            if self.batches and (batch := self._run.store.batch_of(order.key)):
                return await self.batches.collect(batch, order, self._cache)
            if call := await self._in_turn(order, again=again) or await self._from_others(order):
                return call

    async def _in_turn(self, order: Order, *, again: bool) -> Call | None:
        """Wait for a slot, and buy the reply. Return None if another run has taken the request."""
        with self._run.waiting():
            call_round = await self._limiter.acquire(first=again)
        try:
            if self.batches and self._sends_batches:
                call = await self.batches.buy(order, self._cache)
            else:
                call = await self._send(order)
        except ProviderError as error:
            if error.failure is Failure.RATE_LIMIT:
                if self._sends_batches and self._limiter.limit > 1:
                    self._breaker.works()  # The queue is full, and a smaller batch may still fit.
                self._limiter.shrink(call_round)
                self._limiter.pause(error.retry_after or 0)
            raise
        finally:
            self._limiter.release()
        self._limiter.grow()
        return call

    async def _send(self, order: Order) -> Call | None:
        """Make one live call, and store how it ended. Return None if another run has taken it."""
        run, provider = self._run, self.provider
        key, request, account = order
        tracker = TRACKER.get() or Tracker()
        async with run.paying(request, provider, batched=False) as reservation:
            with run.waiting():
                expected = await self._pacer.wait(request)
            if tracker.is_stopped:
                raise Stopped("the request was stopped")
            call = run.begin_call(key, account, request)
            if call is None:
                return None
            reservation.billed = None  # From here it counts at its worst case, until it is charged.
            watched = WatchedCall(run.meter, self._breaker)
            try:
                reply = await watched.read(provider, request)
            except ProviderError as error:
                run.charge(reservation, error, request, provider)
                run.store.fail_call(call, error)
                tracker.add(None if error.billed else 0)
                self._pacer.settle(expected, Usage() if error.billed else Usage(0, 0))
                raise
            paid = PaidReply(call, key, run.info.id, reply)
            reply = replies.store_reply(run.store, paid, provider)
            run.charge(reservation, reply, request, provider)
        run.meter.add(reply, streamed=watched.tokens)
        tracker.add(0 if reply.replayed else reply.cost.usd)
        counted = Usage(len(request.as_text()) // CHARS_PER_TOKEN, round(watched.tokens))
        self._pacer.settle(expected, counted if reply.usage.output is None else reply.usage)
        if reply.fault:
            raise replies.UnusableReply(reply)
        return Call(call, account, request, reply, cached=False)

    async def _from_others(self, order: Order) -> Call | None:
        """Wait while another run on this folder has the request in flight, and return its reply."""
        run, deadline = self._run, time.monotonic() + LONGEST_WAIT
        while senders := set(run.store.senders(order.key)) - {run.info.id}:
            for sender in senders:
                run.mark_if_killed(sender)
            if time.monotonic() > deadline:
                run.store.doubt_request(order.key)
            with run.waiting():
                await asyncio.sleep(LOOK_AGAIN)
        return self._cache.find(order.key, order.request)


class WatchedCall:
    """Watches a call for silence, and feeds the meter."""

    def __init__(self, meter: Meter, breaker: Breaker) -> None:
        self._meter = meter
        self._breaker = breaker
        self.tokens = 0.0
        """An estimate of those that have been streamed."""
        self._has_begun = False

    async def read(self, provider: Provider, request: Request) -> Reply:
        """Return the reply, not yet priced, or raise an error that is fit to be shown."""
        began = time.monotonic()
        self._meter.in_flight += 1
        try:
            reply = await self._complete(provider, request)
            return replies.as_received(reply, request, provider, time.monotonic() - began)
        except ProviderError as error:
            was_working = self._has_begun or error.failure is Failure.UNAVAILABLE
            was_slow = time.monotonic() - began > SLOW_FAILURE
            error.billed |= self.tokens > 0 or (was_working and was_slow)
            raise replies.safe_error(error, provider) from None
        except Exception as error:  # A fault in a provider is still not the model's mistake.
            fault = ProviderError(f"{type(error).__name__}: {error}")
            fault.billed = self._has_begun
            raise replies.safe_error(fault, provider) from None
        finally:
            self._meter.in_flight -= 1

    async def _complete(self, provider: Provider, request: Request) -> Reply:
        limit, loop = provider.spec.timeout or provider.timeout, asyncio.get_running_loop()

        def heartbeat(characters: int) -> None:
            self._has_begun = True
            if characters:
                self._breaker.works()
            self.tokens += characters / CHARS_PER_TOKEN
            self._meter.tokens += characters / CHARS_PER_TOKEN
            # Moving the deadline with every event would make 30,000 timers a reply.
            if limit and (silence.when() or 0) < loop.time() + limit and not silence.expired():
                silence.reschedule(loop.time() + 1.1 * limit)

        try:
            async with asyncio.timeout(limit) as silence:
                return await provider.complete(request, heartbeat)
        except TimeoutError:
            raise ProviderError(f"the stream was silent for {limit} s", Failure.DROPPED) from None
