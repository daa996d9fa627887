"""One command on one results folder, run until it finishes, and the audit of what it bought."""

import io
import json
import os
import random
import shutil
import signal
import sqlite3
import time
from collections import Counter
from contextlib import closing, redirect_stderr, redirect_stdout
from tempfile import TemporaryDirectory
from typing import NamedTuple

from chesseval import cli
from tests.support.bench import BENCHMARKS, Bench
from tests.support.faults.server import TAG, tag_of

MOST_RUNS = 8
GAMES = ["--chess-games=2", "--chess-max-plies=16", "--chess-prompt=arena"]


class Clean(NamedTuple):
    """What a run without faults gave, and how often it sent each request."""

    verdicts: list
    requests: Counter


class Row(NamedTuple):
    """What a drill cost. ``twice`` is how many more requests it sent than the clean run."""

    runs: int
    requests: int
    twice: int
    failed: int
    lost: int
    in_doubt: int


def command(*args):
    """Run ``chesseval`` in this process, and return its exit status and all that it printed."""
    out = io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True)
    with redirect_stdout(out), redirect_stderr(out):
        code = cli.main(list(map(str, args)))
    return code, out.buffer.getvalue().decode()


class Drill:
    """Runs one command against a faulty server, and audits the store after each run."""

    def __init__(self, folder, server, providers, seed=0, clean=None, *, items=30, games=GAMES):
        folder.mkdir()
        self.server, self.clean, self.chance = server, clean, random.Random(seed)
        self.bench = Bench(folder).toy(items)
        self.bench.env |= {"XDG_STATE_HOME": str(folder / "state"), "TOY_KEY": "sk-toy-0123456789"}
        self.results = folder / "results"
        keys = "price_in=1", "price_out=5"
        self.args = [f"--chess-model={server.spec(provider, *keys)}" for provider in providers]
        self.args += ["--chess-concurrency=4", "--chess-jsonl=out.jsonl", *games]
        if games:
            shutil.copy(BENCHMARKS / "test_games.py", folder)
        self.runs = 0
        self.forgotten = 0
        """How many requests there are whose very record the fault destroyed."""
        self.kept = Counter()
        self._first = self._audited = len(server.requests)
        server.fault = None
        server.refused.clear()

    @property
    def sent(self):
        return len(self.server.requests) - self._first

    def start(self, **popen):
        self.runs += 1
        return self.bench.start(*self.args, **popen)

    def start_and_wait(self, requests, **popen):
        """Start a run, and return when it has sent so many requests, or has ended."""
        goal, process = self.sent + requests, self.start(**popen)
        self.server.wait_until(lambda: self.sent >= goal or process.poll() is not None)
        return process

    def finish(self, process, *, audit=True):
        out = process.communicate(timeout=240)[0]
        for sign in ("Traceback", "INTERNALERROR", "Exception ignored", "never retrieved"):
            assert sign not in out, out
        assert not any(line.startswith("E   ") for line in out.splitlines()), out
        if audit:
            self.audit()
        return process.returncode, out

    def run(self, **options):
        return self.finish(self.start(), **options)

    def kill(self, process):
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        return self.finish(process)

    def stored(self):
        """Count the stored replies by request. A copy is read, so that the log stays as it is."""
        with TemporaryDirectory() as scratch:
            for path in self.results.glob("store.sqlite*"):
                shutil.copy(path, scratch)
            with closing(sqlite3.connect(f"{scratch}/store.sqlite")) as db:
                if not db.execute("PRAGMA user_version").fetchone()[0]:
                    return Counter()
                rows = db.execute("SELECT reply FROM calls WHERE state = 'answered'").fetchall()
        return Counter(tag for (reply,) in rows for tag in TAG.findall(reply.decode()))

    def audit(self):
        """No reply that was stored at the last audit has gone, or has been asked for since."""
        time.sleep(0.05)  # For the last requests of a killed run to arrive.
        stored, since = self.stored(), self.server.requests[self._audited :]
        assert not self.kept - stored, f"stored replies were lost: {self.kept - stored}"
        if self.clean:
            again = [t for t in map(tag_of, since) if self.kept[t] >= self.clean.requests[t]]
            assert not again, f"stored replies were bought again: {again}"
        self.kept, self._audited = stored, len(self.server.requests)

    def salvage(self):
        """Do as the error says. Return how many of the stored replies could not be read."""
        damaged = self.results.rename(self.results.with_name("damaged"))
        code, out = command("salvage", damaged, self.results)
        assert code == 0, out
        gone, self.kept = self.kept - self.stored(), self.stored()
        with closing(sqlite3.connect(self.results / "store.sqlite")) as db:
            query = "SELECT count(*) FROM calls WHERE model NOT LIKE 'opponent %'"
            (known,) = db.execute(query).fetchone()
        self.forgotten = max(0, self.sent - known)
        return gone.total()

    def until_finished(self):
        for _ in range(MOST_RUNS):
            code, out = self.run()
            if code == 0:
                return
        raise AssertionError(f"it never finished:\n{out}")

    def verdicts(self):
        lines = (self.bench.folder / "out.jsonl").read_bytes().splitlines()
        fields = ("suite", "item", "model", "outcome", "detail", "answer", "cost_usd", "data")
        return sorted(json.dumps([json.loads(line)[name] for name in fields]) for line in lines)

    def requests(self):
        return Counter(map(tag_of, self.server.requests[self._first :]))

    def report(self, *args):
        code, out = command("report", "--json", "--dir", self.results, *args)
        assert code == 0, out
        return json.loads(out)

    def spending(self, *args):
        """Of the models on the server, which the opponent is not."""
        return [m for m in self.report(*args)["spending"] if not m["model"].startswith("opponent ")]

    def settle(self):
        """Run until it finishes, and hold the outcome against the clean run and the server."""
        self.until_finished()
        assert self.verdicts() == self.clean.verdicts, "the verdicts differ from the clean run's"
        assert self.stored() == self.clean.requests, "the store has not each reply once"
        twice = (self.requests() - self.clean.requests).total()
        runs = self.report("--list")["runs"]
        reports = [self.spending("--run", run["id"]) for run in runs]
        failed = sum(model["failed"] for report in reports for model in report)
        spending = self.spending()
        lost = sum(model["lost"] for model in spending)
        in_doubt = sum(model["in_doubt"] for model in spending)
        row = Row(self.runs, self.sent, twice, failed, lost, in_doubt)
        # A call that was killed or timed out before it left is counted too.
        assert failed <= twice <= failed + lost + in_doubt + self.forgotten, row
        assert failed <= self.server.refused.total(), "a billed call is reported as unbilled"
        return row
