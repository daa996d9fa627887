"""Ratings, as a suite hands them to the tables, the figures and the site."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from chesseval.core.attempt import Result
from chesseval.core.messages import Value

_ONE_GAME = 512
"""Points by which the lower bound of a player who won its only game lies below its opponent.

A bound is moved by so much for sorting, which puts that player ahead of the one that it beat.
"""


class Rating(Value, frozen=True):
    """A rating on Elo's scale, with its 95% interval."""

    value: int | None
    """None if the results give only a bound or a range."""
    low: int | None
    """None if nothing bounds it on that side."""
    high: int | None

    def __str__(self) -> str:
        if self.low is None:
            return "unknown" if self.high is None else f"below {self.high}"
        if self.high is None:
            return f"above {self.low}"
        span = "fixed" if self.low == self.high else f"{self.low} to {self.high}"
        return span if self.value is None else f"{self.value} ({span})"

    @property
    def place(self) -> tuple[int, int]:
        """A sort key that puts the highest rating first, and the unknown last."""
        if self.value is not None:
            return 0, -self.value
        if self.low is not None:
            return 0, -self.low - _ONE_GAME
        return (1, 0) if self.high is None else (0, -self.high + _ONE_GAME)


UNKNOWN = Rating(None, None, None)


class RatedPlayer(Value, frozen=True):
    """A model or an opponent with its rating."""

    name: str
    rating: Rating
    caveats: dict[str, str] = {}
    """What must stand beside the rating, such as its forfeits, by the title of each column."""


class ModelResults(NamedTuple):
    """One model's results on a suite, with what tells it from other runs under its name."""

    model: str
    results: list[Result]
    variant: Mapping[str, Any]
    specs: Mapping[str, Mapping[str, Any]]
    """The keys that shape the answers of each model of its run, by name."""


class Leaderboard(Value, frozen=True):
    """The ratings that go with one table of models."""

    title: str
    """What they are called, such as ``puzzle rating``."""
    rows: dict[str, RatedPlayer]
    """By the label of the table's row."""
    players: list[RatedPlayer]
    """All who are rated on the same scale, the best first. Some may have no row."""
    notes: list[str] = []
