"""Read positions from a user's files, whatever else their rows or games hold."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import chess

from chesseval.board.fen import FIRST_RANKS, read_fen
from chesseval.board.pgn import looks_like_pgn, read_games
from chesseval.core.errors import BadValue, UsageError
from chesseval.core.files import parse_json, read_lines
from chesseval.core.text import well_formed
from chesseval.reading.cells import NAMES, Row, RowErrors, is_retrograde, text_of, tidy
from chesseval.reading.rows import (
    COMMENT_MARKS,
    HEAD_LINES,
    JSON_STRING,
    NumberedRows,
    begins_json,
    find_layout,
    is_parquet,
    read_rows,
    read_table,
    whole_text,
)
from chesseval.reading.tasks import MAX_TASKS


class FilePosition(NamedTuple):
    """A position from a user's file, with the phase and the group that the file gives it."""

    board: chess.Board
    """It is possible, and has a legal move."""
    phase: str = ""
    """As the file calls it."""
    group: str = ""


def read_positions(paths: Iterable[Path]) -> Iterator[FilePosition]:
    """Yield the positions of PGN, EPD, JSON and tables, then raise whatever was wrong with them.

    A question without a position, and a retrograde problem, are left to the suites that read them.
    """
    faults, total = RowErrors(), 0
    for path in paths:
        head = [] if is_parquet(path) else [tidy(line) for line in islice(_lines(path), HEAD_LINES)]
        is_pgn = any(map(looks_like_pgn, head)) and not _is_json(head)
        for position in _of_games(path) if is_pgn else _of_rows(path, head, faults):
            total += 1
            if total > MAX_TASKS:
                raise UsageError(f"{path}: more than {MAX_TASKS:,} positions: split the file")
            yield position
    faults.check()


def _lines(path: Path) -> Iterator[str]:
    """Yield a file's lines with every code fence blanked, for no cell that is read here has one."""
    return ("\n" if line.startswith("```") else line for line in read_lines(path))


def _is_json(head: list[str]) -> bool:
    return begins_json("".join(line for line in head if not line.startswith(COMMENT_MARKS)))


def _of_games(path: Path) -> Iterator[FilePosition]:
    """Yield the position from which a game is set up, or else the one before each of its moves."""
    for number, game in enumerate(read_games(path), 1):
        board = game.board()
        if board.chess960:
            raise UsageError(
                f"{path}: game {number} is Chess960, which has rules of its own: remove it"
            )
        if board == chess.Board():
            group = f"{well_formed(path.name)} game {number}"
            for move in game.mainline_moves():
                yield FilePosition(board.copy(stack=False), group=group)
                board.push(move)
        elif any(board.legal_moves):
            yield FilePosition(board)
        else:
            raise UsageError(f"{path}: game {number} starts with no legal move")


def _of_rows(path: Path, head: list[str], faults: RowErrors) -> Iterator[FilePosition]:
    empty = True
    for line, row in _rows(path, head, faults):
        empty = False
        with faults.at(path, line):
            if not is_retrograde(row) and (_fen(row) or not _is_task(row)):
                yield _position(row)
    if empty and not faults:
        raise UsageError(f"{path}: the file has no positions: give FENs, EPD or PGN")


def _fen(row: Row) -> str:
    fen = text_of(row, "fen")
    if fen == row.get("input") and not FIRST_RANKS.match(fen):
        return ""  # Other harnesses call the question the input.
    return fen.partition("|")[0].strip()  # ChessQA puts moves behind a bar.


def _is_task(row: Row) -> bool:
    return any(text_of(row, column) for column in ("question", "answer", "solution"))


def _position(row: Row) -> FilePosition:
    fen = _fen(row)
    if not fen:
        raise BadValue("the row has no position: it needs a fen")
    board = read_fen(fen)
    if not any(board.legal_moves):
        raise BadValue(f"the game is over by {'checkmate' if board.is_check() else 'stalemate'}")
    return FilePosition(board, str(row.get("phase", "")), text_of(row, "group"))


def _rows(path: Path, head: list[str], faults: RowErrors) -> NumberedRows:
    """Like :func:`read_rows`, and also read what holds no task: bare FENs, in JSON or a table."""
    if _is_json(head):
        return _listed(path) or read_rows(path, faults)
    if layout := find_layout(head, _names_a_position):
        return read_table(path, _lines(path), layout, faults)
    return read_rows(path, faults)


def _names_a_position(names: tuple[str, ...]) -> bool:
    return "fen" in names or (len(names) > 1 and not set(names).isdisjoint(NAMES["fen"]))


def _listed(path: Path) -> NumberedRows | None:
    """Return the rows of a JSON list of FENs, or of an object of such lists, by phase."""
    try:
        text = whole_text(path, _lines(path))
        document = parse_json(text, path)
    except UsageError:  # JSON Lines, or a fault that the reader of rows will name.
        return None
    lists = document if isinstance(document, dict) else {"": document}
    if not all(map(_is_list_of_texts, lists.values())):
        return None
    rows = ({"fen": tidy(fen), "phase": phase} for phase, fens in lists.items() for fen in fens)
    return zip(_lines_of_values(text), rows, strict=False)


def _is_list_of_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(member, str) for member in value)


def _lines_of_values(text: str) -> Iterator[int]:
    """Yield the line of each string in a JSON text that is not a key."""
    for number, line in enumerate(text.split("\n"), 1):
        for string in re.finditer(JSON_STRING + r"\s*(:?)", line):
            if not string[1]:
                yield number
