"""How two sets of answers to the same items differ, with exact tests of the difference."""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import Any, NamedTuple

from msgspec import Struct

from chesseval.stats.intervals import (
    Estimate,
    Observation,
    Z,
    difference,
    mean_with_interval,
    weighted_mean,
)

LEVEL = 0.05
"""A difference is called real if its p-value, adjusted for any others, is below this."""
NEGLIGIBLE = 1e-100
"""Smaller chances are dropped, which keeps the time linear in the number of groups."""
MOST_EXACT = 60
"""Groups that changed by unequal amounts. With more, the normal approximation is close."""
STEPS = 100
"""Unequal changes are rounded to so many steps of the largest, for an exact test."""


class PairedOutcome(NamedTuple):
    """The scores of A and B in one attempt, such as 1 for right and 0 for wrong."""

    group: Hashable
    a: float
    b: float
    weight: float = 1.0


class Contrast(Struct):
    """How two sides did on the same attempts, with the difference and its p-value."""

    pairs: int
    groups: int
    a: float
    """How many A has right, or the sum of its scores."""
    b: float
    only_a: int
    """In how many pairs A has the higher score."""
    only_b: int
    difference: Estimate | None
    """B's weighted mean less A's."""
    p_value: float
    lead: float = 0.0
    """The same difference, which is there even when too few groups leave it no interval."""

    @classmethod
    def of(cls, pairs: Sequence[PairedOutcome], *, is_rate: bool = True) -> "Contrast":
        changes = [Observation(pair.group, pair.b - pair.a, pair.weight) for pair in pairs]
        return cls(
            pairs=len(pairs),
            groups=len({pair.group for pair in pairs}),
            a=sum(pair.a for pair in pairs),
            b=sum(pair.b for pair in pairs),
            only_a=sum(pair.a > pair.b for pair in pairs),
            only_b=sum(pair.b > pair.a for pair in pairs),
            difference=(difference if is_rate else mean_with_interval)(changes),
            p_value=paired_test(changes, is_rate=is_rate),
            lead=weighted_mean(changes),
        )


def paired_test(changes: Sequence[Observation], *, is_rate: bool, quick: bool = False) -> float:
    """Return the two-sided p-value of a weighted mean of paired changes.

    Many light items can show that two models differ, and leave it open which is ahead on the whole.
    So with unequal weights, the p-value is never less than the mean's interval implies.
    """
    p_value = sign_flip_test(changes, quick=quick)
    if len({change.weight for change in changes}) > 1:
        interval = difference(changes, fewest=1) if is_rate else mean_with_interval(changes)
        if interval and interval.low < interval.high:
            errors = Z * abs(interval.high + interval.low) / (interval.high - interval.low)
            return max(p_value, math.erfc(errors / math.sqrt(2)))
    return p_value


def sign_flip_test(changes: Iterable[Observation], *, quick: bool = False) -> float:
    """Return the two-sided p-value of paired changes, if each group's may have had either sign.

    It is exact for whole numbers unless it is to be ``quick``, and for few groups in any case.
    """
    groups: defaultdict[Hashable, float] = defaultdict(float)
    for change in changes:
        groups[change.group] += change.weight * change.value
    sign = -1 if math.fsum(groups.values()) > 0 else 1
    return min(1.0, 2 * chance_of_fall([sign * value for value in groups.values()], quick=quick))


def chance_of_fall(changes: Iterable[float], *, quick: bool = False) -> float:
    """Return :func:`chance_of_drop` for changes that need not be whole numbers."""
    sums = [value for value in changes if abs(value) > 1e-12]
    largest = max(map(abs, sums), default=1.0)
    are_whole = largest <= STEPS and all(value == int(value) for value in sums)
    if are_whole and not (quick and len(sums) > MOST_EXACT):
        return chance_of_drop(int(value) for value in sums)
    if len(sums) <= MOST_EXACT:
        return chance_of_drop(round(STEPS * value / largest) for value in sums)
    corrected = math.fsum(sums) + min(map(abs, sums))  # For continuity.
    return math.erfc(-corrected / math.sqrt(2 * math.fsum(value**2 for value in sums))) / 2


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, so that looking at more finds no more by chance."""
    adjusted, highest = list(p_values), 0.0
    smallest_first = sorted(range(len(p_values)), key=p_values.__getitem__)
    for rank, index in enumerate(smallest_first):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


class _Chances(NamedTuple):
    """The chances that a whole number is ``least``, one more than that, and so on."""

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
        """Return the chance that the number is at most this."""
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
    """Return the chances of each number of heads among so many fair coins."""
    if coins == 1:
        return _Chances(0, [0.5, 0.5])
    half = _heads(coins // 2)
    return half.plus(half).plus(_heads(1)) if coins % 2 else half.plus(half)
