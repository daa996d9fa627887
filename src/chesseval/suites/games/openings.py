"""Read the lines or positions that games start from."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chess
import chess.pgn

from chesseval.board.fen import FEN_THAT_BEGINS_A_LINE
from chesseval.board.pgn import MAX_GAME, BadGame, GameText, read_records
from chesseval.board.referee import game_outcome
from chesseval.core.errors import UsageError
from chesseval.core.files import read_lines
from chesseval.core.text import one_line
from chesseval.reading.cells import Row, RowErrors
from chesseval.reading.rows import HEAD, find_layout, read_table

MOVES_COLUMNS = ("pgn", "moves", "movetext", "san", "uci", "line")
POSITION_COLUMNS = ("fen", "epd")
NAME_COLUMNS = ("name", "opening")
MAX_OPENINGS = 50_000

_TAG = re.compile(r"\s*\[\s*\w+\s*\W")


class Opening(NamedTuple):
    """A named line or position from which a game starts."""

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
    playable = [opening for opening in openings if not game_outcome(opening.board)]
    if not playable:
        raise UsageError(f"{path}: it holds no openings from which a game can go on")
    return playable


def _records(path: Path) -> Iterator[GameText]:
    plain = (line.replace("\xa0", " ") for line in read_lines(path))
    lines = [line if line.strip(' \t\n,;"\x1a') and line[0] != "#" else "\n" for line in plain]
    if any(map(_TAG.match, lines)):
        return read_records(path)
    if layout := find_layout(lines[:HEAD], _is_header):
        rows = read_table(path, lines, layout, RowErrors(most=1))
        return (_row(number, row) for number, row in rows)
    texts = enumerate((" ".join(line.split()) for line in lines), 1)
    return (_line(number, text) for number, text in texts if text)


def _is_header(names: tuple[str, ...]) -> bool:
    return not set(names).isdisjoint({*MOVES_COLUMNS, *POSITION_COLUMNS})


def _row(number: int, row: Row) -> GameText:
    def cell(names: tuple[str, ...]) -> str:
        return next((" ".join(row[name].split()) for name in names if name in row), "")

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
