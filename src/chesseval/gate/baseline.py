"""One model's recorded outcomes on one suite, as a syrupy ``.ambr`` file.

The ``snapshot`` fixture is not used: it deletes what a run did not assert, which here would be
other models, deselected items and failed calls.
"""

import json
import re
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from filelock import FileLock
from msgspec import Struct
from platformdirs import user_cache_path
from syrupy.data import Snapshot, SnapshotCollection
from syrupy.extensions.amber import AmberDataSerializer
from syrupy.extensions.amber.serializer import MalformedAmberFile

from chesseval.core.attempt import Outcome
from chesseval.core.errors import UsageError
from chesseval.core.files import read_text
from chesseval.core.request import digest
from chesseval.core.result import Result
from chesseval.core.text import one_line

T = TypeVar("T")

_SETUP = "(setup) "


class Serializer(AmberDataSerializer):
    VERSION = "chesseval-1"


class Setup(Struct, frozen=True):
    """What, beside the item itself, must be alike for two outcomes to be compared."""

    scoring: str
    variant: dict[str, Any]

    @property
    def id(self) -> str:
        return digest(self)[:6]

    def __str__(self) -> str:
        return ", ".join(f"{k}={v}" for k, v in {"scoring": self.scoring, **self.variant}.items())


class BaselineEntry(Struct, frozen=True):
    outcome: Outcome
    answer: str | None
    item: str
    """The item's fingerprint."""
    setup: str


def entry_name(result: Result) -> str:
    # As JSON, an id with a line break or outer spaces cannot break the file.
    plain = re.fullmatch(r"[\w.:/+#@-]+", result.item)
    name = result.item if plain else json.dumps(result.item)
    return name if result.trial == 1 else f"{name} trial {result.trial}"


def _file_name(name: str) -> str:
    """A name that is not safe as it stands gets a digest, so that no two share a place."""
    safe = re.sub(r"[^a-z0-9._-]+", "-", name.lower()).strip("-.")[:80]
    return safe if safe == name else f"{safe}-{digest(name)[:6]}"


class Baseline:
    def __init__(self, folder: Path, model: str, suite: str) -> None:
        self.path = folder / _file_name(model) / f"{_file_name(suite)}.ambr"
        self.entries: dict[str, BaselineEntry] = {}
        self.setups: dict[str, Setup] = {}
        for snapshot in self._read():
            if snapshot.name.startswith(_SETUP):
                self.setups[snapshot.name.removeprefix(_SETUP)] = self._decode(snapshot, Setup)
            else:
                self.entries[snapshot.name] = self._decode(snapshot, BaselineEntry)

    @property
    def shown(self) -> Path:
        """A gate's verdict is stored and published, so it names no more folders than it must."""
        here = Path.cwd()
        return self.path.relative_to(here) if self.path.is_relative_to(here) else self.path

    def record(self, results: list[Result], setup: Setup) -> None:
        """Merge these outcomes into the file. Nothing is ever removed."""
        collection = SnapshotCollection(location=str(self.path))
        collection.add(_snapshot(_SETUP + setup.id, setup))
        for result in results:
            answer = result.answer and one_line(result.answer)
            entry = BaselineEntry(result.outcome, answer, result.fingerprint, setup.id)
            collection.add(_snapshot(entry_name(result), entry))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # syrupy's own lock would leave a file among those that are committed.
        with FileLock(user_cache_path("chesseval") / "locks" / digest(str(self.path.resolve()))):
            Serializer.write_file(collection, merge=True, file_lock=False)

    def _read(self) -> SnapshotCollection:
        if not self.path.exists():
            return SnapshotCollection(location=str(self.path))
        text = read_text(self.path)
        if text.partition("\n")[0].strip() != (
            header := f"# serializer version: {Serializer.VERSION}"
        ):
            raise UsageError(f"{self.path}:1: expected {header!r}")
        try:
            collection = Serializer.read_file(str(self.path))
        except (UnicodeError, MalformedAmberFile) as error:
            raise UsageError(f"{self.path}: cannot read the baseline: {error}") from None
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


def _snapshot(name: str, value: Struct) -> Snapshot:
    return Snapshot(name, json.dumps(msgspec.to_builtins(value), ensure_ascii=False))
