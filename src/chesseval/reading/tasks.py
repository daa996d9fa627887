"""Task files: the user's own, Lichess's puzzles, ChessQA's, and those that are generated.

Each row becomes one :class:`Task`, a question whose key has been checked on a board.
"""

import gzip
import hashlib
import json
import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext, suppress
from itertools import takewhile
from pathlib import Path
from string import ascii_lowercase
from typing import Any, NamedTuple

import chess
import msgspec
from msgspec.structs import replace

from chesseval.board.fen import FEN_PATTERN, full_fen, has_stale_castling, read_fen
from chesseval.board.mates import mating_moves
from chesseval.core.answers import MAX_ANSWER
from chesseval.core.errors import BadValue, UsageError, unknown
from chesseval.core.files import atomic_write, read_json_lines
from chesseval.core.messages import Form, Value
from chesseval.core.text import one_line, quoted
from chesseval.reading.cells import (
    Row,
    RowErrors,
    as_text,
    is_retrograde,
    list_of,
    text_of,
    value_of,
)
from chesseval.reading.harnesses import BLIND, plain_row
from chesseval.reading.keys import (
    AnswerKey,
    board_after_line,
    infer_key,
    legal_move,
    move_tokens,
    read_choice,
    read_key,
    unlabelled,
)
from chesseval.reading.rows import read_rows
from chesseval.reading.statements import named_moves

TASK_FORMAT = 1
"""The version that each written line carries as ``task_format``."""

BEST_MOVE = "What is the best move for the side to move?"
OWN_TASKS = "Own tasks"
"""The category of a row that names none."""

MAX_TASKS = 50_000
"""Rows in all of a run's files. Each becomes a pytest item for every model and trial."""
MAX_LABEL = 200
"""Characters in an id, a task type or a category."""
MAX_MATE = 3
"""Moves in the longest mate whose key is found by search."""

BANDS = ("beginner", "intermediate", "advanced", "expert")
_BAND_ENDS = (999, 1499, 1999)
"""The highest rating in each band but the last."""


class Task(Value, frozen=True, kw_only=True):
    """One question with its key, as a task file holds it."""

    id: str
    fen: str | None = None
    """All six fields."""
    question: str
    """Neither the position nor how to write the answer: the prompt adds those."""
    answer: str
    """Moves in UCI, and lists joined by ", " or "none". For a choice, the option or its letter."""
    form: Form = Form.TEXT
    options: tuple[str, ...] = ()
    """A choice's texts. The prompt lists them, under letters if they are long or the key is one."""
    task_type: str = "general"
    category: str = OWN_TASKS
    group: str = ""
    """Tasks of one group are not independent evidence. By default, those of one position."""
    moves: tuple[str, ...] = ()
    """Played from ``fen``, in UCI. The prompt lists them, unless the question does."""
    accepted: tuple[str, ...] = ()
    """Other answers that are just as right."""
    avoid: tuple[str, ...] = ()
    """Moves in UCI. If there are any, every other legal move is right."""
    blind: bool = False
    """Whether the prompt leaves the position out, because the question gives the game instead."""
    stale_castling: bool = False
    """Whether the row's FEN gave castling rights that ``fen`` drops."""
    metadata: dict[str, Any] = {}
    """Where it came from, and the like. The model never sees it."""


def write_tasks(path: Path, tasks: Iterable[Task]) -> int:
    """Write a line for each task, gzipped if the name ends in ``.gz``, and return their number.

    The same tasks give the same bytes.
    """
    written = 0
    with atomic_write(path) as file:
        packs = path.suffix == ".gz"
        with gzip.GzipFile("", "wb", fileobj=file, mtime=0) if packs else nullcontext(file) as out:
            for task in tasks:
                # Were it left out as the default, a reader would infer the form.
                row = msgspec.to_builtins(task) | {"form": task.form, "task_format": TASK_FORMAT}
                out.write(msgspec.json.encode(row) + b"\n")
                written += 1
    return written


def read_written(path: Path) -> Iterator[Task]:
    """Yield what :func:`write_tasks` wrote. It is quick, for it checks nothing on a board."""
    for line, row in read_json_lines(path):
        if row.get("task_format") != TASK_FORMAT:
            raise UsageError(
                f"{path}:{line}: not a task of format {TASK_FORMAT}: upgrade chesseval"
            )
        try:
            yield msgspec.convert(row, Task)
        except msgspec.ValidationError as error:
            raise UsageError(f"{path}:{line}: {error}") from None


def read_tasks(paths: Iterable[Path]) -> list[Task]:
    """Return the files' tasks in order, checked, and without the retrograde problems."""
    faults = RowErrors()
    tasks = [task for _, task in placed_tasks(paths, faults)]
    faults.check()
    return tasks


def placed_tasks(paths: Iterable[Path], faults: RowErrors) -> Iterator[tuple[str, Task]]:
    """Yield each task with its place, as ``file:line``. A bad row is added to ``faults``."""
    return ((f"{path}:{line}", task) for path, line, _, task in rows_with_tasks(paths, faults))


def rows_with_tasks(
    paths: Iterable[Path], faults: RowErrors
) -> Iterator[tuple[Path, int, Row, Task]]:
    """Yield (file, line, row, task). A bad row is added to ``faults``."""
    seen: dict[str, str] = {}
    for path, line, row in gather_rows(paths, faults, lambda row: not is_retrograde(row)):
        with faults.at(path, line):
            given = _task_of(row)
            task = _labelled(given)
            if task.id in seen:
                what = f"the id {quoted(task.id)}" if given.id else "this position and question"
                raise BadValue(f"{what} came before, at {seen[task.id]}")
            seen[task.id] = f"{path}:{line}"
            yield path, line, row, task


def gather_rows(
    paths: Iterable[Path], faults: RowErrors, wanted: Callable[[Row], bool]
) -> list[tuple[Path, int, Row]]:
    """Return (file, line, row) for the wanted rows. Too many are refused before any is checked."""
    rows = []
    total = 0
    for path in paths:
        before, faults_before = total, len(faults)
        for line, row in read_rows(path, faults):
            total += 1
            if total > MAX_TASKS:
                raise UsageError(
                    f"{path}:{line}: more than {MAX_TASKS:,} tasks; "
                    "`chesseval data fetch puzzles --from FILE` and `chesseval generate` draw a "
                    "sample from a large puzzle file"
                )
            if wanted(row):
                rows.append((path, line, row))
        if total == before and len(faults) == faults_before:
            faults.add_named(path, 0, f"{path}: the file has no tasks")
    return rows


def _labelled(task: Task) -> Task:
    """Check what will be printed, and give a task without an id one that outlasts edits."""
    for name, label in {"id": task.id, "type": task.task_type, "category": task.category}.items():
        if one_line(label, MAX_LABEL) != re.sub(" +", " ", label):
            raise BadValue(f"the {name} must be one plain line of {MAX_LABEL} characters at most")
    if task.id:
        return task
    # Neither the line nor the key goes in: moving a row or mending its key keeps the id.
    asked = json.dumps([task.fen, task.moves, task.question, task.options])
    return replace(task, id=f"task_{hashlib.sha256(asked.encode()).hexdigest()[:12]}")


def _task_of(row: Row) -> Task:
    """Return the row's task, with an empty id if it has none, or raise :class:`BadValue`."""
    version = as_text(row.get("taskformat", TASK_FORMAT), "task_format")
    if version != str(TASK_FORMAT):
        raise BadValue(f"this chesseval reads task_format {TASK_FORMAT}, not {quoted(version)}")
    row = plain_row(row)
    if begins_with_the_opponent(row):
        names = ("question", "task_type", "category", "group")
        own = {name: text for name in names if (text := text_of(row, name))}
        return replace(puzzle_of(row).task(), **own)
    return _plain_task(row)


def begins_with_the_opponent(row: Row) -> bool:
    """Whether the row's key is in its moves, after the opponent's first, as at Lichess."""
    return is_puzzle(row) and (not key_text(row) or _restates_the_moves(row))


def _restates_the_moves(row: Row) -> bool:
    """Whether a puzzle's key spells its moves again, with or without the opponent's first."""
    start, solution = read_fen(text_of(row, "fen")), move_tokens(key_text(row))
    moves = board_after_line(start, move_tokens(text_of(row, "moves"))).move_stack
    for line in (solution, [*map(str, moves[:1]), *solution]):
        with suppress(BadValue):
            if len(line) > 1 and board_after_line(start, line).move_stack == moves[: len(line)]:
                return True
    return False


def _plain_task(row: Row) -> Task:
    """Return the task of a row that is not laid out as Lichess's puzzles are."""
    fen, moves, question = _setting(row)
    answer = key_text(row)
    if not answer and (moves or not (value_of(row, "avoid") or value_of(row, "mate_in"))):
        answer, moves = _move_as_answer(row, moves), []
    start = read_fen(fen) if fen else None
    if start is None and (moves or not question or not answer):
        raise BadValue("the row has no position: it needs a fen")
    board = board_after_line(start, moves) if start else None
    options = unlabelled(_options(row))
    avoid: tuple[str, ...] = ()
    task_type = "general" if question else "best_move"
    if answer or board is None:
        key = _key(row, answer, question, options, board)
    elif value_of(row, "mate_in"):
        length = text_of(row, "mate_in")
        key = _mate_key(length, as_text(row.get("pv"), "pv"), board)
        task_type = f"mate_in_{length}"
        question = question or f"The side to move mates in {length}. What is the first move?"
    else:
        avoid = _avoided(text_of(row, "avoid"), board)
        key = AnswerKey(Form.MOVE, f"any move but {' or '.join(avoid)}")
        task_type = "avoid_move"
    if len(key.answer) >= MAX_ANSWER and not options:
        raise BadValue(
            f"no reply could match the key: answers are read to {MAX_ANSWER:,} characters"
        )
    metadata = row.get("metadata")
    return Task(
        id=text_of(row, "id"),
        fen=full_fen(start) if start else None,
        question=question or BEST_MOVE,
        answer=key.answer,
        form=key.form,
        options=options,
        task_type=text_of(row, "task_type") or task_type,
        category=text_of(row, "category") or OWN_TASKS,
        group=text_of(row, "group"),
        moves=tuple(move.uci() for move in board.move_stack) if board else (),
        accepted=_accepted(row, key, options, board),
        avoid=avoid,
        blind=BLIND in row,
        stale_castling=bool(start and has_stale_castling(start)),
        metadata=metadata if isinstance(metadata, dict) and "taskformat" in row else {},
    )


def _setting(row: Row) -> tuple[str, list[str], str]:
    """Return the FEN, the moves that follow it, and the question."""
    fen, question = text_of(row, "fen"), text_of(row, "question")
    # ChessQA puts moves behind a bar.
    fen, _, moves = (fen or _quoted_fen(row, question)).partition("|")
    return fen.strip(), move_tokens(moves or text_of(row, "moves")), question


def _quoted_fen(row: Row, question: str) -> str:
    """Return the position of a row that has no column for it."""
    fens = {fen[0] for fen in FEN_PATTERN.finditer(question)}
    if len(fens) > 1:
        raise BadValue("the question quotes several positions: name the one to show under fen")
    if fens:
        return fens.pop()
    for name, value in row.items():
        if isinstance(value, str) and FEN_PATTERN.match(value) and value != key_text(row):
            raise BadValue(f"the column {quoted(name)} holds a position: call it fen")
    return ""


def key_text(row: Row) -> str:
    """Return the row's key as it is written, under whichever name it has."""
    return text_of(row, "answer") or text_of(row, "best_move") or text_of(row, "solution")


def _move_as_answer(row: Row, moves: list[str]) -> str:
    """Return the one move of a row that has no other key, or say why it has none."""
    if "evals" in row:
        raise BadValue("this is a Lichess evaluation; `chesseval generate` makes tasks of those")
    if len(moves) > 1:
        raise BadValue(
            "the row has moves but no answer: call the column solution if the solver moves first, "
            "or add a PuzzleId if the opponent does, as at Lichess"
        )
    if not moves:
        raise BadValue(f"the row has no answer or best_move (bm in EPD), only {', '.join(row)}")
    return moves[0]


def _mate_key(length: str, line: str, board: chess.Board) -> AnswerKey:
    """Return the key of a row that says only how long its mate is, and perhaps gives a line."""
    if length in map(str, range(1, MAX_MATE + 1)):
        if mates := [move.uci() for move in mating_moves(board, int(length))]:
            return AnswerKey(Form.MOVE, mates[0], tuple(mates[1:]))
        raise BadValue(f"there is no mate in {length}")
    if not (length.isdecimal() and move_tokens(line)):
        raise BadValue(
            f"a mate in {quoted(length)} needs its key as best_move (bm or pv in EPD): "
            f"only mates in 1 to {MAX_MATE} are searched for"
        )
    return read_key(move_tokens(line)[0], Form.MOVE, board)


def _avoided(text: str, board: chess.Board) -> tuple[str, ...]:
    moves = tuple(dict.fromkeys(legal_move(token, board).uci() for token in move_tokens(text)))
    if not 0 < len(moves) < board.legal_moves.count():
        raise BadValue(f"{quoted(text)} must name some of the legal moves to avoid, but not all")
    return moves


def _options(row: Row) -> tuple[str, ...]:
    """Return the options, from one cell, an object by letter, or columns A, B, C and so on."""
    lettered = value_of(row, "options")
    if isinstance(lettered, dict):
        row = {letter.casefold(): text for letter, text in lettered.items()}
    elif lettered is not None:
        return list_of(row, "options")
    for prefix in ("", "option", "choice"):
        names = takewhile(row.__contains__, (prefix + letter for letter in ascii_lowercase))
        if options := tuple(as_text(row[name], "option") for name in names):
            return options
    if lettered is not None:
        raise BadValue("options must be a list, or an object with the keys A, B and so on")
    return ()


def _key(
    row: Row, answer: str, question: str, options: tuple[str, ...], board: chess.Board | None
) -> AnswerKey:
    """Return the checked key, in the form that the row states or else in one that is inferred."""
    form = _stated_form(row)
    if options and form not in (None, Form.CHOICE):
        raise BadValue(f"a row with options has the form choice, not {form}")
    if options or form is Form.CHOICE:
        return AnswerKey(Form.CHOICE, read_choice(answer, options))
    if not question and form not in (None, Form.MOVE):
        raise BadValue(f"the form {form} needs a question")
    if not question and not named_moves(answer.replace("*", "")):
        raise BadValue(f"the row has no question, and its key {quoted(answer)} is not a move")
    if form is None and question and answer != text_of(row, "best_move"):
        return infer_key(answer, question, board)
    return read_key(answer, form or Form.MOVE, board)


def _stated_form(row: Row) -> Form | None:
    name = text_of(row, "form").casefold()
    try:
        return Form(name) if name else None
    except ValueError:
        raise BadValue(str(unknown("form", name[:50], map(str, Form)))) from None


def _accepted(
    row: Row, key: AnswerKey, options: tuple[str, ...], board: chess.Board | None
) -> tuple[str, ...]:
    """Return the other answers that count, each checked and spelled as the key is."""
    accepted = list(key.accepted)
    # In any form but these, a comma may be part of one answer.
    marks = "|\n;," if key.form in (Form.MOVE, Form.CHOICE) else "|\n"
    for text in list_of(row, "accepted", marks):
        if options:
            accepted.append(read_choice(text, options))
        else:
            other = read_key(text, key.form, board)
            accepted += [other.answer, *other.accepted]
    return tuple(text for text in dict.fromkeys(accepted) if text != key.answer)


class Puzzle(NamedTuple):
    """A Lichess puzzle as its row gives it. Only :meth:`board` and :meth:`task` check it."""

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
        """Return the position that the solver sees, or raise :class:`BadValue`."""
        board = read_fen(self.fen)
        board.push(legal_move(self.moves[0], board))
        return board

    def task(self) -> Task:
        """Return the task of finding the solution's first move, or raise :class:`BadValue`."""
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
            stale_castling=has_stale_castling(board.root()),
            metadata={name: value for name, value in metadata.items() if value},
        )


def is_puzzle(row: Row) -> bool:
    """Whether the row has Lichess's columns, and so the opponent's move first."""
    marks = sum(name in row for name in ("rating", "themes", "gameurl", "nbplays"))
    return "moves" in row and ("puzzleid" in row or marks >= 2)


def puzzle_of(row: Row, line: int = 0) -> Puzzle:
    """Return the puzzle of a row in Lichess's layout, or raise :class:`BadValue`."""
    fen, moves = text_of(row, "fen"), _words(row, "moves")
    if not fen or len(moves) < 2:
        raise BadValue("a Lichess puzzle needs a FEN, and Moves: the opponent's, then the solution")
    url = as_text(row.get("gameurl"), "game's address")
    return Puzzle(text_of(row, "id"), fen, moves, rating_of(row), themes_of(row), url, line)


def themes_of(row: Row) -> tuple[str, ...]:
    return _words(row, "themes")


def _words(row: Row, name: str) -> tuple[str, ...]:
    return tuple(as_text(row.get(name), name).replace(",", " ").split())


def rating_of(row: Row) -> int | None:
    """Return the row's rating, however a spreadsheet has written it, or None if it has none."""
    text = as_text(row.get("rating"), "rating")
    if not text:
        return None
    if re.fullmatch(r"\d\.\d{1,6}[eE]\+?0?[0-3]", text):
        return round(float(text))
    # A rating is a whole number, so 1.830 and 1,830 can only mean the same.
    match = re.fullmatch(r"(\d[,. '’]?\d{3}|\d{1,3})(?:[.,]0{1,2})?", text)
    if not match:
        raise BadValue(f"the rating {quoted(text)} is not a whole number")
    return int(re.sub(r"\D", "", match[1]))
