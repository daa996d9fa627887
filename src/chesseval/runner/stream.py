"""One try at a request."""

import asyncio
import time

from chesseval.core.errors import Failure, ProviderError
from chesseval.core.provider import Provider
from chesseval.core.reply import CHARS_PER_TOKEN, Reply
from chesseval.core.request import Request
from chesseval.runner import replies
from chesseval.runner.retries import Breaker
from chesseval.runner.run import Meter

SLOW_FAILURE = 30.0
"""Seconds. A server error after so long a wait may be a gateway giving up on a busy model."""


class Stream:
    """Watches a call for silence, and feeds the meter."""

    def __init__(self, meter: Meter, breaker: Breaker) -> None:
        self._meter = meter
        self._breaker = breaker
        self._tokens = 0.0
        self._streamed = False

    async def read(self, provider: Provider, request: Request) -> Reply:
        began = time.monotonic()
        self._meter.in_flight += 1
        try:
            reply = await self._complete(provider, request)
            reply = replies.finish(reply, request, provider, time.monotonic() - began)
        except ProviderError as error:
            slow = error.failure is Failure.UNAVAILABLE and time.monotonic() - began > SLOW_FAILURE
            error.billed |= self._streamed or slow
            raise
        except Exception as error:  # A fault in a provider is still not the model's mistake.
            fault = ProviderError(f"{type(error).__name__}: {error}")
            fault.billed = self._streamed
            raise fault from error
        finally:
            self._meter.in_flight -= 1
        self._meter.add(reply, streamed=self._tokens)
        return reply

    async def _complete(self, provider: Provider, request: Request) -> Reply:
        limit, loop = provider.spec.timeout or provider.timeout, asyncio.get_running_loop()

        def heartbeat(characters: int) -> None:
            self._streamed = True
            self._breaker.works()
            self._tokens += characters / CHARS_PER_TOKEN
            self._meter.tokens += characters / CHARS_PER_TOKEN
            # Moving the deadline with every event would make 30,000 timers a reply.
            if limit and (silence.when() or 0) < loop.time() + limit and not silence.expired():
                silence.reschedule(loop.time() + 1.1 * limit)

        try:
            async with asyncio.timeout(limit) as silence:
                return await provider.complete(request, heartbeat)
        except TimeoutError:
            raise ProviderError(f"the stream was silent for {limit} s", Failure.DROPPED) from None
