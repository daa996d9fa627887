"""A row for each attempt, as JSON Lines or CSV. One trace at a time is in memory."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator
from typing import IO, Any

import msgspec

from chesseval.core.attempt import Attempt, Result
from chesseval.report.series import Series

FORMAT = 1
_FIELDS = [name for name in Result.__struct_fields__ if name != "scores"]
COLUMNS = ("format", "run", *_FIELDS, "settings", "fen", "prompt", "response")
LONGEST_CELL = 32_767
"""Excel's limit, in UTF-16 units. It spills the rest into cells of their own, formulas and all."""

ExportRow = dict[str, Any]

_NEEDS_GUARD = re.compile(r"['\t\r\n]|[\s\0]*[-=+@＝＋－＠]")


def records(selected: list[Series]) -> Iterator[ExportRow]:
    for series in selected:
        for result, entry in series.rows.values():
            head = {"format": FORMAT, "run": entry.run, **msgspec.structs.asdict(result)}
            yield head | {"settings": series.latest.settings} | _said(series.attempt(result))


def write_jsonl(rows: Iterable[ExportRow], file: IO[bytes]) -> None:
    file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)


def write_csv(rows: Iterable[ExportRow], scores: list[str], file: IO[bytes]) -> int:
    """Write the rows without their traces, and with a column for each of these scores.

    Return how many cells had to be cut.
    """
    file.write(codecs.BOM_UTF8)  # Without it, Excel garbles figurines.
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    writer.writerow([*COLUMNS, "cut", *(f"score.{name}" for name in scores)])
    cuts = 0
    for row in rows:
        cells = {name: _cell(row[name]) for name in COLUMNS}
        fitted = {name: _fitted(cell) for name, cell in cells.items()}
        cut = [name for name in COLUMNS if fitted[name] != cells[name]]
        numbers = [_cell(row["scores"].get(name)) for name in scores]
        writer.writerow([*fitted.values(), " ".join(cut), *numbers])
        cuts += len(cut)
    return cuts


def _said(attempt: Attempt) -> ExportRow:
    calls = attempt.own_calls
    reply = attempt.reply if calls else None
    return {
        "fen": attempt.item.fen,
        "prompt": calls[-1].request.messages[-1].text if calls else attempt.item.prompt,
        "response": reply and reply.text,
        "thinking": reply and reply.trace,
        "max_tokens": calls[-1].request.max_tokens if calls else None,
    }


def _cell(value: object) -> str:
    """An apostrophe keeps text from running. Taking one off the front gives the text back."""
    if isinstance(value, str):
        return f"'{value}" if _NEEDS_GUARD.match(value) else str(value)
    return "" if value is None else msgspec.json.encode(value).decode()


def _fitted(cell: str) -> str:
    return cell.encode("utf-16-le")[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore")
