"""One model on one suite: its line of the home page, and its own page."""

from collections.abc import Iterator
from typing import Any

from chesseval.core.attempt import Outcome
from chesseval.core.hooks import Registry
from chesseval.core.suite import Section
from chesseval.core.text import count
from chesseval.report.series import Series
from chesseval.report.summary import OutcomeCounts, Spending, grouped, suite_reports
from chesseval.report.text import agent_line, cost_lines, status_line, total_lines
from chesseval.site.privacy import public, public_spec, public_value
from chesseval.store.store import Store
from chesseval.suites.games.page import record
from chesseval.traces.report import TraceCounter


class ModelPage:
    def __init__(self, series: Series, label: str, registry: Registry, store: Store) -> None:
        self.series, self.label = series, label
        self.survey = TraceCounter(store, series, label)
        [self.score] = suite_reports(series.info, series.results, registry)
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
        run, items = self.series.latest.run, self.score.items
        size = run.sizes.get(self.series.suite)
        extent = f"{items:,} of {count(size, 'item')}" if size else count(items, "item")
        return extent + f", {run.trials} trials" * (run.trials > 1)

    @property
    def notes(self) -> list[str]:
        """What its suite says of the figures."""
        return [public(note) for section in self.score.sections for note in section.notes]

    @property
    def standing(self) -> tuple[bool, float, str]:
        """Sorts the best first, and an incomplete run last whatever it has so far."""
        total, complete = self.score.total, self.score.complete
        share = total.outcomes[Outcome.CORRECT] / total.attempts if complete else 0
        return not complete, -share, self.label

    def overview(self) -> dict[str, Any]:
        series, score, results = self.series, self.score, self.series.results
        costs = [result.cost_usd for result in results if result.cost_usd is not None]
        return {
            "suite": series.suite,
            "label": self.label,
            "facts": [self.extent, *self.facts],
            "complete": score.complete,
            "not_run": score.not_run,
            "headline": list(total_lines(score, series.info)),
            "agent": next(map(public, agent_line(series.model, series.latest.run)), None),
            "record": record(results),
            "total": score.total,
            "categories": list(self._categories()),
            "cost_usd": sum(costs) if costs and len(costs) == len(results) else None,
            "known_usd": sum(costs),
            "cost_source": "+".join(sorted({result.cost_source for result in results})),
        }

    def page(self, spending: list[Spending], checks: list[Section]) -> dict[str, Any]:
        series, run = self.series, self.series.info
        spec = public_spec(run.models.get(series.model, {}))
        sample = {"sample": run.sample, "seed": run.seed} if run.sample else {}
        settings = spec | public_value(series.latest.variant) | sample | {"trials": run.trials}
        return {
            "settings": list(settings.items()),
            "payloads": public_value(spending[0].reasoning_payloads),
            "runs": [public(status_line(part.run)) for part in series.parts],
            "spending": [{"model": public(s.model), "lines": _costs(s)} for s in spending],
            "sections": list(map(_section, [*self.score.sections, *checks])),
            "notes": list(map(public, series.notes())),
            "rows": self.rows,
        }

    def _categories(self) -> Iterator[dict[str, Any]]:
        complete = self.score.complete
        for category, results in grouped(self.series.results, lambda r: r.category).items():
            types = grouped(results, lambda result: result.task_type).items()
            cells = [
                _cell(name, OutcomeCounts.of(group, complete=complete)) for name, group in types
            ]
            yield _cell(category, self.score.categories[category]) | {"types": cells}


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
    names = {"paid now": "bought"}
    lines = cost_lines(spending)
    return [(names.get(name, name), public(text)) for name, text in lines if name != "reasoning"]
