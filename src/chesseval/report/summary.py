"""A run's summary, always counted from the store, and the files that are written from it."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from chesseval.core.files import atomic_write
from chesseval.core.hooks import Registry
from chesseval.core.result import Result
from chesseval.report.scores import SuiteReport, scores
from chesseval.report.spending import Spending, spending
from chesseval.runner.records import RunInfo
from chesseval.runner.store import Store

FORMAT = 1


class Summary(Struct):
    format: int
    run: RunInfo
    folder: str
    scores: list[SuiteReport]
    spending: list[Spending]
    runs: list[str]
    """More than one where like runs were put together. ``run`` then stands for them all."""
    notes: list[str] = []

    @classmethod
    def of(cls, store: Store, run: RunInfo, results: list[Result], registry: Registry) -> "Summary":
        folder = str(store.run_folder(run.id))
        counts = scores(run, results, registry)
        return cls(FORMAT, run, folder, counts, spending(store, run), [run.id])

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def write_files(store: Store, summary: Summary) -> None:
    folder = store.run_folder(summary.run.id)
    with atomic_write(folder / "summary.json") as file:
        file.write(summary.to_json())
    with atomic_write(folder / "traces.jsonl") as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in _traces(store, summary.run.id))


def _traces(store: Store, run: str) -> Iterator[dict[str, Any]]:
    for result in store.results(run):
        calls = store.attempt(run, result.job).calls
        yield {"format": FORMAT, **msgspec.structs.asdict(result), "calls": calls}
