"""Retrograde chess: an engine, certified tasks, and the grading of answers."""

from chesseval.retro.tasks import RetroTask, load_tasks

__all__ = ["RetroTask", "load_tasks"]
