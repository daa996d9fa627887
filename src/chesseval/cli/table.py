"""Show all models in one table, on their common items, with intervals, costs and ranks."""

import argparse

from chesseval.cli import say, stored
from chesseval.report.table import FORMAT, score_tables
from chesseval.report.table_formats import FORMATS
from chesseval.traces.scores import scored_by


def configure(parser: argparse.ArgumentParser) -> None:
    stored.add_selectors(parser)
    parser.add_argument(
        "--common", action="store_true", help="use only the items that every model has"
    )
    shape = parser.add_mutually_exclusive_group()
    shape.add_argument("--format", choices=FORMATS, default="text", help="default: %(default)s")
    shape.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    with stored.open_archive(args, args.scoring) as archive:
        selected = scored_by(archive.select_all(args.selectors), args.metric)
        tables = score_tables(selected, args.metric, all_common=args.common)
    if args.json:
        stored.print_json({"format": FORMAT, "tables": tables})
        return 0
    print("\n".join(FORMATS[args.format](tables)).rstrip())
    if args.format == "csv":  # Its rows have no place for them.
        for table in tables:
            for note in table.notes:
                say(f"{table.suite}: {note}")
    return 0
