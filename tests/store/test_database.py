"""Opening a store of another format, or a file that is none."""

import sqlite3
from contextlib import closing

import pytest

from chesseval.core.errors import StoreError
from chesseval.store import database
from chesseval.store.store import Store


def test_migration_keeps_the_replies_and_a_later_format_is_refused(
    ask, server, tmp_path, monkeypatch
):
    ask(server.spec())
    with monkeypatch.context() as later:
        step = ("ALTER TABLE calls ADD COLUMN note TEXT",)
        later.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, step])
        assert ask(server.spec()).calls[0].cached
    with closing(sqlite3.connect(tmp_path / "results" / "store.sqlite")) as db:
        assert db.execute("SELECT note FROM calls").fetchall() == [(None,)]
    with pytest.raises(StoreError, match="upgrade chesseval"):
        Store(tmp_path / "results")


def test_damaged_store_is_named_and_left_alone(tmp_path):
    path = tmp_path / "store.sqlite"
    path.write_text("not a database " * 100)
    with pytest.raises(StoreError, match=r"store\.sqlite: file is not a database"):
        Store(tmp_path)
    assert path.read_text() == "not a database " * 100
