"""Retrograde chess: an engine, certified tasks, and the grading of answers."""

from chesseval.retro.assertions import assert_event_set, assert_events, assert_replay
from chesseval.retro.grades import Grade
from chesseval.retro.grading import grade_event_set, grade_events
from chesseval.retro.replay import grade_game
from chesseval.retro.rubrics import Obligation, rubric
from chesseval.retro.search import Limits, solve
from chesseval.retro.tasks import Certificate, Task, load_certificates, load_tasks

__all__ = [
    "Certificate",
    "Grade",
    "Limits",
    "Obligation",
    "Task",
    "assert_event_set",
    "assert_events",
    "assert_replay",
    "grade_event_set",
    "grade_events",
    "grade_game",
    "load_certificates",
    "load_tasks",
    "rubric",
    "solve",
]
