"""The most likely Elo rating for results against opponents of known strength."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from chesseval.core.leaderboard import Rating

ELO = 400 / math.log(10)
"""The rating points over which the odds grow by a factor of e."""
TWO_SIDED = 1.920729
"""How far the log-likelihood falls at the ends of a 95% interval: half of chi-squared's 3.84."""
_ONE_SIDED = math.log(20)
"""Beyond a 95% bound, winning or losing every game has a chance of less than 1 in 20."""
_REACH = 4000
"""How far beyond the opponents' ratings a player's is looked for."""


class Encounter(NamedTuple):
    """One game against an opponent of known rating."""

    opponent: float
    points: float | None
    """None if the game has no result."""


def performance_rating(games: Sequence[Encounter], doubt: float = 0) -> Rating:
    """Return a rating with its likelihood interval. A draw is half a point.

    A game without a result counts as lost for the low end and as won for the high end. ``doubt``
    is the 95% margin of the opponents' own ratings, which widens the interval.
    """
    worst = [(opponent, 0.0 if points is None else points) for opponent, points in games]
    best = [(opponent, 1.0 if points is None else points) for opponent, points in games]
    value = _most_likely(worst) if worst == best else None
    low, high = _limit(worst, -1, doubt), _limit(best, +1, doubt)
    return Rating(*(None if number is None else round(number) for number in (value, low, high)))


def _limit(games: list[tuple[float, float]], direction: int, doubt: float) -> float | None:
    """Return the interval's high end for +1 and its low end for -1, or None if it is open there."""
    points = sum(points for _, points in games)
    if points == (len(games) if direction > 0 else 0):
        return None
    far = direction * (_REACH + max(direction * opponent for opponent, _ in games))
    centre = _most_likely(games)
    if centre is None:
        bound = root(
            lambda r: _likelihood(games, r) + _ONE_SIDED, far - direction * 3 * _REACH, far
        )
        return bound + direction * doubt
    floor = _likelihood(games, centre) - TWO_SIDED
    limit = root(lambda rating: _likelihood(games, rating) - floor, centre, far)
    return centre + direction * math.hypot(limit - centre, doubt)


def _most_likely(games: list[tuple[float, float]]) -> float | None:
    """Return the rating that expects just these points, or None if all games went one way."""
    points, opponents = sum(points for _, points in games), [opponent for opponent, _ in games]
    if not 0 < points < len(games):
        return None
    return root(
        lambda rating: points - sum(_chance(rating - opponent) for opponent in opponents),
        min(opponents) - _REACH,
        max(opponents) + _REACH,
    )


def _chance(lead: float) -> float:
    return 1 / (1 + math.pow(10, -lead / 400))


def _likelihood(games: list[tuple[float, float]], rating: float) -> float:
    return sum(
        points * math.log(_chance(rating - opponent))
        + (1 - points) * math.log(_chance(opponent - rating))
        for opponent, points in games
    )


def root(function: Callable[[float], float], positive: float, negative: float) -> float:
    """Bisect between a place where the function is positive and one where it is negative."""
    while abs(positive - negative) > 0.01:
        middle = (positive + negative) / 2
        if function(middle) > 0:
            positive = middle
        else:
            negative = middle
    return positive
