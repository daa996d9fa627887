"""Simulated benchmarks whose truth is known, to see how often the intervals hold it."""

from typing import NamedTuple

import numpy as np

from chesseval.stats.intervals import rate, wilson
from chesseval.stats.paired import Contrast, PairedOutcome

SEED = 1


class Design(NamedTuple):
    sizes: list[int]
    """Attempts in each group."""
    correlation: float
    """Between two attempts of one group."""


DESIGNS = {
    "30 items": Design([1] * 30, 0.5),
    "500 items": Design([1] * 500, 0.5),
    "50 items, 5 trials, loosely alike": Design([5] * 50, 0.3),
    "50 items, 5 trials, nearly the same": Design([5] * 50, 0.95),
    "240 positions asked once, 30 four times": Design([1] * 240 + [4] * 30, 0.5),
    "40 families of 1 to 40 problems": Design(list(range(1, 41)), 0.5),
}


def chances(design: Design, truth: float, rng: np.random.Generator) -> np.ndarray:
    """Draw each group's own chance of a right answer."""
    spread = 1 / design.correlation - 1
    return rng.beta(truth * spread, (1 - truth) * spread, len(design.sizes))


def answers(design: Design, chances: np.ndarray, rng: np.random.Generator) -> list[bool]:
    return (rng.random(sum(design.sizes)) < np.repeat(chances, design.sizes)).tolist()


def groups(design: Design) -> list[str]:
    return [str(group) for group, size in enumerate(design.sizes) for _ in range(size)]


def rate_coverage(design: Design, truth: float, runs: int) -> tuple[float, float]:
    """Return the coverage of our interval, and of one that takes attempts as independent."""
    rng, names, ours, naive = np.random.default_rng(SEED), groups(design), 0, 0
    for _ in range(runs):
        estimate = rate(zip(names, answers(design, chances(design, truth, rng), rng), strict=True))
        low, high = wilson(estimate.value, len(names))
        ours += estimate.low <= truth <= estimate.high
        naive += low <= truth <= high
    return ours / runs, naive / runs


def difference_coverage(design: Design, gain: float, runs: int) -> tuple[float, float]:
    """Return the interval's coverage, and how often p is under 0.05. A is right half the time."""
    rng, names, held, significant = np.random.default_rng(SEED), groups(design), 0, 0
    for _ in range(runs):
        a = chances(design, 0.5, rng)
        # On half of the groups the two models have strengths of their own.
        b = np.where(rng.random(len(a)) < 0.5, a, chances(design, 0.5, rng))
        b = np.where(rng.random(len(a)) < gain, 1.0, b)
        pairs = map(PairedOutcome, names, answers(design, a, rng), answers(design, b, rng))
        contrast = Contrast.of(list(pairs))
        held += contrast.difference.low <= gain / 2 <= contrast.difference.high
        significant += contrast.p_value < 0.05
    return held / runs, significant / runs
