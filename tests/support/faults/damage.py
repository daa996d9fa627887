"""Ways to damage a results folder, whose last run was killed or had stopped."""

import random
import shutil
import sqlite3
from contextlib import closing

PAGE = 4096


def files(folder):
    """The store, and its log if that holds anything."""
    paths = (folder / "store.sqlite", folder / "store.sqlite-wal")
    return {p.name: p.read_bytes() for p in paths if p.exists() and p.stat().st_size}


def checkpoint(folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as db:
        db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return folder / "store.sqlite"


def _overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)


def truncated(folder):
    path = checkpoint(folder)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])


def emptied(folder):
    (folder / "store.sqlite").write_bytes(b"")


def overwritten(folder):
    """The header, the schema and the root of the table of calls."""
    _overwrite(checkpoint(folder), 0, random.Random(0).randbytes(4 * PAGE))


def corrupt_page(folder):
    path = checkpoint(folder)
    data = path.read_bytes()
    pages = (data[at : at + PAGE] for at in range(0, len(data), PAGE))
    leaves = [n for n, page in enumerate(pages) if page[0] == 13 and b"tag:" in page]
    _overwrite(path, leaves[len(leaves) // 2] * PAGE, bytes(PAGE))


def corrupt_blob(folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as db, db:
        first = "SELECT min(id) FROM calls WHERE CAST(reply AS TEXT) LIKE '%tag:%'"
        db.execute(f"UPDATE calls SET reply = substr(reply, 1, 20) WHERE id = ({first})")


def lost_log(folder):
    (folder / "store.sqlite-wal").unlink()
    (folder / "store.sqlite-shm").unlink(missing_ok=True)


def missing_runs(folder):
    shutil.rmtree(folder / "runs")
