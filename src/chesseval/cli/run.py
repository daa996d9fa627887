"""Run benchmarks under pytest. Suites are named first, and other arguments go to pytest."""

import argparse
import pkgutil
from itertools import takewhile
from pathlib import Path

import pytest

import chesseval.benchmarks
from chesseval.core.errors import unknown
from chesseval.plugin.options import OPTIONS, flag


def suites() -> list[str]:
    modules = pkgutil.iter_modules(chesseval.benchmarks.__path__)
    return [module.name.removeprefix("test_") for module in modules]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "chesseval run [SUITE ...] [options] [pytest's options]"
    parser.epilog = f"Suites: {', '.join(suites())}. The default is chessqa, or fresh with --tasks."
    parser.set_defaults(rest=[])
    for name, option in OPTIONS.items():
        short = flag(name).replace("chess-", "")
        if option.metavar:
            parser.add_argument(short, action="append", metavar=option.metavar, help=option.help)
        else:
            parser.add_argument(short, action="store_true", help=option.help)


def main(args: argparse.Namespace) -> int:
    named = list(takewhile(lambda argument: not argument.startswith("-"), args.rest))
    targets = [_target(name) for name in named or ["fresh" if args.tasks else "chessqa"]]
    # With --pyargs, pytest takes its configuration and conftest.py from the current folder.
    return pytest.main(["--pyargs", *targets, "-rfEs", *_options(args), *args.rest[len(named) :]])


def _target(name: str) -> str:
    if name in suites():
        return f"chesseval.benchmarks.test_{name}"
    if Path(name.partition("::")[0]).exists():
        return name
    raise unknown("suite", name, suites())


def _options(args: argparse.Namespace) -> list[str]:
    options = []
    for name in OPTIONS:
        if (given := getattr(args, name)) is True:
            options.append(flag(name))
        else:
            options += [f"{flag(name)}={value}" for value in given or []]
    return options
