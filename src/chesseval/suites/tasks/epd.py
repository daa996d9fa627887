"""Rows from EPD: a position, then operations such as ``bm Qg6; id "WAC.001";``."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from chesseval.suites.tasks.columns import MAX_CELL, Row, row_of, tidy
from chesseval.suites.tasks.faults import BadRow, RowErrors

# Loosely, so that a mistyped position is reported as that.
_RECORD = re.compile(
    r"(?P<position>\w+(?:/\w+){2,}+\s+\w\s+[\w–—-]+\s+(?:\w+|[–—-]))"
    r"(?P<counters>\s+\d+\s+\d+)?(?P<operations>$|[\s;].*)"
)
_OPERATION = re.compile(r'(\w+)\s*((?:"(?:[^"\\]|\\.)*+"|\\"|[^;])*+)')


def is_record(line: str) -> bool:
    return _RECORD.fullmatch(line) is not None


def read(path: Path, lines: Iterable[str], faults: RowErrors) -> Iterator[tuple[int, Row]]:
    begun = False
    for number, line in enumerate(map(tidy, lines), 1):
        is_title = not begun and line.count("/") < 3
        if line and not is_title and not line.startswith(("#", "//", ";", "%")):
            begun, row = True, None
            with faults.at(path, number):
                row = _row(line)
            if row:
                yield number, row


def _row(line: str) -> Row:
    if len(line) > MAX_CELL:
        raise BadRow(f"the line is longer than {MAX_CELL:,} characters")
    if not (record := _RECORD.fullmatch(line)):
        raise BadRow("expected EPD: four fields of a FEN, then operations such as 'bm Qg6;'")
    operations = _OPERATION.findall(record["operations"])
    row = row_of((opcode, _unquoted(operand.strip())) for opcode, operand in operations)
    counters = record["counters"] or f" {row.get('hmvc', 0)} {row.get('fmvn', 1)}"
    if "bm" in row:  # Its moves are alternatives, never a line of play.
        row["bm"] = " or ".join(row["bm"].replace(",", " ").split())
    return row | {"fen": record["position"] + counters}


def _unquoted(operand: str) -> str:
    if len(operand) > 1 and operand[0] in '"“' and operand[-1] in '"”':
        return re.sub(r'\\(["\\])', r"\1", operand[1:-1])
    return operand
