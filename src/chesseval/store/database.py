"""An SQLite file that threads and runs can share, with its format and the checks for damage.

Reading never changes the file. SQLite takes an emptied file for a new one, and believes whatever
log lies beside it. So each run leaves a tally of what the store held, and a store that holds less
is refused before anything is written to it.
"""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import msgspec
from filelock import FileLock

from chesseval.core.errors import StoreError
from chesseval.core.files import atomic_write
from chesseval.core.text import count, one_line

T = TypeVar("T")

LOCK_WAIT = 3600.0
"""Seconds. Waiting for another writer always beats losing the reply in hand."""
CHECKPOINT_PAGES = 8000
"""32 MB. Each checkpoint waits for the disk, and every call in flight waits with it."""

_TALLY = "SELECT (SELECT count(*) FROM runs), count(*) FROM calls WHERE state = 'answered'"
_DAMAGE_MESSAGES = ("malformed JSON", "Could not decode to UTF-8", "unsupported file format")
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_CANNOT_WRITE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR)

# Append a migration to change the format. Never edit one that was released.
MIGRATIONS: list[tuple[str, ...]] = [
    (
        """CREATE TABLE runs (
            id TEXT PRIMARY KEY,
            info BLOB NOT NULL
        )""",
        # One row for each request sent. The large columns come last, so that sums stay quick.
        """CREATE TABLE calls (
            id INTEGER PRIMARY KEY,
            run TEXT NOT NULL REFERENCES runs,
            key TEXT NOT NULL,
            model TEXT NOT NULL,
            state TEXT NOT NULL,
            sent_at REAL NOT NULL,
            batch TEXT,
            error TEXT,
            receipt BLOB,
            request BLOB,
            reply BLOB
        )""",
        "CREATE INDEX calls_by_key ON calls (key, state)",
        "CREATE INDEX calls_by_run ON calls (run, state)",
        """CREATE TABLE attempts (
            id INTEGER PRIMARY KEY,
            run TEXT NOT NULL REFERENCES runs,
            suite TEXT NOT NULL,
            item TEXT NOT NULL,
            model TEXT NOT NULL,
            trial INTEGER NOT NULL,
            result BLOB,
            attempt BLOB,
            UNIQUE (run, suite, model, item, trial)
        )""",
        """CREATE TABLE attempt_calls (
            attempt INTEGER NOT NULL REFERENCES attempts,
            position INTEGER NOT NULL,
            call INTEGER NOT NULL REFERENCES calls,
            model TEXT NOT NULL,
            cached INTEGER NOT NULL,
            cost BLOB NOT NULL,
            via TEXT NOT NULL,
            PRIMARY KEY (attempt, position)
        ) WITHOUT ROWID""",
        # What is free but slow to work out, such as an engine's review of a game.
        """CREATE TABLE analyses (
            key TEXT PRIMARY KEY,
            analysis BLOB NOT NULL
        )""",
    ),
]


class Damaged(StoreError):
    """The store is not as it was written."""


class StoreTally(msgspec.Struct):
    """How many runs and replies a store must at least hold."""

    runs: int = 0
    replies: int = 0
    format: int = 1


def log_path(path: Path) -> Path:
    """Return the path of a database's write-ahead log."""
    return path.with_name(f"{path.name}-wal")


def file_size(path: Path) -> int:
    """Return a file's size, or 0 if it is not there."""
    try:
        return path.stat().st_size
    except (FileNotFoundError, NotADirectoryError):
        return 0


def check_files(path: Path) -> StoreTally:
    """Return the least that the store must hold, or raise if only its log is left.

    A store that was deleted may begin again, so its tally is deleted too.
    """
    # In this order, a store that another run is just making looks sound.
    logged, tally, exists = file_size(log_path(path)), _read_tally(path), path.exists()
    if logged and not file_size(path):  # SQLite would delete the log.
        raise Damaged(f"it is missing or empty, though {log_path(path).name} is there")
    if not exists:
        _tally_path(path).unlink(missing_ok=True)
    return tally if exists else StoreTally()


def check_contents(db: sqlite3.Connection, path: Path, least: StoreTally) -> None:
    """Raise :class:`Damaged` if the database is not a store, or holds less than its tally."""
    query = "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
    version, tables = db.execute(query).fetchone()
    if tables and not version:
        raise Damaged("it is some other program's database")
    runs, replies = db.execute(_TALLY).fetchone() if version and least.runs else (0, 0)
    if runs < least.runs or replies < least.replies:
        raise Damaged(
            f"it has {count(runs, 'run')} and {count(replies, 'reply')},"
            f" but {_tally_path(path).name} says {least.runs:,} and {least.replies:,}:"
            f" was it emptied, or is {log_path(path).name} lost or stale?"
        )


def first_bad_page(db: sqlite3.Connection) -> str:
    """Read the whole file, and return the first thing that is wrong with it, if any."""
    (finding,) = db.execute("PRAGMA quick_check(1)").fetchone()
    return "" if finding == "ok" else one_line(finding.splitlines()[-1], 100)


def is_damage(error: Exception) -> bool:
    """Whether an error shows that the file is damaged, rather than, say, that the disk is full."""
    return (
        isinstance(error, Damaged)
        or _result_code(error) in _DAMAGE_CODES
        or str(error).startswith(_DAMAGE_MESSAGES)
    )


def _result_code(error: Exception) -> int:
    """Return SQLite's primary result code, which is the low byte of its extended one."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF


def _tally_path(path: Path) -> Path:
    return path.with_suffix(".tally")


def _read_tally(path: Path) -> StoreTally:
    try:
        return msgspec.json.decode(_tally_path(path).read_bytes(), type=StoreTally)
    except (OSError, ValueError):
        return StoreTally()


def pending_migrations(db: sqlite3.Connection) -> list[tuple[str, ...]]:
    """Return the migrations that the database lacks. Raise if its format is a later one."""
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise StoreError(
            f"format {version} was written by a later chesseval, and this one reads up to "
            f"format {len(MIGRATIONS)}: upgrade chesseval"
        )
    return MIGRATIONS[version:]


def migrate(db: sqlite3.Connection) -> None:
    """Bring the database up to date. The caller holds a write transaction."""
    for statements in pending_migrations(db):
        for statement in statements:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")


class Database:
    """The store's SQLite file. It is checked and migrated on opening, and safe from any thread."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._is_writable = False
        self._bad_page: str | None = None
        self._opened = ExitStack()
        with self._explained(), self._opened:
            least = check_files(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = self._reader()
            outdated = pending_migrations(self._db)
            check_contents(self._db, path, least)
            self._opened = self._opened.pop_all()
        if outdated:
            self._migrate()

    def close(self) -> None:
        with self._lock:
            self._db.close()
            self._opened.close()

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with self._lock, self._explained():
            return self._db.execute(query, parameters).fetchall()

    def write(self, query: str, *parameters: object) -> list[Any]:
        """Run one statement and commit it. Return the rows that it gives back."""
        with self._lock, self._explained():
            db = self._db if self._is_writable else self._writer()
            return db.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Hold the write lock, and commit all that is done with it or nothing."""
        with self._lock, self._explained(), self._writer() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def decode(self, blob: bytes, kind: type[T]) -> T:
        """Decode a stored record, or raise :class:`StoreError` if it is damaged."""
        try:
            return msgspec.json.decode(blob, type=kind)
        except (ValueError, TypeError) as error:
            cause = Damaged(f"a stored {kind.__name__} cannot be read: {error}")
            raise self._error(cause) from None

    def write_tally(self) -> None:
        """Note beside the store how much it holds. If that fails, the earlier tally still holds."""
        with self._lock:
            tally = StoreTally(*self.rows(_TALLY)[0])
            with suppress(OSError), atomic_write(_tally_path(self.path)) as file:
                file.write(msgspec.json.encode(tally) + b"\n")

    def _reader(self) -> sqlite3.Connection:
        """Connect in a way that changes no existing file."""
        log = log_path(self.path)
        try:
            # On closing, one that can write copies the log into the file, however stale it is.
            db = _connect(self.path, "mode=ro" if file_size(log) else "mode=rwc")
        except sqlite3.OperationalError as error:
            if _result_code(error) not in _CANNOT_WRITE or not self.path.is_file():
                raise
            # The folder is read-only or full, and SQLite would make the log's index there.
            db = self._copy(log) if file_size(log) else _connect(self.path, "immutable=1")
        return self._opened.enter_context(closing(db))

    def _copy(self, log: Path) -> sqlite3.Connection:
        scratch = Path(self._opened.enter_context(TemporaryDirectory(prefix="chesseval-")))
        for path in (self.path, log):
            shutil.copyfile(path, scratch / path.name)
        return _connect(scratch / self.path.name, "mode=ro")

    def _writer(self) -> sqlite3.Connection:
        """Return a connection that can write. Before the first, every page is checked."""
        if self._bad_page is None:
            self._bad_page = first_bad_page(self._db)
        if self._bad_page:
            raise Damaged(f"it is malformed: {self._bad_page}")
        if not self._is_writable:
            self._db, self._is_writable = _connect(self.path, "mode=rw"), True
            self._opened.close()
        return self._db

    def _migrate(self) -> None:
        # A change of journal mode does not wait its turn, so two first runs need a lock.
        with self._explained(), FileLock(self.path.with_suffix(".lock")):
            self._writer().execute("PRAGMA journal_mode = WAL")
        with self.transaction() as db:
            migrate(db)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        """Turn any failure into a :class:`StoreError` that names the file."""
        try:
            yield
        except (sqlite3.Error, OSError, StoreError) as error:
            raise self._error(error) from None

    def _error(self, cause: Exception) -> StoreError:
        command = f"chesseval salvage {quote(str(self.path.parent))} NEW"
        advice = f" (`{command}` copies out the readable replies)" if is_damage(cause) else ""
        return StoreError(f"cannot use {self.path}: {one_line(str(cause))}{advice}")


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.absolute().as_uri()}?{mode}"
    db = sqlite3.connect(uri, LOCK_WAIT, isolation_level=None, check_same_thread=False, uri=True)
    try:
        # A commit then survives a killed process without waiting for the disk each time.
        db.execute("PRAGMA synchronous = NORMAL")
        db.execute(f"PRAGMA wal_autocheckpoint = {CHECKPOINT_PAGES}")
    except sqlite3.Error:
        db.close()
        raise
    return db
