"""When one model's calls may leave, when a failed one is tried again, and when to give up."""

import asyncio
import os
import random
import sys
from collections import deque
from contextlib import suppress
from time import monotonic

from chesseval.core.errors import Failure, ProviderError
from chesseval.core.messages import CHARS_PER_TOKEN, Request, Usage
from chesseval.core.spec import ModelSpec

GROWTH = 0.25
"""What each reply adds to the limit: after every four, one more call is allowed in flight."""
LONGEST_SLEEP = 0.1
"""Seconds between a pacer's looks at the clock, since a short reply brings the next call nearer."""

LONGEST_RETRY_AFTER = 600.0
"""Seconds. A server that asks for a longer wait is tried again after this one."""
MOST_DOUBLINGS = 6
"""How often the wait between tries doubles, where the server names none."""

FIRST_CALLS = 10
"""A run stops if a model's first calls, so many of them, are all refused or wasted."""
OUTAGE = 100
"""A run stops if so many of a model's calls fail in a row."""

WANTED_FILES = 10_240
"""The limit on open files to ask for: the most that macOS grants."""
SPARE_FILES = 64
"""Files that are left for the store, imports and engines."""


class Limiter:
    """Limits one model's calls in flight.

    The limit halves when the server reports a rate limit, and grows back to ``most`` as replies
    come. Each halving begins a new round.
    """

    def __init__(self, most: int) -> None:
        self.most = most
        self.limit = float(most)
        self.in_flight = 0
        self._round = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._pause: asyncio.TimerHandle | None = None

    async def acquire(self, *, first: bool = False) -> int:
        """Wait for a free slot, and return the round that the call belongs to.

        :param first: whether to go ahead of the calls that are waiting, as a retry does.
        """
        turn = asyncio.get_running_loop().create_future()
        self._queue.insert(0 if first else len(self._queue), turn)
        self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise
        return self._round

    def release(self) -> None:
        self.in_flight -= 1
        self._admit()

    def grow(self) -> None:
        self.limit = min(self.most, self.limit + GROWTH)

    def shrink(self, call_round: int) -> None:
        """Halve the limit, once for all the calls that were refused together."""
        if call_round == self._round:
            self._round += 1
            self.limit = max(1.0, min(self.limit, self.in_flight) / 2)

    def pause(self, seconds: float) -> None:
        """Admit no call for at least so many seconds."""
        loop = asyncio.get_running_loop()
        until = loop.time() + seconds
        if self._pause:
            until = max(until, self._pause.when())
            self._pause.cancel()
        self._pause = loop.call_at(until, self._resume)

    def _resume(self) -> None:
        self._pause = None
        self._admit()

    def _admit(self) -> None:
        while self._queue and not self._pause and self.in_flight < int(self.limit):
            turn = self._queue.popleft()
            if not turn.cancelled():
                self.in_flight += 1
                turn.set_result(None)


class Pacer:
    """Spaces calls evenly, so as to stay under so many requests and tokens a minute."""

    def __init__(self, requests_per_minute: int | None, tokens_per_minute: int | None) -> None:
        self._request_seconds = 60 / requests_per_minute if requests_per_minute else 0.0
        self._token_seconds = 60 / tokens_per_minute if tokens_per_minute else 0.0
        self._next_request = self._next_token = 0.0
        self._replies = self._output_tokens = 0
        self._turn = asyncio.Lock()

    async def wait(self, request: Request) -> float:
        """Wait until a request may leave. Return the tokens that it is expected to use.

        Its reply is expected to be of the mean length so far, or at first to reach its cap.
        """
        if not (self._request_seconds or self._token_seconds):
            return 0.0
        async with self._turn:
            while (left := max(self._next_request, self._next_token) - monotonic()) > 0:
                await asyncio.sleep(min(left, LONGEST_SLEEP))
            output = self._output_tokens / self._replies if self._replies else request.max_tokens
            expected = len(request.as_text()) / CHARS_PER_TOKEN + (output or 0)
            self._next_request = monotonic() + self._request_seconds
            self._next_token = monotonic() + expected * self._token_seconds
        return expected

    def settle(self, expected: float, usage: Usage) -> None:
        """Replace the tokens that a call was expected to use by its own counts, if it has any."""
        if usage.input is None or usage.output is None:
            return
        if usage.output:
            self._replies += 1
        self._output_tokens += usage.output
        excess = usage.input + usage.output - expected
        start = max(self._next_token, monotonic()) if excess > 0 else self._next_token
        self._next_token = start + excess * self._token_seconds


class Retries:
    """Counts the failed tries of one request, and says when to try again."""

    def __init__(self, spec: ModelSpec) -> None:
        self.count = 0
        self._left = spec.retries
        self._billed = 0

    def delay(self, error: ProviderError) -> float | None:
        """Return the seconds to wait before the next try, or None if there is none."""
        self.count += 1
        if error.billed:
            self._billed += 1
        if error.failure is not Failure.RATE_LIMIT:
            self._left -= 1
        if error.failure is Failure.REJECTED or self._left < 0 or self._billed > 1:
            return None
        if error.retry_after is not None:
            least = 0.01 * self.count  # A server that keeps naming no wait is not flooded.
            return min(max(error.retry_after, least), LONGEST_RETRY_AFTER)
        return random.uniform(0.25, 0.5) * 2.0 ** min(self.count - 1, MOST_DOUBLINGS)


class Breaker:
    """Decides when one model's failures show that every further call would fail too."""

    def __init__(self, spec: ModelSpec) -> None:
        self._patience = spec.patience
        self._works = False
        self._has_answered = False
        self._first_failures = 0
        self._failures_in_a_row = 0
        self._limited_since: float | None = None

    def works(self) -> None:
        """Note the beginning of a reply."""
        self._works = True
        self._limited_since = None

    def answered(self) -> None:
        """Note a usable reply, bought now or found in the store."""
        self.works()
        self._has_answered = True
        self._failures_in_a_row = 0

    def after_try(self, error: ProviderError) -> str | None:
        """Return why the run must stop after this failed try, if it must."""
        if error.failure is Failure.FATAL:
            return str(error)
        if error.failure is Failure.RATE_LIMIT:
            now = monotonic()
            self._limited_since = self._limited_since or now
            if now + (error.retry_after or 0) - self._limited_since > self._patience:
                return f"rate-limited for longer than patience={self._patience:g} s: {error}"
        return None

    def after_last_try(self, error: ProviderError, number: int) -> str | None:
        """Return why the run must stop now that a request is given up, if it must.

        :param number: how many of the model's requests were begun before it. Going by that order
            keeps quick rejections of some items from outrunning slow replies.
        """
        if number < FIRST_CALLS:
            self._first_failures += 1
        if error.billed or error.failure is not Failure.REJECTED:
            self._failures_in_a_row += 1
        is_refused = error.failure in (Failure.REJECTED, Failure.UNREACHABLE) and not self._works
        is_wasted = error.billed and not self._has_answered
        if (is_refused or is_wasted) and self._first_failures >= FIRST_CALLS:
            return f"the first {FIRST_CALLS} calls all failed: {error}"
        if self._failures_in_a_row >= OUTAGE:
            return f"{OUTAGE} calls in a row failed: {error}"
        return None


def available_sockets() -> int:
    """Raise the limit on open files as far as is allowed, and return how many calls it can hold."""
    if sys.platform == "win32":
        return WANTED_FILES
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY:
        return WANTED_FILES
    wanted = WANTED_FILES if hard == resource.RLIM_INFINITY else min(WANTED_FILES, hard)
    if soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
            soft = wanted
    with suppress(OSError):
        soft -= len(os.listdir("/dev/fd"))  # noqa: PTH208
    return soft - SPARE_FILES
