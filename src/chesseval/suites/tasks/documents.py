"""Rows from JSON: an object a line, a list of objects, or an object that holds such a list."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from chesseval.core.errors import UsageError
from chesseval.core.files import parse_json
from chesseval.suites.tasks.columns import KNOWN, Row, key_of, row_of, tidy
from chesseval.suites.tasks.faults import BadRow, RowErrors

MAX_DOCUMENT = 32 * 2**20
"""Characters in a file that is one JSON value, and so must be held whole."""

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[{}\[\],]|[^\s"{}\[\],:]+')

NumberedValues = Iterator[tuple[int, Any]]


def begins_json(line: str) -> bool:
    return bool(re.match(r"\{|\[\s*(?:$|[\[\]{\"\d])", line))


def read(
    path: Path, lines: Iterable[str], start: list[str], faults: RowErrors
) -> Iterator[tuple[int, Row]]:
    """``start`` is the first two lines that are not blank."""
    values = _by_line(path, lines, faults) if _is_json_lines(start) else _whole(path, lines)
    for line, value in values:
        row = None
        with faults.at(path, line):
            row = _row(value)
        if row:
            yield line, row


def _is_json_lines(start: list[str]) -> bool:
    """Either line may be the broken one, which is then named like any other."""
    if len(start) < 2 or not start[0].startswith("{") or start[0].endswith(("[", "{")):
        return False
    return start[0].endswith("}") or start[1].startswith("{")


def _row(value: Any) -> Row:
    if not isinstance(value, dict):
        raise BadRow('expected an object, such as {"fen": "...", "best_move": "..."}')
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
        if (size := size + len(line) + 1) > MAX_DOCUMENT:
            raise UsageError(f"{path}: a JSON document may have 32 MiB at most; use JSON Lines")
        kept.append("" if line.startswith(("#", "//")) else line)
    return "\n".join(kept)


def _list_in(document: dict[str, Any]) -> str | None:
    """Return the name of the one list of rows in an object that is not itself a row."""
    names = [
        name
        for name, value in document.items()
        if isinstance(value, list)
        and any(isinstance(row, dict) and KNOWN.intersection(map(key_of, row)) for row in value)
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
