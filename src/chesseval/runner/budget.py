"""A cap on a run's spending. Each call reserves its worst case before it is sent."""

import asyncio
from collections import deque
from dataclasses import dataclass

from chesseval.core.text import dollars


class OverBudget(Exception):
    """The next call might not fit, and no call in flight can make room for it."""


@dataclass
class Reservation:
    """The room that one call takes in a budget until it ends."""

    usd: float
    billed: float | None = 0.0
    """What the call turned out to cost; None if that is unknown, and so its worst case."""


class Budget:
    """Admits calls in turn, while their worst cases fit beside what has been spent."""

    def __init__(self, usd: float) -> None:
        self.usd = usd
        self.spent = 0.0
        self._margin = 1.0
        self._open = 0
        self._reserved = 0.0
        self._queue: deque[tuple[float, asyncio.Future[Reservation]]] = deque()

    async def reserve(self, worst_case: float) -> Reservation:
        """Wait for room, or raise :class:`OverBudget` if there will be none."""
        turn: asyncio.Future[Reservation] = asyncio.get_running_loop().create_future()
        self._queue.append((worst_case, turn))
        self._admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if not (turn.cancelled() or turn.exception()):
                self.settle(turn.result())
            raise

    def hold(self, worst_case: float) -> Reservation:
        """Take room for a call at once, whether or not it fits."""
        self._open += 1
        self._reserved += worst_case
        return Reservation(worst_case)

    def settle(self, reservation: Reservation) -> None:
        """Count what a call cost, and free its room."""
        self._open -= 1
        self._reserved = self._reserved - reservation.usd if self._open else 0.0
        billed = reservation.usd if reservation.billed is None else reservation.billed
        self.spent += billed
        if billed > reservation.usd > 0:  # A server ignored the cap, or charged above its list.
            self._margin = max(self._margin, 2 * billed / reservation.usd)
        self._admit()

    def _admit(self) -> None:
        while self._queue:
            worst_case, turn = self._queue[0]
            worst_case *= self._margin
            fits = self.spent + self._reserved + worst_case <= self.usd
            if not (fits or turn.cancelled()) and self._open:
                return
            self._queue.popleft()
            if turn.cancelled():
                continue
            if fits:
                turn.set_result(self.hold(worst_case))
            else:
                turn.set_exception(OverBudget(self._describe(worst_case)))

    def _describe(self, worst_case: float) -> str:
        left = dollars(max(0.0, self.usd - self.spent))
        return (
            f"the budget of {dollars(self.usd)} is reached: {dollars(self.spent)} is spent, "
            f"{left} is left, and the next call could cost {dollars(worst_case)}"
        )
