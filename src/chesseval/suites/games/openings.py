"""Read the lines or positions that games start from."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import chess
import chess.pgn

from chesseval.board.fen import FEN_THAT_BEGINS_A_LINE
from chesseval.board.pgn import MAX_GAME, BadGame, GameText, read_records
from chesseval.board.referee import game_outcome, position_command
from chesseval.core.errors import UsageError
from chesseval.core.files import read_lines
from chesseval.core.messages import digest
from chesseval.core.text import one_line
from chesseval.reading.cells import Row, RowErrors
from chesseval.reading.rows import HEAD_LINES, find_layout, read_table

MOVES_COLUMNS = ("pgn", "moves", "movetext", "san", "uci", "line")
POSITION_COLUMNS = ("fen", "epd")
NAME_COLUMNS = ("name", "opening")
SMALL_BOOK = 4_000
"""Lines in the largest book that is replayed whole. Lichess's list of named openings is one."""
SPARE_LINES = 100
"""Lines that are drawn beyond those needed, because a few in a book may end the game."""

_TAG = re.compile(r"\s*\[\s*\w+\s*\W")


class Opening(NamedTuple):
    """A named line or position from which a game starts."""

    name: str
    board: chess.Board
    """With its moves."""


class DrawnOpenings(NamedTuple):
    """The openings of a run's games, in the order in which they are played."""

    openings: list[Opening]
    is_by_text: bool = False
    """Whether a line's text gave it its place, as in a large book, or else its moves."""


class _BookLine(NamedTuple):
    """One line of a book. It is parsed only if it is drawn."""

    text: str
    record: Callable[[], GameText]


def draw_openings(path: Path, number: int, small_book: int = SMALL_BOOK) -> DrawnOpenings:
    """Draw up to so many openings in one pass. A larger draw begins with a smaller.

    The book is PGN, a table with a header, or a FEN, EPD or line of moves on each line. Books are
    sorted, so their first fifty lines would be one opening's variations: a hash shuffles them.
    """
    with _naming_bad_lines(path):
        rest = _book_lines(path)
        lines = list(islice(rest, small_book + 1))
        is_large = len(lines) > small_book
        if is_large:
            lines = heapq.nsmallest(number + SPARE_LINES, chain(lines, rest), key=_text_digest)
        replayed = (_opening(line.record()) for line in lines)
        playable: Iterable[Opening] = (each for each in replayed if not game_outcome(each.board))
        if not is_large:
            playable = sorted(playable, key=lambda each: digest(position_command(each.board)))
        openings = list(islice(playable, number))
    if not openings:
        raise UsageError(
            f"{path}: it holds no openings from which a game can go on: "
            "give FENs, PGN or lines of moves"
        )
    return DrawnOpenings(openings, is_large)


def read_openings(path: Path) -> Iterator[Opening]:
    """Yield every line of a book, in its order. A bad one raises ``UsageError``."""
    with _naming_bad_lines(path):
        for line in _book_lines(path):
            yield _opening(line.record())


@contextmanager
def _naming_bad_lines(path: Path) -> Iterator[None]:
    try:
        yield
    except BadGame as error:
        raise UsageError(f"{path}:{error.line}: {one_line(str(error))}") from None


def _text_digest(line: _BookLine) -> str:
    return digest(line.text.split())


def _book_lines(path: Path) -> Iterator[_BookLine]:
    """Yield the lines of a book in any of its three layouts."""
    rest = read_lines(path)
    head = list(islice(rest, HEAD_LINES))
    if any(map(_TAG.match, map(_plain, head))):
        for game in read_records(path, chain(head, rest)):
            yield _BookLine(f"{game.tags.get('FEN', '')} {game.movetext}", partial(copy, game))
        return
    lines = map(_plain, chain(head, rest))
    if layout := find_layout(list(map(_plain, head)), _is_header):
        for number, row in read_table(path, lines, layout, RowErrors(most=1)):
            text = f"{_cell(row, POSITION_COLUMNS)} {_cell(row, MOVES_COLUMNS)}"
            yield _BookLine(text, partial(_record_of_row, number, row))
        return
    for number, line in enumerate(lines, 1):
        if text := " ".join(line.split()):
            yield _BookLine(text, partial(_record_of_line, number, text))


def _plain(line: str) -> str:
    """Return a blank line for a comment, or for an empty row of a spreadsheet."""
    line = line.replace("\xa0", " ")
    return line if line.strip(' \t\n,;"\x1a') and line[0] != "#" else "\n"


def _is_header(names: tuple[str, ...]) -> bool:
    return not set(names).isdisjoint({*MOVES_COLUMNS, *POSITION_COLUMNS})


def _cell(row: Row, names: tuple[str, ...]) -> str:
    return next((" ".join(row[name].split()) for name in names if name in row), "")


def _record_of_row(number: int, row: Row) -> GameText:
    moves, position = _cell(row, MOVES_COLUMNS), _cell(row, POSITION_COLUMNS)
    # Some books give the position that the moves lead to, and others the one that they start from.
    from_start = not position or _leads_to(moves, position)
    record = _record_of_line(number, moves if from_start else f"{position} {moves}".strip())
    record.tags["Opening"] = _cell(row, NAME_COLUMNS)
    return record


def _leads_to(moves: str, position: str) -> bool:
    try:
        end = GameText(movetext=moves).game().end().board()
    except BadGame:
        return False
    return bool(moves) and end.board_fen() == position.split()[0]


def _record_of_line(number: int, text: str) -> GameText:
    if not text:
        raise BadGame(number, "the row has neither moves nor a position")
    if len(text) > MAX_GAME:
        raise BadGame(number, f"the line is longer than {MAX_GAME:,} characters")
    if fen := FEN_THAT_BEGINS_A_LINE.match(text):
        rest = text[fen.end() :]  # EPD's operations end in semicolons.
        return GameText(number, {"FEN": fen[0]}, "" if ";" in rest else rest, number)
    return GameText(number, {}, text, number)


def _opening(record: GameText) -> Opening:
    game = record.game()
    board = game.end().board()
    if board.chess960:
        raise BadGame(record.line, "Chess960 cannot be played")
    if not (board.move_stack or "FEN" in record.tags):
        raise BadGame(record.line, "it has neither moves nor a position")
    return Opening(one_line(record.tags.get("Opening", ""), 200), board)
