"""One model on one suite: its line of the home page, and its own page."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from chesseval.core.attempt import Outcome, Result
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
from chesseval.site.fallback import FallbackPresenter
from chesseval.site.folder import SiteDraft
from chesseval.site.mistakes import MistakeIndex
from chesseval.site.privacy import public, public_spec, public_value
from chesseval.site.search import SearchIndex
from chesseval.traces.report import TraceCounter


class ModelPage:
    """One model on one suite: its line of the home page, and its own page."""

    def __init__(self, series: Series, label: str, archive: Archive, draft: SiteDraft) -> None:
        self.series, self.label = series, label
        self.traces = TraceCounter(archive.store, series, label)
        self.report = archive.suite_report(series)
        suite = archive.suite(series.latest.run, series.suite)
        self.presenter = FallbackPresenter(series.suite, suite and suite.presenter, archive.plugins)
        self.mistakes = MistakeIndex(draft, (series.suite, label))
        self.search = SearchIndex(draft, (series.suite, label))
        self._spec = public_spec(series.latest.run.models.get(series.model, {}), archive.plugins)
        self.rows: list[dict[str, Any]] = []
        """A line for each attempt, added as the items are written."""

    @property
    def facts(self) -> list[str]:
        """What results must share to stand side by side."""
        part = self.series.latest
        return facts_of(part.variant | {"scoring": part.scoring})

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
        """Sorts an item's answers: the best model first, and an incomplete run last."""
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
        outcomes = Counter(row["outcome"] for row in self.rows)
        return {
            "suite": series.suite,
            "label": self.label,
            "facts": [self.extent, *self.facts],
            "complete": report.complete,
            "not_run": report.not_run,
            "scoring": series.latest.scoring,
            "headline": list(total_lines(report, series.info)),
            "agent": next(map(public, agent_line(series.model, series.latest.run)), None),
            "record": public(self.presenter.record(results) or "") or None,
            "success": self.presenter.success,
            "map_title": self.presenter.map_title,
            "figure_title": self.presenter.figure_title,
            "total": report.total,
            "outcomes": dict(outcomes),
            "mistakes": self.mistakes.close(),
            "texts": self.search.close(),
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


def facts_of(options: dict[str, Any]) -> list[str]:
    """Put into words those of a suite's options that are set, with the scoring first."""
    given = {name: value for name, value in public_value(options).items() if value}
    scoring = [f"{given.pop('scoring')} scoring"] if "scoring" in given else []
    return scoring + [
        name.replace("_", " ") + ("" if value is True else f": {value}")
        for name, value in given.items()
    ]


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
