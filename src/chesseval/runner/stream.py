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
"""Seconds. An error after so long a wait may have ended a model's hidden reasoning."""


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
            return replies.received(reply, request, provider, time.monotonic() - began)
        except ProviderError as error:
            was_working = self._has_begun or error.failure is Failure.UNAVAILABLE
            was_slow = time.monotonic() - began > SLOW_FAILURE
            error.billed |= self.tokens > 0 or (was_working and was_slow)
            raise replies.safe(error, provider) from None
        except Exception as error:  # A fault in a provider is still not the model's mistake.
            fault = ProviderError(f"{type(error).__name__}: {error}")
            fault.billed = self._has_begun
            raise replies.safe(fault, provider) from None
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
