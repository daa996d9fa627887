"""Rewards as plain functions, for reinforcement learning as well as for reports."""

from collections.abc import Iterable
from pathlib import Path

from chesseval.retro.tasks import SHIPPED, RetroTask, load_tasks
from chesseval.suites.retro.answers import grade_submission, submission
from chesseval.suites.retro.prompts import prompt

CAP = 0.9
"""The most that a wrong ending, or a proof that is not complete, can earn."""


def retro_tasks(folder: Path | str = SHIPPED) -> list[tuple[str, RetroTask]]:
    """Return each task of a generated set, after its prompt. By default, the shipped set's."""
    return [(prompt(task), task) for task in load_tasks(Path(folder))]


def terminal_reward(reply: str, task: RetroTask) -> float:
    """Return 1.0 if the reply's answer is right, else 0.0. It calls no model and reads no proof.

    The reply may be JSON with a field ``solution``, or plain text.
    """
    return float(grade_submission(submission(reply).text, task).correct)


def rubric_reward(marks: Iterable[tuple[int, float]], *, flawless: bool) -> float:
    """Return the reward for (weight, score) pairs whose weights sum to 100.

    ``flawless`` says that the ending is right and the proof complete. Otherwise the cap applies.
    """
    earned = sum(weight * score for weight, score in marks) / 100
    return earned if flawless else min(earned, CAP)
