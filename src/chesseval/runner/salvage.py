"""Copy the calls that can still be read out of a damaged store, into a new one."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec.json import decode, encode

from chesseval.core.errors import UsageError
from chesseval.core.reply import Reply
from chesseval.core.request import Request
from chesseval.runner import damage, pages, rescue
from chesseval.runner.corrections import Corrections
from chesseval.runner.database import Database
from chesseval.runner.records import Receipt, RunInfo
from chesseval.runner.store import CALL_STAGES, FILE_NAME, Store

_COLUMNS = "id run key model state sent_at batch error receipt request reply"


def salvage(source: Path, folder: Path) -> int:
    """Return how many replies the new store has. Verdicts are left, for they cost nothing."""
    path = source / FILE_NAME
    if not (path.is_file() or damage.file_size(damage.log_of(path))):
        raise UsageError(f"{source} is not a results folder: it has no {FILE_NAME}")
    if Store.exists(folder) or folder.resolve() == source.resolve():
        raise UsageError(f"{folder} is a results folder already: name a new one")
    log = damage.log_of(path)
    corrections = Corrections(values[1] for _, values in pages.rows(path, log) if len(values) == 2)
    with closing(Database(folder / FILE_NAME)) as database:
        with database.transaction() as db:
            for rowid, values in pages.rows(path, log):
                with suppress(ValueError, TypeError):  # It is damaged, or of another table.
                    columns = ["id", "info"] if len(values) == 2 else _COLUMNS.split()
                    row = corrections.scrubbed_row(dict(zip(columns, values, strict=True)))
                    if "info" in row:
                        _add_run(db, row["id"], row["info"])
                    else:
                        _add_call(db, rowid, _checked(row))
        with closing(Store(folder)) as store:
            rescue.restore(store, source)
        return int(database.rows("SELECT count(*) FROM calls WHERE state = 'answered'")[0][0])


def _add_run(db: sqlite3.Connection, name: Any, blob: Any) -> None:
    info = decode(blob, type=RunInfo)
    info.status, info.cause, info.gates = "stopped", "salvaged, without its verdicts", []
    if name == info.id:
        db.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", [name, encode(info)])


def _add_call(db: sqlite3.Connection, rowid: int, call: dict[str, Any]) -> None:
    query = "SELECT id, state FROM calls WHERE key = :key AND sent_at = :sent_at"
    if known := db.execute(query, call).fetchone():
        if CALL_STAGES.index(call["state"]) <= CALL_STAGES.index(known[1]):
            return
        call["id"] = known[0]
    elif not db.execute("SELECT 1 FROM calls WHERE id = ?", [rowid]).fetchone():
        call["id"] = rowid  # A reply that was set aside knows its call by this.
    db.execute(f"REPLACE INTO calls ({', '.join(call)}) VALUES (:{', :'.join(call)})", call)


def _checked(call: dict[str, Any]) -> dict[str, Any]:
    """A call whose reply cannot be read is in doubt: it was billed, and will be bought again."""
    names = call["run"], call["key"], call["model"]
    if not all(isinstance(name, str) for name in names) or call["state"] not in CALL_STAGES:
        raise ValueError("not a call")
    if call["state"] == "sent" or not _is_whole(call):
        call |= dict.fromkeys(["receipt", "reply"]) | {"state": "in_doubt"}
    return call | {"id": None, "sent_at": float(call["sent_at"])}


def _is_whole(call: dict[str, Any]) -> bool:
    try:
        if call["state"] in ("batched", "answered"):
            decode(call["request"], type=Request)
        if call["state"] in ("unusable", "answered"):
            call["receipt"] = encode(Receipt.of(decode(call["reply"], type=Reply)))
    except (ValueError, TypeError):
        return False
    return True
