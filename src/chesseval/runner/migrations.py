"""The store's format. Append a migration to change it; never edit one that was released."""

import sqlite3

from chesseval.core.errors import StoreError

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


def pending(db: sqlite3.Connection) -> list[tuple[str, ...]]:
    (version,) = db.execute("PRAGMA user_version").fetchone()
    if version > len(MIGRATIONS):
        raise StoreError(
            f"format {version} was written by a later chesseval, and this one reads up to "
            f"format {len(MIGRATIONS)}: upgrade chesseval"
        )
    return MIGRATIONS[version:]


def migrate(db: sqlite3.Connection) -> None:
    """Bring the database up to date. The caller holds a write transaction."""
    for statements in pending(db):
        for statement in statements:
            db.execute(statement)
    db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
