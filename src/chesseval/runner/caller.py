"""One model's calls: look in the store, wait for a place, send, retry, and keep the reply."""

import asyncio
import itertools
from functools import cached_property
from typing import Any

from msgspec.structs import replace

from chesseval.core.attempt import Call
from chesseval.core.errors import Failure, ProviderError, UsageError
from chesseval.core.provider import Provider
from chesseval.core.request import Hint, Request, digest
from chesseval.core.text import one_line
from chesseval.runner import replies
from chesseval.runner.limiter import Limiter
from chesseval.runner.prices import price
from chesseval.runner.retries import Breaker, Retries
from chesseval.runner.run import Run
from chesseval.runner.stream import Stream


class Caller:
    def __init__(self, provider: Provider, run: Run) -> None:
        self.provider = provider
        self.spec = spec = provider.spec
        self._run = run
        limits = list(filter(None, (run.settings.concurrency, spec.concurrency)))
        self.limiter = Limiter(min(limits, default=provider.concurrency))
        self._breaker = Breaker(spec)
        self._places = itertools.count()

    async def call(self, request: Request, sample: object) -> Call:
        """Return the reply to a request, bought only if the store has none.

        ``sample`` tells apart the requests that are alike but must not share a reply.
        """
        request = self._completed(request)
        asked = digest(replace(request, hint=Hint()), sample)
        request = replace(request, hint=replace(request.hint, seed=int(asked[:15], 16)))
        key = digest(self._identity, asked)
        while buying := self._run.buying.get(key):
            await buying.wait()
        if stored := self._stored(key, request):
            return stored
        self._run.buying[key] = asyncio.Event()
        try:
            return await self._buy(key, request)
        finally:
            self._run.buying.pop(key).set()

    @cached_property
    def _identity(self) -> dict[str, Any]:
        # Leaving out what is unset keeps the keys when a later version adds a setting.
        return {key: value for key, value in self.provider.identity().items() if value is not None}

    def _completed(self, request: Request) -> Request:
        spec = self.spec
        if lacking := request.features - self.provider.features:
            raise UsageError(f"{spec.name} cannot take {' or '.join(sorted(lacking))}")
        temperature = request.temperature if spec.temperature is None else spec.temperature
        cap = spec.max_tokens or request.max_tokens
        return replace(request, max_tokens=cap, temperature=temperature)

    def _stored(self, key: str, request: Request) -> Call | None:
        run = self._run
        found = run.store.find_reply(key, run.info.id if run.settings.no_cache else None)
        if found is None:
            return None
        self._breaker.works()
        call, reply = found
        reply = replace(reply, cost=price(reply, self.provider))
        return Call(call, self.spec.name, request, reply, cached=True)

    async def _buy(self, key: str, request: Request) -> Call:
        try:
            self.provider.check()
        except UsageError as error:
            raise UsageError(f"{self.spec.name}: {error}") from None
        place, retries = next(self._places), Retries(self.spec)
        while True:
            stream = Stream(self._run, self._breaker)
            try:
                return await self._try(key, request, stream, again=retries.count > 0)
            except ProviderError as error:
                self._stop_if(self._breaker.after_try(error))
                delay = retries.delay(error, billed=stream.may_be_billed(error))
                if delay is None:
                    if self.provider.breaker:
                        self._stop_if(self._breaker.after_last_try(error, place))
                    raise
            with self._run.waiting():
                await asyncio.sleep(delay)

    def _stop_if(self, cause: str | None) -> None:
        if cause:
            raise self._run.stop(f"{self.spec.name}: {cause}")

    async def _try(self, key: str, request: Request, stream: Stream, *, again: bool) -> Call:
        with self._run.waiting():
            call_round = await self.limiter.acquire(first=again)
        try:
            self._run.check()
            # Another run on this folder may have bought it during the wait.
            return self._stored(key, request) or await self._send(key, request, stream)
        except ProviderError as error:
            if error.failure is Failure.RATE_LIMIT:
                self.limiter.shrink(call_round)
                self.limiter.pause(error.retry_after or 0)
            raise
        finally:
            self.limiter.release()

    async def _send(self, key: str, request: Request, stream: Stream) -> Call:
        store, provider = self._run.store, self.provider
        call = store.begin_call(self._run.info.id, key, self.spec.name, request)
        try:
            reply = await stream.read(provider, request)
        except ProviderError as error:
            error.args = (one_line(replies.redact(str(error), provider.secret)),)
            store.fail_call(call, str(error), billed=stream.may_be_billed(error))
            raise error from None
        store.answer_call(call, reply)
        self._breaker.answered()
        self.limiter.grow()
        return Call(call, self.spec.name, request, reply, cached=False)
