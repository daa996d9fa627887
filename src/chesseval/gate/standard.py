"""What one model is held to on one suite, and how its results are paired with that."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from chesseval.core.attempt import CORRECT, Item, Job, Outcome, Result, Score
from chesseval.core.errors import UsageError, unknown
from chesseval.core.sampling import order_by_groups
from chesseval.core.settings import RunSettings
from chesseval.core.suite import Suite
from chesseval.core.text import count, well_formed
from chesseval.gate.baseline import Baseline, Setup, baseline_path, entry_name
from chesseval.gate.changes import Change, Metric
from chesseval.stats.sequential import SequentialTest

UPDATE = "--snapshot-update records it"


class Obstacle(NamedTuple):
    """Why a gate cannot pass, whatever the model answers."""

    headline: str
    details: list[str]


class Standard:
    """One model's baseline on one suite, with the items and settings of the present run."""

    def __init__(
        self,
        model: str,
        suite: str,
        definition: Suite,
        items: Mapping[str, Item],
        settings: RunSettings,
    ) -> None:
        self.model, self.suite, self.items, self.settings = model, suite, items, settings
        self.baseline = Baseline(baseline_path(settings.snapshots, model, suite))
        self.setup = Setup(settings.scoring, well_formed(definition.variant))
        self._definition = definition

    @cached_property
    def metric(self) -> Metric:
        """The score that the gate goes by. Raises :class:`UsageError` if the suite lacks it."""
        name = self.settings.metric
        scores = {CORRECT: Score(is_rate=True), **self._definition.score_types}
        if name not in scores:
            raise UsageError(f"--chess-metric on {self.suite}: {unknown('score', name, scores)}")
        if scores[name].better is None:
            raise UsageError(f"--chess-metric: {self.suite} does not say which {name} is better")
        if scores[name].is_rate:
            return Metric(name, scores[name], 1)
        known = [e.scores[name] for e in self.baseline.entries.values() if name in e.scores]
        # However large the least drop, to lose the score on half the attempts must reach it.
        span = max(max(known, default=0) - min(known, default=0), 2 * self.settings.gate_drop)
        return Metric(name, scores[name], span or 1)

    def check_options(self) -> None:
        """Raise :class:`UsageError` for an option that does not fit the suite's score."""
        given = {"floor": self.settings.gate_floor or 0, "drop": self.settings.gate_drop}
        for option, value in given.items():
            if self.metric.score.is_rate and not 0 <= value <= 100:
                raise UsageError(
                    f"--chess-gate-{option} takes a number from 0 to 100, not {value:g}"
                )

    @property
    def least_drop(self) -> float:
        """The mean loss of an attempt that may fail the gate."""
        return self.settings.gate_drop / self.metric.scale

    @cached_property
    def gone(self) -> list[str]:
        """The names of the baselines whose items the suite no longer has."""
        if self._definition.options_select_items:
            return []
        return self.baseline.without_an_item(self.items, self.setup)

    def change(self, result: Result) -> Change | None:
        """Pair a result with its baseline, unless its call failed or it has no like one."""
        if result.outcome is Outcome.ERROR or self._why_not_comparable(result.job):
            return None
        return Change(self.baseline.entries[entry_name(result.job)], result, self.metric)

    def at_stake(self, job: Job) -> float:
        """Return how much an attempt can lose."""
        entry = self.baseline.entries.get(entry_name(job))
        return self.metric.at_stake(entry.score(self.metric.name) if entry else None)

    def obstacle(self, jobs: Collection[Job], unasked: Collection[Job]) -> Obstacle | None:
        """Return what is wrong with the baselines of these jobs, if anything is.

        :param unasked: jobs that were selected, but that nothing can answer.
        """
        entries = self.baseline.entries
        if not entries:
            return Obstacle(f"no baseline at {self.baseline.shown}; {UPDATE}", [])
        if unlike := [
            f"{entry_name(j)}: {why}" for j in jobs if (why := self._why_not_comparable(j))
        ]:
            headline = (
                f"no comparable baseline for {len(unlike):,} of {count(len(jobs), 'attempt')}"
            )
            return Obstacle(f"{headline}; {UPDATE}", sorted(unlike))
        if self.gone:
            headline = f"the suite has no item for {len(self.gone):,} of {self._baselines}"
            details = [f"{name}: its item is gone" for name in self.gone]
            return Obstacle(f"{headline}; --snapshot-update removes them", details)
        if missed := [name for name in map(entry_name, unasked) if name in entries]:
            headline = f"{len(missed):,} of {self._baselines} could not be asked"
            details = [
                f"{name}: it is skipped, or has no recorded reply" for name in sorted(missed)
            ]
            return Obstacle(f"{headline}; deselect them, or delete their entries", details)
        return None

    def in_groups(self, jobs: Collection[Job]) -> list[list[Job]]:
        """Return the jobs that are one observation each, in the order of a sequential gate."""
        by_item = defaultdict(list)
        for job in jobs:
            by_item[job.item].append(job)
        groups = order_by_groups((self.items[item] for item in by_item), self.settings.seed)
        return [[job for item in group for job in by_item[item.id]] for group in groups]

    def sequential_test(self, groups: Sequence[Sequence[Job]]) -> SequentialTest:
        """Return the test for these groups. It can pass early only if it knows the worst loss."""
        worst = None
        # A floor is on the mean of all the attempts, so a gate that has one cannot pass early.
        if self.metric.score.is_rate and self.settings.gate_floor is None:
            worst = max((sum(map(self.at_stake, group)) for group in groups), default=0)
        unit = 1 if self.metric.score.is_rate else self.metric.span / 2
        return SequentialTest(self.settings.gate_level, self.least_drop, worst, unit)

    @property
    def _baselines(self) -> str:
        return count(len(self.baseline.entries), "baseline")

    @cached_property
    def _setup_id(self) -> str:
        return self.setup.id

    def _why_not_comparable(self, job: Job) -> str | None:
        """Return why a job cannot be compared with a baseline, or None if it can."""
        entry = self.baseline.entries.get(entry_name(job))
        if entry is None:
            return "none was recorded"
        if entry.setup != self._setup_id:
            return (
                f"recorded with {self.baseline.setups.get(entry.setup)}; this run has {self.setup}"
            )
        if not entry.is_of(self.items[job.item]):
            return "its prompt or its key has changed"
        if not entry.key and self.metric.name != CORRECT:
            return f"recorded without {self.metric.name}"
        return None


class CompletedPrefix:
    """Feeds a sequential test with each group, once it and all before it have their results.

    Results that come sooner wait their turn, for quick replies are not like slow ones.
    """

    def __init__(self, standard: Standard, jobs: Collection[Job]) -> None:
        self._standard = standard
        groups = standard.in_groups(jobs)
        self.test = standard.sequential_test(groups)
        self.jobs: list[Job] = []
        """Those of the groups that have been taken."""
        self._groups: Iterator[list[Job]] = iter(groups)
        self._next = next(self._groups, [])
        self._results: dict[Job, Result] = {}

    def add(self, result: Result) -> None:
        self._results[result.job] = result
        while self._next and not self.test.is_decided and all(map(self._results.get, self._next)):
            changes = [self._standard.change(self._results[job]) for job in self._next]
            if gains := [change.gain for change in changes if change]:
                self.test.add(sum(gains), len(gains))
            self.jobs += self._next
            self._next = next(self._groups, [])
