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

FEWEST_FOR_A_MEAN = 5
"""Groups. With fewer, the spread of a score that has no bounds is anyone's guess."""
PRIOR_GROUPS = 4
"""Imagined groups in which the strata do not differ, since a few real ones may differ by chance."""


class Observation(NamedTuple):
    """One attempt's value."""

    group: Hashable
    value: float
    weight: float = 1.0
    """How many of the suite's attempts it stands for."""
    stratum: str = ""
    """The part of the suite from which it was drawn, if the parts were sampled one by one."""


Observations = Iterable[Observation | tuple[Hashable, float]]


class Estimate(Value, frozen=True):
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{percent(self.value)}% ({percent(self.low)}-{percent(self.high)})"


class _Group(NamedTuple):
    """The weight of one group's attempts, and the weighted sum of their values."""

    size: float
    total: float


def rate(observations: Observations, fewest: int = MIN_GROUPS) -> Estimate | None:
    """Return the weighted mean of values from 0 to 1, or None if there are too few groups.

    The interval is Wilson's, for an effective number of observations. Without strata, that is never
    more than the number of groups, so neither trials nor questions that share a position count as
    new evidence. With strata, the differences between them are no part of the error.
    """
    listed = _listed(observations)
    groups = _groups(listed)
    if len(groups) < fewest:
        return None
    mean, variance = _mean_and_variance(groups)
    mean = min(mean, 1.0)
    # Kish's number: what the groups are worth if each one's attempts all come out alike.
    effective = sum(group.size for group in groups) / _typical_size(groups)
    if variance > 0 and 0 < mean < 1:  # It is less still where large groups are less predictable.
        effective = min(effective, mean * (1 - mean) / variance) / _within_strata(listed, variance)
    return Estimate(mean, *wilson(mean, effective))


def weighted_mean(observations: Observations) -> float:
    return _mean_and_variance(_groups(observations))[0]


def mean_with_interval(observations: Observations, least: float | None = None) -> Estimate | None:
    """Return the weighted mean of any numbers with Student's interval, or None for too few.

    ``least`` is the lowest value that there can be, at which the interval ends.
    """
    listed = _listed(observations)
    groups = _groups(listed)
    if len(groups) < FEWEST_FOR_A_MEAN:
        return None
    mean, variance = _mean_and_variance(groups)
    if variance > 0:
        variance *= _within_strata(listed, variance) * len(groups) / (len(groups) - 1)
    freedom = max(sum(g.size for g in groups) / _typical_size(groups), FEWEST_FOR_A_MEAN) - 1
    # The first terms of Student's percentile, by Cornish and Fisher.
    t = Z + (Z**3 + Z) / (4 * freedom) + (5 * Z**5 + 16 * Z**3 + 3 * Z) / (96 * freedom**2)
    margin = t * math.sqrt(variance)
    low = mean - margin if least is None else max(least, mean - margin)
    return Estimate(mean, low, mean + margin)


def difference(changes: Observations, fewest: int = MIN_GROUPS) -> Estimate | None:
    """Return the mean of paired differences from -1 to 1, or None if there are too few groups.

    The interval is Bonett and Price's, by groups: one group gained and one lost are added, so that
    two models that never disagreed are not taken to be exactly equal.
    """
    groups = _groups(changes)
    if len(groups) < fewest:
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
    """Return a share as a percentage, without the sign. It is never rounded to 0 or to 100."""
    percentage = 100 * share
    if 0 < share < 1:
        percentage = min(max(percentage, 0.1), 99.9)
    return f"{percentage:.1f}"


def _groups(observations: Observations) -> list[_Group]:
    members = defaultdict(list)
    for each in _listed(observations):
        members[each.group].append(each)
    return [
        _Group(math.fsum([o.weight for o in group]), math.fsum([o.weight * o.value for o in group]))
        if len(group) > 1
        else _Group(group[0].weight, group[0].weight * group[0].value)
        for group in members.values()
    ]


def _listed(observations: Observations) -> list[Observation]:
    return [each if isinstance(each, Observation) else Observation(*each) for each in observations]


def _within_strata(observations: list[Observation], variance: float) -> float:
    """Return the share of the mean's variance that is left when each stratum has its own mean."""
    strata = defaultdict(list)
    for each in observations:
        strata[each.stratum].append(each)
    if len(strata) == 1:
        return 1.0
    overall, freedom = weighted_mean(observations), 0
    residuals: defaultdict[Hashable, float] = defaultdict(float)
    for members in strata.values():
        size = len({each.group for each in members})
        freedom += size - 1
        # One group alone shows no spread, so it is held against the whole.
        centre, scale = (weighted_mean(members), size / (size - 1)) if size > 1 else (overall, 1)
        for each in members:
            residuals[each.group] += each.weight * (each.value - centre) * math.sqrt(scale)
    weight = math.fsum(each.weight for each in observations)
    share = math.fsum(residual**2 for residual in residuals.values()) / weight**2 / variance
    return min(1.0, (freedom * share + PRIOR_GROUPS) / (freedom + PRIOR_GROUPS))


def _mean_and_variance(groups: list[_Group]) -> tuple[float, float]:
    """Return the mean over all attempts, and its cluster-robust variance."""
    size = sum(group.size for group in groups)
    mean = math.fsum(group.total for group in groups) / size
    return mean, math.fsum((group.total - mean * group.size) ** 2 for group in groups) / size**2


def _typical_size(groups: list[_Group]) -> float:
    """Return the mean size of the group that an attempt belongs to."""
    return sum(group.size**2 for group in groups) / sum(group.size for group in groups)
