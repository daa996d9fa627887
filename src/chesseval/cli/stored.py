"""What the commands that read results have in common."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from chesseval.core.errors import UsageError
from chesseval.runner.records import RunInfo
from chesseval.runner.store import Store


def add_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--dir", type=Path, help="results folder (default: the nearest results/)")


@contextmanager
def open_store(args: argparse.Namespace) -> Iterator[Store]:
    nearby = (folder / "results" for folder in (Path.cwd(), *Path.cwd().parents))
    folder = args.dir or next(filter(Store.exists, nearby), Path("results"))
    with closing(Store.existing(folder)) as store:
        yield store


def find_run(store: Store, beginning: str | None) -> RunInfo:
    """Return the run whose id begins so, or else the latest."""
    runs = [run for run in store.runs() if run.id.startswith(beginning or "")]
    if not runs or (beginning and len(runs) > 1):
        which = f"{len(runs)} runs match {beginning!r}" if beginning else "there are no runs"
        raise UsageError(f"{which} in {store.folder}: see `chesseval report --list`")
    return runs[-1]


def print_json(value: object) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(msgspec.json.format(msgspec.json.encode(value)) + b"\n")
