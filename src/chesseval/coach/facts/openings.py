"""Name a game's opening, from the user's table of openings."""

from itertools import islice
from pathlib import Path

import chess

from chesseval import UsageError
from chesseval.toolkit import read_openings

MOST_LINES = 20_000
"""Openings in one file."""
_TABLES = {".tsv", ".csv", ".pgn"}


def find_tables(path: Path) -> list[Path]:
    """Return the file itself, or the tables in a folder."""
    if path.is_file():
        return [path]
    files = (file for file in path.glob("[!.]*") if _TABLES & {s.lower() for s in file.suffixes})
    if tables := sorted(files):
        return tables
    raise UsageError(f"{path}: not a table of openings, nor a folder with a .tsv, .csv or .pgn")


class OpeningNames:
    """The names of positions, however they are reached."""

    def __init__(self, tables: list[Path]) -> None:
        self._names: dict[str, str] = {}
        for table in tables:
            openings = read_openings(table)
            named = {board.epd(): name for name, board in islice(openings, MOST_LINES) if name}
            if next(openings, None):
                raise UsageError(f"{table}: a table of openings takes {MOST_LINES:,} lines at most")
            if not named:
                raise UsageError(f"{table}: no line has a name: the column is `name` or `opening`")
            self._names |= named

    def last_named(self, game: chess.Board) -> tuple[str, chess.Board] | None:
        """Return the name of the last position of a game that has one, and that position."""
        board = game.copy()
        while not (name := self._names.get(board.epd())):
            if not board.move_stack:
                return None
            board.pop()
        return name, board
