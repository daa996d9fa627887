"""Read EPD, the format of engines' test suites: a position and its operations on each line."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from chesseval.board.fen import FEN_THAT_BEGINS_A_LINE
from chesseval.core.errors import BadValue
from chesseval.reading.cells import MAX_CELL, Row, RowErrors, row_of, tidy

_COMMENT_MARKS = ("#", "//", ";", "%")
# Where semicolons are missing, an operation ends at the next one's opcode. c1 is a square too.
_NEXT_OPCODE = r'\s(?:bm|am|dm|id|pv|ce|ac[dns]|hmvc|fmvn|c\d(?=\s+"))\s'
_OPERATION = re.compile(r'(\w+):?\s*+((?:"(?:[^"\\]|\\.)*+"|\\"|(?!' + _NEXT_OPCODE + r")[^;])*+)")
# Two slips of typing that published suites have, and that can mean only one thing.
_RUN_TOGETHER = re.compile(r"(?<= -)(?=\d+ \d)")  # w - -1 12
_LATE_CAPTURE_MARK = re.compile(r"([a-h])x(?=[1-8])")  # Bcx3


def is_epd(line: str) -> bool:
    """Whether a line begins with the four fields of a position."""
    return FEN_THAT_BEGINS_A_LINE.match(line) is not None


def read_epd(path: Path, lines: Iterable[str], faults: RowErrors) -> Iterator[tuple[int, Row]]:
    """Yield (line number, row). A row has the ``fen``, and each operand under its opcode."""
    begun = False
    for number, line in enumerate(map(tidy, lines), 1):
        is_title = not begun and line.count("/") < 3
        if line and not is_title and not line.startswith(_COMMENT_MARKS):
            begun, row = True, None
            with faults.at(path, number):
                row = _row(line)
            if row:
                yield number, row


def _row(line: str) -> Row:
    if len(line) > MAX_CELL:
        raise BadValue(f"the line is longer than {MAX_CELL:,} characters")
    line = _RUN_TOGETHER.sub(" ", line, count=1)
    record = FEN_THAT_BEGINS_A_LINE.match(line)
    if not record:
        raise BadValue("expected EPD: four fields of a FEN, then operations such as 'bm Qg6;'")
    operations = _OPERATION.findall(line[record.end() :])
    row = row_of((opcode, _unquoted(operand.strip())) for opcode, operand in operations)
    counters = record["counters"] or f" {row.get('hmvc', 0)} {row.get('fmvn', 1)}"
    if mate := re.fullmatch(r"#(\d+)", row.get("bm", "")):  # As in collections of mates.
        del row["bm"]
        row["dm"] = mate[1]
    if "bm" in row:  # Its moves are alternatives, never a line of play.
        words = _LATE_CAPTURE_MARK.sub(r"x\1", row["bm"]).replace(",", " ").split()
        row["bm"] = " or ".join(word for word in words if word.strip("+#!?") not in ("", "or"))
    return row | {"fen": record["position"] + counters}


def _unquoted(operand: str) -> str:
    if len(operand) > 1 and operand[0] in '"“' and operand[-1] in '"”':
        return re.sub(r'\\(["\\])', r"\1", operand[1:-1])
    return operand
