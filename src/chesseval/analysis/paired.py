"""An exact test of whether paired outcomes got worse."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

NEGLIGIBLE = 1e-100
"""Smaller chances are dropped, which keeps the time linear in the number of groups."""


class _Chances(NamedTuple):
    """Of a whole number: that it is ``least``, one more, and so on."""

    least: int
    each: Any

    def plus(self, other: "_Chances", times: int = 1) -> "_Chances":
        """Return the chances of this number plus so many times another, independent one."""
        import numpy as np

        each = np.zeros(len(self.each) + times * (len(other.each) - 1))
        for step, chance in enumerate(other.each):
            each[times * step :][: len(self.each)] += np.multiply(chance, self.each)
        first, last = np.flatnonzero(each > NEGLIGIBLE)[[0, -1]]
        return _Chances(self.least + times * other.least + first, each[first : last + 1])

    def up_to(self, most: int) -> float:
        return min(1.0, float(sum(self.each[: max(0, most + 1 - self.least)])))


def chance_of_drop(changes: Iterable[int]) -> float:
    """Return the one-sided p-value of a drop: how often chance alone would lose as much or more.

    ``changes`` has one number for each independent group, such as a position: its right answers
    now, less those before. If the model is unchanged, each is as likely to have the other sign.
    With one attempt to a group, this is McNemar's exact test.
    """
    changes = list(changes)
    # The chances of what the groups that come out as gains add up to.
    total = _Chances(0, [1.0])
    for size, groups in Counter(abs(change) for change in changes if change).items():
        total = total.plus(_heads(groups), times=size)
    return total.up_to(sum(change for change in changes if change > 0))


def _heads(coins: int) -> _Chances:
    if coins == 1:
        return _Chances(0, [0.5, 0.5])
    half = _heads(coins // 2)
    return half.plus(half).plus(_heads(1)) if coins % 2 else half.plus(half)
