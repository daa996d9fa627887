"""Project a total cost from a few costs of each task type."""

import math
from statistics import fmean, variance
from typing import NamedTuple

SPREAD = 3.0
"""Standard errors either way. Costs have a long tail, which a small sample seldom shows."""
PRIOR_WEIGHT = 4
"""A sample's relative variance is averaged with 1, as if from so many more costs."""


class Stratum(NamedTuple):
    """The known costs of one task type, and how many of its attempts are still to buy."""

    costs: list[float]
    pending: int


def project(strata: list[Stratum]) -> tuple[float, float]:
    """Return a range for the cost of all that is pending. Each stratum needs at least one cost."""
    total = sum(fmean(costs) * pending for costs, pending in strata)
    if not total:
        return 0.0, 0.0
    relative = _relative_variance([costs for costs, _ in strata if any(costs)])
    # Both the stratum's mean and the pending costs themselves are uncertain.
    variances = (
        relative * fmean(costs) ** 2 * (pending**2 / len(costs) + pending)
        for costs, pending in strata
    )
    error = math.sqrt(sum(variances))
    factor = math.exp(SPREAD * min(1.0, error / total))
    return total / factor, total * factor


def _relative_variance(samples: list[list[float]]) -> float:
    """Pool variance over squared mean. With one cost to a task type, the prior is all there is."""
    repeated = [costs for costs in samples if len(costs) > 1]
    spread = sum((len(costs) - 1) * variance(costs) / fmean(costs) ** 2 for costs in repeated)
    return (spread + PRIOR_WEIGHT) / (sum(len(costs) - 1 for costs in repeated) + PRIOR_WEIGHT)
