"""The regression gate: record a run's outcomes as baselines, and test a later run against them.

A baseline is a syrupy ``.ambr`` file. The ``snapshot`` fixture is not used: it deletes what a run
did not assert, which here would be other models, deselected items and failed calls.
"""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec
from filelock import FileLock
from msgspec import Struct
from platformdirs import user_cache_path
from syrupy.data import Snapshot, SnapshotCollection
from syrupy.extensions.amber import AmberDataSerializer

from chesseval.core.attempt import Outcome, Result
from chesseval.core.errors import UsageError
from chesseval.core.files import read_text
from chesseval.core.messages import digest
from chesseval.core.settings import RunSettings
from chesseval.core.text import count, one_line
from chesseval.stats.paired import chance_of_drop
from chesseval.store.records import GateVerdict, RunInfo

T = TypeVar("T")

_SETUP = "(setup) "


UPDATE = "--snapshot-update records it"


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


class BaselineEntry(Struct, frozen=True):
    """The recorded outcome of one attempt."""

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
    """One model's recorded outcomes on one suite, read from their file."""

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
        header = f"# serializer version: {Serializer.VERSION}"
        if text.partition("\n")[0].strip() != header:
            raise UsageError(f"{self.path}:1: expected {header!r}")
        try:
            collection = Serializer.read_file(str(self.path))
        except Exception as error:  # syrupy's error for a malformed file is not public.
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


class GateCheck(NamedTuple):
    """Whether one model passes the gate on one suite, and why."""

    passed: bool
    headline: str
    details: list[str]


class OutcomeChange(NamedTuple):
    """One attempt's outcome in the baseline and in this run."""

    before: BaselineEntry
    now: Result

    @property
    def change(self) -> int:
        return (self.now.outcome is Outcome.CORRECT) - (self.before.outcome is Outcome.CORRECT)

    def __str__(self) -> str:
        was, now = (f"{s.outcome} ({one_line(s.answer or 'no answer', 100)})" for s in self)
        change = "lost" if self.change < 0 else "gained"
        return f"{change} {entry_name(self.now)}: was {was}, now {now}"


def check_against_baseline(
    baseline: Baseline, results: list[Result], planned: int, setup: Setup, settings: RunSettings
) -> GateCheck:
    answered = [result for result in results if result.outcome is not Outcome.ERROR]
    if len(answered) < planned:
        return GateCheck(
            False, f"incomplete: {len(answered):,} of {count(planned, 'attempt')} answered", []
        )
    if not baseline.entries:
        return GateCheck(False, f"no baseline at {baseline.shown}; {UPDATE}", [])
    if unlike := list(_unlike(baseline, results, setup)):
        headline = f"no like baseline for {len(unlike):,} of {count(len(results), 'attempt')}"
        return GateCheck(False, f"{headline}; {UPDATE}", unlike)
    pairs = [OutcomeChange(baseline.entries[entry_name(result)], result) for result in results]
    changed = sorted((pair for pair in pairs if pair.change), key=lambda pair: pair.change)
    lost = sum(pair.change < 0 for pair in changed)
    compared = f"{len(pairs):,} of {count(len(baseline.entries), 'baseline')} compared"
    headline = f"{lost:,} lost, {len(changed) - lost:,} gained, {compared}"
    passed, reason = (not lost, "") if settings.gate == "strict" else _paired(pairs, settings)
    return GateCheck(passed, headline + reason, list(map(str, changed)))


def is_drop(
    changes: list[int], attempts: int, level: float, least_drop: float
) -> tuple[bool, float]:
    """Return whether the groups' changes are a significant drop, and the p-value."""
    chance = chance_of_drop(changes)
    lost = -sum(changes)
    return lost > 0 and chance <= level and 100 * lost >= least_drop * attempts, chance


def _paired(pairs: list[OutcomeChange], settings: RunSettings) -> tuple[bool, str]:
    changes, right_before = Counter[str](), set()
    for pair in pairs:
        changes[pair.now.group] += pair.change
        if pair.before.outcome is Outcome.CORRECT:
            right_before.add(pair.now.group)
    level = settings.gate_level
    dropped, chance = is_drop(list(changes.values()), len(pairs), level, settings.gate_drop)
    points = 100 * changes.total() / len(pairs)
    reason = f"; {points:+.1f} points, p = {chance:.2g} at level {level:g}"
    if settings.gate_drop:
        reason += f", least drop {settings.gate_drop:g}"
    if 0.5 ** len(right_before) > level:
        reason += "; so few were right before that no drop could fail"
    return not dropped, reason


def _unlike(baseline: Baseline, results: list[Result], setup: Setup) -> Iterator[str]:
    setup_id = setup.id
    for result in results:
        name = entry_name(result)
        entry = baseline.entries.get(name)
        if entry is None:
            yield f"{name}: none was recorded"
        elif entry.setup != setup_id:
            yield f"{name}: recorded with {baseline.setups.get(entry.setup)}; this run has {setup}"
        elif entry.item != result.fingerprint:
            yield f"{name}: its prompt or its key has changed"


def gate_run(run: RunInfo, results: list[Result], settings: RunSettings) -> Iterator[GateVerdict]:
    for model, suite, planned, own in _groups(run, results):
        baseline, setup = Baseline(settings.snapshots, model, suite), _setup(run, suite)
        passed, headline, details = check_against_baseline(baseline, own, planned, setup, settings)
        if cached := sum(result.cached for result in own):
            reused = f"{cached:,} of {count(len(own), 'attempt')} came from the cache"
            details.insert(0, f"{reused}; --chess-no-cache asks the model afresh")
        yield GateVerdict(model, suite, passed, f"{settings.gate}: {headline}", details)


def record_run(
    run: RunInfo, results: list[Result], settings: RunSettings, *, new_only: bool
) -> Iterator[GateVerdict]:
    for model, suite, planned, own in _groups(run, results):
        baseline = Baseline(settings.snapshots, model, suite)
        yield GateVerdict(
            model, suite, *_record(baseline, own, planned, _setup(run, suite), new_only)
        )


def _record(
    baseline: Baseline, results: list[Result], planned: int, setup: Setup, new_only: bool
) -> GateCheck:
    answered = [result for result in results if result.outcome is not Outcome.ERROR]
    new = [r for r in answered if not (new_only and entry_name(r) in baseline.entries)]
    if new:
        baseline.record(new, setup)
    headline = f"recorded {count(len(new), 'outcome')} in {baseline.shown}"
    if missing := planned - len(answered):
        return GateCheck(False, f"{headline}; {missing:,} not answered, and left as they were", [])
    return GateCheck(True, headline, [])


def _groups(run: RunInfo, results: list[Result]) -> Iterator[tuple[str, str, int, list[Result]]]:
    for model, suites in run.planned.items():
        for suite, planned in suites.items():
            yield (
                model,
                suite,
                planned,
                [r for r in results if (r.model, r.suite) == (model, suite)],
            )


def _setup(run: RunInfo, suite: str) -> Setup:
    return Setup(run.scoring, run.variants[suite])
