"""A results folder, read by selectors such as ``haiku``, ``haiku@context=on`` or a run's id."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from msgspec.structs import replace

from chesseval.core.attempt import OWN_TESTS, Result
from chesseval.core.errors import UsageError, unknown
from chesseval.core.hooks import Registry
from chesseval.core.settings import Settings
from chesseval.report.series import RunPart, Series, SeriesRow, pooled
from chesseval.report.summary import FORMAT, Spending, Summary, added_up, grouped, suite_reports
from chesseval.store.records import RunInfo
from chesseval.store.store import Ledger, Store

UNSET = "unset"


@dataclass
class Selector:
    model: str | None = None
    run: RunInfo | None = None
    suite: str | None = None
    settings: dict[str, str] = field(default_factory=dict)

    @property
    def whole_run(self) -> RunInfo | None:
        return None if self.model or self.suite or self.settings else self.run

    def takes(self, part: RunPart) -> bool:
        return (
            self.model in (None, part.model)
            and self.suite in (None, part.suite)
            and all(part.settings.get(key, UNSET) == v for key, v in self.settings.items())
        )


class Archive:
    def __init__(self, store: Store, scoring: str | None = None) -> None:
        """With ``scoring``, that one decides in every run, whichever the run had chosen."""
        self.store = store
        self.runs = sorted(store.runs(), key=lambda run: run.started)  # A merge appends old ones.
        self._scoring = scoring
        self._ledger = Ledger(store.folder)

    def close(self) -> None:
        self._ledger.close()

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
            if value and key.replace("-", "_").isidentifier():
                selector.settings[key.replace("-", "_")] = value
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
        twofold = {p.suite for p in parts if any(row.result.audited for row in p.rows.values())}
        for part in parts:
            part.scoring = part.run.scoring if part.suite in twofold else None
        if not (series := pooled(filter(selector.takes, parts))):
            raise UsageError(f"no results match {text!r}{_held(parts, selector)}")
        return series

    def summaries(self, text: str, *, regrade: bool = False) -> list[Summary]:
        """Return a run's own summary if the selector is a run alone, else one for each series."""
        if run := self.parse(text).whole_run:
            return [self._run_summary(run, regrade)]
        selected = self.select(text)
        summaries = [self._series_summary(series, regrade) for series in selected]
        for series, summary in zip(selected, summaries, strict=True):
            if (selector := selector_of(series, selected)) != series.model:
                summary.notes.append(f"kept apart from this model's unlike runs, as {selector}")
        return summaries

    def spending(self, series: Series) -> list[Spending]:
        """Return the cost of the replies that count: the model's first, then any other's."""
        entries = [row.entry for row in series.rows.values()]
        charges = self._ledger.charges(entries, series.runs)
        unanswered = self._ledger.unanswered(entries, series.runs)
        return added_up(series.info, [series.model], charges, unanswered)

    def _run_summary(self, run: RunInfo, regrade: bool) -> Summary:
        run, stored = self._read(run)
        registry = Registry(Settings(scoring=run.scoring))
        results = [
            regraded(self.store, run.id, result, registry) if regrade else result
            for result in stored
        ]
        return Summary.of(self.store, run, results, registry)

    def _series_summary(self, series: Series, regrade: bool) -> Summary:
        info = series.info
        registry = Registry(Settings(scoring=info.scoring))
        results = [
            regraded(self.store, entry.run, result, registry) if regrade else result
            for result, entry in series.rows.values()
        ]
        spent = self.spending(series)
        folder, counts = str(self.store.folder), suite_reports(info, results, registry)
        return Summary(FORMAT, info, folder, counts, spent, series.runs, list(series.notes()))

    def _runs_named(self, name: str) -> list[RunInfo]:
        return [run for run in self.runs if run.id.startswith(name) or run.id.endswith(f"-{name}")]

    def _read(self, run: RunInfo) -> tuple[RunInfo, list[Result]]:
        results = self.store.results(run.id)
        if self._scoring is None or self._scoring == run.scoring:
            return run, results
        return replace(run, scoring=self._scoring), [_scored(r, self._scoring) for r in results]

    def _parts(self, run: RunInfo) -> Iterator[RunPart]:
        run, results = self._read(run)
        entries = self._ledger.entries(run.id)  # Second, for the run may be going on.
        groups: dict[tuple[str, str], list[Result]] = {
            (model, suite): [] for model, suites in run.planned.items() for suite in suites
        }
        groups |= grouped(results, lambda result: (result.model, result.suite))
        begun = defaultdict(set)
        for job in entries:
            begun[job.model, job.suite].add(job)
        for (model, suite), group in groups.items():
            rows = {result.job: SeriesRow(result, entries[result.job]) for result in group}
            yield RunPart(run, model, suite, rows, begun[model, suite], run.scoring)


def selector_of(series: Series, others: list[Series]) -> str:
    """Return a selector that tells a series from the others of its model and suite."""
    settings = series.latest.settings
    rivals = [
        other.latest.settings
        for other in others
        if other is not series and (other.model, other.suite) == (series.model, series.suite)
    ]
    if settings in rivals:  # The items themselves have changed.
        return f"{series.model}@{series.runs[-1]}"
    keys = sorted({key for rival in rivals for key, _ in rival.items() ^ settings.items()})
    return "@".join([series.model, *(f"{key}={settings.get(key, UNSET)}" for key in keys)])


def _scored(result: Result, scoring: str) -> Result:
    if result.audited is None:
        return result
    return replace(result, outcome=result.audited if scoring == "audited" else result.paper)


def _held(parts: list[RunPart], selector: Selector) -> str:
    """Say which settings there are, if a selector asked for others."""
    named = filter(Selector(selector.model, suite=selector.suite).takes, parts)
    held = {f"{key}={value}" for part in named for key, value in part.settings.items()}
    return f". Their settings are {', '.join(sorted(held))}" if held and selector.settings else ""


def regraded(store: Store, run: str, result: Result, registry: Registry) -> Result:
    """Return a new result, under the registry's scoring. The stored one stays as it was."""
    if result.suite == OWN_TESTS:  # Only the test itself can say.
        return result
    return Result.of(*registry.suite(result.suite).graded(store.attempt(run, result.job)))
