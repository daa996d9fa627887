"""Task files: the user's own, and those that ``chesseval generate`` writes."""

from chesseval.suites.tasks.columns import Row, is_retrograde
from chesseval.suites.tasks.faults import BadRow, RowErrors
from chesseval.suites.tasks.loading import MAX_TASKS, gather_rows, read_tasks
from chesseval.suites.tasks.prompts import as_item
from chesseval.suites.tasks.puzzles import Puzzle, read_puzzles
from chesseval.suites.tasks.rows import read_rows
from chesseval.suites.tasks.task import BEST_MOVE, FORMAT, Task, read_written, write_tasks

__all__ = [
    "BEST_MOVE",
    "FORMAT",
    "MAX_TASKS",
    "BadRow",
    "Puzzle",
    "Row",
    "RowErrors",
    "Task",
    "as_item",
    "gather_rows",
    "is_retrograde",
    "read_puzzles",
    "read_rows",
    "read_tasks",
    "read_written",
    "write_tasks",
]
