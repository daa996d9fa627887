"""Tactics from Lichess puzzles, by ChessQA's rating bands and themes."""

from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from chesseval.reading.cells import Row
from chesseval.reading.tasks import BANDS, Puzzle, Task, puzzle_of

_THEMES = (
    *("advancedPawn", "attraction", "backRankMate", "capturingDefender", "defensiveMove"),
    *("deflection", "discoveredAttack", "doubleCheck", "fork", "hangingPiece", "mateIn1"),
    *("mateIn2", "pin", "promotion", "queensideAttack", "sacrifice", "skewer", "trappedPiece"),
    *("xRayAttack", "zugzwang"),
)
_TYPES = {band: f"short_tactics_rating_{band}" for band in BANDS} | {
    theme.lower(): f"short_tactics_theme_{theme}" for theme in _THEMES
}
TASK_TYPES = tuple(_TYPES.values())


def of_row(row: Row) -> dict[str, Callable[[], Task]]:
    """Return a way to make the row's task, for each task type that it fits."""
    puzzle = puzzle_of(row)
    labels = (label.lower() for label in (puzzle.band, *puzzle.themes))
    fitting = (_TYPES[label] for label in labels if label in _TYPES)
    return {task_type: partial(_task, puzzle, task_type) for task_type in fitting}


def _task(puzzle: Puzzle, task_type: str) -> Task:
    task = puzzle.task()
    return replace(task, task_type=task_type, metadata={"puzzle": puzzle.id} | task.metadata)
