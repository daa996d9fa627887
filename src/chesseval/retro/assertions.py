"""Assertion helpers for retro answers. Each returns the grade, for its notes."""

import re
from collections.abc import Iterable

from chesseval.core.assertions import Miss
from chesseval.core.attempt import Outcome, Verdict
from chesseval.retro.grades import Grade
from chesseval.retro.grading import grade_event_set, grade_events
from chesseval.retro.replay import grade_game

Moves = str | Iterable[str]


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
    endings = [_text(ending) for ending in expected]
    return _require(grade_event_set(_text(answer), [e for e in endings if e.strip()], placement))


def assert_replay(answer: Moves | None, placement: str, plies: int) -> Grade:
    """Assert a legal game from the start, of exactly *plies*, that ends in *placement*."""
    __tracebackhide__ = True
    return _require(grade_game(_text(answer), placement, plies))


def _text(moves: Moves | None) -> str:
    return moves if isinstance(moves, str) else " ".join(map(_text, moves or ()))


def _require(grade: Grade) -> Grade:
    __tracebackhide__ = True
    if not grade.correct:
        message = grade.message + " (flagged for review)" * grade.review
        answer = " ".join(grade.read) or None
        raise Miss(Verdict(Outcome(grade.outcome), answer, None, grade.detail, message))
    return grade
