"""Build a site from a results folder."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from chesseval.core.errors import UsageError
from chesseval.core.plugins import Plugins
from chesseval.report.archive import Archive, selector_of
from chesseval.report.series import Series
from chesseval.site import items
from chesseval.site.folder import SiteDraft, drafting
from chesseval.site.groups import groups
from chesseval.site.models import ModelPage
from chesseval.site.privacy import public, public_spec
from chesseval.traces.check.findings import FaultKind
from chesseval.traces.judge import stored_judgements
from chesseval.traces.text import trace_sections

ShowProgress = Callable[[str], None]


class Built(NamedTuple):
    """How many items and attempts a site holds."""

    items: int
    attempts: int


def build(
    archive: Archive, folder: Path, selector: str = "", progress: ShowProgress = lambda _: None
) -> Built:
    """Write the results that a selector names, by default all. Unlike runs are never pooled."""
    selected = [s for s in archive.select(selector) if s.rows or s.latest.planned]
    if not any(series.rows for series in selected):
        raise UsageError(f"there is no graded attempt to show in {archive.store.folder}")
    with drafting(folder) as draft:
        builder = _Builder(draft, archive, progress)
        for suite in sorted({series.suite for series in selected}):
            builder.add(suite, _models([s for s in selected if s.suite == suite], archive, draft))
        stamp = {"version": version("chesseval"), "built": datetime.now(UTC).date()}
        kinds = {"kinds": {kind.value: kind.label for kind in FaultKind}}
        draft.write("index", builder.index | stamp | kinds)
    jobs = [job for series in selected for job in series.rows]
    return Built(len({(job.suite, job.item) for job in jobs}), len(jobs))


class _Builder:
    """Writes the data files of a site, one suite at a time."""

    def __init__(self, draft: SiteDraft, archive: Archive, progress: ShowProgress) -> None:
        self.index: dict[str, Any] = {"suites": [], "groups": [], "series": []}
        """All that the home page needs. The rest is loaded on demand."""
        self._draft, self._archive, self._progress = draft, archive, progress
        self._judgements = stored_judgements(archive.store)

    def add(self, suite: str, models: list[ModelPage]) -> None:
        listing = list(self._write_items(suite, models))
        self.index["suites"].append((suite, self._draft.add("suites", suite, listing)))
        self.index["groups"] += groups(self._draft, models)
        for number, model in enumerate(models, 1):
            self._progress(f"{suite}: model {number} of {len(models)}")
            self.index["series"].append(self._write_model(model))

    def _write_items(self, suite: str, models: list[ModelPage]) -> Iterator[tuple[str, str]]:
        entries = items.entries(models)
        for number, item in enumerate(sorted(entries), 1):
            self._progress(f"{suite}: item {number:,} of {len(entries):,}")
            page = items.page(entries[item], self._judgements)
            yield item, self._draft.add("items", (suite, item), page)

    def _write_model(self, model: ModelPage) -> dict[str, Any]:
        series, judgements = model.series, self._judgements
        traces = model.traces.counted(judgements)
        checks = list(trace_sections(traces, judgements.judge))
        page = model.page(self._archive.spending(series), checks)
        key = series.suite, model.label
        page["figure"] = self._draft.picture(
            key, model.presenter.figure({model.label: series.results})
        )
        return model.overview() | {"file": self._draft.add("models", key, page)}


def _models(selected: list[Series], archive: Archive, draft: SiteDraft) -> list[ModelPage]:
    seen, models = Counter[str](), []
    for series in selected:
        label = _label(series, selected, archive.plugins)
        seen[label] += 1
        if seen[label] > 1:  # Two may have differed only in a folder.
            label += f" ({seen[label]})"
        models.append(ModelPage(series, label, archive, draft))
    return sorted(models, key=lambda model: model.standing)


def _label(series: Series, others: list[Series], plugins: Plugins) -> str:
    """Return the selector that names the series, less what must not be published."""
    terms = selector_of(series, others).removeprefix(series.model).split("@")[1:]
    spec = series.latest.run.models.get(series.model, {})
    shown, recorded = public_spec(spec, plugins), spec | spec.get("extra", {})

    def published(term: str) -> str:
        key = term.partition("=")[0]
        if shown.get(key) == recorded.get(key):
            return term
        return f"{key}={shown[key]}" if isinstance(shown.get(key), str) else key

    return public("@".join([series.model, *map(published, terms)]))
