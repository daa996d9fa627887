"""Turn the rows of a user's files into tasks, or name all that is wrong with them."""

import hashlib
import json
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from msgspec.structs import replace

from chesseval.core.errors import UsageError
from chesseval.core.text import one_line
from chesseval.suites.tasks.columns import Row, is_retrograde
from chesseval.suites.tasks.faults import BadRow, RowErrors, quoted
from chesseval.suites.tasks.parsing import task_of
from chesseval.suites.tasks.rows import read_rows
from chesseval.suites.tasks.task import Task

MAX_TASKS = 50_000
"""Rows in all of a run's files. Each becomes a pytest item for every model and trial."""
MAX_LABEL = 200


def read_tasks(paths: Iterable[Path]) -> list[Task]:
    """Return the files' tasks in order, checked, and without the retrograde problems."""
    faults = RowErrors()
    tasks: list[Task] = []
    seen: dict[str, str] = {}
    for path, line, row in gather_rows(paths, faults, lambda row: not is_retrograde(row)):
        with faults.at(path, line):
            given = task_of(row)
            task = _labelled(given)
            if task.id in seen:
                what = f"the id {quoted(task.id)}" if given.id else "this position and question"
                raise BadRow(f"{what} came before, at {seen[task.id]}")
            seen[task.id] = f"{path}:{line}"
            tasks.append(task)
    faults.check()
    return tasks


def gather_rows(
    paths: Iterable[Path], faults: RowErrors, wanted: Callable[[Row], bool]
) -> list[tuple[Path, int, Row]]:
    """Return (file, line, row) for the wanted rows. Too many are refused before any is checked."""
    rows = []
    total = 0
    for path in paths:
        before, faults_before = total, len(faults)
        for line, row in read_rows(path, faults):
            if (total := total + 1) > MAX_TASKS:
                raise UsageError(
                    f"{path}:{line}: more than {MAX_TASKS:,} tasks; "
                    "`chesseval generate` draws a sample from a large puzzle file"
                )
            if wanted(row):
                rows.append((path, line, row))
        if total == before and len(faults) == faults_before:
            faults.add_named(path, 0, f"{path}: the file has no tasks")
    return rows


def _labelled(task: Task) -> Task:
    """Check what will be printed, and give a task without an id one that outlasts edits."""
    for name, label in {"id": task.id, "type": task.task_type, "category": task.category}.items():
        if one_line(label, MAX_LABEL) != re.sub(" +", " ", label):
            raise BadRow(f"the {name} must be one plain line of {MAX_LABEL} characters at most")
    if task.id:
        return task
    # Neither the line nor the key goes in: moving a row or mending its key keeps the id.
    asked = json.dumps([task.fen, task.moves, task.question, task.options])
    return replace(task, id=f"task_{hashlib.sha256(asked.encode()).hexdigest()[:12]}")
