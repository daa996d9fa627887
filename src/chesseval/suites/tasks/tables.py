"""Rows from CSV and its kin, as spreadsheets save them."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from chesseval.board.moves import looks_like_move
from chesseval.suites.tasks.columns import KNOWN, Row, key_of, row_of, tidy
from chesseval.suites.tasks.faults import BadRow, RowErrors

_DELIMITERS = ",;\t|"
# Loosely, or a first row with a mistyped position would be passed over as a title.
_POSITION = re.compile(r"\b(?:[^\s/,;]{1,12}/){5,12}\w+\s+\w\b")
_UCI_LINE = re.compile(r"(?:[a-h]\d[a-h]\d\w? *){2,}+")
_LICHESS = (
    *("puzzleid", "fen", "moves", "rating", "ratingdeviation", "popularity", "nbplays"),
    *("themes", "gameurl", "openingtags"),
)


class Layout(NamedTuple):
    delimiter: str
    names: tuple[str, ...]
    skip: int
    """Lines before the first row."""


def find_layout(head: list[str]) -> Layout | None:
    """Find the header below any titles, or else a first row that needs none."""
    hint = re.match(r'"?sep=(.)', head[0], re.I)
    has_header = False
    for index, line in enumerate(head):
        for delimiter in (hint[1].strip('"') if hint else "") + _DELIMITERS:
            cells = _cells(line, delimiter)
            names = tuple(map(key_of, cells))
            if len(KNOWN.intersection(names)) >= 2:
                return Layout(delimiter, names, index + 1)
            if not has_header and (implied := _implied_names(cells)):
                return Layout(delimiter, implied, index)
            # Its other names are unknown, and what they mean must not be guessed.
            has_header |= "fen" in names or "position" in names
        if _POSITION.search(line):
            break  # The rows have begun.
    return None


def read(
    path: Path, lines: Iterable[str], layout: Layout, faults: RowErrors
) -> Iterator[tuple[int, Row]]:
    body = islice(lines, layout.skip, None)
    # Strictly, or a stray quotation mark would swallow the rows that follow it.
    reader = csv.reader(body, delimiter=layout.delimiter, skipinitialspace=True, strict=True)
    while True:
        line = layout.skip + reader.line_num + 1
        try:
            row = _row(next(reader), layout)
        except StopIteration:
            return
        except csv.Error as error:
            faults.add(path, line, f"a quotation mark is unclosed or misplaced ({error})")
        except BadRow as error:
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
    if len(cells) == 2 and _POSITION.match(cells[0]) and looks_like_move(cells[1]):
        return ("fen", "bestmove")
    if len(cells) >= 8 and _POSITION.match(cells[1]) and _UCI_LINE.fullmatch(cells[2]):
        return (*_LICHESS, "", "")  # Later exports have more columns.
    return ()


def _is_comment(cells: list[str], width: int) -> bool:
    """An id may begin with # too."""
    short = cells[0].startswith("# ") and len(cells) < width
    is_marked = short or (cells[0].startswith("#") and not any(cells[1:]))
    return is_marked and not any(map(_POSITION.match, cells[1:]))


def _row(cells: list[str], layout: Layout) -> Row:
    names = layout.names
    if not cells or _is_comment(cells, len(names)):
        return {}
    if key_of(cells[0]) == names[0] and tuple(map(key_of, cells)) == names:
        return {}  # Files that were joined together repeat their header.
    if any(map(tidy, cells[len(names) :])):
        raise BadRow(
            f"{len(cells)} cells under {len(names)} columns: "
            f"put quotation marks round text that holds {layout.delimiter!r}"
        )
    return row_of((name, cell) for name, cell in zip(names, cells, strict=False) if name)
