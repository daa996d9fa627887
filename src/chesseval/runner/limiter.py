"""How many calls one model may have in flight, and how soon after one another they leave."""

import asyncio
from collections import deque
from time import monotonic

from chesseval.core.reply import CHARS_PER_TOKEN, Usage
from chesseval.core.request import Request

GROWTH = 0.25
"""Added to the limit by each reply, so it grows by a quarter with each round of calls."""
LONGEST_SLEEP = 0.1
"""Seconds. A reply that was shorter than expected brings the next call forward."""


class Limiter:
    """Halves its limit under rate limits, and grows back to ``most`` as replies come."""

    def __init__(self, most: int) -> None:
        self.most = most
        self.limit = float(most)
        self.in_flight = 0
        self._round = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        self._pause: asyncio.TimerHandle | None = None

    async def acquire(self, *, first: bool = False) -> int:
        """Wait for a place, and return the round that the call belongs to."""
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
        """Put a call's own counts, if it has any, in the place of what was expected."""
        if usage.input is None or usage.output is None:
            return
        self._replies += usage.output > 0
        self._output_tokens += usage.output
        excess = usage.input + usage.output - expected
        start = max(self._next_token, monotonic()) if excess > 0 else self._next_token
        self._next_token = start + excess * self._token_seconds
