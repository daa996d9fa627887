"""Compare two models, prompt variants or runs, on the items that both answered."""

import argparse

from chesseval.cli import stored
from chesseval.report.comparison import compare
from chesseval.report.comparison_text import render


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = stored.SELECTORS
    parser.add_argument("a", metavar="A", help="a selector: the baseline")
    parser.add_argument("b", metavar="B", help="a selector: what is held against it")
    stored.add_dir(parser)
    parser.add_argument("--scoring", choices=["paper", "audited"], help="for both sides")
    parser.add_argument("--detailed", action="store_true", help="list every item that flipped")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    with stored.open_archive(args, args.scoring) as archive:
        comparisons = compare(archive.select(args.a), archive.select(args.b))
    if args.json:
        stored.print_json(comparisons)
    else:
        print("\n".join(render(comparisons, detailed=args.detailed)).rstrip())
    return 0
