"""An exact test of whether paired outcomes got worse."""

from collections import Counter
from collections.abc import Iterable


def chance_of_drop(changes: Iterable[int]) -> float:
    """Return the one-sided p-value of a drop: how often chance alone would lose as much or more.

    ``changes`` has one number for each independent group, such as a position: its right answers
    now, less those before. If the model is unchanged, each is as likely to have the other sign.
    With one attempt to a group, this is McNemar's exact test.
    """
    import numpy as np

    changes = list(changes)
    gained = sum(change for change in changes if change > 0)
    # chances[n] is the chance that the groups which come out as gains add up to n.
    chances = np.zeros(gained + 1)
    chances[0] = 1.0
    for size, groups in Counter(abs(change) for change in changes if change).items():
        for _ in range(groups):
            chances[size:] += chances[:-size].copy()
            chances /= 2
    return min(1.0, float(chances.sum()))
