"""The rating of the puzzles of which a solver gets half.

A model's chance falls more slowly with a puzzle's rating than Elo's curve says, so the slope is
fitted too. The interval holds every rating that some slope makes plausible.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from chesseval.core.leaderboard import Rating
from chesseval.stats.rating import ELO, TWO_SIDED, root

SLOPES = np.geomspace(0.2, 2, 48)
"""As shares of Elo's slope. Were a flat curve allowed, few results would bound anything."""
_REACH = 6000
"""How far beyond the puzzles' own ratings a solver's is looked for."""


class PuzzleFit(NamedTuple):
    """A solver's curve."""

    rating: Rating
    """It has a value only if that lies among the puzzles' own ratings, and otherwise a bound."""
    centre: float
    """The most likely rating, wherever that lies."""
    slope: float


def fit_puzzles(solved: Iterable[tuple[int, float]]) -> PuzzleFit:
    """Fit a curve to each puzzle's rating and the share of the trials in which it was solved."""
    each_rating, shares = np.array(list(solved), dtype=float).T
    ratings, places = np.unique(each_rating, return_inverse=True)
    asked, points = np.bincount(places), np.bincount(places, shares)

    def likelihoods(rating: float) -> np.ndarray:
        odds = np.outer(SLOPES / ELO, rating - ratings)
        return np.asarray(odds @ points - np.logaddexp(0, odds) @ asked)

    def rise(rating: float) -> float:
        """The derivative of the likelihood, at the slope that suits this rating best."""
        odds = SLOPES[likelihoods(rating).argmax()] / ELO * (rating - ratings)
        return float(points.sum() - asked @ np.exp(-np.logaddexp(0, -odds)))

    easiest, hardest = round(ratings[0]), round(ratings[-1])
    ends = easiest - _REACH, hardest + _REACH
    centre = root(rise, *ends) if points.sum() < asked.sum() else ends[1]
    best = likelihoods(centre)
    floor = best.max() - TWO_SIDED
    low, high = (round(root(lambda r: likelihoods(r).max() - floor, centre, end)) for end in ends)
    if centre > hardest:
        rating = Rating(None, min(low, hardest), None)
    elif centre < easiest:
        rating = Rating(None, None, max(high, easiest))
    else:
        rating = Rating(round(centre), low, high)
    return PuzzleFit(rating, centre, float(SLOPES[best.argmax()]))
