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
from typing import Any, NoReturn

from chesseval.core.arguments import StoreLast, repeated_flags
from chesseval.core.errors import ChessevalError, UsageError
from chesseval.core.plugins import Plugins
from chesseval.core.signals import ending_as_ctrl_c
from chesseval.core.text import one_line

COMMANDS = {
    "run": "run benchmarks under pytest",
    "check": "make one small call to a model, and show all about it",
    "report": "show a stored run",
    "table": "show all models in one table, with intervals, costs and ranks",
    "plot": "draw figures of all models",
    "compare": "compare models, variants or runs, item by item",
    "export": "write results as JSONL, CSV, Parquet, Markdown or for other tools",
    "merge": "merge results folders into one",
    "salvage": "copy the readable replies out of a damaged results folder",
    "traces": "check a run's reasoning on the board",
    "site": "write the behaviour browser as static files",
    "view": "serve the behaviour browser on this machine",
    "data": "fetch and list the data sets",
}
USAGE_ERROR = 4  # As in pytest.
INTERRUPTED = 130  # As in a shell.


class Parser(argparse.ArgumentParser):
    """Exits with pytest's code for bad usage, and notes an option that is given twice."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        for default_action in (None, "store"):
            self.register("action", default_action, StoreLast)

    def error(self, message: str) -> NoReturn:
        self.exit(USAGE_ERROR, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit code. An error that the user can mend takes one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # Figurines, in any locale.
    try:
        with ending_as_ctrl_c():
            return _dispatch(sys.argv[1:] if argv is None else list(argv))
    except BrokenPipeError:  # Python would complain again when it flushes the stream at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ChessevalError, OSError) as error:
        for line in str(error).split("\n"):
            say(line)
        return USAGE_ERROR if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return INTERRUPTED


def say(note: str) -> None:
    """Print one line beside a command's output, on the standard error."""
    print(f"chesseval: {one_line(note, 1000)}", file=sys.stderr)


def _dispatch(argv: list[str]) -> int:
    plugins = Plugins(load_more=_register_conftests)
    name, command = _command(argv[0] if argv else "--help", plugins)
    parser = Parser(f"chesseval {name}", description=command.__doc__, allow_abbrev=False)
    parser.set_defaults(chesseval_plugins=plugins)
    command.configure(parser)
    # A command that sets this default takes the arguments that it does not know.
    if parser.get_default("rest") is not None:
        args, rest = parser.parse_known_args(argv[1:])
        args.rest = rest
        return int(command.main(args))
    # One that sets this has a list of selectors, which may have options in its midst.
    is_intermixed = parser.get_default("intermixed")
    args = (parser.parse_intermixed_args if is_intermixed else parser.parse_args)(argv[1:])
    code = int(command.main(args))
    for warning in [*repeated_flags(args), *plugins.warnings]:
        say(f"warning: {warning}")
    return code


def _command(word: str, plugins: Plugins) -> tuple[str, Any]:
    """Return the command that a word names. For any other word, argparse exits."""
    if word in COMMANDS:
        return word, import_module(f"chesseval.cli.{word}")
    if word not in (*plugins.table("command"), "--version"):
        plugins.load_all()
    if word in plugins.table("command"):
        return word, plugins.find("command", word)
    parser = Parser("chesseval", description="Measure what language models understand of chess.")
    parser.add_argument("--version", action="version", version=f"chesseval {version('chesseval')}")
    commands = parser.add_subparsers(dest="command", required=True)
    added = {name: _summary(plugins.find("command", name)) for name in plugins.table("command")}
    for name, summary in (COMMANDS | added).items():
        commands.add_parser(name, help=summary, add_help=False)
    parser.parse_args([word])
    raise UsageError(f"{word} is not a command")


def _register_conftests(plugins: Plugins) -> None:
    from chesseval.cli.project import register_conftests  # It imports pytest.

    register_conftests(plugins)


def _summary(command: ModuleType) -> str:
    sentence = (command.__doc__ or "").partition("\n")[0].rstrip(".")
    return sentence[:1].lower() + sentence[1:]
