"""Run a command in a process of its own, forked from one that has already imported the SDKs."""

import gc
import multiprocessing
import os
import runpy
import sys
from functools import partial
from importlib import import_module
from pathlib import Path

import pytest

from chesseval import cli
from chesseval.plugin import options

FENCE = Path(__file__).parent / "fence"
PRELOAD = [
    "aiohttp",
    "anthropic",
    "chesseval.api",
    "chesseval.cli.run",
    "chesseval.plugin.roles",
    "chesseval.toolkit",
    "genai_prices.data",
    "httpcore2",
    "numpy",
    "openai",
    "syrupy",
    "xdist.plugin",
]


def run(words, folder, env, log, *, parse_only=False, names=None):
    """Return the exit code. What the command prints is added to ``log``."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOAD)
    process = context.Process(target=_child, args=(words, folder, env, log, parse_only, names))
    process.start()
    process.join(timeout=240)
    process.kill()
    process.join()
    return process.exitcode


def _child(words, folder, env, log, parse_only, names):
    gc.freeze()  # Or each of pytest's collections walks, and so copies, all that was preloaded.
    gc.disable()
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env, PYTHONPATH=str(FENCE))
    runpy.run_path(str(FENCE / "sitecustomize.py"))
    _redirect(log, ">>", 1, 2)
    if words[-2:-1] in ([">"], [">>"]):
        *words, mode, target = words
        _redirect(os.path.expandvars(target), mode, 1)
    program, *args = sys.argv = words
    if program == "python":
        runpy.run_path(args[0], names, "__main__")
        return
    if parse_only:
        _stop_after_parsing(program, args)
    sys.exit(cli.main(args) if program == "chesseval" else pytest.main(args))


def _redirect(path, mode, *descriptors):
    with Path(path).open({">": "w", ">>": "a"}[mode]) as file:
        for descriptor in descriptors:
            os.dup2(file.fileno(), descriptor)


def _stop_after_parsing(program, args):
    if program == "pytest" or args[0] == "run":
        pytest.main = partial(pytest.main, plugins=[_ParseOnly()])
    else:
        command = cli._from_plugins().get(args[0]) or import_module(f"chesseval.cli.{args[0]}")
        command.main = lambda args: 0


class _ParseOnly:
    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config):
        options.settings(config)
        return 0
