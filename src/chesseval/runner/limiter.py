"""How many calls one model may have in flight."""

import asyncio
from collections import deque

GROWTH = 0.25
"""Added to the limit by each reply, so it grows by a quarter with each round of calls."""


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
