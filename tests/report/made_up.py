"""Results and runs that no model gave, for the cases that are slow to bring about."""

from msgspec.structs import replace

from chesseval import Settings
from chesseval.core.attempt import Attempt, Item, Job, Outcome, Result, Verdict
from chesseval.core.suite import Suite
from chesseval.report.summary import FORMAT, Spending, Summary, suite_reports
from chesseval.store.records import RunInfo

_OUTCOMES = {True: Outcome.CORRECT, False: Outcome.WRONG}


class Toy(Suite):
    items = grade = None


def result(number, outcome=True, trial=1, **fields):
    item, outcome = Item(f"q{number:03}"), _OUTCOMES.get(outcome, outcome)
    verdict = Verdict(outcome, "e1e8" if outcome is Outcome.CORRECT else "e1e2", "e1e8")
    attempt = Attempt(Job("toy", item.id, "m", trial), item)
    return replace(Result.of(attempt, verdict, verdict, None), **fields)


def run(planned, name="r", **fields):
    info = RunInfo(name, "2026", "1", "paper", None, 42, 1, "finished", models={"m": {}})
    known = {"planned": {"m": {"toy": planned}}, "sizes": {"toy": 5000}, "variants": {"toy": {}}}
    return replace(info, **known | fields)


def summary(results, planned=None, **fields):
    info = run(planned or len(results), **fields)
    counts = suite_reports(info, results, lambda name: Toy(Settings()), lambda *_: [])
    return Summary(FORMAT, info, "results", counts, [Spending("m")], [info.id])
