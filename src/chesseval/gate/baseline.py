"""Read and write the file of one model's baselines on one suite.

A baseline is a syrupy ``.ambr`` file. The ``snapshot`` fixture is not used: it deletes what a run
did not assert, which here would be other models, deselected items and failed calls.
"""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar

import msgspec
from filelock import FileLock
from msgspec import Struct
from platformdirs import user_cache_path
from syrupy.data import Snapshot, SnapshotCollection
from syrupy.extensions.amber import AmberDataSerializer

from chesseval.core.attempt import CORRECT, Item, Job, Outcome, Result, with_correct
from chesseval.core.errors import UsageError
from chesseval.core.files import read_text
from chesseval.core.messages import digest
from chesseval.core.text import one_line

T = TypeVar("T")

DECIMALS = 6
"""Of a recorded score."""

_SETUP = "(setup) "
_WEIGHTS = "(weights)"


class Serializer(AmberDataSerializer):
    """syrupy's file format, under a version of our own."""

    VERSION = "chesseval-1"


class Setup(Struct, frozen=True):
    """What must be alike, beside the item itself, for two outcomes to be compared."""

    scoring: str
    variant: dict[str, Any]

    @property
    def id(self) -> str:
        return digest(self)[:6]

    def __str__(self) -> str:
        return ", ".join(f"{k}={v}" for k, v in {"scoring": self.scoring, **self.variant}.items())


class RecordedWeights(Struct, frozen=True, omit_defaults=True):
    """What tells apart the models that have answered under one name."""

    served: tuple[str, ...] = ()
    """What the server called the model, or each of an agent's models."""
    revision: str | None = None

    def __str__(self) -> str:
        names = [*self.served, *([f"revision={self.revision}"] if self.revision else [])]
        return ", ".join(names) or "an unnamed model"


class BaselineEntry(Struct, frozen=True, omit_defaults=True):
    """The recorded outcome of one attempt."""

    outcome: Outcome
    answer: str | None
    item: str
    """The item's fingerprint."""
    setup: str
    key: str = ""
    """A fingerprint of the rest that grading reads. An older file has neither it nor scores."""
    scores: dict[str, float] = {}

    @classmethod
    def of(cls, result: Result, item: Item, setup: Setup) -> Self:
        answer = result.answer and one_line(result.answer)
        scores = {name: round(value, DECIMALS) for name, value in result.scores.items()}
        scores.pop(CORRECT, None)
        return cls(result.outcome, answer, result.fingerprint, setup.id, _key_of(item), scores)

    def is_of(self, item: Item) -> bool:
        """Whether the item is still asked and graded as it was."""
        return self.item == item.fingerprint and self.key in ("", _key_of(item))

    def score(self, name: str) -> float | None:
        return with_correct(self.scores, self.outcome).get(name)


def _key_of(item: Item) -> str:
    return digest(item.form, item.options, item.data)[:6]


def entry_name(job: Job) -> str:
    name = _item_name(job.item)
    return name if job.trial == 1 else f"{name} trial {job.trial}"


def _item_name(item: str) -> str:
    # As JSON, an id with a line break or outer spaces cannot break the file.
    return item if re.fullmatch(r"[\w.:/+#@-]+", item) else json.dumps(item)


def baseline_path(folder: Path, model: str, suite: str) -> Path:
    return folder / _file_name(model) / f"{_file_name(suite)}.ambr"


def _file_name(name: str) -> str:
    """Return a safe name for a file. If it had to be changed, a digest keeps it unique."""
    safe = re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip("-.")[:80]
    return safe if safe == name else f"{safe}-{digest(name)[:6]}"


class Baseline:
    """One model's recorded outcomes on one suite, read from their file."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.entries: dict[str, BaselineEntry] = {}
        self.setups: dict[str, Setup] = {}
        self.weights: RecordedWeights | None = None
        for snapshot in self._read():
            if snapshot.name.startswith(_SETUP):
                self.setups[snapshot.name.removeprefix(_SETUP)] = self._decode(snapshot, Setup)
            elif snapshot.name == _WEIGHTS:
                self.weights = self._decode(snapshot, RecordedWeights)
            else:
                self.entries[snapshot.name] = self._decode(snapshot, BaselineEntry)

    @property
    def shown(self) -> Path:
        """The path from the current folder, if it is below it, for verdicts get published."""
        here = Path.cwd()
        return self.path.relative_to(here) if self.path.is_relative_to(here) else self.path

    def without_an_item(self, items: Collection[str], setup: Setup) -> list[str]:
        """Return the names of the entries of this setup that are of none of these items."""
        names, setup_id = set(map(_item_name, items)), setup.id
        return [
            name
            for name, entry in self.entries.items()
            if entry.setup == setup_id and re.sub(r" trial \d+$", "", name) not in names
        ]

    def record(
        self,
        entries: Mapping[str, BaselineEntry],
        setup: Setup,
        weights: RecordedWeights,
        removed: Collection[str],
    ) -> None:
        """Merge entries into the file as it is now, for another run may have written to it."""
        new: dict[str, Struct] = {_SETUP + setup.id: setup, _WEIGHTS: weights, **entries}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # syrupy's own lock would leave a file among those that are committed.
        with FileLock(user_cache_path("chesseval") / "locks" / digest(str(self.path.resolve()))):
            collection = self._read()
            for name in removed:
                collection.remove(name)
            for name, value in new.items():
                text = json.dumps(msgspec.to_builtins(value), ensure_ascii=False)
                collection.add(Snapshot(name, text))
            Serializer.write_file(collection, file_lock=False)

    def _read(self) -> SnapshotCollection:
        if not self.path.exists():
            return SnapshotCollection(location=str(self.path))
        text = read_text(self.path)
        header = f"# serializer version: {Serializer.VERSION}"
        if text.partition("\n")[0].strip() != header:
            raise UsageError(f"{self.path}:1: expected {header!r}")
        try:
            collection = Serializer.read_file(str(self.path))
        except Exception as error:  # syrupy's error for a malformed file is not public.
            raise UsageError(
                f"{self.path}: cannot read the baseline: {error}. "
                "Restore it, or delete it and run with --snapshot-update"
            ) from None
        if text.count("\n# name: ") != len(collection):  # syrupy would drop it, and say nothing.
            raise UsageError(f"{self.path}: an entry is cut short or repeated, as after a conflict")
        return collection

    def _decode(self, snapshot: Snapshot, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(str(snapshot.data), type=kind)
        except msgspec.DecodeError as error:
            raise UsageError(
                f"{self.path}: {one_line(snapshot.name)} is damaged: {error}"
            ) from None
