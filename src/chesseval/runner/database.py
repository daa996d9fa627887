"""An SQLite file that threads and runs can share. Reading never changes it."""

import shutil
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from shlex import quote
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import msgspec
from filelock import FileLock

from chesseval.core.errors import StoreError
from chesseval.core.text import one_line
from chesseval.runner import damage, migrations

T = TypeVar("T")

LOCK_WAIT = 3600.0
"""Seconds. Waiting for another writer always beats losing the reply in hand."""
CHECKPOINT_PAGES = 8000
"""32 MB. Each checkpoint waits for the disk, and every call in flight waits with it."""
_CANNOT_WRITE = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_READONLY, sqlite3.SQLITE_IOERR)


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._writes = False
        self._bad_page: str | None = None
        with self._explained(), ExitStack() as self._opened:
            least = damage.check_files(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = self._reader()
            outdated = migrations.pending(self._db)
            damage.check_contents(self._db, path, least)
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
        with self._lock, self._explained():
            db = self._db if self._writes else self._writer()
            return db.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._writer() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db

    def decode(self, blob: bytes, kind: type[T]) -> T:
        try:
            return msgspec.json.decode(blob, type=kind)
        except (ValueError, TypeError) as error:
            cause = damage.Damaged(f"a stored {kind.__name__} cannot be read: {error}")
            raise self._error(cause) from None

    def write_tally(self) -> None:
        with self._lock, self._explained():
            damage.write_tally(self._db, self.path)

    def _reader(self) -> sqlite3.Connection:
        log = damage.log_of(self.path)
        try:
            # On closing, one that can write copies the log into the file, however stale it is.
            db = _connect(self.path, "mode=ro" if damage.file_size(log) else "mode=rwc")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode & 0xFF not in _CANNOT_WRITE or not self.path.is_file():
                raise
            # The folder is read-only or full, and SQLite would make the log's index there.
            db = self._copy(log) if damage.file_size(log) else _connect(self.path, "immutable=1")
        return self._opened.enter_context(closing(db))

    def _copy(self, log: Path) -> sqlite3.Connection:
        scratch = Path(self._opened.enter_context(TemporaryDirectory(prefix="chesseval-")))
        for path in (self.path, log):
            shutil.copyfile(path, scratch / path.name)
        return _connect(scratch / self.path.name, "mode=ro")

    def _writer(self) -> sqlite3.Connection:
        if self._bad_page is None:
            self._bad_page = damage.bad_page(self._db)
        if self._bad_page:
            raise damage.Damaged(f"it is malformed: {self._bad_page}")
        if not self._writes:
            self._db, self._writes = _connect(self.path, "mode=rw"), True
            self._opened.close()
        return self._db

    def _migrate(self) -> None:
        # A change of journal mode does not wait its turn, so two first runs need a lock.
        with self._explained(), FileLock(self.path.with_suffix(".lock")):
            self._writer().execute("PRAGMA journal_mode = WAL")
        with self.transaction() as db:
            migrations.migrate(db)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, StoreError) as error:
            raise self._error(error) from None

    def _error(self, cause: Exception) -> StoreError:
        command = f"chesseval salvage {quote(str(self.path.parent))} NEW"
        advice = f" (`{command}` copies out the readable replies)" * damage.is_damage(cause)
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
