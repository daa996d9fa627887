"""Counts of outcomes and their rates, for each model and suite."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from contextlib import suppress
from typing import TypeVar

from msgspec import Struct

from chesseval.analysis.intervals import Estimate, rate
from chesseval.analysis.trials import Trials
from chesseval.core.attempt import Outcome
from chesseval.core.errors import UsageError
from chesseval.core.hooks import Registry
from chesseval.core.result import Result
from chesseval.core.suite import Section
from chesseval.runner.records import RunInfo

K = TypeVar("K", bound=Hashable)


class OutcomeCounts(Struct):
    attempts: int
    """Errors included: nothing leaves a denominator."""
    outcomes: dict[Outcome, int]
    paper: int
    """How many are right by the published scoring."""
    audited: int | None
    groups: int
    rate: Estimate | None
    """None in an incomplete run, or with too few groups."""
    paper_rate: Estimate | None
    audited_rate: Estimate | None

    @classmethod
    def of(cls, results: list[Result], *, complete: bool) -> "OutcomeCounts":
        rated = results if complete else []
        outcomes = Counter(result.outcome for result in results)
        audited = [result.audited for result in results if result.audited]
        return cls(
            attempts=len(results),
            outcomes={outcome: outcomes[outcome] for outcome in Outcome},
            paper=sum(result.paper is Outcome.CORRECT for result in results),
            audited=audited.count(Outcome.CORRECT) if audited else None,
            groups=len({result.group for result in results}),
            rate=_rate(rated, lambda result: result.outcome),
            paper_rate=_rate(rated, lambda result: result.paper),
            audited_rate=_rate(rated, lambda result: result.audited) if audited else None,
        )


class Difference(Struct):
    """An attempt that is right by one scoring only."""

    item: str
    trial: int
    paper: Outcome
    audited: Outcome


class SuiteReport(Struct):
    model: str
    suite: str
    items: int
    not_run: int
    """Attempts that were selected but have no verdict."""
    complete: bool
    """Whether every attempt that was selected has been answered."""
    total: OutcomeCounts
    categories: dict[str, OutcomeCounts]
    task_types: dict[str, OutcomeCounts]
    differences: list[Difference]
    trials: Trials | None
    sections: list[Section] = []


def grouped(results: Iterable[Result], key: Callable[[Result], K]) -> dict[K, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def scores(run: RunInfo, results: list[Result], registry: Registry) -> list[SuiteReport]:
    groups: dict[tuple[str, str], list[Result]] = {
        (model, suite): [] for model, suites in run.planned.items() for suite in suites
    }
    groups |= grouped(results, lambda result: (result.model, result.suite))
    counted = [_score(run, model, suite, group) for (model, suite), group in groups.items()]
    for score, group in zip(counted, groups.values(), strict=True):
        if score.not_run:  # A suite would rate what happened to finish first.
            continue
        with suppress(UsageError):  # The counts need no suite, and its plugin may not be here.
            score.sections = registry.suite(score.suite).sections(group)
    return counted


def _score(run: RunInfo, model: str, suite: str, results: list[Result]) -> SuiteReport:
    planned = run.planned.get(model, {}).get(suite)
    not_run = max(0, (planned or 0) - len(results))
    # A user's own tests are not planned, so only the run's end shows that none is missing.
    all_run = run.status == "finished" if planned is None else not not_run
    complete = all_run and all(result.outcome is not Outcome.ERROR for result in results)
    trials = max((result.trial for result in results), default=1)
    return SuiteReport(
        model,
        suite,
        items=len({result.item for result in results}),
        not_run=not_run,
        complete=complete,
        total=OutcomeCounts.of(results, complete=complete),
        categories=_tallies(results, lambda result: result.category, complete),
        task_types=_tallies(results, lambda result: result.task_type, complete),
        differences=[
            Difference(result.item, result.trial, result.paper, result.audited)
            for result in results
            if result.audited
            and (result.paper is Outcome.CORRECT) != (result.audited is Outcome.CORRECT)
        ],
        trials=Trials.of(results, trials, complete=complete) if trials > 1 else None,
    )


def _tallies(
    results: list[Result], key: Callable[[Result], str], complete: bool
) -> dict[str, OutcomeCounts]:
    groups = grouped(results, key)
    return {name: OutcomeCounts.of(groups[name], complete=complete) for name in sorted(groups)}


def _rate(results: list[Result], outcome: Callable[[Result], Outcome | None]) -> Estimate | None:
    return rate((result.group, outcome(result) is Outcome.CORRECT) for result in results)
