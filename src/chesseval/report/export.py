"""A row for each attempt, as JSON Lines, CSV or Parquet, or as flat records."""

import codecs
import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

import msgspec
from msgspec.structs import replace

from chesseval.core.attempt import CORRECT, Attempt, Outcome, Result
from chesseval.core.errors import UsageError
from chesseval.core.messages import Hint
from chesseval.core.plugins import Plugins
from chesseval.core.prompting import TAG, TEXT_KEYS
from chesseval.report.archive import Archive, selector_of
from chesseval.report.series import Series
from chesseval.store.store import Store

FORMAT = 1
_FIELDS = [name for name in Result.__struct_fields__ if name != "scores"]
COLUMNS = ("format", "run", *_FIELDS, "settings", "fen", "prompt", "response")
LATER_COLUMNS = ("request", "metadata")
"""Of CSV. They follow ``cut``, so that the earlier ones keep their places."""
LONGEST_CELL = 32_767
"""Excel's limit, in UTF-16 units. It spills the rest into cells of their own, formulas and all."""

ExportRow = dict[str, Any]

_ALWAYS_TEXT = {"model", "revision", *TEXT_KEYS}
_NEEDS_GUARD = re.compile(r"['\t\r\n]|[\s\0]*[-=+@＝＋－＠]")


def export_rows(selected: list[Series]) -> Iterator[ExportRow]:
    """Yield a row for each attempt. One trace at a time is in memory."""
    for series in selected:
        for result, entry in series.rows.values():
            head = {"format": FORMAT, "run": entry.run, **msgspec.structs.asdict(result)}
            yield head | {"settings": series.latest.settings} | _texts(series.attempt(result))


def read_results(
    folder: str | Path = "results", selector: str | Sequence[str] = ""
) -> list[ExportRow]:
    """Return a flat record for each attempt in a results folder, ready for a data frame.

    Runs that are alike are put together, so an attempt is there once. ``selector``, or a list of
    selectors, narrows them as on the command line.

    :raises UsageError: if the folder has no results, or none that match.
    """
    selectors = [selector] if isinstance(selector, str) else list(selector)
    with closing(Store.existing(Path(folder).expanduser())) as store:
        return flat_records(Archive(store, Plugins()).select_all(selectors))


def flat_records(selected: list[Series]) -> list[ExportRow]:
    """Return records that all have the same keys, and only text, numbers, booleans and None.

    Each score, setting and piece of an item's metadata is a column. ``weight`` is how many items of
    the suite the attempt stands for in an estimate, and is 0 if it counts in none.
    """
    rows = [row for series in selected for row in _flattened(series, selector_of(series, selected))]
    columns = dict.fromkeys(name for row in rows for name in row)
    return [columns | row for row in rows]


def _flattened(series: Series, selector: str) -> Iterator[ExportRow]:
    failed = {result.item for result in series.results if result.outcome is Outcome.ERROR}
    basis = series.basis.on({result.item for result in series.results} - failed)
    weights = {result.job: basis.weights.get(result.task_type, 1.0) for result in basis.results}
    settings = {
        key: text if key in _ALWAYS_TEXT else _as_number(text)
        for key, text in series.latest.settings.items()
    }
    tags = {key: value for key, value in settings.items() if key.startswith(TAG)}
    note = series.prompt_note
    for result, record in zip(series.results, export_rows([series]), strict=True):
        del record["settings"]
        parts = {
            "score": record.pop("scores"),
            "setting": settings,
            "metadata": record.pop("metadata"),
        }
        record |= {
            "series": selector,
            "correct": result.scores.get(CORRECT),
            "weight": weights.get(result.job, 0.0),
            "prompt_note": note,
        }
        record |= {f"{prefix}.{k}": v for prefix, part in parts.items() for k, v in part.items()}
        yield {name: _scalar(value) for name, value in (record | tags).items()}


def _as_number(text: str) -> object:
    with suppress(msgspec.DecodeError):
        return msgspec.json.decode(text, type=int | float)
    return text


def _scalar(value: object) -> object:
    if isinstance(value, dict | list | tuple):
        return msgspec.json.encode(value).decode()
    return str(value) if isinstance(value, str) else value  # Not an enumeration's member.


def write_parquet(rows: list[ExportRow], file: IO[bytes]) -> None:
    """Write flat records. A column whose values are of several kinds is written as text."""
    try:
        import pyarrow
        from pyarrow import parquet
    except ImportError:
        raise UsageError('Parquet needs `pip install ".[parquet]"` in a clone') from None
    columns = {}
    for name in rows[0] if rows else ():
        values = [row[name] for row in rows]
        try:
            columns[name] = pyarrow.array(values)
        except (pyarrow.ArrowException, OverflowError):
            columns[name] = pyarrow.array([None if v is None else str(v) for v in values])
    parquet.write_table(pyarrow.table(columns), file)


def write_jsonl(rows: Iterable[ExportRow], file: IO[bytes]) -> None:
    file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)


def write_csv(rows: Iterable[ExportRow], scores: list[str], file: IO[bytes]) -> int:
    """Write the rows without their traces, and with a column for each of these scores.

    Return how many cells had to be cut.
    """
    file.write(codecs.BOM_UTF8)  # Without it, Excel garbles figurines.
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    writer.writerow([*COLUMNS, "cut", *LATER_COLUMNS, *(f"score.{name}" for name in scores)])
    cuts = 0
    for row in rows:
        cells = {name: csv_cell(row[name]) for name in (*COLUMNS, *LATER_COLUMNS)}
        fitted = {name: _fitted(cell) for name, cell in cells.items()}
        cut = [name for name in cells if fitted[name] != cells[name]]
        numbers = [csv_cell(row["scores"].get(name)) for name in scores]
        earlier, later = ([fitted[name] for name in names] for names in (COLUMNS, LATER_COLUMNS))
        writer.writerow([*earlier, " ".join(cut), *later, *numbers])
        cuts += len(cut)
    return cuts


def _texts(attempt: Attempt) -> ExportRow:
    """Return the columns that a result lacks: the item, the last request and the reply."""
    calls = attempt.own_calls
    reply = attempt.reply if calls else None
    return {
        "fen": attempt.item.fen,
        "prompt": calls[-1].request.messages[-1].text if calls else attempt.item.prompt,
        "response": reply and reply.text,
        "thinking": reply and reply.trace,
        "max_tokens": calls[-1].request.max_tokens if calls else None,
        "request": _as_sent(attempt),
        "metadata": attempt.item.metadata,
    }


def _as_sent(attempt: Attempt) -> dict[str, Any] | None:
    """Return the last request that went to the model, which for an agent is one of its steps."""
    sent = [call.request for call in attempt.charged_calls if not call.reply.composed]
    return msgspec.to_builtins(replace(sent[-1], hint=Hint())) if sent else None


def csv_cell(value: object) -> str:
    """Return a value as a cell's text, which no spreadsheet will run as a formula.

    Text that one might run gets an apostrophe in front. Taking one off gives the text back.
    """
    if isinstance(value, str):
        return f"'{value}" if _NEEDS_GUARD.match(value) else str(value)
    return "" if value is None else msgspec.json.encode(value).decode()


def _fitted(cell: str) -> str:
    """Cut a cell to Excel's limit."""
    return cell.encode("utf-16-le")[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore")
