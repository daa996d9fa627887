"""Compare models, prompt variants or runs with the first, on the items that both answered."""

import argparse

from chesseval.cli import stored
from chesseval.core.errors import UsageError
from chesseval.report.comparison import FORMAT, compare
from chesseval.report.comparison_text import render
from chesseval.report.factor import effect_lines, effects_of
from chesseval.traces.scores import scored_by


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "chesseval compare A B [C ...] | --by KEY [SELECTOR ...] [options]"
    stored.add_selectors(parser)
    parser.add_argument("--by", metavar="KEY", help="compare a key's values, across the models")
    parser.add_argument("--detailed", action="store_true", help="list every item that flipped")
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    if len(args.selectors) < 2 and not args.by:
        raise UsageError("compare takes two or more selectors, or --by and a key of the specs")
    found: object
    with stored.open_archive(args, args.scoring) as archive:
        if args.by:
            selected = scored_by(archive.select_all(args.selectors), args.metric)
            effects = effects_of(args.by, selected, args.metric)
            found, lines = {"format": FORMAT, "effects": effects}, effect_lines(effects)
        else:
            sides = [scored_by(archive.select(each), args.metric) for each in args.selectors]
            found = comparisons = compare(*sides, metric=args.metric)
            lines = render(comparisons, detailed=args.detailed)
    if args.json:
        stored.print_json(found)
    else:
        print("\n".join(lines).rstrip())
    return 0
