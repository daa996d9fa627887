"""Real pytest sessions, in processes of their own, on a small suite."""

import json
import os
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support import forks

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"

TOY_SUITE = """
import os

import chesseval
from chesseval import Form, Item, Outcome, Verdict
from chesseval.toolkit import unfinished


class Toy(chesseval.Suite):
    def items(self):
        for number in range(int(os.environ["TOY_ITEMS"])):
            kind = ("mates", "forks")[number % 2]
            yield Item(
                f"q{number:03}", f"Question {number}.", "e1e8", kind, kind.title(),
                fen="6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1", form=Form.MOVE,
            )

    def grade(self, attempt):
        outcome = Outcome.CORRECT if attempt.answer == "e1e8" else Outcome.WRONG
        message = f"answered {attempt.answer}"
        return unfinished(attempt) or Verdict(outcome, attempt.answer, "e1e8", message=message)


@chesseval.hookimpl
def chesseval_suites():
    return {"toy": Toy}
"""
TOY_TEST = """
import pytest

from chesseval import assert_correct


@pytest.mark.chess_suite("toy")
def test_toy(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
"""


def _as_main(words):
    """Do what ``python -m`` does."""
    sys.argv = words
    sys.path.insert(0, str(Path.cwd()))
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8")
    runpy.run_module(words[0], run_name="__main__")


class Session:
    """A command that has ended: its exit code, what it printed, and its ``--chess-jsonl``."""

    def __init__(self, code, out, jsonl):
        self.code, self.out = code, out
        lines = jsonl.read_text("utf-8").split("\n") if jsonl.exists() else []
        self.results = sorted(map(json.loads, filter(None, lines)), key=lambda r: r["item"])
        print(self.out)

    @property
    def outcomes(self):
        return {result["item"]: result["outcome"] for result in self.results}


class Bench:
    """A project folder. ``toy(n)`` fills it with a suite of n questions whose key is e1e8."""

    def __init__(self, folder):
        self.folder = folder
        self.env = {"TOY_ITEMS": "4", "COLUMNS": "200", "PYTHONIOENCODING": "utf-8"}
        self.env["PYTEST_ADDOPTS"] = "-p no:hypothesispytest"  # It would add half a second.
        self.processes = []

    def toy(self, items=4):
        self.env["TOY_ITEMS"] = str(items)
        self.write("conftest.py", TOY_SUITE)
        self.write("test_toy.py", TOY_TEST)
        return self

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")
        return path

    def start(self, *args, module="pytest", **popen):
        """Start a real ``python -m module``, to send it signals. ``finish`` waits for it."""
        options = {"cwd": self.folder, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = subprocess.Popen(
            [sys.executable, "-m", module, *map(str, args)],
            env=os.environ | self.env,
            encoding="utf-8",
            start_new_session=True,
            **options | popen,
        )
        self.processes.append(process)
        return process

    def finish(self, process, jsonl="out.jsonl"):
        out = process.communicate(timeout=240)[0]
        return Session(process.returncode, out, self.folder / jsonl)

    def run(self, *args, models=()):
        """Run pytest, with ``--chess-jsonl`` so that the session has its ``results``."""
        (self.folder / "out.jsonl").unlink(missing_ok=True)
        models = [f"--chess-model={model}" for model in models]
        return self._complete("pytest", "--chess-jsonl=out.jsonl", *models, *args)

    def cli(self, *args):
        """Run the ``chesseval`` command."""
        return self._complete("chesseval", *args)

    def summary(self):
        """The latest run's summary.json."""
        paths = (self.folder / "results" / "runs").glob("*/summary.json")
        return json.loads(max(paths, key=lambda path: path.stat().st_mtime_ns).read_bytes())

    def stored(self, state="answered"):
        """How many calls the store has in this state."""
        with closing(sqlite3.connect(self.folder / "results" / "store.sqlite")) as db:
            return db.execute("SELECT count(*) FROM calls WHERE state = ?", [state]).fetchone()[0]

    def _complete(self, module, *args):
        if any(name.startswith("PYTHON") for name in self.env.keys() - {"PYTHONIOENCODING"}):
            return self.finish(self.start(*args, module=module))  # Only a new Python reads those.
        with TemporaryDirectory() as scratch:
            log, words = Path(scratch, "log"), [module, *map(str, args)]
            code = forks.run(
                _as_main, words, folder=self.folder, env=os.environ | self.env, log=log
            )
            return Session(code, log.read_text("utf-8"), self.folder / "out.jsonl")

    def close(self):
        for process in self.processes:
            if process.poll() is None:
                process.kill()
                process.communicate()
