"""Gate a whole run, or record it."""

from collections.abc import Iterator

from chesseval.core.attempt import Outcome
from chesseval.core.result import Result
from chesseval.core.settings import Settings
from chesseval.core.text import count
from chesseval.gate.baseline import Baseline, Setup, entry_name
from chesseval.gate.checks import GateCheck, check
from chesseval.runner.records import GateVerdict, RunInfo


def gate(run: RunInfo, results: list[Result], settings: Settings) -> Iterator[GateVerdict]:
    for model, suite, planned, own in _groups(run, results):
        baseline, setup = Baseline(settings.snapshots, model, suite), _setup(run, suite)
        passed, headline, details = check(baseline, own, planned, setup, settings)
        if cached := sum(result.cached for result in own):
            reused = f"{cached:,} of {count(len(own), 'attempt')} came from the cache"
            details.insert(0, f"{reused}; --chess-no-cache asks the model afresh")
        yield GateVerdict(model, suite, passed, f"{settings.gate}: {headline}", details)


def record(
    run: RunInfo, results: list[Result], settings: Settings, *, new_only: bool
) -> Iterator[GateVerdict]:
    for model, suite, planned, own in _groups(run, results):
        baseline = Baseline(settings.snapshots, model, suite)
        yield GateVerdict(
            model, suite, *_record(baseline, own, planned, _setup(run, suite), new_only)
        )


def _record(
    baseline: Baseline, results: list[Result], planned: int, setup: Setup, new_only: bool
) -> GateCheck:
    answered = [result for result in results if result.outcome is not Outcome.ERROR]
    new = [r for r in answered if not (new_only and entry_name(r) in baseline.entries)]
    if new:
        baseline.record(new, setup)
    headline = f"recorded {count(len(new), 'outcome')} in {baseline.shown}"
    if missing := planned - len(answered):
        return GateCheck(False, f"{headline}; {missing:,} not answered, and left as they were", [])
    return GateCheck(True, headline, [])


def _groups(run: RunInfo, results: list[Result]) -> Iterator[tuple[str, str, int, list[Result]]]:
    for model, suites in run.planned.items():
        for suite, planned in suites.items():
            yield (
                model,
                suite,
                planned,
                [r for r in results if (r.model, r.suite) == (model, suite)],
            )


def _setup(run: RunInfo, suite: str) -> Setup:
    return Setup(run.scoring, run.variants[suite])
