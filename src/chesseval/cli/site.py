"""Write a static site of all that a results folder holds. It opens from disk or from any host."""

import argparse
import sys
from pathlib import Path

from chesseval.cli import stored
from chesseval.core.text import count, one_line
from chesseval.site.builder import build


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("out", metavar="OUT", type=Path, help="a new folder, or an earlier site")
    add_contents(parser)


def add_contents(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that say which results a site shows."""
    parser.epilog = stored.SELECTORS
    stored.add_dir(parser)
    parser.add_argument("--only", metavar="SELECTOR", default="", help="default: all results")
    parser.add_argument("--scoring", choices=["paper", "audited"], help="default: each run's own")


def write(args: argparse.Namespace, folder: Path) -> str:
    """Build the site, and say what it holds."""
    with stored.open_archive(args, args.scoring) as archive:
        try:
            built = build(archive, folder, args.only, _show_progress)
        finally:
            _show_progress("")
    return f"{count(built.attempts, 'attempt')} at {count(built.items, 'item')}"


def main(args: argparse.Namespace) -> int:
    print(f"{write(args, args.out)}: open {(args.out / 'index.html').resolve().as_uri()}")
    return 0


def _show_progress(step: str) -> None:
    """Show the current step on a terminal, for checking a large run's traces takes minutes."""
    if sys.stderr.isatty():
        print(f"\r{one_line(step, 60):60}\r", end="", file=sys.stderr, flush=True)
