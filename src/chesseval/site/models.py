"""One model on one suite: its line of the home page, and its own page."""

from collections.abc import Iterator
from typing import Any

from chesseval.core.attempt import Outcome, Result
from chesseval.core.errors import UsageError
from chesseval.core.plugins import resolve
from chesseval.core.suite import Section
from chesseval.core.text import count
from chesseval.report.archive import Archive
from chesseval.report.series import Series
from chesseval.report.summary import OutcomeCounts, Spending, grouped
from chesseval.report.text import (
    agent_line,
    all_sections,
    cost_lines,
    score_text,
    status_line,
    total_lines,
)
from chesseval.site.presenter import Presenter
from chesseval.site.privacy import public, public_spec, public_value
from chesseval.traces.report import TraceCounter


class ModelPage:
    """One model on one suite: its line of the home page, and its own page."""

    def __init__(self, series: Series, label: str, archive: Archive) -> None:
        self.series, self.label = series, label
        self.traces = TraceCounter(archive.store, series, label)
        self.report = archive.suite_report(series)
        suite = archive.suite(series.latest.run, series.suite)
        self.presenter = Presenter()
        try:
            self.presenter = (resolve(suite and suite.presenter) or Presenter)()
        except UsageError as error:
            archive.plugins.warn(f"{series.suite} gets the general pages: {error}")
        self._spec = public_spec(series.latest.run.models.get(series.model, {}), archive.plugins)
        self.rows: list[dict[str, Any]] = []
        """A line for each attempt, added as the items are written."""

    @property
    def facts(self) -> list[str]:
        """What results must share to stand side by side."""
        part = self.series.latest
        variant = (
            name.replace("_", " ") + ("" if value is True else f": {value}")
            for name, value in public_value(part.variant).items()
            if value
        )
        return [*([f"{part.scoring} scoring"] if part.scoring else []), *variant]

    @property
    def extent(self) -> str:
        """How much of the suite it met, lest a sample be taken for the whole."""
        run, items = self.series.latest.run, self.report.items
        size = run.sizes.get(self.series.suite)
        extent = f"{items:,} of {count(size, 'item')}" if size else count(items, "item")
        return f"{extent}, {run.trials} trials" if run.trials > 1 else extent

    @property
    def notes(self) -> list[str]:
        """What its suite says of the figures."""
        of_sections = [note for section in self.report.sections for note in section.notes]
        return list(map(public, [*self.report.notes, *of_sections]))

    @property
    def standing(self) -> tuple[bool, float, str]:
        """Sorts the best first, and an incomplete run last whatever it has so far."""
        total, complete = self.report.total, self.report.complete
        share = total.outcomes[Outcome.CORRECT] / total.attempts if complete else 0
        share = total.rate.value if total.rate else share
        return not complete, -share, self.label

    def scores_of(self, result: Result) -> list[tuple[str, str]]:
        """Return the name and the text of each score of an attempt, but for being right."""
        return [
            (name.replace("_", " "), score_text(result.scores[name], mean.score))
            for name, mean in self.report.means.items()
            if name in result.scores
        ]

    def overview(self) -> dict[str, Any]:
        series, report, results = self.series, self.report, self.series.results
        costs = [result.cost_usd for result in results if result.cost_usd is not None]
        return {
            "suite": series.suite,
            "label": self.label,
            "facts": [self.extent, *self.facts],
            "complete": report.complete,
            "not_run": report.not_run,
            "is_weighted": report.is_weighted,
            "headline": list(total_lines(report, series.info)),
            "agent": next(map(public, agent_line(series.model, series.latest.run)), None),
            "record": public(self.presenter.record(results) or "") or None,
            "success": self.presenter.success,
            "map_title": self.presenter.map_title,
            "figure_title": self.presenter.figure_title,
            "total": report.total,
            "categories": list(self._categories()),
            "cost_usd": sum(costs) if costs and len(costs) == len(results) else None,
            "known_usd": sum(costs),
            "cost_source": "+".join(sorted({result.cost_source for result in results})),
        }

    def page(self, spending: list[Spending], checks: list[Section]) -> dict[str, Any]:
        series, run = self.series, self.series.info
        sizes = {"sample": run.sample, "limit": run.limit}
        sample = {name: size for name, size in sizes.items() if size}
        sample |= {"seed": run.seed} if sample else {}
        settings = (
            self._spec | public_value(series.latest.variant) | sample | {"trials": run.trials}
        )
        return {
            "settings": list(settings.items()),
            "payloads": public_value(spending[0].reasoning_payloads),
            "runs": [public(status_line(part.run)) for part in series.parts],
            "spending": [{"model": public(s.model), "lines": _costs(s)} for s in spending],
            "sections": list(map(_section, [*all_sections(self.report), *checks])),
            "notes": list(map(public, [*self.report.notes, *series.notes()])),
            "rows": self.rows,
        }

    def _categories(self) -> Iterator[dict[str, Any]]:
        complete = self.report.complete
        for category, results in grouped(self.series.results, lambda r: r.category).items():
            types = grouped(results, lambda result: result.task_type).items()
            cells = [
                _cell(name, OutcomeCounts.of(group, complete=complete)) for name, group in types
            ]
            yield _cell(category, self.report.categories[category]) | {"types": cells}


def _cell(name: str, tally: OutcomeCounts) -> dict[str, Any]:
    correct, errors = (tally.outcomes[outcome] for outcome in (Outcome.CORRECT, Outcome.ERROR))
    counts = {"correct": correct, "errors": errors, "attempts": tally.attempts}
    return {"name": name, "rate": tally.rate} | counts


def _section(section: Section) -> dict[str, Any]:
    return dict(
        public_value({"title": section.title, "rows": section.rows, "notes": section.notes})
    )


def _costs(spending: Spending) -> list[tuple[str, str]]:
    # The payload stands with the settings, and a published page has no "now".
    lines = cost_lines(spending, paid="bought")
    return [(name, public(text)) for name, text in lines if name != "reasoning"]
