"""Tests of a drop that may be looked at after every group of items, and stopped at any time.

Each is an e-value: the fortune of a gambler who starts with 1 and bets against a hypothesis. If the
hypothesis holds, the chance that the fortune ever reaches ``1 / level`` is at most ``level``
(Ville's inequality). The stake that pays best is not known, so the money is split between many.
"""

import math
from collections.abc import Iterable

SHARES = tuple((step + 0.5) / 40 for step in range(40))
"""Evenly spread between 0 and 1, one for each stake."""
_SLOPES = tuple(2 * math.atanh(share) for share in SHARES)


class Fortune:
    """Money that is split evenly between the stakes."""

    def __init__(self) -> None:
        self._parts = [1 / len(SHARES)] * len(SHARES)

    @property
    def value(self) -> float:
        return sum(self._parts)

    def multiply(self, factors: Iterable[float]) -> None:
        self._parts = [part * factor for part, factor in zip(self._parts, factors, strict=True)]


class SequentialTest:
    """Takes each group's change in turn, until a drop is shown or excluded.

    :param least_drop: the mean drop of an attempt that counts. A smaller one never fails.
    :param worst: the most that one group can lose. If it is known, that drop can be excluded.
    :param unit: a typical size of one attempt's change.
    """

    def __init__(
        self, level: float, least_drop: float = 0, worst: float | None = None, unit: float = 1
    ) -> None:
        self._enough = 1 / level
        self._least_drop, self._worst, self._unit = least_drop, worst, unit
        self._change, self._attempts = 0.0, 0
        self.of_drop = Fortune()
        """Bets against each group's change being as likely to have the other sign."""
        self.of_no_drop = Fortune()
        """Bets against a mean drop of ``least_drop`` or more."""

    def add(self, change: float, attempts: int) -> None:
        """Take the summed change of the next group's attempts."""
        self._change += change
        self._attempts += attempts
        if change:
            # For one answer, this is the likelihood ratio of a coin that favours losses.
            steps = change / self._unit
            self.of_drop.multiply(1 - math.tanh(slope * steps / 2) for slope in _SLOPES)
        if self._least_drop and self._worst:
            margin = (change + self._least_drop * attempts) / self._worst
            self.of_no_drop.multiply(1 + share * margin for share in SHARES)

    @property
    def shows_drop(self) -> bool:
        is_large = -self._change > 0 and -self._change >= self._least_drop * self._attempts - 1e-9
        return is_large and self.of_drop.value >= self._enough

    @property
    def excludes_drop(self) -> bool:
        return self.of_no_drop.value >= self._enough

    @property
    def is_decided(self) -> bool:
        return self.shows_drop or self.excludes_drop
