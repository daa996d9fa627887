"""One model on one suite: its line of the home page, and its own page."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from operator import itemgetter
from pathlib import Path
from typing import Any

from chesseval.core.attempt import Outcome, total
from chesseval.core.messages import digest
from chesseval.core.suite import Section
from chesseval.core.text import count
from chesseval.report.archive import Archive
from chesseval.report.series import Series
from chesseval.report.summary import OutcomeCounts, Spending, SuiteReport, grouped
from chesseval.report.text import (
    agent_line,
    all_sections,
    cost_lines,
    status_line,
    total_lines,
)
from chesseval.site.attempts import ModelAttempts, ShownAttempts, page_id
from chesseval.site.earlier import version_of
from chesseval.site.fallback import FallbackPresenter
from chesseval.site.privacy import public, public_spec, public_value
from chesseval.traces.judge import Judgements


class ModelPage:
    """One model on one suite: its line of the home page, and its own page."""

    def __init__(
        self, series: Series, label: str, archive: Archive, judgements: Judgements, spool: Path
    ) -> None:
        self.series, self.label, self.spool, self._archive = series, label, spool, archive
        suite = archive.suite(series.latest.run, series.suite)
        presenter = suite and suite.presenter
        self.presenter = FallbackPresenter(series.suite, presenter, archive.plugins)
        pages = ((page_id(row.result, self.presenter), row) for row in series.rows.values())
        self.pages = sorted(pages, key=itemgetter(0))
        """Each attempt, after the id of the page that shows it."""
        rows = [row for _, row in self.pages]
        self.attempts = ModelAttempts(
            series.suite, label, presenter, rows, series.score_types, judgements, spool
        )
        code = version_of(self.presenter.module), version_of(type(suite).__module__)
        runs = [part.run for part in series.parts]
        self.signature = digest(code, label, runs, rows, judgements)
        """All that its pages are made from."""
        self.is_new = True
        """Whether its pages must be made, for no earlier site has them."""

    @cached_property
    def report(self) -> SuiteReport:
        return self._archive.suite_report(self.series)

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
        counts = self.report.total
        if not self.report.complete:
            return True, 0, self.label
        right = counts.outcomes[Outcome.CORRECT]
        return False, -(counts.rate.value if counts.rate else right / counts.attempts), self.label

    def overview(self, shown: ShownAttempts) -> dict[str, Any]:
        """Return what the site's index holds of the model."""
        series, report, results = self.series, self.report, self.series.results
        costs = [result.cost_usd for result in results]
        agent = agent_line(series.model, series.latest.run)
        outcomes = Counter(row["outcome"] for row in shown.listed)
        return {
            "suite": series.suite,
            "label": self.label,
            "facts": [self.extent, *facts_of(series.latest.conditions)],
            "complete": report.complete,
            "not_run": report.not_run,
            "scoring": series.latest.scoring,
            "headline": list(total_lines(report, series.info)),
            "agent": agent and public(agent),
            "record": public(self.presenter.record(results) or "") or None,
            "success": self.presenter.success,
            "map_title": self.presenter.map_title,
            "figure_title": self.presenter.figure_title,
            "total": report.total,
            "outcomes": dict(outcomes),
            "mistakes": shown.mistakes,
            "texts": shown.texts,
            "categories": list(self._categories()),
            "cost_usd": total(costs),
            "known_usd": sum(cost for cost in costs if cost is not None),
            "cost_source": "+".join(sorted({result.cost_source for result in results})),
        }

    def page(self, shown: ShownAttempts, flagged: set[str]) -> dict[str, Any]:
        """Return the data of its own page. ``flagged`` are the questions whose keys have faults."""
        series, run = self.series, self.series.info
        spending = self._archive.spending(series)
        spec = public_spec(series.latest.run.models.get(series.model, {}), self._archive.plugins)
        sizes = {"sample": run.sample, "limit": run.limit}
        sample = {name: size for name, size in sizes.items() if size}
        if sample:
            sample["seed"] = run.seed
        settings = spec | public_value(series.latest.variant) | sample | {"trials": run.trials}
        return {
            "settings": list(settings.items()),
            "payloads": public_value(spending[0].reasoning_payloads),
            "runs": [public(status_line(part.run)) for part in series.parts],
            "spending": [{"model": public(s.model), "lines": _costs(s)} for s in spending],
            "sections": list(map(_section, [*all_sections(self.report), *shown.checks])),
            "notes": list(map(public, [*self.report.notes, *series.notes()])),
            "rows": [row | {"flagged": row["question"] in flagged} for row in shown.listed],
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


def _cell(name: str, counts: OutcomeCounts) -> dict[str, Any]:
    return {
        "name": name,
        "rate": counts.rate,
        "correct": counts.outcomes[Outcome.CORRECT],
        "errors": counts.outcomes[Outcome.ERROR],
        "attempts": counts.attempts,
    }


def _section(section: Section) -> dict[str, Any]:
    return dict(
        public_value({"title": section.title, "rows": section.rows, "notes": section.notes})
    )


def _costs(spending: Spending) -> list[tuple[str, str]]:
    # The payload stands with the settings, and a published page has no "now".
    lines = cost_lines(spending, paid="bought")
    return [(name, public(text)) for name, text in lines if name != "reasoning"]
