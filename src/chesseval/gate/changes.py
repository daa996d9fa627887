"""How an attempt differs from its baseline, by the score that the gate goes by."""

from dataclasses import dataclass
from typing import NamedTuple

from chesseval.core.attempt import CORRECT, Result, Score
from chesseval.core.text import one_line
from chesseval.gate.baseline import DECIMALS, BaselineEntry, entry_name


@dataclass(frozen=True)
class Metric:
    """The score that a gate goes by.

    :param span: the distance between its worst and best values, as far as they are known.
    """

    name: str
    score: Score
    span: float

    @property
    def sign(self) -> int:
        return -1 if self.score.better == "lower" else 1

    @property
    def scale(self) -> int:
        """Options and messages give a rate in percentage points."""
        return 100 if self.score.is_rate else 1

    def gain(self, before: float | None, now: float | None) -> float:
        """Return by how much a value got better. To have none, as an illegal move has, is worst."""
        if before is None:
            return 0 if now is None else self.span
        if now is None:
            return -self.span
        return self.sign * (round(now, DECIMALS) - before)

    def at_stake(self, before: float | None) -> float:
        """Return how much an attempt can lose."""
        if before is None:
            return 0
        if self.score.is_rate and not self.score.optional:
            return before if self.sign > 0 else 1 - before
        return self.span

    def difference(self, gain: float) -> str:
        """Return a mean gain as the change of the score itself, such as "-2.5 points"."""
        unit = "points" if self.score.is_rate else self.score.unit
        of_what = "" if self.name == CORRECT else f"of {self.name}"
        figure = f"{self.sign * self.scale * gain + 0.0:+,.{1 if unit else 3}f}"
        return " ".join(filter(None, (figure, unit, of_what)))


class Change(NamedTuple):
    """One attempt in the baseline and in this run."""

    before: BaselineEntry
    now: Result
    metric: Metric

    @property
    def gain(self) -> float:
        name = self.metric.name
        return self.metric.gain(self.before.score(name), self.now.scores.get(name))

    def __str__(self) -> str:
        name = self.metric.name
        was = self._described(self.before, self.before.score(name))
        now = self._described(self.now, self.now.scores.get(name))
        word = "lost" if self.gain < 0 else "gained"
        return f"{word} {entry_name(self.now.job)}: was {was}, now {now}"

    def _described(self, side: BaselineEntry | Result, value: float | None) -> str:
        name = self.metric.name
        text = f"{side.outcome} ({one_line(side.answer or 'no answer', 100)})"
        if name == CORRECT:
            return text
        return f"{text} with no {name}" if value is None else f"{text} with {name} {value:g}"
