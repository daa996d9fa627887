"""Copy the readable replies of a damaged results folder into a new one. It is only read."""

import argparse
from pathlib import Path

from chesseval.core.text import count, one_line
from chesseval.store.salvage import salvage


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("damaged", type=Path, metavar="DAMAGED", help="a results folder")
    parser.add_argument("new", type=Path, metavar="NEW", help="a folder for the new store")


def main(args: argparse.Namespace) -> int:
    replies = salvage(args.damaged, args.new)
    print(one_line(f"{args.new} has {count(replies, 'reply')}.", 1000))
    print("Run your benchmarks again with that folder: they buy only what it lacks.")
    return 0
