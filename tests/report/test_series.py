from types import SimpleNamespace

import pytest

from chesseval.core.attempt import Attempt, Item, Outcome
from chesseval.report.series import RunPart, SeriesRow, pooled
from chesseval.store.store import StoredAttempt
from tests.report.made_up import result, run

STORE = SimpleNamespace(attempt=lambda run, job: Attempt(job, Item(job.item)))


def part(name, numbers, planned=None, outcome=True, changes=None, **fields):
    results = [result(number, outcome, **changes or {}) for number in numbers]
    rows = {r.job: SeriesRow(r, StoredAttempt(0, name, (None, ""), (ord(name),))) for r in results}
    info = run(planned or len(rows), name, **fields)
    return RunPart(STORE, info, "m", "toy", rows, set(rows), info.scoring)


def test_latest_answer_counts_and_an_error_never_replaces_one():
    parts = [part("a", [1, 2]), part("b", [2], outcome=False), part("c", [1], None, Outcome.ERROR)]
    [series] = pooled(parts)
    assert [r.outcome for r in series.results] == ["correct", "wrong"]
    assert series.complete
    assert "leaves out 1 earlier answer" in next(series.notes())


@pytest.mark.parametrize(
    "unlike",
    [
        {"variants": {"toy": {"context": True}}},
        {"models": {"m": {"effort": "high"}}},
        {"models": {"m": {"extra": {"top_p": 0.5}}}},
        {"scoring": "audited"},
        {"trials": 2},
        {"sizes": {"toy": 9}},
        {"changes": {"fingerprint": "edited"}},
    ],
    ids=str,
)
def test_unlike_runs_stay_apart(unlike):
    assert len(pooled([part("a", [1, 2]), part("b", [2, 3], **unlike)])) == 2


def test_another_address_or_price_is_the_same_model():
    spec = {"base_url": "http://localhost:2", "price_in": 1, "concurrency": 2}
    [series] = pooled([part("a", [1]), part("b", [2], models={"m": spec})])
    assert list(series.notes()) == [
        "the model was reached at 2 addresses, taken to serve the same one"
    ]


@pytest.mark.parametrize(
    ("runs", "not_run"),
    [
        pytest.param([(range(6), 10), (range(10), 10)], 0, id="resumed"),
        pytest.param([(range(6), 10), (range(2, 8), 10)], 2, id="stopped twice"),
        pytest.param([(range(6), 10), (range(10, 20), 10)], 4, id="one share stopped"),
        pytest.param([(range(6), 10), (range(10, 15), 10)], 9, id="both shares stopped"),
        pytest.param([(range(6), 10), (range(20), 20)], 0, id="made up by a larger run"),
        pytest.param([(range(5), 5), (range(8), 20)], 12, id="larger run stopped"),
        pytest.param([(range(0), 10)], 10, id="never begun"),
    ],
)
def test_what_was_selected_and_never_run_is_counted(runs, not_run):
    [series] = pooled(part(name, *numbers) for name, numbers in zip("ab", runs, strict=False))
    assert (series.not_run, series.complete) == (not_run, not not_run)
