"""Tables and figures of made-up results."""

from itertools import combinations

import pytest
from msgspec.structs import replace

from chesseval import Score, Section, Settings
from chesseval.report.series import RunPart, Series, SeriesRow
from chesseval.report.table import score_tables
from chesseval.store.store import StoredAttempt
from tests.report.made_up import Toy, result, run


class Scored(Toy):
    score_types = {"loss": Score("lower", "cp")}
    asked = 0

    def sections(self, results):
        self.asked += 1
        return [Section("Counts"), Section("Losses", failure="The engine is missing.")]

    def table_notes(self, results):
        return ["It has 1 unfinished game."]


def series(model, losses, suite=None, cost_usd=None):
    """One attempt for each loss. With None, it lacks that score."""
    rows = {}
    for number, loss in enumerate(losses):
        scores = {"correct": float(not loss)} | ({} if loss is None else {"loss": loss})
        made = replace(result(number, not loss), model=model, scores=scores, cost_usd=cost_usd)
        rows[made.job] = SeriesRow(made, StoredAttempt(0, "r", (None, ""), ()))
    info = replace(run(len(rows)), planned={model: {"toy": len(rows)}})
    suite = suite or Scored(Settings())
    return Series([RunPart(None, info, model, "toy", rows, set(rows), None, definition=suite)])


def test_a_suite_is_asked_for_its_failure_only_if_the_score_is_missing():
    suite = Scored(Settings())
    [whole] = score_tables([series("a", [0, 10], suite)], "loss")
    assert (whole.rows[0].estimate, suite.asked) == (5, 0)
    [failed] = score_tables([series("a", [0, None], suite)], "loss")
    assert (failed.rows[0].estimate, failed.notes) == (None, ["a: The engine is missing."])


def test_a_note_that_is_true_of_all_models_says_so():
    [table] = score_tables([series("a", [0]), series("b", [0])])
    assert table.notes == ["Each model: It has 1 unfinished game."]


def test_a_model_without_any_score_is_not_sent_to_a_table_of_its_own():
    suite = Scored(Settings())
    suite.sections = suite.table_notes = lambda results: []
    [table] = score_tables([series("a", [0], suite), series("b", [None], suite)], "loss")
    assert table.notes == ["b: 1 attempt without this score, whose items are left out."]


@pytest.mark.parametrize(("least", "is_negative"), [(0, False), (None, True)])
def test_an_interval_goes_below_zero_only_if_the_score_can(least, is_negative):
    suite = Scored(Settings())
    suite.score_types = {"loss": Score("lower", "cp", least=least)}
    [table] = score_tables([series("a", [0, 0, 0, 0, 0, 600], suite)], "loss")
    [row] = table.rows
    assert (row.low < 0, row.low <= 0, row.high > 300) == (is_negative, True, True)
    assert row.categories["General"].low == row.low


@pytest.mark.parametrize(("right", "dearer"), [(0, 0), (0, 1e-6), (10, 1e-6)])
def test_labels_of_tied_models_stand_clear_of_each_other(right, dearer):
    figures = pytest.importorskip("chesseval.report.figures", reason="needs the `plot` extra")
    losses = [0] * right + [1] * (10 - right)
    tied = [series(f"compat/a-long-name-{n}", losses, None, 0.001 + n * dearer) for n in range(12)]
    [table] = score_tables([*tied, series("dear", [0, 1] * 5, cost_usd=1.0)])
    with figures.style():
        figure = figures.cost_figure(table)
        figure.draw_without_rendering()
        [axes] = figure.axes
        labels = [text for text in axes.texts if text.get_text()]
        boxes = [label.get_window_extent() for label in labels]
    assert sum(len(label.get_text().splitlines()) for label in labels) == 13
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    assert min(box.y0 for box in boxes) > axes.get_window_extent().y0
