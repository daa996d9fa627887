"""An SQLite file that threads and runs can share."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from chesseval.core.errors import StoreError
from chesseval.runner import migrations

LOCK_WAIT = 3600.0
"""Seconds. Waiting for another writer always beats losing the reply in hand."""
CHECKPOINT_PAGES = 8000
"""32 MB. Each checkpoint waits for the disk, and every call in flight waits with it."""


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path, timeout=LOCK_WAIT, isolation_level=None, check_same_thread=False
            )
            # A commit then survives a killed process without waiting for the disk each time.
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.execute(f"PRAGMA wal_autocheckpoint = {CHECKPOINT_PAGES}")
            outdated = migrations.pending(self._db)
        if outdated:
            self._migrate()

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def rows(self, query: str, *parameters: object) -> list[Any]:
        with self._lock, self._explained():
            return self._db.execute(query, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._lock, self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield self._db

    def _migrate(self) -> None:
        # A change of journal mode does not wait its turn, so two first runs need a lock.
        with self._explained(), FileLock(self.path.with_suffix(".lock")):
            self._db.execute("PRAGMA journal_mode = WAL")
        with self.transaction() as db:
            migrations.migrate(db)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, StoreError) as error:
            raise StoreError(f"cannot use {self.path}: {error}") from None
