"""The names that people give to columns, the values that they put in them, and their mistakes."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from chesseval.core.errors import BadValue, UsageError
from chesseval.core.text import one_line, quoted

Row = dict[str, Any]
"""Keys are as :func:`column_name` spells them. Text is trimmed, and empty values are left out."""

MAX_CELL = 20_000
"""Characters in a question, a key or any other value that is used."""

NAMES = {  # Where a row has two names for one thing, the earlier counts.
    "id": ("id", "taskid", "itemid", "questionid", "puzzleid", "name"),
    "fen": ("fen", "position", "positionfen", "fenstring", "startfen", "board", "epd", "input"),
    "question": ("question", "prompt", "query", "instruction"),
    "answer": ("answer", "correctanswer", "expected", "expectedanswer", "target", "ideal"),
    "best_move": ("bestmove", "bestmoves", "bm", "correctmove", "expectedmove"),
    "solution": ("solution", "correct", "output", "expectedoutput", "key"),
    "avoid": ("avoid", "avoidmove", "avoidmoves", "am"),
    "mate_in": ("matein", "dm"),
    "moves": ("moves", "move"),
    "accepted": ("accepted", "alsoaccepted", "alternatives", "acceptedanswers"),
    "form": ("form", "answerform"),
    "options": ("options", "choices"),
    "task_type": ("tasktype", "type"),
    "category": ("category", "taskcategory"),
    "group": ("group",),
}
_RETROGRADE = ("placement", "kind", "contract", "plies")
KNOWN = frozenset(_RETROGRADE).union(*NAMES.values())
"""Every column name that means something here."""

_BROKEN = re.compile("[\0\ud800-\udfff]")
_FLAT_LIST = re.compile(r"\[[^\[\]]*\]")
_SPACES = str.maketrans(
    dict.fromkeys("\xa0\u2007\u2009\u202f\u3000", " ") | dict.fromkeys("\u200b\u200e\u200f\ufeff")
)


class RowErrors:
    """Gathers faults, and raises them as one :class:`UsageError` when it has ``most``."""

    def __init__(self, most: int = 20) -> None:
        self._most = most
        self._found: list[tuple[Path, int, str]] = []

    def __len__(self) -> int:
        return len(self._found)

    def add(self, path: Path, line: int, reason: str) -> None:
        """Add the fault of a row, under its file and line."""
        self.add_named(path, line, f"{path}:{line}: {one_line(reason, 500)}")

    def add_named(self, path: Path, line: int, message: str) -> None:
        """Add a fault whose message already says where it is."""
        self._found.append((path, line, message))
        if len(self._found) >= self._most:
            more = "\n(there may be more)" if self._most > 1 else ""
            raise UsageError(self._report() + more)

    @contextmanager
    def at(self, path: Path, line: int) -> Iterator[None]:
        """Note a :class:`BadValue` from the block, and carry on after it."""
        try:
            yield
        except BadValue as error:
            self.add(path, line, str(error))

    def check(self) -> None:
        """Raise what was gathered, if anything."""
        if self._found:
            raise UsageError(self._report())

    def _report(self) -> str:
        return "\n".join(message for _, _, message in sorted(set(self._found)))


@lru_cache(maxsize=256)
def column_name(name: str) -> str:
    """Return a column's name in small letters and digits only: ``Best Move`` is ``bestmove``."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


def tidy(text: str) -> str:
    """Return the text without the invisible differences that editors bring in."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.translate(_SPACES))
    return text.strip(" \t\r\n\x1a")


def row_of(cells: Iterable[tuple[str, Any]]) -> Row:
    """Return the row of these (name, value) pairs, or raise :class:`BadValue` if two clash."""
    row: Row = {}
    for name, value in cells:
        value = tidy(value) if isinstance(value, str) else value
        if value in ("", None, []) or (isinstance(value, float) and math.isnan(value)):
            continue
        first = row.setdefault(column_name(name), value)
        if first is not value and first != value:
            raise BadValue(f"two columns are called {quoted(name)}, and they differ")
    return row


def is_retrograde(row: Row) -> bool:
    """Whether the row asks how a position came about, which is for the retrograde suites."""
    kinds = (str(row.get(key, "")).casefold() for key in ("kind", "contract"))
    is_problem = "placement" in row or any(kind in ("game", "suffix", "set") for kind in kinds)
    return is_problem or is_retro_header(row)


def is_retro_header(row: Row) -> bool:
    """Whether the row is the first line of what ``chesseval retro generate`` writes."""
    return row.get("format") == "chesseval-retro-tasks" and "placement" not in row


def value_of(row: Row, column: str) -> Any:
    """Return what the row has under any name of one of :data:`NAMES`, or None."""
    return next((row[name] for name in NAMES[column] if name in row), None)


def text_of(row: Row, column: str) -> str:
    """Return :func:`value_of` as text, which is empty if the row has none."""
    return as_text(value_of(row, column), column)


def list_of(row: Row, column: str, marks: str = "|\n;,") -> tuple[str, ...]:
    """Return a JSON list's members, or a cell's parts between the first of ``marks`` in it."""
    value = _unpacked(value_of(row, column))
    if not isinstance(value, list):
        text = as_text(value, column)
        value = text.split(next((mark for mark in marks if mark in text), "|"))
    return tuple(filter(None, (as_text(member, column) for member in value)))


def members_of(value: Any, column: str) -> list[str]:
    """Return the members of a value that is a list, and none for any other."""
    value = _unpacked(value)
    return [as_text(member, column) for member in value] if isinstance(value, list) else []


def as_text(value: Any, column: str) -> str:
    """Return a value as it would stand in a spreadsheet's cell."""
    value = _unpacked(value)
    if isinstance(value, list):
        text = ", ".join(_scalar(member, column) for member in value)
    else:
        text = _scalar(value, column)
    if len(text) > MAX_CELL:
        raise BadValue(f"the {column} is longer than {MAX_CELL:,} characters")
    if _BROKEN.search(text):
        raise BadValue(f"the {column} holds a broken character")
    return text


def _scalar(value: object, column: str) -> str:
    if isinstance(value, str):
        return tidy(value)
    if isinstance(value, list | dict):
        raise BadValue(f"the {column} must be text, a number or a list of those")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


def _unpacked(value: Any) -> Any:
    """Return the list that a cell spells, as JSON or as Python prints it, or else the value."""
    if isinstance(value, str) and _FLAT_LIST.fullmatch(value):
        for spelling in (value, value.replace("'", '"')):
            try:
                return json.loads(spelling)
            except (ValueError, RecursionError):
                continue
    return value
