"""Read the lines or positions that games start from."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chess
import chess.pgn

from chesseval.board.pgn import MAX_GAME, BadGame, GameText, read_records
from chesseval.board.referee import game_outcome
from chesseval.core.errors import UsageError
from chesseval.core.files import read_lines
from chesseval.core.text import one_line

MOVES_COLUMNS = ("pgn", "moves", "movetext", "san", "uci", "line")
POSITION_COLUMNS = ("fen", "epd")
NAME_COLUMNS = ("name", "opening")
MAX_OPENINGS = 50_000

_FEN = re.compile(r"(?:[^\s/]++/){2,}+\S++ [wb] \S+ \S+?(?: \d+ \d+)?(?=[\s;]|$)")
_TAG = re.compile(r"\s*\[\s*\w+\s*\W")
_TITLE_LINES = 10

Lines = list[tuple[int, str]]


class Opening(NamedTuple):
    name: str
    board: chess.Board
    """With its moves."""


def read_openings(path: Path) -> list[Opening]:
    """Read PGN, a table with a header, or a FEN, EPD or line of moves on each line."""
    try:
        records = list(islice(_records(path), MAX_OPENINGS + 1))
        if len(records) > MAX_OPENINGS:
            raise UsageError(f"{path}: it holds more than {MAX_OPENINGS:,} openings")
        openings = list(map(_opening, records))
    except BadGame as error:
        raise UsageError(f"{path}:{error.line}: {one_line(str(error))}") from None
    # Books of named lines have a few that end in mate.
    if not (playable := [opening for opening in openings if not game_outcome(opening.board)]):
        raise UsageError(f"{path}: it holds no openings from which a game can go on")
    return playable


def _records(path: Path) -> Iterator[GameText]:
    numbered = enumerate((line.replace("\xa0", " ") for line in read_lines(path)), 1)
    lines = [(n, line) for n, line in numbered if line.strip(' \t\n,;"\x1a') and line[0] != "#"]
    if any(_TAG.match(line) for _, line in lines):
        return read_records(path)
    for place, (_, line) in enumerate(lines[:_TITLE_LINES]):
        if delimiter := _delimiter(line):
            return _rows(lines[place:], delimiter)
    return (_line(number, " ".join(line.split())) for number, line in lines)


def _delimiter(line: str) -> str | None:
    """Return what divides the cells, if this line is a header."""
    for delimiter in "\t,;|":
        if set(_names(line.split(delimiter))) & {*MOVES_COLUMNS, *POSITION_COLUMNS}:
            return delimiter
    return None


def _names(cells: list[str]) -> list[str]:
    return [cell.strip(' \t\n"').lower() for cell in cells]


def _rows(lines: Lines, delimiter: str) -> Iterator[GameText]:
    reader = csv.reader((line for _, line in lines), delimiter=delimiter, skipinitialspace=True)
    try:
        header = _names(next(reader))
        for cells in reader:
            number = lines[reader.line_num - 1][0]
            if any(cell.strip() for cell in cells[len(header) :]):
                raise BadGame(number, "the row has more cells than the header")
            if _names(cells) != header:  # Files that were joined repeat it.
                yield _row(number, dict(zip(header, cells, strict=False)))
    except csv.Error as error:
        raise BadGame(lines[reader.line_num - 1][0], str(error)) from None


def _row(number: int, row: dict[str, str]) -> GameText:
    def cell(names: tuple[str, ...]) -> str:
        return next(filter(None, (" ".join(row.get(name, "").split()) for name in names)), "")

    moves, position = cell(MOVES_COLUMNS), cell(POSITION_COLUMNS)
    # Some books give the position that the moves lead to, and others the one that they start from.
    from_start = not position or _leads_to(moves, position)
    record = _line(number, moves if from_start else f"{position} {moves}".strip())
    record.tags["Opening"] = cell(NAME_COLUMNS)
    return record


def _leads_to(moves: str, position: str) -> bool:
    try:
        end = GameText(movetext=moves).game().end().board()
    except BadGame:
        return False
    return bool(moves) and end.board_fen() == position.split()[0]


def _line(number: int, text: str) -> GameText:
    if not text:
        raise BadGame(number, "the row has neither moves nor a position")
    if len(text) > MAX_GAME:
        raise BadGame(number, f"the line is longer than {MAX_GAME:,} characters")
    if fen := _FEN.match(text):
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
