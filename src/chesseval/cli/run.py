"""Run benchmarks under pytest. Options that are not listed here go to pytest."""

import argparse
import pkgutil
from collections import defaultdict
from contextlib import closing
from functools import partial
from itertools import pairwise, takewhile
from pathlib import Path

import pytest

import chesseval.benchmarks
from chesseval.cli import Parser
from chesseval.cli.project import register_conftests
from chesseval.core.errors import UsageError
from chesseval.core.plugins import Plugins
from chesseval.core.settings import RUN_OPTIONS, Option, flag_of
from chesseval.core.suite import options_taken
from chesseval.plugin.interrupts import INTERRUPTS

ANY_SUITE = "chesseval.benchmarks.any_suite"
_GATE_OPTIONS = ("gate", "gate_level", "gate_drop", "gate_floor", "metric", "snapshots")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.usage = "chesseval run [SUITE ...] [options] [pytest's options]"
    parser.set_defaults(rest=[])
    plugins: Plugins = parser.get_default("chesseval_plugins")
    _add_options(parser, RUN_OPTIONS | plugins.options)
    parser.format_help = partial(_help, parser, plugins)  # type: ignore[method-assign]


def _help(parser: argparse.ArgumentParser, plugins: Plugins) -> str:
    """Return the help, with each option under the suites that take it."""
    plugins.load_all()
    suites = {name: _options_of(name, plugins) for name in sorted(plugins.table("suite"))}
    groups = defaultdict[str, dict[str, Option]](dict)
    for name, option in (RUN_OPTIONS | plugins.options).items():
        takers = [suite for suite, takes in suites.items() if name in takes]
        general = "the gate" if name in _GATE_OPTIONS else "every suite"
        groups[", ".join(takers) or general][name] = option
    epilog = f"Suites: {', '.join(suites)}. The default is chessqa, or fresh with --tasks. "
    epilog += "Of pytest's options, -k selects items, and --snapshot-update records a baseline."
    shown = argparse.ArgumentParser(parser.prog, parser.usage, parser.description, epilog)
    first = ["every suite", "the gate"]
    for title in [*first, *sorted(groups.keys() - set(first))]:
        _add_options(shown.add_argument_group(f"options of {title}"), groups[title])
    return shown.format_help()


def _options_of(name: str, plugins: Plugins) -> list[str]:
    try:
        return options_taken(plugins.find("suite", name))
    except UsageError:  # A run of that suite will say why.
        return []


def main(args: argparse.Namespace) -> int:
    with closing(INTERRUPTS):
        INTERRUPTS.listen()
        return pytest.main(_pytest_arguments(args))


def _pytest_arguments(args: argparse.Namespace) -> list[str]:
    plugins: Plugins = args.chesseval_plugins
    installed = RUN_OPTIONS | plugins.options
    named, rest = _named(args.rest, plugins, installed)
    named = _without_task_files(named, args, plugins)
    if paths := [name for name in named if _is_path(name, plugins)]:
        register_conftests(plugins, *paths)
    names = named or ["fresh" if args.tasks else "chessqa"]
    suites = [name for name in names if name not in paths]
    for suite in suites:
        plugins.find("suite", suite)
    targets = dict.fromkeys(name if name in paths else _module_of(name) for name in names)
    general = [f"--chesseval-run={suite}" for suite in suites if _module_of(suite) == ANY_SUITE]
    # Only now are the options of a conftest known.
    own, more, rest = _own_options(rest, plugins, installed)
    options = [*_for_pytest(args, installed), *_for_pytest(more, own)]
    # With --pyargs, pytest takes its configuration and conftest.py from the current folder.
    return ["--pyargs", *targets, "-rfEs", *general, *options, *rest]


def _own_options(
    words: list[str], plugins: Plugins, installed: dict[str, Option]
) -> tuple[dict[str, Option], argparse.Namespace, list[str]]:
    """Return the options that conftests declare, their values, and the words that are left."""
    own = {name: option for name, option in plugins.options.items() if name not in installed}
    parser = Parser("chesseval run", add_help=False, allow_abbrev=False)
    _add_options(parser, own)
    return own, *parser.parse_known_args(words)


def _named(
    words: list[str], plugins: Plugins, installed: dict[str, Option]
) -> tuple[list[str], list[str]]:
    """Part the suites and paths from the options that are left, wherever they stand."""
    named = list(takewhile(lambda word: not word.startswith("-"), words))
    rest: list[str] = [_Word(word) for word in words[len(named) :]]
    values = (word for flag, word in pairwise(rest) if flag not in ("-k", "-m", "-n", "-p"))
    if all(word.startswith("-") for word in values):
        return named, rest
    # Only pytest knows which of its options take a value.
    plugins.load_all()
    targets = register_conftests(plugins, *named, *_own_options(rest, plugins, installed)[2])
    late = {id(word) for word in targets}
    named += [str(word) for word in rest if id(word) in late]
    return named, [str(word) for word in rest if id(word) not in late]


class _Word(str):
    """An argument that can be told from an equal one, as in ``-k games games``."""


def _without_task_files(named: list[str], args: argparse.Namespace, plugins: Plugins) -> list[str]:
    """Add the other files of ``--tasks *.epd`` to the first. pytest would pass over them."""
    paths = [name for name in named if name not in plugins.table("suite")]
    files = [name for name in paths if Path(name).is_file() and not name.endswith(".py")]
    folders = filter(Path.is_dir, map(Path, paths))
    if empty := [folder for folder in folders if not any(folder.rglob("*.py"))]:
        raise UsageError(f"{empty[0]} holds no test module: name its task files with --tasks")
    if files and not args.tasks:
        raise UsageError(f"{files[0]} is neither a suite nor a test module: try --tasks {files[0]}")
    if files:
        args.tasks += files
    return [name for name in named if name not in files]


def _add_options(parser: argparse._ActionsContainer, options: dict[str, Option]) -> None:
    """Add each option without its ``chess-``. Every value is kept, for pytest to read."""
    for name, option in options.items():
        flag, text = flag_of(name).replace("--chess-", "--"), option.description
        if option.is_flag:
            parser.add_argument(flag, action="store_true", help=text)
        else:
            parser.add_argument(flag, action="append", metavar=option.metavar, help=text)


def _is_path(name: str, plugins: Plugins) -> bool:
    """Whether a word names tests. A suite comes first, for it may lie in a folder of its name."""
    if name not in plugins.table("suite") and name.isidentifier():
        plugins.load_all()
    return name not in plugins.table("suite") and Path(name.partition("::")[0]).exists()


def _module_of(suite: str) -> str:
    """Return the test module that ships for a suite, or else the one that serves any."""
    shipped = {module.name for module in pkgutil.iter_modules(chesseval.benchmarks.__path__)}
    return f"chesseval.benchmarks.test_{suite}" if f"test_{suite}" in shipped else ANY_SUITE


def _for_pytest(args: argparse.Namespace, options: dict[str, Option]) -> list[str]:
    """Return the options that were given, as pytest spells them."""
    words = []
    for name, option in options.items():
        given = getattr(args, name)
        if given and option.is_flag:
            words.append(flag_of(name))
        elif given:
            words += [f"{flag_of(name)}={value}" for value in given]
    return words
