"""Fetch the data sets that are missing, and list them all."""

import argparse
from pathlib import Path

from chesseval.cli import say
from chesseval.cli.stored import print_json
from chesseval.core.arguments import whole_number
from chesseval.core.datasets import DataSet, DrawnSet
from chesseval.core.errors import UsageError
from chesseval.core.plugins import Plugins
from chesseval.core.settings import DEFAULT_SEED
from chesseval.reading.tasks import MAX_TASKS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["fetch", "list"], default="fetch")
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every data set")
    parser.add_argument("--json", action="store_true", help="print JSON")
    add = parser.add_argument_group(
        "drawing a sample",
        "A sample of a large database is drawn only if it is named: chesseval data fetch puzzles",
    ).add_argument
    add("--from", dest="copy", type=Path, metavar="FILE", help="a copy, in place of the download")
    add("--seed", type=whole_number(0, 2**63), metavar="N", help=f"default: {DEFAULT_SEED}")
    add("--size", type=whole_number(1, MAX_TASKS), metavar="N", help="how many to draw")


def main(args: argparse.Namespace) -> int:
    plugins: Plugins = args.chesseval_plugins
    plugins.load_all()
    names = args.names or plugins.table("dataset")
    datasets: list[DataSet] = [plugins.find("dataset", name) for name in names]
    is_asked_to_draw = any(value is not None for value in (args.copy, args.seed, args.size))
    to_draw = [d for d in datasets if isinstance(d, DrawnSet) and args.names]
    if is_asked_to_draw and not (to_draw and args.action == "fetch"):
        raise UsageError("--from, --seed and --size go with `chesseval data fetch puzzles`")
    if args.action == "fetch":
        for dataset in datasets:
            dataset.fetch()
        for sample in to_draw:
            if is_asked_to_draw or "missing" in sample.states().values():
                _draw(sample, args)
    listed = [(dataset, dataset.states()) for dataset in datasets]
    if args.json:
        print_json([{"name": d.name, "folder": str(d.folder), "files": f} for d, f in listed])
        return 0
    for dataset, states in listed:
        print(f"{dataset.name} in {dataset.folder}")
        print(*(f"  {state:<8}{name}" for name, state in states.items()), sep="\n")
        if "missing" in states.values():
            print(f"  to get it: chesseval data fetch {dataset.name}")
    return 0


def _draw(sample: DrawnSet, args: argparse.Namespace) -> None:
    seed = DEFAULT_SEED if args.seed is None else args.seed
    say(f"drawing {sample.name} from {args.copy or sample.database}, which may take minutes")
    if args.copy:
        sample.draw(args.copy, seed, args.size)
    else:
        sample.download_and_draw(seed, args.size)
