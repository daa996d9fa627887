"""Fetch the data sets that are missing, and list them all."""

import argparse

from chesseval.cli.stored import print_json
from chesseval.suites.chessqa.questions import DATA


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=["fetch", "list"], default="fetch")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    if args.action == "fetch":
        DATA.fetch()
    states = {name: DATA.state(name) for name in DATA.sums}
    if args.json:
        print_json([{"name": DATA.name, "folder": str(DATA.folder), "files": states}])
    else:
        print(f"{DATA.name} in {DATA.folder}")
        print(*(f"  {state:<8}{name}" for name, state in states.items()), sep="\n")
    return 0
