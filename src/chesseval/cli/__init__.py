"""The ``chesseval`` command.

Each subcommand is a module with ``configure(parser)`` and ``main(args)``. Only the one that is
named gets imported.
"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from types import ModuleType
from typing import NoReturn

from chesseval.core.errors import ChessevalError, UsageError
from chesseval.core.signals import ending_as_ctrl_c
from chesseval.core.text import one_line

COMMANDS = {
    "run": "run benchmarks under pytest",
    "check": "make one small call to a model, and show all about it",
    "report": "show a stored run",
    "compare": "compare two models, variants or runs, item by item",
    "export": "write results as JSONL, CSV, Markdown or ChessQA's own files",
    "merge": "merge results folders into one",
    "salvage": "copy the readable replies out of a damaged results folder",
    "traces": "check a run's reasoning on the board",
    "site": "write the behaviour browser as static files",
    "view": "serve the behaviour browser on this machine",
    "data": "fetch and list the data sets",
}
USAGE_ERROR = 4  # As in pytest.


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_ERROR, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Figurines, in any locale.
    try:
        with ending_as_ctrl_c():
            return _dispatch(sys.argv[1:] if argv is None else list(argv))
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ChessevalError, OSError) as error:
        for line in str(error).split("\n"):
            print(f"chesseval: {one_line(line, 1000)}", file=sys.stderr)
        return USAGE_ERROR if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 130


def _dispatch(argv: list[str]) -> int:
    parser = Parser("chesseval", description="Measure what language models understand of chess.")
    parser.add_argument("--version", action="version", version=f"chesseval {version('chesseval')}")
    commands = parser.add_subparsers(dest="command", required=True)
    added = {} if argv and argv[0] in COMMANDS else _from_plugins()
    summaries = {name: _summary(module) for name, module in added.items()}
    for name, summary in (COMMANDS | summaries).items():
        commands.add_parser(name, help=summary, add_help=False)
    name = parser.parse_args(argv[:1] or ["--help"]).command
    command = added.get(name) or import_module(f"chesseval.cli.{name}")
    parser = Parser(f"chesseval {name}", description=command.__doc__, allow_abbrev=False)
    command.configure(parser)
    # A command that sets this default takes the arguments that it does not know.
    if parser.get_default("rest") is None:
        return int(command.main(parser.parse_args(argv[1:])))
    args, rest = parser.parse_known_args(argv[1:])
    args.rest = rest
    return int(command.main(args))


def _from_plugins() -> dict[str, ModuleType]:
    from chesseval.core.hooks import Registry
    from chesseval.core.settings import Settings

    return Registry(Settings()).commands()


def _summary(command: ModuleType) -> str:
    sentence = (command.__doc__ or "").partition("\n")[0].rstrip(".")
    return sentence[:1].lower() + sentence[1:]
