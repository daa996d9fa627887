"""Retrograde chess: an engine, certified tasks, and the grading of answers."""

from chesseval.retro.tasks import Task, load_tasks

__all__ = ["Task", "load_tasks"]
