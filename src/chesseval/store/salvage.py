"""Copy the calls that can still be read out of a damaged store, into a new one.

The rows are read straight from the pages of the file and its log. SQLite itself reads nothing below
a broken header or root page, and Python does not offer its recovery extension. The format is
fixed: https://www.sqlite.org/fileformat.html
"""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import IO, Any

from msgspec.json import decode, encode

from chesseval.core.errors import UsageError
from chesseval.core.messages import Reply, Request
from chesseval.store.database import Database, file_size, log_path
from chesseval.store.records import CallState, Corrections, Receipt, RunInfo
from chesseval.store.store import FILE_NAME, Store
from chesseval.store.unstored import restore_unstored

_COLUMNS = "id run key model state sent_at batch error receipt request reply"


PAGE = 4096
"""SQLite's default, which the store keeps."""
_LEAF = b"\x0d"
_LOG_HEADER, _FRAME_HEADER = 32, 24
_INTEGER_BYTES = (0, 1, 2, 3, 4, 6, 8)

Places = dict[int, tuple[IO[bytes], int]]
"""Each page's file and offset."""


def salvage(source: Path, folder: Path) -> int:
    """Return how many replies the new store has. Verdicts are left, for they cost nothing."""
    path = source / FILE_NAME
    if not (path.is_file() or file_size(log_path(path))):
        raise UsageError(
            f"{source} is not a results folder: it has no {FILE_NAME}: "
            "name the folder that holds one"
        )
    if Store.exists(folder) or folder.resolve() == source.resolve():
        raise UsageError(f"{folder} is a results folder already: name a new one")
    log = log_path(path)
    corrections = Corrections(
        values[1] for _, values in rows_in_pages(path, log) if len(values) == 2
    )
    with closing(Database(folder / FILE_NAME)) as database:
        with database.transaction() as db:
            for rowid, values in rows_in_pages(path, log):
                with suppress(ValueError, TypeError):  # It is damaged, or of another table.
                    columns = ["id", "info"] if len(values) == 2 else _COLUMNS.split()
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
    try:
        if call["state"] in (CallState.BATCHED, CallState.ANSWERED):
            decode(call["request"], type=Request)
        if call["state"] in (CallState.UNUSABLE, CallState.ANSWERED):
            call["receipt"] = encode(Receipt.of(decode(call["reply"], type=Reply)))
    except (ValueError, TypeError):
        return False
    return True


def rows_in_pages(path: Path, log: Path) -> Iterator[tuple[int, list[Any]]]:
    """Yield (rowid, values) of any table, as without the log and then with it: it may be stale."""
    with ExitStack() as stack:
        main: Places = {}
        if file_size(path):
            file = stack.enter_context(path.open("rb"))
            main = {n + 1: (file, n * PAGE) for n in range(file_size(path) // PAGE)}
        yield from _leaf_rows(main)
        if file_size(log):
            yield from _leaf_rows(
                main | _frames(stack.enter_context(log.open("rb")), file_size(log))
            )


def _frames(log: IO[bytes], length: int) -> Places:
    """Return the latest frame of each page. One with another salt is from an earlier round."""
    places: Places = {}
    salt = log.read(_LOG_HEADER)[16:24]
    step = _FRAME_HEADER + PAGE
    for offset in range(_LOG_HEADER, length - step + 1, step):
        log.seek(offset)
        header = log.read(_FRAME_HEADER)
        if header[8:16] == salt or int.from_bytes(header[:4]) not in places:
            places[int.from_bytes(header[:4])] = log, offset + _FRAME_HEADER
    return places


def _page(places: Places, number: int) -> bytes:
    file, offset = places[number]
    file.seek(offset)
    return file.read(PAGE)


def _leaf_rows(places: Places) -> Iterator[tuple[int, list[Any]]]:
    for number in places:
        page = _page(places, number)
        if page.startswith(_LEAF):
            for at in range(8, min(8 + 2 * int.from_bytes(page[3:5]), PAGE), 2):
                with suppress(LookupError, ValueError, struct.error):
                    yield _cell(places, page, int.from_bytes(page[at : at + 2]))


def _cell(places: Places, page: bytes, at: int) -> tuple[int, list[Any]]:
    length, at = _varint(page, at)
    rowid, at = _varint(page, at)
    most, least = PAGE - 35, (PAGE - 12) * 32 // 255 - 23
    local = length if length <= most else least + (length - least) % (PAGE - 4)
    local = least if local > most else local
    payload = bytearray(page[at : at + local])
    following, seen = int.from_bytes(page[at + local : at + local + 4]), set()
    while len(payload) < length and following in places and following not in seen:
        seen.add(following)
        overflow = _page(places, following)
        payload += overflow[4:]
        following = int.from_bytes(overflow[:4])
    # A chain that does not end here has strayed into another row's pages.
    return rowid, _values(bytes(payload[: local if seen and following else length]))


def _values(record: bytes) -> list[Any]:
    """Where the record is cut short, so are its last values."""
    end, at = _varint(record, 0)
    values: list[Any] = []
    start = end
    while at < end:
        kind, at = _varint(record, at)
        width = (kind - 12) // 2 if kind >= 12 else (*_INTEGER_BYTES, 8, 0, 0, 0, 0)[kind]
        values.append(_value(kind, record[start : start + width]))
        start += width
    return values


def _value(kind: int, data: bytes) -> Any:
    if kind >= 12:
        return data.decode() if kind % 2 else data
    if kind == 7:
        return struct.unpack(">d", data)[0]
    return {0: None, 8: 0, 9: 1}.get(kind, int.from_bytes(data, signed=True))


def _varint(data: bytes, at: int) -> tuple[int, int]:
    number = 0
    for end in range(at, at + 8):
        number = number << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return number, end + 1
    raise ValueError("no length or rowid of a store is so large")
