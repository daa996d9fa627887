"""95% intervals that take a group of attempts, such as a position's, as one observation."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

from chesseval.core.messages import Value

MIN_GROUPS = 30
"""With fewer groups there are only counts."""
Z = 1.959963984540054
"""The normal distribution's 97.5th percentile."""

Observations = Iterable[tuple[Hashable, float]]
"""A group and a value for each attempt."""


class Estimate(Value, frozen=True):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{percent(self.value)}% ({percent(self.low)}-{percent(self.high)})"


class _Group(NamedTuple):
    """The number of attempts in one group, and the sum of their values."""

    size: float
    total: float


def rate(observations: Observations) -> Estimate | None:
    """Return the mean of values from 0 to 1, or None if there are too few groups.

    The interval is Wilson's, for an effective number of observations that is never more than the
    number of groups. So neither trials nor questions that share a position count as new evidence.
    """
    groups = _groups(observations)
    if len(groups) < MIN_GROUPS:
        return None
    mean, variance = _mean_and_variance(groups)
    # Kish's number: what the groups are worth if each one's attempts all come out alike.
    effective = sum(group.size for group in groups) / _typical_size(groups)
    if variance > 0:  # It is less still where the large groups are the least predictable.
        effective = min(effective, mean * (1 - mean) / variance)
    return Estimate(mean, *wilson(mean, effective))


def difference(changes: Observations) -> Estimate | None:
    """Return the mean of paired differences from -1 to 1, or None if there are too few groups.

    The interval is Bonett and Price's, by groups: one group gained and one lost are added, so that
    two models that never disagreed are not taken to be exactly equal.
    """
    groups = _groups(changes)
    if len(groups) < MIN_GROUPS:
        return None
    mean, size = _mean_and_variance(groups)[0], _typical_size(groups)
    centre, variance = _mean_and_variance([*groups, _Group(size, size), _Group(size, -size)])
    margin = Z * math.sqrt(variance)
    return Estimate(mean, max(-1.0, centre - margin), min(1.0, centre + margin))


def wilson(share: float, observations: float) -> tuple[float, float]:
    """Return the score interval for a share of independent observations."""
    weight = Z**2 / observations
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return 0.0 if share == 0 else centre - margin, 1.0 if share == 1 else centre + margin


def out_of(observations: Iterable[tuple[Hashable, bool]]) -> str:
    """Return "30/40, 75.0% (59.8-85.8)", or only the counts if there are too few groups."""
    observations = list(observations)
    counts = f"{sum(hit for _, hit in observations)}/{len(observations)}"
    estimate = rate(observations)
    return f"{counts}, {estimate}" if estimate else counts


def percent(share: float) -> str:
    """Rounding never makes a score look perfect, or nil."""
    return f"{min(max(100 * share, 0.1), 99.9) if 0 < share < 1 else 100 * share:.1f}"


def _groups(observations: Observations) -> list[_Group]:
    values = defaultdict(list)
    for group, value in observations:
        values[group].append(value)
    return [_Group(len(members), math.fsum(members)) for members in values.values()]


def _mean_and_variance(groups: list[_Group]) -> tuple[float, float]:
    """Return the mean over all attempts, and its cluster-robust variance."""
    size = sum(group.size for group in groups)
    mean = math.fsum(group.total for group in groups) / size
    return mean, math.fsum((group.total - mean * group.size) ** 2 for group in groups) / size**2


def _typical_size(groups: list[_Group]) -> float:
    """The mean size of the group that an attempt belongs to."""
    return sum(group.size**2 for group in groups) / sum(group.size for group in groups)
