"""Build a site from a results folder."""

import os
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from chesseval.core.errors import ChessevalError, UsageError
from chesseval.core.plugins import Plugins
from chesseval.report.archive import Archive, selector_of
from chesseval.report.series import Series, flat_spec
from chesseval.site.attempts import ShownAttempts, show, show_in_worker
from chesseval.site.earlier import BuiltModel, EarlierSite, write_manifest
from chesseval.site.folder import SiteDraft, drafting
from chesseval.site.groups import groups
from chesseval.site.items import ItemWriter
from chesseval.site.models import ModelPage
from chesseval.site.privacy import public, public_spec
from chesseval.traces.check.findings import FaultKind
from chesseval.traces.judge import stored_judgements

MOST_WORKERS = 8
LEAST_SHARED = 2000
"""Milliseconds of work. Less is done sooner than another process starts."""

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
        raise UsageError(
            f"there is no graded attempt to show in {archive.store.folder}: run a benchmark first"
        )
    with drafting(folder) as draft, _workers() as workers:
        builder = _Builder(draft, EarlierSite(folder), archive, workers, progress)
        for suite in sorted({series.suite for series in selected}):
            builder.add(suite, [series for series in selected if series.suite == suite])
        builder.finish()
    jobs = [job for series in selected for job in series.rows]
    return Built(len({(job.suite, job.item) for job in jobs}), len(jobs))


@contextmanager
def _workers() -> Iterator[Executor]:
    """Yield a pool of processes, which start only when they are used.

    They are spawned, because a forked process must not share SQLite's locks.
    """
    workers = ProcessPoolExecutor(min(os.cpu_count() or 1, MOST_WORKERS), get_context("spawn"))
    try:
        yield workers
    except BrokenProcessPool:
        raise ChessevalError(
            "a process of the build was killed: free some memory, or give --only"
        ) from None
    finally:
        workers.shutdown(cancel_futures=True)


class _Builder:
    """Writes the data files of a site, one suite at a time."""

    def __init__(
        self,
        draft: SiteDraft,
        earlier: EarlierSite,
        archive: Archive,
        workers: Executor,
        progress: ShowProgress,
    ) -> None:
        self._draft, self._earlier, self._archive = draft, earlier, archive
        self._workers, self._progress = workers, progress
        self._judgements = stored_judgements(archive.store)
        self._index: dict[str, Any] = {"suites": [], "groups": []}
        """All that the home page needs. The rest is loaded on demand."""
        self._built: dict[str, BuiltModel] = {}

    def add(self, suite: str, selected: list[Series]) -> None:
        models = list(self._models(selected))
        waiting = self._begin([model for model in models if model.is_new])
        models.sort(key=lambda model: model.standing)
        self._index["groups"] += groups(self._draft, models)
        shown = {}
        for number, (model, finish) in enumerate(waiting.items(), 1):
            self._progress(f"{suite}: model {number} of {len(waiting)}")
            shown[model] = finish()
        self._progress(f"{suite}: the items")
        items = ItemWriter(models, self._draft, self._earlier)
        self._index["suites"].append((suite, self._draft.add("suites", suite, list(items.write()))))
        for model in models:
            if model.is_new:
                built = self._write_model(model, shown[model], items.flagged)
            else:
                built = self._earlier.take_over(model.signature, self._draft)
            self._built[model.signature] = built

    def finish(self) -> None:
        stamp = {"version": version("chesseval"), "built": datetime.now(UTC).date()}
        kinds = {"kinds": {kind.value: kind.label for kind in FaultKind}}
        series = {"series": [model.overview for model in self._built.values()]}
        self._draft.write("index", self._index | series | stamp | kinds)
        write_manifest(self._draft, self._built)

    def _models(self, selected: list[Series]) -> Iterator[ModelPage]:
        seen = Counter[str]()
        for number, series in enumerate(selected):
            label = _label(series, selected, self._archive.plugins)
            seen[label] += 1
            if seen[label] > 1:  # Two may have differed only in a folder.
                label += f" ({seen[label]})"
            spool = self._draft.root / f"spool-{number}"
            model = ModelPage(series, label, self._archive, self._judgements, spool)
            model.is_new = model.signature not in self._earlier.models
            yield model

    def _begin(self, models: list[ModelPage]) -> dict[ModelPage, Callable[[], ShownAttempts]]:
        """Hand the work to other processes where that pays, and return how to get each result."""
        store, root, plugins = self._archive.store, self._draft.root, self._archive.plugins
        is_large = sum(_effort(model.series) for model in models) >= LEAST_SHARED
        waiting: dict[ModelPage, Callable[[], ShownAttempts]] = {}
        for model in models:
            # Another process may not find a plugin's presenter, which can be in a conftest.
            if is_large and model.presenter.module.startswith("chesseval."):
                future = self._workers.submit(show_in_worker, model.attempts, store.folder, root)
                waiting[model] = future.result
            else:
                waiting[model] = partial(show, model.attempts, store, root, plugins)
        return waiting

    def _write_model(self, model: ModelPage, shown: ShownAttempts, flagged: set[str]) -> BuiltModel:
        for warning in set(shown.warnings) - set(self._archive.plugins.warnings):
            self._archive.plugins.warn(warning)
        draft, key = SiteDraft(self._draft.root), (model.series.suite, model.label)
        figure = draft.picture(key, model.presenter.figure({model.label: model.series.results}))
        name = draft.add("models", key, model.page(shown, flagged) | {"figure": figure})
        overview = msgspec.json.encode(model.overview(shown) | {"file": name})
        return BuiltModel(msgspec.Raw(overview), shown.files + draft.files)


def _effort(series: Series) -> int:
    """Return about how many milliseconds its attempts take to show."""
    return sum(1 + (result.output_tokens or 0) // 1000 for result in series.results)


def _label(series: Series, others: list[Series], plugins: Plugins) -> str:
    """Return the selector that names the series, less what must not be published."""
    terms = selector_of(series, others).removeprefix(series.model).split("@")[1:]
    spec = series.latest.run.models.get(series.model, {})
    shown, recorded = public_spec(spec, plugins), flat_spec(spec)

    def published(term: str) -> str:
        key = term.partition("=")[0]
        if shown.get(key) == recorded.get(key):
            return term
        return f"{key}={shown[key]}" if isinstance(shown.get(key), str) else key

    return public("@".join([series.model, *map(published, terms)]))
