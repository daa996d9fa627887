"""Read puzzles with their whole solutions, from task files of any layout."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import chess
from msgspec.structs import replace

from chesseval.board.mates import only_mating_line
from chesseval.board.pgn import BadGame, GameText
from chesseval.core.attempt import Item
from chesseval.core.errors import BadValue, UsageError
from chesseval.core.messages import Form
from chesseval.core.suite import file_names
from chesseval.reading.cells import Row, RowErrors, as_text, text_of
from chesseval.reading.keys import board_after_line, is_line, move_tokens
from chesseval.reading.rows import WHOLE_LINE
from chesseval.reading.tasks import (
    MAX_MATE,
    Task,
    begins_with_the_opponent,
    key_text,
    puzzle_of,
    rating_of,
    rows_with_tasks,
    themes_of,
)
from chesseval.suites.puzzles.line import PuzzleLine
from chesseval.suites.puzzles.themes import as_lichess_spells

NO_PUZZLE = "it does not ask for one move in a position"
NO_GAME = "blindfold needs the moves of the puzzle's game, in a column called game or pgn"


def load(paths: Iterable[Path], form: str) -> list[Item]:
    """Return an item for each row. ``form`` is how the position is shown, or ``blindfold``.

    :raises UsageError: for a bad row, or if no row can be asked.
    """
    faults, items = RowErrors(), list[Item]()
    for path, number, row, task in rows_with_tasks(paths, faults):
        with faults.at(path, number):
            items.append(_item(row, task, form))
    faults.check()
    if all(item.skip for item in items):
        reason = items[0].skip if items else NO_PUZZLE
        raise UsageError(f"{file_names(paths)}: no row can be asked as a puzzle: {reason}")
    return items


def _item(row: Row, task: Task, form: str) -> Item:
    if not task.fen or task.form is not Form.MOVE or task.avoid:
        return Item(task.id, task_type="other", category="unrated", skip=NO_PUZZLE)
    board = chess.Board(board_after_line(chess.Board(task.fen), task.moves).fen())
    # With several right first moves, no one line can be asked.
    solution = [] if task.accepted else _solution(row, board)
    game = _game_to(board, row) if form == "blindfold" else None
    line = PuzzleLine(
        id=task.id,
        fen=board.fen(),
        moves=solution or [task.answer],
        question=task.question,
        accepted=list(task.accepted),
        rating=rating_of(row),
        themes=list(map(as_lichess_spells, themes_of(row))),
        url=task.metadata.get("url", ""),
        form=form,
        game=game or [],
    )
    return replace(line.item(), skip=NO_GAME if form == "blindfold" and game is None else "")


def _solution(row: Row, board: chess.Board) -> list[str]:
    """Return the row's line as far as the solver's last move, or nothing if it has no line."""
    tokens: list[str] = []
    if begins_with_the_opponent(row):
        tokens = list(puzzle_of(row).moves[1:])
    elif WHOLE_LINE in row:
        tokens = row[WHOLE_LINE]
    elif is_line(key_text(row), board):
        tokens = move_tokens(key_text(row))
    elif variation := move_tokens(as_text(row.get("pv"), "pv")):
        with suppress(BadValue):  # An engine's main line is forced only if it mates.
            tokens = variation if board_after_line(board, variation).is_checkmate() else []
    if not tokens and text_of(row, "mate_in") in map(str, range(2, MAX_MATE + 1)):
        tokens = list(map(str, only_mating_line(board, int(text_of(row, "mate_in")))))
    moves = [move.uci() for move in board_after_line(board, tokens).move_stack]
    return moves if len(moves) % 2 else moves[:-1]


def _game_to(board: chess.Board, row: Row) -> list[str] | None:
    """Return the moves of the row's game from the start to the puzzle, if they lead there."""
    text = row.get("game") or row.get("pgn")
    if not isinstance(text, str):
        return None
    try:
        moves = list(GameText(movetext=text).game().mainline_moves())
    except BadGame as error:
        raise BadValue(f"its game cannot be replayed: {error}") from None
    if begins_with_the_opponent(row):  # Some files end the game before the opponent's move.
        moves += puzzle_of(row).board().move_stack
    replay, position = chess.Board(), board.epd()
    for move in moves:
        if replay.epd() == position or not replay.is_legal(move):
            break
        replay.push(move)
    return list(map(str, replay.move_stack)) if replay.epd() == position else None
