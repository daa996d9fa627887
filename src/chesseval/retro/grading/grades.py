"""Grade a proof game by playing it, and last moves by matching them to the expected endings."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import chess

from chesseval.board.moves import AmbiguousMoveError, IllegalMoveError, MoveError, parse_move
from chesseval.core.assertions import Miss
from chesseval.core.attempt import Outcome, Verdict
from chesseval.core.text import count
from chesseval.retro.engine.events import check_mark
from chesseval.retro.engine.position import read_placement
from chesseval.retro.grading.expected import EndingKey
from chesseval.retro.grading.notation import MAX_ANSWER, NULL_MOVES, is_square, main_line, runs

MAX_ENDINGS = 200
"""An answer that claims more is wrong, and is not matched."""

_DIFFERENCES_SHOWN = 4
_ENDINGS_SHOWN = 8
_MARKS = {"": "no check", "+": "check", "#": "mate"}
_LEFT_OPEN = {
    "origin": "it does not say where the move began",
    "victim": "it does not name the captured man",
}

Moves = str | Iterable[str]


@dataclass(frozen=True)
class Grade:
    """What the board makes of a written answer."""

    outcome: Literal["correct", "wrong", "illegal", "format_error"]
    detail: str = ""
    """A finer class, such as ``wrong_length``."""
    message: str = ""
    """One line that a chess player can act on."""
    read: tuple[str, ...] = ()
    """The moves as they were written, in the order of play."""
    played: tuple[str, ...] = ()
    """For a game, its legal beginning in UCI."""
    breaks_at: int | None = None
    """The first ply that is at fault, counted from 1."""
    notes: tuple[str, ...] = ()
    """Missing or wrong check marks, which never fail an answer."""
    review: bool = False
    """The answer can be read in two ways."""

    @property
    def correct(self) -> bool:
        return self.outcome == "correct"


TOO_LONG = Grade("format_error", "too_long", f"the answer is over {MAX_ANSWER:,} characters")
_NO_MOVES = Grade("format_error", "no_moves", "the answer holds no moves")


class Unplayable(NamedTuple):
    """Why a written move cannot be made."""

    detail: str
    reason: str


def _check_mark_in(written: str) -> str:
    if "#" in written or "‡" in written:
        return "#"
    return "+" if "+" in written or "†" in written else ""


def _mark_note(ply: int, written: str, due: str) -> list[str]:
    """A note if the check mark in *written* is not the one that is *due*."""
    given = _check_mark_in(written)
    return [] if given == due else [f"ply {ply}, {written}: it gives {_MARKS[due]}"]


def grade_game(answer: str, placement: str, plies: int | None) -> Grade:
    """Whether *answer* is a legal game to *placement*, of exactly *plies* unless that is None."""
    target = read_placement(placement)
    if len(answer) > MAX_ANSWER:
        return TOO_LONG
    written, review = main_line(answer, plies)
    if not written:
        return Grade("format_error", "no_game", "the answer holds no game")
    board, notes = chess.Board(), []
    for ply, word in enumerate(written, start=1):
        if fault := play_written(board, word):
            message = f"ply {ply}, {word}: {fault.reason}"
            grade = Grade("illegal", fault.detail, message, breaks_at=ply)
            review |= fault.detail == "ambiguous_move"
            break
        notes += _mark_note(ply, word, check_mark(board))
    else:
        grade = _compare(board, target, plies)
    played = tuple(move.uci() for move in board.move_stack)
    return replace(grade, read=tuple(written), played=played, notes=tuple(notes), review=review)


def play_written(board: chess.Board, word: str) -> Unplayable | None:
    """Make the move, or say why it cannot be made."""
    if outcome := board.outcome():
        ending = outcome.termination.name.lower().replace("_", " ")
        return Unplayable("game_over", f"the game has already ended by {ending}")
    if word in NULL_MOVES:
        return Unplayable("illegal_move", "a player cannot pass")
    try:
        board.push(parse_move(word, board))
    except IllegalMoveError as error:
        return Unplayable("illegal_move", str(error))
    except AmbiguousMoveError as error:
        return Unplayable("ambiguous_move", str(error))
    except MoveError:
        return Unplayable("unreadable_move", "this is not a move")
    return None


def _compare(board: chess.Board, target: chess.BaseBoard, plies: int | None) -> Grade:
    """Grade a legal game by where it ends, and by its length."""
    length = "" if plies in (None, board.ply()) else f"has {count(board.ply(), 'ply')}, not {plies}"
    differences = [
        _difference(square, board.piece_at(square), target.piece_at(square))
        for square in chess.SQUARES
        if board.piece_at(square) != target.piece_at(square)
    ]
    if differences:
        shown = "; ".join(differences[:_DIFFERENCES_SHOWN])
        if hidden := differences[_DIFFERENCES_SHOWN:]:
            shown += f"; and {len(hidden)} more"
        also = f"{length}, and " if length else ""
        message = f"the game is legal but {also}ends elsewhere: {shown}"
        return Grade("wrong", "ends_elsewhere", message)
    if length:
        return Grade("wrong", "wrong_length", f"the game reaches the diagram but {length}")
    return Grade("correct")


def _difference(square: chess.Square, found: chess.Piece | None, wanted: chess.Piece | None) -> str:
    """Say how a square differs from the diagram."""
    has = f"{chess.square_name(square)} has {_man(found)}"
    return f"{has}, not {_man(wanted)}" if wanted else f"{has}, but should be empty"


def _man(man: chess.Piece | None) -> str:
    return (
        f"a {chess.COLOR_NAMES[man.color]} {chess.piece_name(man.piece_type)}" if man else "nothing"
    )


def grade_events(answer: str, expected: str, placement: str | None = None) -> Grade:
    """Whether *answer* gives the *expected* events, in order."""
    key = EndingKey.read(expected, placement)
    if len(answer) > MAX_ANSWER:
        return TOO_LONG
    words, review = main_line(answer, len(key.events))
    if not words:
        return _NO_MOVES
    grade = _against(words, key)
    if not grade.correct and _against(words[::-1], key).correct:
        message = "the moves are right but newest first, and not marked as retractions"
        grade = Grade("wrong", "reversed", message, review=True)
    return replace(grade, read=tuple(words), review=review or grade.review)


def plies_right(words: Sequence[str], key: EndingKey) -> int:
    """How many of the key's plies *words* give, counted back from the diagram to the first miss."""
    last = list(words[-len(key.events) :])
    aligned = [*key.spelled[: len(key.events) - len(last)], *last]
    for right in range(len(last)):
        index = len(aligned) - 1 - right
        if not key.admits(aligned[index], index) or key.left_open(aligned, index):
            return right
    return len(last)


def _against(words: Sequence[str], key: EndingKey) -> Grade:
    """Grade *words*, in the order of play, as a statement of one ending."""
    if len(words) != len(key.events):
        message = f"found {count(len(words), 'ply')}, not {len(key.events)}"
        return Grade("wrong", "wrong_length", message)
    notes = []
    for ply, (word, due) in enumerate(zip(words, key.spelled, strict=True), start=1):
        if not key.admits(word, ply - 1):
            message = f"ply {ply}, {word}: expected {due}"
            return Grade("wrong", "wrong_event", message, breaks_at=ply)
        notes += _mark_note(ply, word, _check_mark_in(due))
    for ply, word in enumerate(words, start=1):
        if missing := key.left_open(words, ply - 1):
            message = f"ply {ply}, {word}: {_LEFT_OPEN[missing]}; expected {key.spelled[ply - 1]}"
            return Grade("wrong", f"unnamed_{missing}", message, breaks_at=ply, review=True)
    return Grade("correct", notes=tuple(notes))


def grade_event_set(answer: str, expected: Sequence[str], placement: str | None = None) -> Grade:
    """Whether *answer* gives the *expected* endings, in any order, and no other.

    Every move in the answer counts as a claim, whole games apart: pass the list, not the proof.
    """
    keys = [EndingKey.read(ending, placement) for ending in expected]
    if len({len(key.events) for key in keys}) != 1:
        raise ValueError("the expected endings must be at least one, and of one length")
    if len(answer) > MAX_ANSWER:
        return TOO_LONG
    claims, scattered = _claims(answer, len(keys[0].events))
    if not claims:
        return _NO_MOVES
    if len(claims) > MAX_ENDINGS:
        return Grade("wrong", "extra_items", f"found {len(claims)} endings, not {len(keys)}")
    grade = _match(claims, keys)
    read = tuple(" ".join(claim) for claim in claims)
    return replace(grade, read=read, review=grade.review or (scattered and not grade.correct))


def _claims(answer: str, plies: int) -> tuple[list[tuple[str, ...]], bool]:
    """The distinct endings in *answer*, and whether they came from several places."""
    lines = [run for run in runs(answer) if not _is_game(run.written, run.numbers, plies)]
    lines = [run for run in lines if not all(map(is_square, run.written))] or lines
    claims = (
        tuple(moves[start : start + plies])
        for moves in (run.moves for run in lines)
        for start in range(0, len(moves), plies)
    )
    return list(dict.fromkeys(claims)), len(lines) > 1


def _is_game(written: list[str], numbers: list[int], plies: int) -> bool:
    """Whether a run is a whole game, which numbers every other ply. A list numbers each ending."""
    return len(numbers) > 2 and numbers[0] == 1 and plies == 1 and len(written) > len(numbers) + 1


def _match(claims: list[tuple[str, ...]], keys: list[EndingKey]) -> Grade:
    """Grade the endings that an answer claims by those that are missing, extra or vague."""
    # A claim with no mark of en passant means the plain capture, if both are expected.
    keys = sorted(keys, key=lambda key: sum(event.en_passant for event in key.events))
    missing, extra, vague = list(keys), [], []
    notes: list[str] = []
    for claim in claims:
        grades = [(key, _against(claim, key)) for key in keys]
        if right := [(key, grade) for key, grade in grades if grade.correct]:
            found, grade = right[0]
            missing = [key for key in missing if key is not found]
            notes += grade.notes
        elif unsure := next((grade for _, grade in grades if grade.review), None):
            vague.append(unsure)
        else:
            extra.append(" ".join(claim))
    if vague:
        message = vague[0].message.removeprefix("ply 1, ").partition("; expected")[0]
        return replace(vague[0], message=message, breaks_at=None)
    if not missing and not extra:
        return Grade("correct", notes=tuple(notes))
    faults = {"extra": extra, "missing": [" ".join(key.spelled) for key in missing]}
    faults = {kind: endings for kind, endings in faults.items() if endings}
    detail = "_and_".join(faults) + "_items"
    message = "; ".join(f"{kind}: {_listing(endings)}" for kind, endings in faults.items())
    return Grade("wrong", detail, message)


def _listing(endings: list[str]) -> str:
    shown, hidden = ", ".join(endings[:_ENDINGS_SHOWN]), endings[_ENDINGS_SHOWN:]
    return f"{shown} and {len(hidden)} more" if hidden else shown


def assert_events(answer: Moves | None, expected: Moves, placement: str | None = None) -> Grade:
    """Assert annotated events in order, such as ``"b2-b1=B Rf2xNf3+"``."""
    __tracebackhide__ = True
    return _require(grade_events(_text(answer), _text(expected), placement))


def assert_event_set(answer: Moves | None, expected: Moves, placement: str | None = None) -> Grade:
    """Assert a set of alternative endings.

    In one string, endings of several plies are parted by commas, semicolons or lines. With none of
    these, each event is an ending.
    """
    __tracebackhide__ = True
    if isinstance(expected, str):
        parts = re.split(r"[,;\n]|\bor\b", expected)
        expected = parts if len(parts) > 1 else expected.split()
    endings = [ending for ending in map(_text, expected) if ending.strip()]
    return _require(grade_event_set(_text(answer), endings, placement))


def assert_replay(answer: Moves | None, placement: str, plies: int) -> Grade:
    """Assert a legal game from the start, of exactly *plies*, that ends in *placement*."""
    __tracebackhide__ = True
    return _require(grade_game(_text(answer), placement, plies))


def _text(moves: Moves | None) -> str:
    return moves if isinstance(moves, str) else " ".join(map(_text, moves or ()))


def _require(grade: Grade) -> Grade:
    __tracebackhide__ = True
    if not grade.correct:
        message = grade.message + (" (flagged for review)" if grade.review else "")
        answer = " ".join(grade.read) or None
        raise Miss(Verdict(Outcome(grade.outcome), answer, None, grade.detail, message))
    return grade
