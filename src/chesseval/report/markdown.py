"""A summary as GitHub's Markdown, for a job page or a pull request."""

import re
from collections.abc import Iterable, Iterator, Sequence

from chesseval.core.attempt import Outcome, Result
from chesseval.core.text import count, one_line
from chesseval.report.summary import SuiteReport, Summary
from chesseval.report.text import (
    agent_line,
    all_sections,
    cost_lines,
    heading,
    outcome_columns,
    status_line,
    total_lines,
)
from chesseval.store.records import GateVerdict, RunInfo

FORMAT = 1
MOST_LINES = 25
"""Of any one list. GitHub drops a job's summary that is over 1 MiB."""

_MARKUP = re.compile(r"[\\`*\[\]<>|&~$#]|(?<![^\W_])_|_(?![^\W_])|^[-+=]")
_LIST_NUMBER = re.compile(r"^\d+(?=[.)]( |$))")
# GitHub makes links, mentions and emoji of these even when they are escaped.
_LIVE = re.compile(r"://|www\.|(?<!\bpass)@|#\d|:[\w+-]+:", re.I)


def render(summary: Summary, results: Sequence[Result] = ()) -> Iterator[str]:
    """Yield lines. Of ``results``, the first misses are listed with their answers."""
    blocks = [[f"<!-- chesseval report, format {FORMAT} -->"], *_gates(summary.run.gates)]
    for spending in summary.spending:
        blocks += [[f"## {text(spending.model)}"]]
        if agent := agent_line(spending.model, summary.run):
            blocks += [[text(agent)]]
        for report in summary.scores:
            if report.model == spending.model:
                blocks += [*_report(report, summary.run), *_misses(report, results)]
        blocks += [_bullets(f"{label}: {cost}" for label, cost in cost_lines(spending))]
    one = len(summary.runs) == 1
    runs = status_line(summary.run) if one else f"runs as one: {', '.join(summary.runs)}"
    blocks += [[text(line)] for line in (runs, *summary.notes)]
    for block in filter(None, blocks):
        yield from (*block, "")


def text(words: str) -> str:
    """Return Markdown that shows these words as they are, on one line."""
    words = one_line(words, 2000)
    if _LIVE.search(words):
        return code(words)
    return _LIST_NUMBER.sub(r"\g<0>\\", _MARKUP.sub(r"\\\g<0>", words))


def code(words: str) -> str:
    """Return a code span that shows these words as they are, on one line."""
    words = one_line(words, 2000)
    if not words:
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{fence} {words} {fence}" if "`" in words else f"`{words}`"


def _gates(gates: list[GateVerdict]) -> Iterator[list[str]]:
    for gate in sorted(gates, key=lambda gate: gate.passed):
        yield [f"## Gate {gate.word}: {text(gate.model)} on {text(gate.suite)}"]
        yield [text(gate.headline)]
        yield [f"- {code(detail)}" for detail in gate.details[:MOST_LINES]]
        yield _rest(len(gate.details))
        yield from ([text(note)] for note in gate.notes)


def _report(report: SuiteReport, run: RunInfo) -> Iterator[list[str]]:
    yield [f"### {text(heading(report, run))}"]
    if report.total.attempts:
        scores, misses = outcome_columns(report, run, detailed=False)
        yield text_table(zip(*scores, *misses, strict=True))
    total, *others = total_lines(report, run)
    yield [f"**{text(total)}**"]
    if report.differences:
        others += [f"the scorings differ on {count(len(report.differences), 'attempt')}"]
    yield _bullets(others)
    for section in all_sections(report):
        yield [f"#### {text(section.title)}"]
        if section.rows:
            yield text_table(section.rows)
        yield from ([text(note)] for note in section.notes)
    yield from ([text(note)] for note in report.notes)


def _misses(report: SuiteReport, results: Sequence[Result]) -> Iterator[list[str]]:
    own = (r for r in results if (r.model, r.suite) == (report.model, report.suite))
    misses = [result for result in own if result.outcome is not Outcome.CORRECT]
    if not misses:
        return
    rows = [["item", "trial", "outcome", "answer", "expected"]]
    for miss in misses[:MOST_LINES]:
        answers = (code(one_line(answer or "", 200)) for answer in (miss.answer, miss.expected))
        rows += [[code(miss.item), str(miss.trial), text(miss.outcome), *answers]]
    yield [f"<details><summary>{count(len(misses), 'attempt')} not correct</summary>"]
    yield _table(rows, align="---")
    yield _rest(len(misses))
    yield ["</details>"]


def text_table(rows: Iterable[Iterable[str]]) -> list[str]:
    """Return the lines of a table of plain text, whose first row is its header."""
    return _table([list(map(text, row)) for row in rows], align="--:")


def _table(rows: list[list[str]], align: str) -> list[str]:
    """Return the lines of a table whose cells are Markdown already."""
    rule = ["---", *[align] * (len(rows[0]) - 1)]
    return [f"| {' | '.join(map(_cell, row))} |" for row in (rows[0], rule, *rows[1:])]


def _cell(markdown: str) -> str:
    """Escape the bars in a code span, for they would end the cell even there."""
    return markdown.replace("|", r"\|") if markdown.startswith("`") else markdown


def _bullets(lines: Iterable[str]) -> list[str]:
    return [f"- {text(line)}" for line in lines]


def _rest(lines: int) -> list[str]:
    return [f"and {lines - MOST_LINES:,} more"] if lines > MOST_LINES else []
