"""Show stored results, by default the latest run's. It may still be going on."""

import argparse
from collections.abc import Iterator

from chesseval.cli import stored
from chesseval.core.text import one_line
from chesseval.report.archive import Archive
from chesseval.report.summary import FORMAT, Summary
from chesseval.report.table import ScoreTable, score_tables
from chesseval.report.table_formats import text_lines
from chesseval.report.text import status_line, summary_lines, total_cost_line, wrapped
from chesseval.store.records import RunInfo


def configure(parser: argparse.ArgumentParser) -> None:
    stored.add_selection(parser)
    parser.add_argument("--list", action="store_true", help="list the runs")
    parser.add_argument("--detailed", action="store_true", help="count by task type")
    parser.add_argument("--regrade", action="store_true", help="grade again, by today's rules")
    parser.add_argument("--scoring", choices=["paper", "audited"], help="grade again, by this one")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    with stored.open_archive(args, args.scoring) as archive:
        if args.list:
            _list(archive.runs, as_json=args.json)
            return 0
        selector = stored.selection(args, archive)
        summaries = archive.summaries(selector, regrade=args.regrade or bool(args.scoring))
        one_run = archive.parse(selector).whole_run
        bought = archive.bought({run for summary in summaries for run in summary.runs})
        tables = [] if args.json else _joint_tables(archive, selector, summaries)
    if args.json:
        stored.print_json(summaries[0] if one_run else summaries)
    else:
        print(*("\n".join(_lines(summary, args.detailed)) for summary in summaries), sep="\n\n")
        if tables:
            print("", *text_lines(tables), sep="\n", end="")
        if not one_run:
            print()
            print(total_cost_line(bought, paid="these runs, with all their models, paid"))
    return 0


def _joint_tables(archive: Archive, selector: str, summaries: list[Summary]) -> list[ScoreTable]:
    """Return the tables of models that met, or had items of their own, with their ratings."""
    suites = [archive.suite(s.run, report.suite) for s in summaries for report in s.scores]
    if sum(not suite.shares_items for suite in suites if suite) < 2:
        return []
    return score_tables([series for series in archive.select(selector) if not series.shares_items])


def _lines(summary: Summary, detailed: bool) -> Iterator[str]:
    yield from summary_lines(summary, detailed=detailed)
    for gate in summary.run.gates:
        yield one_line(f"gate {gate.word}: {gate.model} on {gate.suite}: {gate.headline}")
        yield from (f"  {one_line(detail)}" for detail in (*gate.details, *gate.notes))
    if len(summary.runs) == 1:
        yield status_line(summary.run)
    else:
        yield f"{len(summary.runs)} runs as one:"
        yield from (f"  {run}" for run in summary.runs)
    for note in summary.notes:
        yield from wrapped(f"note: {note}")


def _list(runs: list[RunInfo], *, as_json: bool) -> None:
    if as_json:
        stored.print_json({"format": FORMAT, "runs": runs})
        return
    for run in runs:
        suites = ", ".join(run.sizes) or "own tests"
        print(status_line(run))
        print(" ", one_line(f"{' '.join(run.models)} on {suites}"))
