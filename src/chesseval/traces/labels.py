"""Read an expert's labels of mistakes, and measure how far ours agree with them."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice, takewhile
from pathlib import Path

from msgspec import Struct

from chesseval.core.attempt import Job
from chesseval.core.errors import BadValue, UsageError, unknown
from chesseval.core.files import read_lines
from chesseval.core.text import quoted
from chesseval.reading.cells import Row, RowErrors, as_text, column_name, tidy
from chesseval.reading.rows import HEAD_LINES, begins_json, find_layout, read_rows, read_table
from chesseval.traces.check.findings import Mistake

_ITEM = ("item", "itemid", "taskid", "id")
_LABELS = ("labels", "label", "mistakes", "mistake")
_CLASSES = {column_name(mistake): mistake for mistake in Mistake}
_NONE = "none"
_NARROWING = ("suite", "model", "trial")
"""The columns that tell apart the attempts at one item."""


def read_labels(path: Path, jobs: Collection[Job]) -> dict[Job, frozenset[Mistake]]:
    """Return the classes that the file gives to each of these attempts that it names.

    :raises UsageError: naming each row that cannot be read, or that names no single attempt.
    """
    by_item: dict[str, list[Job]] = {}
    for job in jobs:
        by_item.setdefault(job.item, []).append(job)
    faults, labels = RowErrors(), dict[Job, frozenset[Mistake]]()
    for line, row in _rows(path, faults):
        with faults.at(path, line):
            job, classes = _job(row, by_item), _classes(row)
            if bool(labels.get(job, classes)) != bool(classes):
                raise BadValue(f"{quoted(job.item)} has both a label and {_NONE}")
            labels[job] = labels.get(job, classes) | classes
    faults.check()
    if not labels:
        raise UsageError(f"{path}: it holds no labels: give rows with the columns item and labels")
    return labels


def _rows(path: Path, faults: RowErrors) -> Iterator[tuple[int, Row]]:
    head = list(islice(read_lines(path), HEAD_LINES))
    before_json = list(takewhile(lambda line: not begins_json(tidy(line)), head))
    if layout := find_layout(before_json, _is_header):
        return read_table(path, read_lines(path), layout, faults)
    if before_json != head:
        return read_rows(path, faults)
    raise UsageError(f"{path}: this is neither JSON nor a table with the columns item and labels")


def _is_header(names: tuple[str, ...]) -> bool:
    return bool(set(names) & set(_ITEM) and set(names) & set(_LABELS))


def _cell(row: Row, names: tuple[str, ...]) -> str:
    """Return the text in the first of these columns that the row has."""
    return as_text(next((row[name] for name in names if name in row), None), names[0])


def _job(row: Row, by_item: dict[str, list[Job]]) -> Job:
    """Return the one attempt that a row names."""
    item = _cell(row, _ITEM)
    if not item:
        raise BadValue("it names no item")
    jobs = by_item.get(item, [])
    stated = {name: text for name in _NARROWING if (text := _cell(row, (name,)))}
    for name, text in stated.items():
        spelled = text.removesuffix(".0") if name == "trial" else text
        jobs = [job for job in jobs if str(getattr(job, name)) == spelled]
    if not jobs:
        which = "".join(f", {name} {quoted(text)}" for name, text in stated.items())
        raise BadValue(f"the selected results have no attempt at {quoted(item)}{which}")
    for name in _NARROWING:
        if len({getattr(job, name) for job in jobs}) > 1:
            raise BadValue(f"{quoted(item)} has {len(jobs)} attempts: give its {name} in a column")
    if len(jobs) > 1:
        raise BadValue(f"{quoted(item)} was attempted in unlike runs: choose one with --run")
    return jobs[0]


def _classes(row: Row) -> frozenset[Mistake]:
    names = [name for name in re.split(r"[,;|/+\n]", _cell(row, _LABELS)) if column_name(name)]
    if not names:  # It may mean "no mistake" or "not read yet", and kappa depends on which.
        raise BadValue(f"its labels are empty: write {_NONE}, or take out the row")
    if list(map(column_name, names)) == [_NONE]:
        return frozenset()
    for name in names:
        if column_name(name) not in _CLASSES:
            raise BadValue(str(unknown("label", name.strip()[:100], Mistake)))
    return frozenset(_CLASSES[column_name(name)] for name in names)


class Agreement(Struct, frozen=True):
    """How far our labels and an expert's agree on one class of mistake."""

    mistake: Mistake
    both: int
    only_ours: int
    only_theirs: int
    neither: int
    kappa: float | None
    """Cohen's. None where it is undefined: both gave every attempt the same one label."""


def agreement(mistake: Mistake, pairs: Iterable[tuple[bool, bool]]) -> Agreement:
    """Count the pairs: whether we found the mistake in one attempt, and whether they did."""
    cells = Counter(pairs)
    both, ours = cells[True, True], cells[True, False]
    theirs, neither = cells[False, True], cells[False, False]
    chance = (both + ours) * (ours + neither) + (both + theirs) * (theirs + neither)
    kappa = 2 * (both * neither - ours * theirs) / chance if chance else None
    return Agreement(mistake, both, ours, theirs, neither, kappa)
