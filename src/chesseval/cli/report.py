"""Show a stored run, by default the latest. It may still be going on."""

import argparse

from chesseval.cli import stored
from chesseval.core.hooks import Registry
from chesseval.core.settings import Settings
from chesseval.core.text import one_line
from chesseval.report.regrade import regrade
from chesseval.report.summary import Summary
from chesseval.report.terminal import render
from chesseval.runner.records import RunInfo


def configure(parser: argparse.ArgumentParser) -> None:
    stored.add_dir(parser)
    parser.add_argument("--run", metavar="ID", help="a run's id, or its beginning")
    parser.add_argument("--list", action="store_true", help="list the runs")
    parser.add_argument("--detailed", action="store_true", help="count by task type")
    parser.add_argument("--regrade", action="store_true", help="grade again, by today's rules")
    parser.add_argument("--scoring", choices=["paper", "audited"], help="grade again, by this one")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    with stored.open_store(args) as store:
        if args.list:
            _list(store.runs(), as_json=args.json)
            return 0
        run = stored.find_run(store, args.run)
        run.scoring = args.scoring or run.scoring
        registry = Registry(Settings(scoring=run.scoring))
        again = args.regrade or args.scoring
        results = list(regrade(store, run.id, registry)) if again else store.results(run.id)
        summary = Summary.of(store, run, results, registry)
    if args.json:
        stored.print_json(summary)
    else:
        print(*render(summary, detailed=args.detailed), _status(summary.run), sep="\n")
    return 0


def _status(run: RunInfo) -> str:
    status = "running, or killed" if run.status == "running" else run.status
    return one_line(f"run {run.id}: {status}" + (f" ({run.cause})" if run.cause else ""))


def _list(runs: list[RunInfo], *, as_json: bool) -> None:
    if as_json:
        stored.print_json(runs)
        return
    for run in runs:
        print(
            _status(run),
            one_line(f"{' '.join(run.models)} on {', '.join(run.sizes) or 'own tests'}"),
            sep="\n  ",
        )
