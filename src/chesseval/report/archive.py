"""A results folder, read by selectors such as ``haiku``, ``haiku@context=on`` or a run's id."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from msgspec.structs import replace

from chesseval.core.attempt import CORRECT, OWN_TESTS, Job, Result, with_correct
from chesseval.core.errors import UsageError, unknown
from chesseval.core.plugins import Plugins, package_of, resolve
from chesseval.core.prompting import TAG
from chesseval.core.registry import Registry
from chesseval.core.settings import RUN_OPTIONS
from chesseval.core.suite import Section, Suite
from chesseval.core.text import describe_error, well_formed
from chesseval.report.basis import implied_selection, regrouped
from chesseval.report.series import RunPart, Series, SeriesRow, pooled, unlikeness
from chesseval.report.summary import (
    FORMAT,
    Spending,
    SuiteReport,
    Summary,
    added_up,
    by_model_and_suite,
    sections_at_end,
    spending_of,
    suite_reports,
)
from chesseval.store.records import RunInfo
from chesseval.store.store import Store

UNSET = "unset"


@dataclass
class Selector:
    """Which results a user means: a model, a run, a suite, settings, or several of these."""

    model: str | None = None
    run: RunInfo | None = None
    suite: str | None = None
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def whole_run(self) -> RunInfo | None:
        """The run that it names, if it names nothing else."""
        return None if self.model or self.suite or self.settings else self.run

    def takes(self, part: RunPart) -> bool:
        held = part.options | part.settings
        return (
            self.model in (None, part.model)
            and self.suite in (None, part.suite)
            and all(held.get(key, UNSET) == value for key, value in self.settings.items())
        )


class Archive:
    """Reads a results folder by selectors, and counts what they select."""

    def __init__(self, store: Store, plugins: Plugins, scoring: str | None = None) -> None:
        """With ``scoring``, that one decides in every run, whichever the run had chosen."""
        self.store = store
        self.plugins = plugins
        self.runs = sorted(store.runs(), key=lambda run: run.started)  # A merge appends old ones.
        self._scoring = scoring
        self._suites: dict[tuple[str, str], Suite | None] = {}

    def suite(self, run: RunInfo, name: str) -> Suite | None:
        """Return a suite with the options that it had in a run, or None if its code is not here."""
        if (run.id, name) not in self._suites:
            self._suites[run.id, name] = None if name == OWN_TESTS else self._built(run, name)
        return self._suites[run.id, name]

    def find_run(self, name: str | None) -> RunInfo:
        """Return the run whose id begins or ends so, or else the latest."""
        runs = self._runs_named(name) if name else self.runs
        if not runs or (name and len(runs) > 1):
            which = f"{len(runs)} runs match {name!r}" if name else "there are no runs"
            raise UsageError(f"{which} in {self.store.folder}: see `chesseval report --list`")
        return runs[-1]

    def parse(self, text: str) -> Selector:
        """Read terms joined by ``@``: a model's name first, then a run, a suite or settings."""
        models = {model for run in self.runs for model in run.models}
        suites = {OWN_TESTS, *(suite for run in self.runs for suite in run.sizes)}
        # A name may itself hold an @.
        model = max((m for m in models if f"{text}@".startswith(f"{m}@")), key=len, default=None)
        selector = Selector(model)
        for term in filter(None, text.removeprefix(model or "").split("@")):
            key, _, value = term.partition("=")
            if value and re.fullmatch(r"[^\W\d][\w.-]*", key):
                selector.settings[key if key.startswith(TAG) else key.replace("-", "_")] = value
            elif term in suites:
                selector.suite = term
            elif self._runs_named(term):
                selector.run = self.find_run(term)
            elif model:
                raise unknown("suite or run", term, suites)
            else:
                raise unknown("model or run", term, models)
        return selector

    def select(self, text: str) -> list[Series]:
        """Return the series that a selector names, the most recently run last."""
        selector = self.parse(text)
        runs = [selector.run] if selector.run else self.runs
        runs = [run for run in runs if selector.model in (None, *run.models)]
        parts = [part for run in runs for part in self._parts(run)]
        audited = {p.suite for p in parts if any(row.result.audited for row in p.rows.values())}
        for part in parts:
            part.scoring = part.run.scoring if part.suite in audited else None
        series = pooled(filter(selector.takes, parts))
        if not series:
            raise UsageError(f"no results match {text!r}{_settings_hint(parts, selector)}")
        return series

    def select_all(self, texts: list[str]) -> list[Series]:
        """Return the series that any of these selectors names, each once. No selector names all."""
        selected = [series for text in texts or [""] for series in self.select(text)]
        return list({(s.model, s.suite, *s.runs): s for s in selected}.values())

    def summaries(self, text: str, *, regrade: bool = False) -> list[Summary]:
        """Return a run's own summary if the selector is a run alone, else one for each series."""
        if run := self.parse(text).whole_run:
            return [self.run_summary(run, regrade=regrade)]
        selected = self.select(text)
        summaries = [self._series_summary(series, regrade) for series in selected]
        for series, summary in zip(selected, summaries, strict=True):
            selector = selector_of(series, selected)
            if selector != series.model:
                why = "".join(f"; {reason}" for reason in reasons_apart(series, selected))
                summary.notes.append(
                    f"kept apart from this model's unlike runs, as {selector}{why}"
                )
        return summaries

    def bought(self, runs: Collection[str]) -> list[Spending]:
        """Return all that these runs bought, for any model or suite, graded or not."""
        return [
            each for run in self.runs if run.id in runs for each in spending_of(self.store, run)
        ]

    def spending(self, series: Series) -> list[Spending]:
        """Return the cost of the replies that count: the model's first, then any other's.

        A rival in a round robin has a bill of its own.
        """
        entries = [row.entry for row in series.rows.values()]
        charges = self.store.charges_for(entries, series.runs)
        unanswered = self.store.unanswered_for(entries, series.runs)
        rivals = set() if series.shares_items else series.latest.run.planned.keys() - {series.model}
        totals = added_up(series.info, [series.model], charges, unanswered)
        return [total for total in totals if total.model not in rivals]

    def results(self, run: RunInfo) -> list[Result]:
        """Return a run's results by the scoring that decides, each with its scores."""
        results = [self._with_scores(run, result) for result in self.store.results(run.id)]
        if run.status != "finished":
            results += self._graded_now(run, {result.job for result in results})
        if self._scoring in (None, run.scoring):
            return results
        return [_scored(result, self._as_read(run).scoring) for result in results]

    def run_summary(self, run: RunInfo, *, regrade: bool = False) -> Summary:
        results, run = self.results(run), self._as_read(run)
        if regrade:
            results = [self._regraded(run, result) for result in results]
        return Summary.of(self.store, run, results, partial(self.suite, run))

    def suite_report(self, series: Series, *, regrade: bool = False) -> SuiteReport:
        """Count a series, with its suite's own sections."""
        runs = {part.run.id: part.run for part in series.parts}
        results = [
            self._regraded(runs[entry.run], result) if regrade else result
            for result, entry in series.rows.values()
        ]
        find_suite = partial(self.suite, series.latest.run)
        [report] = suite_reports(
            series.info,
            results,
            find_suite,
            lambda *_: self._stored_sections(series),
            lambda *_: series.selections,
        )
        return report

    def _series_summary(self, series: Series, regrade: bool) -> Summary:
        reports, spent = [self.suite_report(series, regrade=regrade)], self.spending(series)
        folder, notes = well_formed(str(self.store.folder)), list(series.notes())
        return Summary(FORMAT, series.info, folder, reports, spent, series.runs, notes)

    def _stored_sections(self, series: Series) -> list[Section]:
        """Return the sections that each run stored. Only the suite's code could pool them."""
        runs = sorted({row.entry.run for row in series.rows.values()})
        sections = []
        for run in runs:
            suffix = f": run {run} alone" if len(runs) > 1 else ""
            for section in sections_at_end(self.store, run, series.model, series.suite):
                sections.append(replace(section, title=section.title + suffix))
        return sections

    def _built(self, run: RunInfo, name: str) -> Suite | None:
        plugins = self.plugins
        installed = plugins.table("suite").get(name)
        try:
            package = package_of(resolve(installed)) if installed else None
            if package is None or run.packages.get(name, package) != package:
                plugins.load_all()  # A conftest may have it, even under an installed suite's name.
            if name not in plugins.table("suite"):
                return None
            settings = plugins.settings_type()(
                scoring=self._as_read(run).scoring, **self._options(run, name)
            )
            return Registry(settings, plugins=plugins).suite(name)
        except Exception as error:  # One plugin's fault must not hide the other suites' results.
            plugins.warn(f"the suite {name!r} cannot be set up: {describe_error(error)}")
            return None

    def _options(self, run: RunInfo, suite: str) -> dict[str, Any]:
        """Return the values that a suite's options had in a run."""
        options = self.plugins.options
        # The variant has the defaults of that day, and is all that format 1 recorded.
        values = {
            name: value
            for name, value in run.variants.get(suite, {}).items()
            if name in options and type(value) is type(options[name].default)
        }
        for name, texts in run.options.items():
            if option := options.get(name) or RUN_OPTIONS.get(name):
                values[name] = option.value(texts)
        return values

    def _graded_now(self, run: RunInfo, graded: set[Job]) -> Iterator[Result]:
        """Grade what a run has stored ahead of its tests, unless that needs a suite's analysis."""
        for attempt in self.store.ungraded_attempts(run.id):
            suite = self.suite(run, attempt.job.suite)
            if suite and type(suite).analyse is Suite.analyse and attempt.job not in graded:
                yield Result.of(*suite.graded(attempt))

    def _with_scores(self, run: RunInfo, result: Result) -> Result:
        """Add its suite's scores to a result that was stored before the suite gave any."""
        suite = self.suite(run, result.suite) if result.scores.keys() == {CORRECT} else None
        return replace(result, scores=suite.scores_of(result) | result.scores) if suite else result

    def _regraded(self, run: RunInfo, result: Result) -> Result:
        """Return a new result, by today's rules. The stored one stays as it was."""
        suite = self.suite(run, result.suite)
        return Result.of(*suite.graded(self.store.attempt(run.id, result.job))) if suite else result

    def _runs_named(self, name: str) -> list[RunInfo]:
        return [run for run in self.runs if run.id.startswith(name) or run.id.endswith(f"-{name}")]

    def _as_read(self, run: RunInfo) -> RunInfo:
        """Return a run's record with the scoring that decides here."""
        return replace(run, scoring=self._scoring or run.scoring)

    def _parts(self, run: RunInfo) -> Iterator[RunPart]:
        results, run = self.results(run), self._as_read(run)
        entries = self.store.stored_attempts(run.id)  # Second, for the run may be going on.
        begun = defaultdict(set)
        for job in entries:
            begun[job.model, job.suite].add(job)
        servers = self.store.servers(run.id)
        for (model, suite), group in by_model_and_suite(run, results).items():
            definition = self.suite(run, suite)
            selection = self.store.selection(run, model, suite)
            yield RunPart(
                self.store,
                run,
                model,
                suite,
                rows={r.job: SeriesRow(r, entries[r.job]) for r in regrouped(group, definition)},
                begun=begun[model, suite],
                scoring=run.scoring,
                selection=selection or implied_selection(run, group, definition),
                servers=servers.get((model, suite), set()),
                definition=definition,
            )


def reasons_apart(series: Series, others: list[Series]) -> list[str]:
    """Return why a series stands apart from others whose settings are the same."""
    own = series.latest
    reasons = (
        unlikeness(own, other.latest)
        for other in others
        if other is not series and own.has_settings_of(other.latest)
    )
    return list(filter(None, dict.fromkeys(reasons)))


def selector_of(series: Series, others: list[Series]) -> str:
    """Return a selector that tells a series from the others of its model and suite."""
    namesakes = [
        other
        for other in others
        if other is not series and (other.model, other.suite) == (series.model, series.suite)
    ]
    own, theirs = series.latest.settings, [other.latest.settings for other in namesakes]
    if own in theirs:  # An option such as the colour may have changed the items.
        own = series.options | own
        theirs = [other.options | other.latest.settings for other in namesakes]
    if own in theirs:
        return f"{series.model}@{series.runs[-1]}"
    keys = sorted({key for settings in theirs for key, _ in settings.items() ^ own.items()})
    return "@".join([series.model, *(f"{key}={own.get(key, UNSET)}" for key in keys)])


def _scored(result: Result, scoring: str) -> Result:
    """Return the result as it is when this scoring decides."""
    if result.audited is None:
        return result
    outcome = result.audited if scoring == "audited" else result.paper
    return replace(result, outcome=outcome, scores=with_correct(result.scores, outcome))


def _settings_hint(parts: list[RunPart], selector: Selector) -> str:
    """Say which settings there are, if a selector asked for others."""
    named = filter(Selector(selector.model, suite=selector.suite).takes, parts)
    held = {f"{key}={value}" for part in named for key, value in part.settings.items()}
    return f". Their settings are {', '.join(sorted(held))}" if held and selector.settings else ""
