"""Mark each turn of a puzzle, and add the turns up to a verdict."""

from contextlib import suppress
from typing import NamedTuple

import chess
from msgspec.structs import replace

from chesseval.board.moves import MoveError
from chesseval.core.attempt import Attempt, Outcome, Verdict, unfinished
from chesseval.core.text import count
from chesseval.reading.marking import mark
from chesseval.reading.replies import read_move
from chesseval.suites.puzzles.line import PuzzleLine


class MarkedTurn(NamedTuple):
    """One of the solver's turns, with its verdict."""

    attempt: Attempt
    verdict: Verdict
    move: str | None
    """In UCI, if the reply played a legal one."""

    @property
    def is_right(self) -> bool:
        return self.verdict.outcome is Outcome.CORRECT

    @property
    def follows_the_line(self) -> bool:
        """Whether it plays the line's move. Any other right move solves the puzzle at once."""
        return self.is_right and self.move == self.attempt.item.expected


def mark_turn(turn: Attempt) -> MarkedTurn:
    """Mark an attempt whose item is one of :meth:`PuzzleLine.turns`."""
    move = None
    if not unfinished(turn):
        with suppress(MoveError):
            move = read_move(turn.text, chess.Board(turn.item.fen)).uci()
    return MarkedTurn(turn, mark(turn), move)


def marked_turns(attempt: Attempt) -> list[MarkedTurn]:
    """Mark the turns of a whole puzzle, as far as the first that leaves its line."""
    turns = []
    for item, turn in zip(PuzzleLine.of(attempt.item).turns(), attempt.turns, strict=False):
        turns.append(mark_turn(replace(turn, item=item)))
        if not turns[-1].follows_the_line:
            break
    return turns


def verdict_on(line: PuzzleLine, turns: list[MarkedTurn]) -> Verdict:
    """Return the verdict on a whole puzzle, which is that on the last turn that was marked."""
    last, key = turns[-1], " ".join(line.moves)
    if last.follows_the_line and len(turns) < line.length:
        message = f"move {len(turns)} now reads as right, so the next must be asked: run it again"
        return Verdict(Outcome.ERROR, None, key, message=message)
    played = [*line.moves_before(len(turns)), last.move or last.verdict.answer]
    if last.is_right:
        detail = "" if last.follows_the_line else "other_solution"
        message = f"solved in {count(len(turns), 'move')}"
    else:
        detail = last.verdict.detail
        message = f"move {len(turns)} of {line.length}: {last.verdict.message}"
    data = {"puzzle": line.id, "rating": line.rating, "themes": line.themes}
    return Verdict(
        last.verdict.outcome,
        answer=" ".join(filter(None, played)) or None,
        expected=key,
        detail=detail,
        message=message,
        data={name: value for name, value in data.items() if value},
        scores={
            "first_move": turns[0].is_right,
            "progress": 1.0 if last.is_right else (len(turns) - 1) / line.length,
        },
    )
