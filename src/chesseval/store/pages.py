"""Read rows straight from the pages of an SQLite file and its log.

SQLite itself reads nothing below a broken header or root page, and Python does not offer its
recovery extension. The format is fixed: https://www.sqlite.org/fileformat.html
"""

import struct
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from chesseval.store.database import file_size, log_path

PAGE = 4096
"""SQLite's default size of a page, which the store keeps."""
_LEAF = b"\x0d"
"""The first byte of a page that holds a table's rows."""
_LEAF_HEADER, _LOG_HEADER, _FRAME_HEADER = 8, 32, 24
_LINK = 4
"""Bytes of the number of the overflow page in which a long row goes on."""
_MOST_LOCAL, _LEAST_LOCAL = PAGE - 35, (PAGE - 12) * 32 // 255 - 23
"""The most bytes of a row that its own page holds, and the least if it overflows."""

# A value's "serial type" gives its kind and its width.
_WIDTHS = (0, 1, 2, 3, 4, 6, 8, 8, 0, 0, 0, 0)
_CONSTANTS = {0: None, 8: 0, 9: 1}
_FLOAT = 7
_FIRST_STRING = 12
"""From here on, an even serial type is a blob and an odd one is text."""

Pages = dict[int, tuple[IO[bytes], int]]
"""Each page's file and offset, by its number."""


def rows_in_pages(path: Path) -> Iterator[tuple[int, list[Any]]]:
    """Yield (rowid, values) for the rows of every table that can be read.

    They come first as they are without the log, which may be stale, and then as they are with it.
    """
    log = log_path(path)
    with ExitStack() as stack:
        main: Pages = {}
        if file_size(path):
            file = stack.enter_context(path.open("rb"))
            main = {n + 1: (file, n * PAGE) for n in range(file_size(path) // PAGE)}
        yield from _leaf_rows(main)
        if file_size(log):
            logged = _logged_pages(stack.enter_context(log.open("rb")), file_size(log))
            yield from _leaf_rows(main | logged)


def _logged_pages(log: IO[bytes], length: int) -> Pages:
    """Return the latest frame of each page. One with another salt is from an earlier round."""
    pages: Pages = {}
    salt = log.read(_LOG_HEADER)[16:24]
    step = _FRAME_HEADER + PAGE
    for offset in range(_LOG_HEADER, length - step + 1, step):
        log.seek(offset)
        header = log.read(_FRAME_HEADER)
        number, frame_salt = int.from_bytes(header[:4]), header[8:16]
        if frame_salt == salt or number not in pages:
            pages[number] = log, offset + _FRAME_HEADER
    return pages


def _page(pages: Pages, number: int) -> bytes:
    file, offset = pages[number]
    file.seek(offset)
    return file.read(PAGE)


def _leaf_rows(pages: Pages) -> Iterator[tuple[int, list[Any]]]:
    for number in pages:
        page = _page(pages, number)
        if page.startswith(_LEAF):
            # The header gives the number of cells, and their offsets follow it in two bytes each.
            cells = int.from_bytes(page[3:5])
            for at in range(_LEAF_HEADER, min(_LEAF_HEADER + 2 * cells, PAGE), 2):
                with suppress(LookupError, ValueError, struct.error):
                    yield _cell(pages, page, int.from_bytes(page[at : at + 2]))


def _cell(pages: Pages, page: bytes, at: int) -> tuple[int, list[Any]]:
    """Return the rowid and the values of the row that begins at an offset of a page."""
    length, at = _varint(page, at)
    rowid, at = _varint(page, at)
    local = _local_length(length)
    payload = bytearray(page[at : at + local])
    following, seen = int.from_bytes(page[at + local : at + local + _LINK]), set()
    while len(payload) < length and following in pages and following not in seen:
        seen.add(following)
        overflow = _page(pages, following)
        payload += overflow[_LINK:]
        following = int.from_bytes(overflow[:_LINK])
    # A chain that does not end here has strayed into another row's pages.
    has_strayed = seen and following
    return rowid, _values(bytes(payload[: local if has_strayed else length]))


def _local_length(length: int) -> int:
    """Return how many of a row's bytes are in its own page. The rest are in overflow pages."""
    if length <= _MOST_LOCAL:
        return length
    local = _LEAST_LOCAL + (length - _LEAST_LOCAL) % (PAGE - _LINK)
    return local if local <= _MOST_LOCAL else _LEAST_LOCAL


def _values(record: bytes) -> list[Any]:
    """Return a record's values. Where it is cut short, so are the last of them."""
    header_end, at = _varint(record, 0)
    values: list[Any] = []
    start = header_end
    while at < header_end:
        kind, at = _varint(record, at)
        width = (kind - _FIRST_STRING) // 2 if kind >= _FIRST_STRING else _WIDTHS[kind]
        values.append(_value(kind, record[start : start + width]))
        start += width
    return values


def _value(kind: int, data: bytes) -> Any:
    if kind >= _FIRST_STRING:
        return data.decode() if kind % 2 else data
    if kind == _FLOAT:
        return struct.unpack(">d", data)[0]
    return _CONSTANTS.get(kind, int.from_bytes(data, signed=True))


def _varint(data: bytes, at: int) -> tuple[int, int]:
    """Return the number of variable length at an offset, and the offset that follows it."""
    number = 0
    for end in range(at, at + 8):
        number = number << 7 | data[end] & 0x7F
        if data[end] < 0x80:
            return number, end + 1
    raise ValueError("no length or rowid of a store is so large")
