"""One question with its key, and the JSON Lines form in which it is written."""

import gzip
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import msgspec

from chesseval.core.errors import UsageError
from chesseval.core.files import atomic_write, read_json_lines
from chesseval.core.request import Form, Value

FORMAT = 1
"""The version that each written line carries as ``task_format``."""

BEST_MOVE = "What is the best move for the side to move?"


class Task(Value, frozen=True, kw_only=True):
    id: str
    fen: str | None = None
    """All six fields."""
    question: str
    """Neither the position nor how to write the answer: the prompt adds those."""
    answer: str
    """Moves in UCI, and lists joined by ", " or "none". For a choice, the option or its letter."""
    form: Form = Form.TEXT
    options: tuple[str, ...] = ()
    """A choice's texts. The prompt lists them, under letters if they are long or the key is one."""
    task_type: str = "general"
    category: str = "Own tasks"
    group: str = ""
    """Tasks of one group are not independent evidence. By default, those of one position."""
    moves: tuple[str, ...] = ()
    """Played from ``fen``, in UCI. The prompt lists them, unless the question does."""
    accepted: tuple[str, ...] = ()
    """Other answers that are just as right."""
    metadata: dict[str, Any] = {}
    """Where it came from, and the like. The model never sees it."""


def write_tasks(path: Path, tasks: Iterable[Task]) -> int:
    """Write a line for each task, gzipped if the name ends in ``.gz``, and return their number.

    The same tasks give the same bytes.
    """
    written = 0
    with atomic_write(path) as file:
        packs = path.suffix == ".gz"
        with gzip.GzipFile("", "wb", fileobj=file, mtime=0) if packs else nullcontext(file) as out:
            for task in tasks:
                # Were it left out as the default, a reader would infer the form.
                row = msgspec.to_builtins(task) | {"form": task.form, "task_format": FORMAT}
                out.write(msgspec.json.encode(row) + b"\n")
                written += 1
    return written


def read_written(path: Path) -> Iterator[Task]:
    """Yield what :func:`write_tasks` wrote. It is quick, for it checks nothing on a board."""
    for line, row in read_json_lines(path):
        if row.get("task_format") != FORMAT:
            raise UsageError(f"{path}:{line}: not a task of format {FORMAT}")
        try:
            yield msgspec.convert(row, Task)
        except msgspec.ValidationError as error:
            raise UsageError(f"{path}:{line}: {error}") from None
