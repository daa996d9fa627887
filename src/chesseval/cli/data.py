"""Fetch the data sets that are missing, and list them all."""

import argparse

from chesseval.cli.stored import print_json
from chesseval.core.datasets import DataSet
from chesseval.core.plugins import Plugins


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["fetch", "list"], default="fetch")
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: every data set")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    plugins: Plugins = args.chesseval_plugins
    plugins.load_all()
    names = args.names or plugins.table("dataset")
    datasets: list[DataSet] = [plugins.find("dataset", name) for name in names]
    if args.action == "fetch":
        for dataset in datasets:
            dataset.fetch()
    listed = [(data, {name: data.state(name) for name in data.sums}) for data in datasets]
    if args.json:
        print_json([{"name": d.name, "folder": str(d.folder), "files": f} for d, f in listed])
        return 0
    for dataset, states in listed:
        print(f"{dataset.name} in {dataset.folder}")
        print(*(f"  {state:<8}{name}" for name, state in states.items()), sep="\n")
    return 0
