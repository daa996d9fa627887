"""Merge other results folders into one: all or nothing, and any number of times."""

import re
import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from chesseval.core.errors import StoreError
from chesseval.store.database import Database, log_path
from chesseval.store.records import CallState, Corrections, RunInfo
from chesseval.store.store import FILE_NAME, SELECTION, Store, not_a_results_folder

COPY_TRIES = 5
# Of two copies of one run, the one that got further wins.
_RUN_STAGES = ("running", "killed", "stopped", "finished")

TableRow = dict[str, Any]


@dataclass
class Merged:
    """What one folder added."""

    source: Path
    runs: set[str] = field(default_factory=set)
    """Those that are new, or that have gone on since an earlier merge."""
    attempts: int = 0
    replies: int = 0
    batched: int = 0
    """Calls that wait in a provider's batch."""
    analyses: int = 0
    """Engines' reviews and checks of traces."""
    judge_replies: int = 0


def merge(sources: Sequence[Path], folder: Path, inner: str) -> list[Merged]:
    """Add the sources to the store in ``folder``, which is made if need be.

    ``inner`` names a folder in which a source may have a second store, the judge's.
    """
    for source in sources:
        if not Store.exists(source):
            raise not_a_results_folder(source)
    judged = [source / inner for source in dict.fromkeys(sources) if Store.exists(source / inner)]
    with ExitStack() as stack:  # Neither store commits before both have been filled.
        copies = {source: _copy(source, stack) for source in dict.fromkeys([*sources, *judged])}
        merged = _merge_all(sources, copies, folder, stack)
        judges = {m.source: m for m in _merge_all(judged, copies, folder / inner, stack)}
    for added in merged:
        added.judge_replies = judges.pop(added.source / inner, Merged(added.source)).replies
    return merged


def _merge_all(
    sources: Sequence[Path], copies: dict[Path, sqlite3.Connection], folder: Path, stack: ExitStack
) -> list[Merged]:
    if not sources:
        return []
    target = stack.enter_context(closing(Database(folder / FILE_NAME)))
    ours = stack.enter_context(target.transaction())
    return [_merge(source, copies[source], ours) for source in sources]


def _copy(source: Path, stack: ExitStack) -> sqlite3.Connection:
    """Connect to a checked copy of a store, for SQLite writes beside a file that it only reads."""
    scratch = Path(stack.enter_context(TemporaryDirectory(prefix="chesseval-merge-")))
    copy = scratch / FILE_NAME
    if not any(_copied(source, scratch) for _ in range(COPY_TRIES)):
        raise StoreError(f"{source} is being written: merge it when its run has paused or ended")
    try:
        with closing(Database(copy)) as db:  # This brings an older format up to date.
            [(finding,)] = db.rows("PRAGMA quick_check(1)")
    except StoreError as error:
        raise StoreError(str(error).replace(str(scratch), str(source))) from None
    if finding != "ok":
        raise StoreError(
            f"{source / FILE_NAME} is damaged: {finding}. "
            "`chesseval salvage` copies its replies out"
        )
    return stack.enter_context(closing(sqlite3.connect(copy)))


def _copied(source: Path, scratch: Path) -> bool:
    """Copy a store with its log, which has a killed run's last replies. False if it changed."""
    before = _stamps(source)
    for stale in list(scratch.iterdir()):
        stale.unlink()
    with suppress(FileNotFoundError):  # A log goes when its run ends.
        for name in before:
            shutil.copyfile(source / name, scratch / name)
    return _stamps(source) == before


def _stamps(source: Path) -> dict[str, tuple[int, int]]:
    """Return the size and the time of change of a store's file and its log, by name."""
    stamps = {}
    for path in (source / FILE_NAME, log_path(source / FILE_NAME)):
        with suppress(FileNotFoundError):
            stat = path.stat()
            stamps[path.name] = stat.st_size, stat.st_mtime_ns
    return stamps


def _merge(source: Path, theirs: sqlite3.Connection, ours: sqlite3.Connection) -> Merged:
    merged = Merged(source)
    try:
        clean = Corrections(row["info"] for row in _rows(theirs, "runs")).scrubbed_row
        _merge_runs(map(clean, _rows(theirs, "runs")), ours, merged)
        calls = {row["id"]: _merge_call(clean(row), ours, merged) for row in _rows(theirs, "calls")}
        for attempt in map(clean, _rows(theirs, "attempts")):
            used = _rows(theirs, "attempt_calls WHERE attempt = ?", attempt["id"])
            _merge_attempt(attempt, [u | {"call": calls[u["call"]]} for u in used], ours, merged)
        for key, analysis in theirs.execute("SELECT * FROM analyses"):
            added = ours.execute("INSERT OR IGNORE INTO analyses VALUES (?, ?)", (key, analysis))
            if not key.startswith(SELECTION):
                merged.analyses += added.rowcount
    except (sqlite3.Error, ValueError, KeyError) as error:
        raise StoreError(f"nothing was merged, for {source} could not be: {error!r}") from None
    return merged


def _merge_runs(rows: Iterator[TableRow], ours: sqlite3.Connection, merged: Merged) -> None:
    known = {row["id"]: _run_stage(row) for row in _rows(ours, "runs")}
    for row in rows:
        stage = _run_stage(row)
        if row["id"] not in known:
            _insert(ours, "runs", row)
        elif stage > known[row["id"]]:
            _update(ours, "runs", row)
        else:
            continue
        merged.runs.add(row["id"])


def _run_stage(row: TableRow) -> tuple[int, int]:
    """Return how far a run got: its status, and then the size of its record, which only grows."""
    info = msgspec.json.decode(row["info"], type=RunInfo)
    if not re.fullmatch(r"[\w-]+", info.id):  # It will be a folder's name.
        raise ValueError(f"{info.id!r} is not a run's id")
    return _RUN_STAGES.index(info.status), len(row["info"])


def _merge_call(row: TableRow, ours: sqlite3.Connection, merged: Merged) -> int:
    """Add a call, or update ours if theirs got further. Return its id in our store."""
    query = "SELECT id, state FROM calls WHERE key = ? AND sent_at = ?"
    call, state = ours.execute(query, [row["key"], row["sent_at"]]).fetchone() or (None, None)
    if call is None:
        call = _insert(ours, "calls", row | {"id": None})
    elif CallState(row["state"]).is_beyond(CallState(str(state))):
        _update(ours, "calls", row | {"id": call})
    else:
        return int(call)
    merged.runs.add(row["run"])
    if row["state"] == CallState.ANSWERED:
        merged.replies += 1
    elif row["state"] == CallState.BATCHED:
        merged.batched += 1
    return int(call)


def _merge_attempt(
    row: TableRow, used: list[TableRow], ours: sqlite3.Connection, merged: Merged
) -> None:
    """Add an attempt and the calls that it used, or replace ours if only theirs is graded."""
    query = (
        "SELECT id, result IS NOT NULL FROM attempts WHERE run = :run AND suite = :suite"
        " AND model = :model AND item = :item AND trial = :trial"
    )
    attempt, graded = ours.execute(query, row).fetchone() or (None, False)
    if attempt is None:
        attempt = _insert(ours, "attempts", row | {"id": None})
    elif row["result"] and not graded:
        _update(ours, "attempts", row | {"id": attempt})
        ours.execute("DELETE FROM attempt_calls WHERE attempt = ?", [attempt])
    else:
        return
    for call in used:
        _insert(ours, "attempt_calls", call | {"attempt": attempt})
    merged.runs.add(row["run"])
    merged.attempts += 1


def _rows(db: sqlite3.Connection, table: str, *parameters: object) -> Iterator[TableRow]:
    """Yield whole rows, so that a column of a later format is merged too."""
    cursor = db.execute(f"SELECT * FROM {table}", parameters)
    names = [column[0] for column in cursor.description]
    return (dict(zip(names, row, strict=True)) for row in cursor)


def _insert(db: sqlite3.Connection, table: str, row: TableRow) -> int:
    query = f"INSERT INTO {table} ({_columns(row)}) VALUES ({_placeholders(row)})"
    return db.execute(query, list(row.values())).lastrowid or 0


def _update(db: sqlite3.Connection, table: str, row: TableRow) -> None:
    query = f"UPDATE {table} SET ({_columns(row)}) = ({_placeholders(row)}) WHERE id = ?"
    db.execute(query, [*row.values(), row["id"]])


def _columns(row: TableRow) -> str:
    return ", ".join('"' + name.replace('"', '""') + '"' for name in row)


def _placeholders(row: TableRow) -> str:
    return ", ".join("?" * len(row))
