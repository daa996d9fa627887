"""Read the rows of a file, whatever its format: a table, JSON, EPD, PGN or Parquet."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import chess
from chess.pgn import NAG_BLUNDER, NAG_MISTAKE

from chesseval.board.fen import FEN_IN_A_ROW
from chesseval.board.moves import looks_like_move
from chesseval.board.pgn import BadGame, GameText, read_records
from chesseval.core.errors import BadValue, UsageError
from chesseval.core.files import parse_json, read_lines
from chesseval.core.text import one_line
from chesseval.reading.cells import KNOWN, Row, RowErrors, column_name, row_of, tidy
from chesseval.reading.epd import is_epd, read_epd

HEAD_LINES = 100
"""Lines that are looked at to tell the format, and to find a table's header."""
WHOLE_LINE = "_line"
"""The key under which a row from PGN has all its solution's moves. No column has such a name."""
MAX_DOCUMENT = 32 * 2**20
"""Characters in a file that is one JSON value, and so must be held whole."""
COMMENT_MARKS = ("#", "//")
"""What begins a line that people add to JSON as a comment."""
JSON_STRING = r'"(?:[^"\\]++|\\.)*+"'

_DELIMITERS = ",;\t|"
_UCI_LINE = re.compile(r"(?:[a-h]\d[a-h]\d\w? *){2,}+")
_LICHESS = (
    *("puzzleid", "fen", "moves", "rating", "ratingdeviation", "popularity", "nbplays"),
    *("themes", "gameurl", "openingtags"),
)
_JSON_TOKEN = re.compile(JSON_STRING + r'|[{}\[\],]|[^\s"{}\[\],:]+')

NumberedRows = Iterator[tuple[int, Row]]
NumberedValues = Iterator[tuple[int, Any]]


def read_rows(path: Path, faults: RowErrors | None = None) -> NumberedRows:
    """Yield (line number, row) from JSON Lines, JSON, CSV, TSV, EPD, PGN or Parquet.

    The content tells the format. All but a JSON document are read in constant memory. A row that
    cannot be read is added to ``faults``, or without those raises :class:`UsageError` at once.
    """
    faults = RowErrors(most=1) if faults is None else faults
    if is_parquet(path):
        yield from _as_rows(path, _parquet_values(path), faults)
        return
    rest = _unfenced(read_lines(path))
    head = list(islice(rest, HEAD_LINES))
    lines = chain(head, rest)
    content = [text for text in map(tidy, head) if text and not text.startswith(COMMENT_MARKS)]
    if not content and len(head) < HEAD_LINES:
        return
    if content and begins_json(content[0]):
        yield from _read_json(path, lines, content[:2], faults)
    elif layout := find_layout(head):
        yield from read_table(path, lines, layout, faults)
    elif any(line.startswith(('[Event "', '[FEN "')) for line in content):
        yield from _read_pgn(path, lines, faults)
    elif any(map(is_epd, content)):
        yield from read_epd(path, lines, faults)
    else:
        first = next((number for number, line in enumerate(head, 1) if tidy(line)), 1)
        raise UsageError(
            f"{path}:{first}: this is neither JSON, EPD, PGN nor a table whose header names two "
            "known columns, such as fen and best_move, or question and answer"
        )


def _unfenced(lines: Iterator[str]) -> Iterator[str]:
    """Blank the code fences of a file that begins with one, as what is pasted from a chat does.

    In any other file, a fence is part of a cell.
    """
    fenced = False
    for number, line in enumerate(lines, 1):
        if number == 1:
            fenced = line.startswith("```")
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


def read_table(path: Path, lines: Iterable[str], layout: Layout, faults: RowErrors) -> NumberedRows:
    """Yield (line number, row) from all the lines of a table. A bad row is added to ``faults``."""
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
    """Return the column names that a first row implies: a FEN and a move, or Lichess's."""
    while cells and not cells[-1]:
        cells = cells[:-1]
    if len(cells) == 2 and FEN_IN_A_ROW.match(cells[0]) and looks_like_move(cells[1]):
        return ("fen", "bestmove")
    if len(cells) >= 8 and FEN_IN_A_ROW.match(cells[1]) and _UCI_LINE.fullmatch(cells[2]):
        return (*_LICHESS, "", "")  # Later exports have more columns.
    return ()


def _is_comment(cells: list[str], width: int) -> bool:
    """Whether a line of a table is a comment, and no row whose id begins with #."""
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
    """Whether a line begins a JSON object or list, as opposed to a tag of PGN."""
    return bool(re.match(r"\{|\[\s*(?:$|[\[\]{\"\d])", line))


def _read_json(
    path: Path, lines: Iterable[str], start: list[str], faults: RowErrors
) -> NumberedRows:
    """Yield the rows of JSON or JSON Lines. ``start`` is the first two lines that are not blank."""
    values = (
        _of_json_lines(path, lines, faults) if _is_json_lines(start) else _of_document(path, lines)
    )
    return _as_rows(path, values, faults)


def _as_rows(path: Path, values: NumberedValues, faults: RowErrors) -> NumberedRows:
    for line, value in values:
        row = None
        with faults.at(path, line):
            row = _json_row(value)
        if row:
            yield line, row


def _is_json_lines(start: list[str]) -> bool:
    """Whether a file's first two lines are JSON Lines, even if one of them is broken."""
    if len(start) < 2 or not start[0].startswith("{") or start[0].endswith(("[", "{")):
        return False
    return start[0].endswith("}") or start[1].startswith("{")


def _json_row(value: Any) -> Row:
    if not isinstance(value, dict):
        raise BadValue('expected an object, such as {"fen": "...", "best_move": "..."}')
    row = row_of(value.items())
    # Lichess's puzzles with their games.
    if not isinstance(row.get("puzzle"), dict):
        return row
    game = row.get("game")
    moves = game.get("moves") if isinstance(game, dict) else None
    return row_of([("game", moves)]) | row_of(row["puzzle"].items())


def _of_json_lines(path: Path, lines: Iterable[str], faults: RowErrors) -> NumberedValues:
    for number, line in enumerate(map(tidy, lines), 1):
        if line and not line.startswith(COMMENT_MARKS):
            try:
                value = parse_json(line.removesuffix(","), path, number)
            except UsageError as error:
                faults.add_named(path, number, str(error))
            else:
                yield number, value


def _of_document(path: Path, lines: Iterable[str]) -> NumberedValues:
    text = whole_text(path, lines)
    document = parse_json(text, path)
    if isinstance(document, list):
        return zip(_member_lines(text, None), document, strict=True)
    if name := _list_in(document):
        # With a name that is given twice, the parser keeps the later list.
        rows = document[name]
        if prefix := document.get("task_prefix"):  # BIG-bench says once what every row asks.
            rows = [{"task_prefix": prefix} | row if isinstance(row, dict) else row for row in rows]
        return zip(list(_member_lines(text, name))[-len(rows) :], rows, strict=True)
    return iter([(text.count("\n", 0, text.index("{")) + 1, document)])


def whole_text(path: Path, lines: Iterable[str]) -> str:
    """Return a JSON document's text. Comments are blanked, so that each line keeps its number."""
    kept, size = [], 0
    for line in map(tidy, lines):
        size += len(line) + 1
        if size > MAX_DOCUMENT:
            raise UsageError(f"{path}: a JSON document may have 32 MiB at most; use JSON Lines")
        kept.append("" if line.startswith(COMMENT_MARKS) else line)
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
    is_wanted = name is None
    depth, previous = 0, ""
    line, counted = 1, 0
    for token in _JSON_TOKEN.finditer(text):
        if is_wanted and depth == level and previous in ("[", ",") and token[0] != "]":
            line += text.count("\n", counted, token.start())
            counted = token.start()
            yield line
        if name is not None and depth == 1 and previous in ("{", ",") and token[0] != "}":
            is_wanted = parse_json(token[0], Path()) == name
        if token[0] in ("[", "{"):
            depth += 1
        elif token[0] in ("]", "}"):
            depth -= 1
        previous = token[0]


def is_parquet(path: Path) -> bool:
    """Whether a file is Parquet. A pipe never is, and a look at it would use up its start."""
    with suppress(OSError):  # The reader of text names the fault.
        if path.is_file():
            with path.open("rb") as file:
                return file.read(4) == b"PAR1"
    return False


def _parquet_values(path: Path) -> NumberedValues:
    """Yield the rows, numbered from 1 for want of lines."""
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise UsageError(f'{path}: Parquet needs pip install ".[parquet]" in a clone') from None
    try:
        batches = parquet.ParquetFile(path).iter_batches(batch_size=1024)
        yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)
    except (ArrowException, OSError, ValueError) as error:
        raise UsageError(
            f"{path}: damaged Parquet: {one_line(str(error), 200)}. Write it again"
        ) from None


def _read_pgn(path: Path, lines: Iterable[str], faults: RowErrors) -> NumberedRows:
    for record in read_records(path, lines):
        try:
            yield record.line, _puzzle_row(record)
        except BadGame as error:
            faults.add(path, error.line, str(error))


def _puzzle_row(record: GameText) -> Row:
    """Return the row of a puzzle in PGN, or raise :class:`BadGame`.

    The solver moves first, unless the line ends with the other side's move, and that wins.
    """
    if "FEN" not in record.tags:
        reason = "a puzzle in PGN needs a FEN tag; `chesseval generate` makes tasks from games"
        raise BadGame(record.line, reason)
    game = record.game()
    board, moves, fen = game.board(), list(game.mainline_moves()), record.tags["FEN"]
    if not moves:
        raise BadGame(record.line, "the puzzle has no moves, and so no key")
    loss = "0-1" if board.turn == chess.WHITE else "1-0"
    is_lost = game.headers["Result"] == loss or game.end().board().is_checkmate()
    if len(moves) % 2 == 0 and (is_lost or "PuzzleId" in record.tags):
        board.push(moves.pop(0))
        fen = board.fen()
    elif game.variations[0].nags & {NAG_MISTAKE, NAG_BLUNDER}:
        raise BadGame(record.line, "the first move would be the key, but is marked as a mistake")
    tags = row_of((name.removeprefix("Puzzle"), text) for name, text in record.tags.items())
    labels = {name: tags[name] for name in ("rating", "themes") if name in tags}
    return {"fen": fen, "bestmove": moves[0].uci(), WHOLE_LINE: list(map(str, moves))} | labels
