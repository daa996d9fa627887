"""A summary as plain text."""

import textwrap
from collections.abc import Iterator, Sequence

from chesseval.core.text import count, one_line
from chesseval.report import wording
from chesseval.report.scores import SuiteReport
from chesseval.report.summary import Summary
from chesseval.report.wording import Column
from chesseval.runner.records import RunInfo

WIDTH = 78
"""What an indent leaves of 80 columns."""
MOST_DIFFERENCES = 5


def render(summary: Summary, *, detailed: bool = False) -> Iterator[str]:
    """Yield lines. A heading is a line that is not indented."""
    for spending in summary.spending:
        yield one_line(spending.model)
        yield from (f"  {line}" for line in wording.tools(spending.model, summary.run))
        for score in summary.scores:
            if score.model == spending.model:
                yield from (f"  {line}".rstrip() for line in _score(score, summary.run, detailed))
                yield ""
        for label, text in wording.costs(spending):
            yield f"  {label:<10}{one_line(text)}"
        yield ""


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Align the first column left and the others right. No number is ever cut to fit."""
    rows = [[one_line(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()


def wrapped(note: str) -> list[str]:
    """Break prose into lines, but never a name or an id, which someone may copy."""
    return textwrap.wrap(
        one_line(note, 2000), WIDTH - 2, break_long_words=False, break_on_hyphens=False
    )


def _score(score: SuiteReport, run: RunInfo, detailed: bool) -> Iterator[str]:
    yield wording.heading(score, run)
    if score.total.attempts:
        yield from _tables(*wording.columns(score, run, detailed=detailed))
    yield from wording.totals(score, run)
    yield from _differences(list(wording.differences(score, run)), detailed)
    for section in score.sections:
        yield from ("", one_line(section.title))
        yield from table(section.rows) if section.rows else ()
        for note in section.notes:
            yield from wrapped(note)


def _tables(scores: list[Column], misses: list[Column]) -> list[str]:
    """The misses get a table of their own where one for all would be too wide."""
    together = _side_by_side([*scores, *misses])
    if not misses or max(map(len, together)) <= WIDTH:
        return together
    return [*_side_by_side([scores[0], *misses]), "", *_side_by_side(scores)]


def _side_by_side(columns: list[Column]) -> list[str]:
    return list(table(list(zip(*columns, strict=True))))


def _differences(lines: list[str], detailed: bool) -> Iterator[str]:
    if not lines:
        return
    shown = lines if detailed else lines[:MOST_DIFFERENCES]
    yield f"the scorings differ on {count(len(lines), 'attempt')}:"
    yield from (f"  {line}" for line in shown)
    if rest := len(lines) - len(shown):
        yield f"  and {rest:,} more, which `chesseval report --detailed` lists"
