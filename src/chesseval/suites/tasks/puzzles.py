"""The Lichess puzzle database, in each layout that it has been published in."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import chess

from chesseval.core.request import Form
from chesseval.suites.tasks.columns import Row, as_text, text_of
from chesseval.suites.tasks.faults import BadRow, RowErrors, quoted
from chesseval.suites.tasks.positions import legal_move, read_fen
from chesseval.suites.tasks.rows import read_rows
from chesseval.suites.tasks.task import BEST_MOVE, Task

BANDS = ("beginner", "intermediate", "advanced", "expert")
_BAND_ENDS = (999, 1499, 1999)


class Puzzle(NamedTuple):
    """A row as it stands. Only :meth:`board` and :meth:`task` spend time on checking it."""

    id: str
    fen: str
    """The position before the opponent's move."""
    moves: tuple[str, ...]
    """The opponent's move, and then the solution."""
    rating: int | None = None
    themes: tuple[str, ...] = ()
    url: str = ""
    line: int = 0

    @property
    def band(self) -> str:
        return "unrated" if self.rating is None else BANDS[bisect_left(_BAND_ENDS, self.rating)]

    def board(self) -> chess.Board:
        """Return the position that the solver sees, or raise :class:`BadRow`."""
        # Games that began from a set-up position can carry castling rights that mean nothing.
        board = read_fen(self.fen, forgiven=chess.STATUS_INVALID_CASTLING_RIGHTS)
        board.push(legal_move(self.moves[0], board))
        return board

    def task(self) -> Task:
        """Return the task of finding the solution's first move, or raise :class:`BadRow`."""
        board = self.board()
        key = legal_move(self.moves[1], board)
        metadata = {"rating": self.rating, "themes": list(self.themes), "url": self.url}
        return Task(
            id=self.id,
            fen=board.fen(),
            question=BEST_MOVE,
            answer=key.uci(),
            form=Form.MOVE,
            task_type=f"puzzle_{self.band}",
            category="Short Tactics",
            metadata={name: value for name, value in metadata.items() if value},
        )


def read_puzzles(path: Path, faults: RowErrors | None = None) -> Iterator[Puzzle]:
    """Yield a file's puzzles in constant memory. Faults are handled as in :func:`read_rows`."""
    faults = RowErrors(most=1) if faults is None else faults
    for line, row in read_rows(path, faults):
        try:
            yield puzzle_of(row, line)
        except BadRow as error:
            faults.add(path, line, str(error))


def is_puzzle(row: Row) -> bool:
    """Whether the row has Lichess's columns, and so the opponent's move first."""
    marks = sum(name in row for name in ("rating", "themes", "gameurl", "nbplays"))
    return "moves" in row and ("puzzleid" in row or marks >= 2)


def puzzle_of(row: Row, line: int = 0) -> Puzzle:
    fen, moves = text_of(row, "fen"), _words(row, "moves")
    if not fen or len(moves) < 2:
        raise BadRow("a Lichess puzzle needs a FEN, and Moves: the opponent's, then the solution")
    url = as_text(row.get("gameurl"), "game's address")
    return Puzzle(text_of(row, "id"), fen, moves, _rating(row), _words(row, "themes"), url, line)


def _words(row: Row, name: str) -> tuple[str, ...]:
    return tuple(as_text(row.get(name), name).replace(",", " ").split())


def _rating(row: Row) -> int | None:
    if not (text := as_text(row.get("rating"), "rating")):
        return None
    if re.fullmatch(r"\d\.\d{1,6}[eE]\+?0?[0-3]", text):
        return round(float(text))
    # A rating is a whole number, so 1.830 and 1,830 can only mean the same.
    if not (match := re.fullmatch(r"(\d[,. '’]?\d{3}|\d{1,3})(?:[.,]0{1,2})?", text)):
        raise BadRow(f"the rating {quoted(text)} is not a whole number")
    return int(re.sub(r"\D", "", match[1]))
