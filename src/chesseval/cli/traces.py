"""Check stored reasoning on the board, by default the latest run's. Only --judge makes calls."""

import argparse
from pathlib import Path

from chesseval.cli import stored
from chesseval.core.arguments import number, whole_number
from chesseval.core.errors import UsageError
from chesseval.core.registry import Registry
from chesseval.core.settings import RunSettings
from chesseval.report.archive import selector_of
from chesseval.report.series import Series
from chesseval.store.store import Store
from chesseval.traces.judge import FOLDER, JudgeRun, judge, stored_judgements
from chesseval.traces.labels import read_labels
from chesseval.traces.report import FORMAT, TraceCounter, TracesReport, WrongAnswer, compare_labels
from chesseval.traces.text import render


def configure(parser: argparse.ArgumentParser) -> None:
    stored.add_selection(parser)
    parser.add_argument("--judge", metavar="SPEC", help="a model to label the wrong answers")
    parser.add_argument(
        "--budget", metavar="USD", type=number(0, 10**6), help="the most that it may spend"
    )
    parser.add_argument(
        "--concurrency",
        metavar="N",
        type=whole_number(1, 10_000),
        help="the most of its calls in flight",
    )
    parser.add_argument(
        "--labels", metavar="FILE", type=Path, help="your labels, for Cohen's kappa"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    if args.judge is None and (args.budget is not None or args.concurrency):
        raise UsageError("--budget and --concurrency are the judge's: give --judge too")
    with stored.open_archive(args) as archive:
        store, selected = archive.store, archive.select(stored.selection(args, archive))
        # A bad file is refused before a judge is paid.
        jobs = [job for series in selected for job in series.rows]
        expert = read_labels(args.labels, jobs) if args.labels else None
        counters = {series: _counter(store, series) for series in selected}
        misses = [miss for counter in counters.values() for miss in counter.misses]
        run = None if args.judge is None else _judge(args, store.folder, misses)
        judgements = stored_judgements(store)
    models = [
        counter.counted(selector_of(series, selected), series.suite, series.runs, judgements)
        for series, counter in counters.items()
    ]
    comparison = compare_labels(misses, judgements, expert) if expert else None
    report = TracesReport(FORMAT, models, judgements.judge, run, comparison)
    if args.json:
        stored.print_json(report)
    else:
        print("\n".join(render(report)).rstrip())
    return int(bool(run and (run.stopped or run.errors or run.unreadable)))


def _counter(store: Store, series: Series) -> TraceCounter:
    counter = TraceCounter(store)
    for _ in counter.check_all(series.rows.values()):
        pass
    return counter


def _judge(args: argparse.Namespace, folder: Path, misses: list[WrongAnswer]) -> JudgeRun | None:
    settings = RunSettings(
        model=(args.judge,), dir=folder / FOLDER, budget=args.budget, concurrency=args.concurrency
    )
    registry = Registry(settings, Path.cwd(), plugins=args.chesseval_plugins)
    try:
        return judge(args.judge, {miss.case: miss.load for miss in misses}, registry)
    except UsageError as error:
        raise UsageError(f"--judge: {str(error).replace('--chess-', '--')}") from None
