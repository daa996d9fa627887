"""A cap on a run's spending. Each call reserves its worst case before it is sent."""

import asyncio
from collections import deque
from dataclasses import dataclass

from chesseval.core.text import dollars


class OverBudget(Exception):
    """The next call might not fit, and no call in flight can make room for it."""


@dataclass
class Reservation:
    usd: float
    billed: float | None = 0.0
    """What the call turned out to cost; None if that is unknown, and so its worst case."""


class Budget:
    def __init__(self, usd: float) -> None:
        self.usd = usd
        self.spent = 0.0
        self._margin = 1.0
        self._open: dict[int, Reservation] = {}
        self._queue: deque[tuple[float, asyncio.Future[Reservation]]] = deque()

    async def reserve(self, worst_case: float) -> Reservation:
        turn: asyncio.Future[Reservation] = asyncio.get_running_loop().create_future()
        self._queue.append((worst_case, turn))
        self._admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if not (turn.cancelled() or turn.exception()):
                self.settle(turn.result())
            raise

    def settle(self, reservation: Reservation) -> None:
        del self._open[id(reservation)]
        billed = reservation.usd if reservation.billed is None else reservation.billed
        self.spent += billed
        if billed > reservation.usd > 0:  # A server ignored the cap, or charged above its list.
            self._margin = max(self._margin, 2 * billed / reservation.usd)
        self._admit()

    def _admit(self) -> None:
        reserved = sum(reservation.usd for reservation in self._open.values())
        while self._queue:
            worst_case, turn = self._queue[0]
            worst_case *= self._margin
            fits = self.spent + reserved + worst_case <= self.usd
            if not (fits or turn.cancelled()) and self._open:
                return
            self._queue.popleft()
            if turn.cancelled():
                continue
            if fits:
                reservation = Reservation(worst_case)
                self._open[id(reservation)] = reservation
                reserved += worst_case
                turn.set_result(reservation)
            else:
                turn.set_exception(OverBudget(self._describe(worst_case)))

    def _describe(self, worst_case: float) -> str:
        left = dollars(max(0.0, self.usd - self.spent))
        return (
            f"the budget of {dollars(self.usd)} is reached: {dollars(self.spent)} is spent, "
            f"{left} is left, and the next call could cost {dollars(worst_case)}"
        )
