import json
import subprocess
import sys

import pytest

from chesseval.core.attempt import Outcome
from chesseval.report.text import summary_lines
from tests.report.made_up import result, summary


def shown(*args, **fields):
    return "\n".join(summary_lines(summary(*args, **fields)))


def test_each_rate_has_its_interval_and_a_small_category_has_none():
    results = [result(n, n < 30, category="Large") for n in range(40)]
    text = shown(results + [result(n, category="Small") for n in range(40, 50)])
    rows = {line.split()[0]: line.split()[1:] for line in text.splitlines() if line}
    assert rows["Large"] == ["30/40", "75.0%", "(59.8-85.8)", "10"]
    assert rows["Small"] == ["10/10", "0"]
    assert "40/50 correct (80.0%, 95% interval 67.0-88.8, from 50 groups)" in text


def test_many_items_on_few_positions_give_counts_only():
    text = shown([result(n, group=str(n % 29)) for n in range(400)])
    assert "400/400 correct (counts only: a rate needs 30 groups, not 29)" in text
    assert "%" not in text


@pytest.mark.parametrize(
    ("last", "planned", "gap"), [(Outcome.ERROR, 200, "1 in error"), (True, 202, "2 not run")]
)
def test_incomplete_run_has_no_rate_anywhere(last, planned, gap):
    results = [result(n, trial=t, category=str(n % 2)) for n in range(100) for t in (1, 2)]
    results[-1] = result(99, last, trial=2, category="1")
    text = shown(results, planned, trials=2)
    assert "INCOMPLETE" in text
    assert gap in text
    assert "%" not in text
    assert b'"value"' not in summary(results, planned, trials=2).to_json()


def test_own_tests_of_a_stopped_run_have_no_rate():
    text = shown([result(n, suite="own") for n in range(40)], status="stopped")
    assert "INCOMPLETE: 40/40 correct, but the run did not finish" in text
    assert "%" not in text


def test_both_scorings_have_their_rates():
    results = [result(n, False, audited=Outcome.CORRECT) for n in range(40)]
    assert "0/40 correct (0.0%, 95% interval 0.0-8.8," in shown(results)
    assert "by the audited scoring, 40/40 (100.0%, 95% interval 91.2-100.0)" in shown(results)
    [score] = json.loads(summary(results).to_json())["scores"]
    assert score["total"]["audited_rate"] == pytest.approx(
        {"value": 1, "low": 0.9124, "high": 1}, abs=1e-4
    )


def test_every_kind_of_miss_fits_80_columns():
    outcomes = list(Outcome)[:-1]
    results = [
        result(n, outcomes[n % 6], category="Position Judgement", audited=outcomes[n % 6])
        for n in range(3500)
    ]
    text = shown(results)
    assert max(map(len, text.splitlines())) <= 80
    assert all(outcome in text for outcome in outcomes)


def test_reports_import_no_numerical_library():
    code = "import sys, chesseval.report.text; print({'numpy', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
