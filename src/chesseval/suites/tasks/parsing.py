"""Make a task of one row."""

import re
from itertools import takewhile
from string import ascii_lowercase

import chess
from msgspec.structs import replace

from chesseval.board.drawing import FEN_PATTERN
from chesseval.board.moves import looks_like_move
from chesseval.core.answers import MAX_ANSWER
from chesseval.core.errors import unknown
from chesseval.core.request import Form
from chesseval.suites.tasks.columns import Row, as_text, list_of, text_of, value_of
from chesseval.suites.tasks.faults import BadRow, quoted
from chesseval.suites.tasks.keys import AnswerKey, infer_key, read_choice, read_key, unlabelled
from chesseval.suites.tasks.positions import full_fen, move_tokens, play, read_fen
from chesseval.suites.tasks.published import is_published, plain_row
from chesseval.suites.tasks.puzzles import is_puzzle, puzzle_of
from chesseval.suites.tasks.task import BEST_MOVE, FORMAT, Task


def task_of(row: Row) -> Task:
    """Return the row's task, with an empty id if it has none, or raise :class:`BadRow`."""
    if (version := as_text(row.get("taskformat", FORMAT), "task_format")) != str(FORMAT):
        raise BadRow(f"this chesseval reads task_format {FORMAT}, not {quoted(version)}")
    if is_published(row):
        # A few of ChessQA's positions have castling rights that cannot be used.
        return _task(plain_row(row), forgiven=chess.STATUS_INVALID_CASTLING_RIGHTS)
    if is_puzzle(row) and not _answer(row):
        own = {name: text_of(row, name) for name in ("question", "task_type", "category", "group")}
        return replace(puzzle_of(row).task(), **{name: own[name] for name in own if own[name]})
    return _task(row)


def _task(row: Row, forgiven: chess.Status = chess.STATUS_VALID) -> Task:
    fen, moves, question = _setting(row)
    if not (answer := _answer(row)):
        answer, moves = _move_as_answer(row, moves), []
    start = read_fen(fen, forgiven) if fen else None
    if start is None and (moves or not question):
        raise BadRow("the row has no position: it needs a fen")
    board = start and play(start, moves)
    options = unlabelled(_options(row))
    key = _key(row, answer, question, options, board)
    if len(key.answer) >= MAX_ANSWER and not options:
        raise BadRow(f"no reply could match the key: answers are read to {MAX_ANSWER:,} characters")
    metadata = row.get("metadata")
    return Task(
        id=text_of(row, "id"),
        fen=full_fen(start) if start else None,
        question=question or BEST_MOVE,
        answer=key.answer,
        form=key.form,
        options=options,
        task_type=text_of(row, "task_type") or ("general" if question else "best_move"),
        category=text_of(row, "category") or "Own tasks",
        group=text_of(row, "group"),
        moves=tuple(move.uci() for move in board.move_stack) if board else (),
        accepted=_accepted(row, key, options, board),
        metadata=metadata if isinstance(metadata, dict) and "taskformat" in row else {},
    )


def _setting(row: Row) -> tuple[str, list[str], str]:
    """Return the FEN, the moves that follow it, and the question."""
    fen, question = text_of(row, "fen"), text_of(row, "question")
    if fen == row.get("input") and not question and not re.match(r"\w+/\w+/|start", fen):
        fen, question = "", fen  # Other harnesses call the question the input.
    fen, _, moves = (fen or _quoted_fen(row, question)).partition("|")
    return fen.strip(), move_tokens(moves or text_of(row, "moves")), question


def _quoted_fen(row: Row, question: str) -> str:
    """Return the position of a row that has no column for it."""
    if len(fens := {fen[0] for fen in FEN_PATTERN.finditer(question)}) > 1:
        raise BadRow("the question quotes several positions: name the one to show under fen")
    if fens:
        return fens.pop()
    for name, value in row.items():
        if isinstance(value, str) and FEN_PATTERN.match(value) and value != _answer(row):
            raise BadRow(f"the column {quoted(name)} holds a position: call it fen")
    return ""


def _answer(row: Row) -> str:
    return text_of(row, "answer") or text_of(row, "best_move") or text_of(row, "solution")


def _move_as_answer(row: Row, moves: list[str]) -> str:
    if "evals" in row:
        raise BadRow("this is a Lichess evaluation; `chesseval generate` makes tasks of those")
    if len(moves) > 1:
        raise BadRow(
            "the row has moves but no answer: call the column solution if the solver moves first, "
            "or add a PuzzleId if the opponent does, as at Lichess"
        )
    if not moves:
        raise BadRow(f"the row has no answer or best_move (bm in EPD), only {', '.join(row)}")
    return moves[0]


def _options(row: Row) -> tuple[str, ...]:
    """Options stand in one cell, in an object by letter, or in columns A, B, C and so on."""
    if isinstance(lettered := value_of(row, "options"), dict):
        row = {letter.casefold(): text for letter, text in lettered.items()}
    elif lettered is not None:
        return list_of(row, "options")
    for prefix in ("", "option", "choice"):
        names = takewhile(row.__contains__, (prefix + letter for letter in ascii_lowercase))
        if options := tuple(as_text(row[name], "option") for name in names):
            return options
    if lettered is not None:
        raise BadRow("options must be a list, or an object with the keys A, B and so on")
    return ()


def _key(
    row: Row, answer: str, question: str, options: tuple[str, ...], board: chess.Board | None
) -> AnswerKey:
    form = _stated_form(row)
    if options and form not in (None, Form.CHOICE):
        raise BadRow(f"a row with options has the form choice, not {form}")
    if options or form is Form.CHOICE:
        return AnswerKey(Form.CHOICE, read_choice(answer, options))
    if not question and form not in (None, Form.MOVE):
        raise BadRow(f"the form {form} needs a question")
    if not question and not all(map(looks_like_move, move_tokens(answer))):
        raise BadRow(f"the row has no question, and its key {quoted(answer)} is not a move")
    if form is None and question and answer != text_of(row, "best_move"):
        return infer_key(answer, question, board)
    return read_key(answer, form or Form.MOVE, board)


def _stated_form(row: Row) -> Form | None:
    name = text_of(row, "form").casefold()
    try:
        return Form(name) if name else None
    except ValueError:
        raise BadRow(str(unknown("form", name[:50], map(str, Form)))) from None


def _accepted(
    row: Row, key: AnswerKey, options: tuple[str, ...], board: chess.Board | None
) -> tuple[str, ...]:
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
