"""Copy the calls that can still be read out of a damaged store, into a new one."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from msgspec.json import decode, encode

from chesseval.core.errors import UsageError
from chesseval.core.messages import Reply, Request
from chesseval.store.database import Database, file_size, log_path
from chesseval.store.pages import rows_in_pages
from chesseval.store.records import CallState, Corrections, Receipt, RunInfo
from chesseval.store.store import FILE_NAME, Store, not_a_results_folder
from chesseval.store.unstored import restore_unstored

# A page does not say which table it is of, so a row is told by its number of columns.
_RUN_COLUMNS = ("id", "info")
_CALL_COLUMNS = (
    *("id", "run", "key", "model", "state", "sent_at"),
    *("batch", "error", "receipt", "request", "reply"),
)


def salvage(source: Path, folder: Path) -> int:
    """Make a store in ``folder`` of the readable runs and calls, and return its number of replies.

    Verdicts are left behind, for they can be made again for free.
    """
    path = source / FILE_NAME
    if not (path.is_file() or file_size(log_path(path))):
        raise not_a_results_folder(source)
    if Store.exists(folder) or folder.resolve() == source.resolve():
        raise UsageError(f"{folder} is a results folder already: name a new one")
    runs = (values for _, values in rows_in_pages(path) if len(values) == len(_RUN_COLUMNS))
    corrections = Corrections(info for _, info in runs)
    with closing(Database(folder / FILE_NAME)) as database:
        with database.transaction() as db:
            for rowid, values in rows_in_pages(path):
                with suppress(ValueError, TypeError):  # It is damaged, or of another table.
                    columns = _RUN_COLUMNS if len(values) == len(_RUN_COLUMNS) else _CALL_COLUMNS
                    row = corrections.scrubbed_row(dict(zip(columns, values, strict=True)))
                    if "info" in row:
                        _add_run(db, row["id"], row["info"])
                    else:
                        _add_call(db, rowid, _checked(row))
        with closing(Store(folder)) as store:
            restore_unstored(store, source)
        return int(database.rows("SELECT count(*) FROM calls WHERE state = 'answered'")[0][0])


def _add_run(db: sqlite3.Connection, name: Any, blob: Any) -> None:
    info = decode(blob, type=RunInfo)
    info.status, info.cause, info.gates = "stopped", "salvaged, without its verdicts", []
    if name == info.id:
        db.execute("INSERT OR REPLACE INTO runs VALUES (?, ?)", [name, encode(info)])


def _add_call(db: sqlite3.Connection, rowid: int, call: dict[str, Any]) -> None:
    """Add a call, unless a copy of it that got as far is there already."""
    query = "SELECT id, state FROM calls WHERE key = :key AND sent_at = :sent_at"
    if known := db.execute(query, call).fetchone():
        if not CallState(call["state"]).is_beyond(CallState(known[1])):
            return
        call["id"] = known[0]
    elif not db.execute("SELECT 1 FROM calls WHERE id = ?", [rowid]).fetchone():
        call["id"] = rowid  # A reply that was set aside knows its call by this.
    db.execute(f"REPLACE INTO calls ({', '.join(call)}) VALUES (:{', :'.join(call)})", call)


def _checked(call: dict[str, Any]) -> dict[str, Any]:
    """Return a row of the calls, or raise ``ValueError`` if it is none.

    A call whose reply cannot be read is in doubt: it was billed, and will be bought again.
    """
    names = call["run"], call["key"], call["model"]
    if not all(isinstance(name, str) for name in names):
        raise ValueError("not a call")
    if CallState(call["state"]) is CallState.SENT or not _is_whole(call):
        call |= dict.fromkeys(["receipt", "reply"]) | {"state": CallState.IN_DOUBT}
    return call | {"id": None, "sent_at": float(call["sent_at"])}


def _is_whole(call: dict[str, Any]) -> bool:
    """Whether the request and the reply that a call's state implies can be read.

    Its receipt is made again from the reply, since that may be damaged too.
    """
    try:
        if call["state"] in (CallState.BATCHED, CallState.ANSWERED):
            decode(call["request"], type=Request)
        if call["state"] in (CallState.UNUSABLE, CallState.ANSWERED):
            call["receipt"] = encode(Receipt.of(decode(call["reply"], type=Reply)))
    except (ValueError, TypeError):
        return False
    return True
