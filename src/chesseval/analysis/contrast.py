"""How two sets of answers to the same items differ."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from chesseval.analysis.intervals import Estimate, difference
from chesseval.analysis.paired import chance_of_drop


class PairedOutcome(NamedTuple):
    """Whether A and B were right in one attempt."""

    group: str
    a: bool
    b: bool


class Contrast(Struct):
    pairs: int
    groups: int
    a: int
    """How many A has right."""
    b: int
    only_a: int
    only_b: int
    difference: Estimate | None
    """B's rate less A's."""
    p_value: float

    @classmethod
    def of(cls, pairs: Sequence[PairedOutcome]) -> "Contrast":
        changes: Counter[str] = Counter()
        for pair in pairs:
            changes[pair.group] += pair.b - pair.a
        return cls(
            pairs=len(pairs),
            groups=len(changes),
            a=sum(pair.a for pair in pairs),
            b=sum(pair.b for pair in pairs),
            only_a=sum(pair.a > pair.b for pair in pairs),
            only_b=sum(pair.b > pair.a for pair in pairs),
            difference=difference((pair.group, pair.b - pair.a) for pair in pairs),
            p_value=two_sided(list(changes.values())),
        )


def two_sided(changes: Sequence[int]) -> float:
    """Return the exact p-value of a change in either direction, from each group's change."""
    sign = -1 if sum(changes) > 0 else 1
    return min(1.0, 2 * chance_of_drop(sign * change for change in changes))


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values for there being several, so that looking at more finds no more by chance."""
    adjusted, highest = list(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
    return adjusted
