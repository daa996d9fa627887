"""Read the rows of a file, whatever its format."""

from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from chesseval.core.errors import UsageError
from chesseval.core.files import read_lines
from chesseval.suites.tasks import documents, epd, tables
from chesseval.suites.tasks.columns import Row, tidy
from chesseval.suites.tasks.faults import RowErrors

HEAD = 100
"""Lines that are looked at to tell the format, and to find a table's header."""


def read_rows(path: Path, faults: RowErrors | None = None) -> Iterator[tuple[int, Row]]:
    """Yield (line number, row) from JSON Lines, JSON, CSV, TSV or EPD, plain or compressed.

    The content tells the format. All but a JSON document are read in constant memory. A row that
    cannot be read is added to ``faults``, or without those raises :class:`UsageError` at once.
    """
    rest = _unfenced(read_lines(path))
    head = list(islice(rest, HEAD))
    lines, faults = chain(head, rest), RowErrors(most=1) if faults is None else faults
    content = [text for text in map(tidy, head) if text and not text.startswith(("#", "//"))]
    if not content and len(head) < HEAD:
        return
    if any(line.startswith('[Event "') for line in content):
        raise UsageError(f"{path}: this is PGN; `chesseval generate` makes tasks from games")
    if content and documents.begins_json(content[0]):
        yield from documents.read(path, lines, content[:2], faults)
    elif layout := tables.find_layout(head):
        yield from tables.read(path, lines, layout, faults)
    elif any(map(epd.is_record, content)):
        yield from epd.read(path, lines, faults)
    else:
        first = next((number for number, line in enumerate(head, 1) if tidy(line)), 1)
        raise UsageError(
            f"{path}:{first}: this is neither JSON, EPD nor a table whose header names two known "
            "columns, such as fen and best_move, or question and answer"
        )


def _unfenced(lines: Iterator[str]) -> Iterator[str]:
    """What was pasted from a chat keeps its code fence. In other files, one is part of a cell."""
    fenced = False
    for number, line in enumerate(lines, 1):
        fenced |= number == 1 and line.startswith("```")
        yield "\n" if fenced and line.startswith("```") else line
