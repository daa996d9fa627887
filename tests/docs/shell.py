"""Run one of the docs' commands, fenced off from every address but the test's own server."""

import os
import runpy
import sys
from pathlib import Path

import pytest

from chesseval import cli
from chesseval.core.plugins import Plugins
from chesseval.plugin.options import options_of
from tests.support import forks

FENCE = Path(__file__).parent / "fence"


def run(words, folder, env, log, *, parse_only=False, names=None):
    """Return the exit code. What the command prints is added to ``log``."""
    env = env | {"PYTHONPATH": str(FENCE)}
    return forks.run(_child, words, parse_only, names, folder=folder, env=env, log=log)


def _child(words, parse_only, names):
    runpy.run_path(str(FENCE / "sitecustomize.py"))
    if words[-2:-1] in ([">"], [">>"]):
        *words, mode, target = words
        forks.redirect(os.path.expandvars(target), {">": "w", ">>": "a"}[mode], 1)
    program, *args = sys.argv = words
    if program == "python":
        runpy.run_path(args[0], names, "__main__")
        return
    if parse_only:
        _stop_after_parsing(program, args)
    sys.exit(cli.main(args) if program == "chesseval" else pytest.main(args))


def _stop_after_parsing(program, args):
    if program == "pytest" or args[0] == "run":
        main = pytest.main
        pytest.main = lambda args, plugins=None: main(args, plugins or [_ParseOnly()])
    else:
        command = cli._command(args[0], Plugins())[1]
        command.main = lambda args: 0


class _ParseOnly:
    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config):
        options_of(config).settings(config)
        return 0
