"""Read the rows of a file, whatever its format: a table, JSON or EPD."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from chesseval.board.fen import FEN_IN_A_ROW, FEN_THAT_BEGINS_A_LINE
from chesseval.board.moves import looks_like_move
from chesseval.core.errors import BadValue, UsageError
from chesseval.core.files import parse_json, read_lines
from chesseval.reading.cells import KNOWN, MAX_CELL, Row, RowErrors, column_name, row_of, tidy

HEAD = 100
"""Lines that are looked at to tell the format, and to find a table's header."""


_DELIMITERS = ",;\t|"
_UCI_LINE = re.compile(r"(?:[a-h]\d[a-h]\d\w? *){2,}+")
_LICHESS = (
    *("puzzleid", "fen", "moves", "rating", "ratingdeviation", "popularity", "nbplays"),
    *("themes", "gameurl", "openingtags"),
)

MAX_DOCUMENT = 32 * 2**20
"""Characters in a file that is one JSON value, and so must be held whole."""

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\],]|[^\s"{}\[\],:]+')

NumberedValues = Iterator[tuple[int, Any]]

_OPERATION = re.compile(r'(\w+)\s*((?:"(?:[^"\\]|\\.)*+"|\\"|[^;])*+)')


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
    if content and begins_json(content[0]):
        yield from read_json(path, lines, content[:2], faults)
    elif layout := find_layout(head):
        yield from read_table(path, lines, layout, faults)
    elif any(map(is_epd, content)):
        yield from read_epd(path, lines, faults)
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


class Layout(NamedTuple):
    """A table's delimiter and column names, and where its rows begin."""

    delimiter: str
    names: tuple[str, ...]
    skip: int
    """Lines before the first row."""


HeaderTest = Callable[[tuple[str, ...]], bool]


def _is_header_of_tasks(names: tuple[str, ...]) -> bool:
    return len(KNOWN.intersection(names)) >= 2


def find_layout(head: list[str], is_header: HeaderTest = _is_header_of_tasks) -> Layout | None:
    """Find a table's header below any titles, and with it the delimiter.

    ``is_header`` tells a header by its names. A table of tasks, which is the default, needs none
    if its first row shows what it holds.
    """
    hint = re.match(r'"?sep=(.)', "".join(head[:1]), re.I)
    delimiters = (hint[1].strip('"') if hint else "") + _DELIMITERS
    may_lack_header = is_header is _is_header_of_tasks
    for index, line in enumerate(head):
        for delimiter in delimiters:
            cells = _cells(line, delimiter)
            names = tuple(map(column_name, cells))
            if is_header(names):
                return Layout(delimiter, names, index + 1)
            if may_lack_header and (implied := _implied_names(cells)):
                return Layout(delimiter, implied, index)
            if "fen" in names or "position" in names:
                may_lack_header = False  # What its other names mean must not be guessed.
        if FEN_IN_A_ROW.search(line):
            break  # The rows have begun.
    return None


def read_table(
    path: Path, lines: Iterable[str], layout: Layout, faults: RowErrors
) -> Iterator[tuple[int, Row]]:
    body = islice(lines, layout.skip, None)
    # Strictly, or a stray quotation mark would swallow the rows that follow it.
    reader = csv.reader(body, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    while True:
        line = layout.skip + reader.line_num + 1
        try:
            row = _table_row(next(reader), layout)
        except StopIteration:
            return
        except csv.Error as error:
            faults.add(path, line, f"a quotation mark is unclosed or misplaced ({error})")
        except BadValue as error:
            faults.add(path, line, str(error))
        else:
            if row:
                yield line, row


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        return [tidy(cell) for cell in next(csv.reader([line], delimiter=delimiter), [])]
    except (csv.Error, ValueError):
        return []


def _implied_names(cells: list[str]) -> tuple[str, ...]:
    while cells and not cells[-1]:
        cells = cells[:-1]
    if len(cells) == 2 and FEN_IN_A_ROW.match(cells[0]) and looks_like_move(cells[1]):
        return ("fen", "bestmove")
    if len(cells) >= 8 and FEN_IN_A_ROW.match(cells[1]) and _UCI_LINE.fullmatch(cells[2]):
        return (*_LICHESS, "", "")  # Later exports have more columns.
    return ()


def _is_comment(cells: list[str], width: int) -> bool:
    """An id may begin with # too."""
    short = cells[0].startswith("# ") and len(cells) < width
    is_marked = short or (cells[0].startswith("#") and not any(cells[1:]))
    return is_marked and not any(map(FEN_IN_A_ROW.match, cells[1:]))


def _table_row(cells: list[str], layout: Layout) -> Row:
    names = layout.names
    if not cells or _is_comment(cells, len(names)):
        return {}
    if column_name(cells[0]) == names[0] and tuple(map(column_name, cells)) == names:
        return {}  # Files that were joined together repeat their header.
    if any(map(tidy, cells[len(names) :])):
        raise BadValue(
            f"{len(cells)} cells under {len(names)} columns: "
            f"put quotation marks round text that holds {layout.delimiter!r}"
        )
    return row_of((name, cell) for name, cell in zip(names, cells, strict=False) if name)


def begins_json(line: str) -> bool:
    return bool(re.match(r"\{|\[\s*(?:$|[\[\]{\"\d])", line))


def read_json(
    path: Path, lines: Iterable[str], start: list[str], faults: RowErrors
) -> Iterator[tuple[int, Row]]:
    """``start`` is the first two lines that are not blank."""
    values = _by_line(path, lines, faults) if _is_json_lines(start) else _whole(path, lines)
    for line, value in values:
        row = None
        with faults.at(path, line):
            row = _json_row(value)
        if row:
            yield line, row


def _is_json_lines(start: list[str]) -> bool:
    """Either line may be the broken one, which is then named like any other."""
    if len(start) < 2 or not start[0].startswith("{") or start[0].endswith(("[", "{")):
        return False
    return start[0].endswith("}") or start[1].startswith("{")


def _json_row(value: Any) -> Row:
    if not isinstance(value, dict):
        raise BadValue('expected an object, such as {"fen": "...", "best_move": "..."}')
    row = row_of(value.items())
    # Lichess's puzzles with their games.
    return row_of(row["puzzle"].items()) if isinstance(row.get("puzzle"), dict) else row


def _by_line(path: Path, lines: Iterable[str], faults: RowErrors) -> NumberedValues:
    for number, line in enumerate(map(tidy, lines), 1):
        if line and not line.startswith(("#", "//")):
            try:
                value = parse_json(line.removesuffix(","), path, number)
            except UsageError as error:
                faults.add_named(path, number, str(error))
            else:
                yield number, value


def _whole(path: Path, lines: Iterable[str]) -> NumberedValues:
    text = whole_text(path, lines)
    document = parse_json(text, path)
    if isinstance(document, list):
        return zip(_member_lines(text, None), document, strict=True)
    if name := _list_in(document):
        # With a name that is given twice, the parser keeps the later list.
        rows = document[name]
        return zip(list(_member_lines(text, name))[-len(rows) :], rows, strict=True)
    return iter([(text.count("\n", 0, text.index("{")) + 1, document)])


def whole_text(path: Path, lines: Iterable[str]) -> str:
    kept, size = [], 0
    for line in map(tidy, lines):
        size = size + len(line) + 1
        if size > MAX_DOCUMENT:
            raise UsageError(f"{path}: a JSON document may have 32 MiB at most; use JSON Lines")
        kept.append("" if line.startswith(("#", "//")) else line)
    return "\n".join(kept)


def _list_in(document: dict[str, Any]) -> str | None:
    """Return the name of the one list of rows in an object that is not itself a row."""
    names = [
        name
        for name, value in document.items()
        if isinstance(value, list)
        and any(
            isinstance(row, dict) and KNOWN.intersection(map(column_name, row)) for row in value
        )
    ]
    return names[0] if len(names) == 1 else None


def _member_lines(text: str, name: str | None) -> Iterator[int]:
    """Yield the line on which each member begins, of the outermost list or of the named one."""
    level = 1 if name is None else 2
    depth, line, counted, previous, wanted = 0, 1, 0, "", name is None
    for token in _TOKEN.finditer(text):
        if wanted and depth == level and previous in ("[", ",") and token[0] != "]":
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            yield line
        if name is not None and depth == 1 and previous in ("{", ",") and token[0] != "}":
            wanted = parse_json(token[0], Path()) == name
        depth += (token[0] in ("[", "{")) - (token[0] in ("]", "}"))
        previous = token[0]


def is_epd(line: str) -> bool:
    return FEN_THAT_BEGINS_A_LINE.match(line) is not None


def read_epd(path: Path, lines: Iterable[str], faults: RowErrors) -> Iterator[tuple[int, Row]]:
    begun = False
    for number, line in enumerate(map(tidy, lines), 1):
        is_title = not begun and line.count("/") < 3
        if line and not is_title and not line.startswith(("#", "//", ";", "%")):
            begun, row = True, None
            with faults.at(path, number):
                row = _epd_row(line)
            if row:
                yield number, row


def _epd_row(line: str) -> Row:
    if len(line) > MAX_CELL:
        raise BadValue(f"the line is longer than {MAX_CELL:,} characters")
    record = FEN_THAT_BEGINS_A_LINE.match(line)
    if not record:
        raise BadValue("expected EPD: four fields of a FEN, then operations such as 'bm Qg6;'")
    operations = _OPERATION.findall(line[record.end() :])
    row = row_of((opcode, _unquoted(operand.strip())) for opcode, operand in operations)
    counters = record["counters"] or f" {row.get('hmvc', 0)} {row.get('fmvn', 1)}"
    if "bm" in row:  # Its moves are alternatives, never a line of play.
        row["bm"] = " or ".join(row["bm"].replace(",", " ").split())
    return row | {"fen": record["position"] + counters}


def _unquoted(operand: str) -> str:
    if len(operand) > 1 and operand[0] in '"“' and operand[-1] in '"”':
        return re.sub(r'\\(["\\])', r"\1", operand[1:-1])
    return operand
