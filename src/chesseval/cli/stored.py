"""What the commands that read results have in common."""

import argparse
import gc
import re
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from chesseval.core.attempt import CORRECT
from chesseval.report.archive import Archive
from chesseval.report.series import Series
from chesseval.store.store import Store

SELECTORS = (
    "A selector is a model's name or a run's id. Narrow it with @ and a run, a suite or a setting: "
    "haiku@20261225-0605, haiku@chessqa, haiku@context=on."
)


def add_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dir", type=Path, help="results folder (default: the nearest results/)")


def add_selection(parser: argparse.ArgumentParser) -> None:
    """Add the arguments that choose results: a selector, ``--run``, ``--all`` and ``--dir``."""
    parser.epilog = SELECTORS
    which = parser.add_mutually_exclusive_group()
    which.add_argument("selector", nargs="?", help="which results (default: the latest run)")
    which.add_argument("--run", metavar="ID", help="a run's id, its beginning or its last part")
    which.add_argument("--all", action="store_true", help="every run, with like ones put together")
    add_dir(parser)


def add_selectors(parser: argparse.ArgumentParser) -> None:
    """Add the arguments of a command that sets any number of models side by side."""
    parser.epilog = SELECTORS
    parser.set_defaults(intermixed=True)
    parser.add_argument("selectors", nargs="*", metavar="SELECTOR", help="default: all results")
    parser.add_argument("--metric", default=CORRECT, metavar="NAME", help="default: %(default)s")
    parser.add_argument("--scoring", choices=["paper", "audited"], help="for every model")
    add_dir(parser)


def selection(args: argparse.Namespace, archive: Archive) -> str:
    """Return the selector that the arguments amount to."""
    if args.all:
        return ""
    return str(args.selector or f"@{archive.find_run(args.run).id}")


@contextmanager
def open_archive(args: argparse.Namespace, scoring: str | None = None) -> Iterator[Archive]:
    """Open the folder that ``--dir`` names, or else the nearest ``results`` here or above."""
    gc.set_threshold(20_000)  # Results live to the end, and frequent sweeps of them add a fifth.
    nearby = (folder / "results" for folder in (Path.cwd(), *Path.cwd().parents))
    folder = args.dir or next(filter(Store.exists, nearby), Path("results"))
    with closing(Store.existing(folder)) as store:
        yield Archive(store, args.chesseval_plugins, scoring)


def print_json(value: object) -> None:
    """Print a value as indented JSON in UTF-8."""
    sys.stdout.flush()
    text = msgspec.json.format(msgspec.json.encode(value))
    # JSON leaves the control characters from U+0080 as they are, and terminals obey them.
    text = re.sub(rb"\xc2([\x80-\x9f])", lambda control: b"\\u00%x" % ord(control[1]), text)
    sys.stdout.buffer.write(text + b"\n")


@contextmanager
def selected_series(args: argparse.Namespace) -> Iterator[list[Series]]:
    """Open the results that the arguments of :func:`add_selection` name, for a plugin's command."""
    with open_archive(args) as archive:
        yield archive.select(selection(args, archive))
