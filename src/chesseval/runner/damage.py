"""Find that a store is damaged before anything is written to it.

SQLite takes an emptied file for a new one, and believes whatever log lies beside it. So each run
leaves a tally of what the store held, and a store that holds less is refused.
"""

import sqlite3
from contextlib import suppress
from pathlib import Path

import msgspec

from chesseval.core.errors import StoreError
from chesseval.core.files import atomic_write
from chesseval.core.text import count, one_line

_TALLY = "SELECT (SELECT count(*) FROM runs), count(*) FROM calls WHERE state = 'answered'"
_SIGNS = ("malformed JSON", "Could not decode to UTF-8", "unsupported file format")


class Damaged(StoreError):
    """The store is not as it was written."""


class StoreTally(msgspec.Struct):
    runs: int = 0
    replies: int = 0
    format: int = 1


def log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def file_size(path: Path) -> int:
    try:
        return path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return 0


def check_files(path: Path) -> StoreTally:
    """Return the least that the store must hold. One that was deleted may begin again."""
    # In this order, a store that another run is just making looks sound.
    logged, tally, exists = file_size(log_of(path)), _read_tally(path), path.exists()
    if logged and not file_size(path):  # SQLite would delete the log.
        raise Damaged(f"it is missing or empty, though {log_of(path).name} is there")
    if not exists:
        _tally_of(path).unlink(missing_ok=True)
    return tally if exists else StoreTally()


def check_contents(db: sqlite3.Connection, path: Path, least: StoreTally) -> None:
    query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    version, tables = db.execute(query).fetchone()
    if tables and not version:
        raise Damaged("it is some other program's database")
    runs, replies = db.execute(_TALLY).fetchone() if version and least.runs else (0, 0)
    if runs < least.runs or replies < least.replies:
        raise Damaged(
            f"it has {count(runs, 'run')} and {count(replies, 'reply')}, but {_tally_of(path).name}"
            f" says {least.runs:,} and {least.replies:,}: was it emptied, or is"
            f" {log_of(path).name} lost or stale?"
        )


def bad_page(db: sqlite3.Connection) -> str:
    """Read the whole file, and return the first thing that is wrong with it, if any."""
    (finding,) = db.execute("PRAGMA quick_check(1)").fetchone()
    return "" if finding == "ok" else one_line(finding.splitlines()[-1], 100)


def write_tally(db: sqlite3.Connection, path: Path) -> None:
    tally = StoreTally(*db.execute(_TALLY).fetchone())
    with suppress(OSError), atomic_write(_tally_of(path)) as file:  # An earlier one still holds.
        file.write(msgspec.json.encode(tally) + b"\n")


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    by_sqlite = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
    return by_sqlite or isinstance(error, Damaged) or str(error).startswith(_SIGNS)


def _tally_of(path: Path) -> Path:
    return path.with_suffix(".tally")


def _read_tally(path: Path) -> StoreTally:
    try:
        return msgspec.json.decode(_tally_of(path).read_bytes(), type=StoreTally)
    except (OSError, ValueError):
        return StoreTally()
