"""xdist's socket workers, as on other machines: a folder each, no key, and none of our files."""

import json
import socket
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from tests.conftest import DATA
from tests.support.wire import Say

# Loopback workers share our disk, so each is made to refuse what another machine would not have.
WORKER = """
import os, runpy, sys

address, *forbidden = sys.argv[1:]

def refuse(event, args):
    if event in ("open", "sqlite3.connect", "os.scandir", "os.listdir", "os.mkdir"):
        if str(args[0]).startswith(tuple(forbidden)):
            raise PermissionError(f"a worker reached for {args[0]}")

sys.addaudithook(refuse)
sys.argv[1:] = [address]
runpy.run_module("execnet.script.socketserver", run_name="__main__")
"""
TASKS = [
    {"id": f"t{n}", "fen": "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1", "answer": "e1e8"}
    | {"question": f"Question {n}: which move mates?"}
    for n in range(8)
]


class Worker:
    def __init__(self, folder, stockfish, *forbidden):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.heard = folder / "heard"
        engine = folder / "engine"
        engine.write_text(f"#!/bin/sh\ntee -a {self.heard} | {stockfish}\n")
        engine.chmod(0o755)
        self.heard.touch()
        self.process = subprocess.Popen(
            [sys.executable, "-u", "-c", WORKER, address, *forbidden],
            cwd=folder,
            env={"PATH": "/usr/bin:/bin", "CHESSEVAL_STOCKFISH": str(engine)},
            stdout=subprocess.PIPE,
        )
        self.process.stdout.readline()
        self.option = f"--tx=socket={address}//chdir={folder}"

    @property
    def searches(self):
        return self.heard.read_text().count("go depth")

    def close(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


@pytest.fixture
def workers(bench, stockfish, tmp_path_factory):
    bench.write("tasks.jsonl", "".join(json.dumps(task) + "\n" for task in TASKS))
    folders = [tmp_path_factory.mktemp("worker") for _ in range(2)]
    with ExitStack() as stack:
        yield [
            stack.enter_context(closing(Worker(folder, stockfish, bench.folder, DATA)))
            for folder in folders
        ]


def spread(workers):
    return "--dist=load", *(worker.option for worker in workers)


def think(request):
    move = "e1e2" if "Question 3" in request.text else "e1e8"
    return Say(f"I see 1. Re7 h6 2. Re8+ Kh7, in {request.text[-600:]}\nFINAL ANSWER: {move}")


def verdicts(session):
    fields = ("suite", "item", "trial", "outcome", "answer", "output_tokens", "data")
    return sorted([result[name] for name in fields] for result in session.results)


def snapshots(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.ambr")}


def analyses(folder):
    with closing(sqlite3.connect(folder / "store.sqlite")) as db:
        return dict(db.execute("SELECT * FROM analyses WHERE key NOT LIKE 'selection %'"))


def test_workers_do_the_analysis_and_change_no_result(bench, server, workers):
    server.respond = think
    bench.write("openings.txt", "e4 e5\nd4 d5\nc4 c5\nf4 f5\n")
    # The workers do not have this file either.
    bench.write("pytest.ini", "[pytest]\nchess_analysis_depth = 2\nchess_check_traces = true")
    run = ("run", "games", "fresh", f"--model={server.spec()}", "--jsonl=out.jsonl")
    run += (f"--tasks={bench.folder}/tasks.jsonl", f"--openings={bench.folder}/openings.txt")
    run += ("--games=4", "--max-plies=4", "--tries=1", "--opponent=random", "--snapshot-update")
    alone = bench.cli(*run, "--dir=alone", "--snapshots=alone")
    bought = len(server.requests)

    together = bench.cli(*run, *spread(workers))
    assert (together.code, len(together.results), len(server.requests)) == (0, 12, 2 * bought)
    assert verdicts(together) == verdicts(alone)
    assert len(snapshots(bench.folder / "alone")) == 2
    assert snapshots(bench.folder / "snapshots") == snapshots(bench.folder / "alone")
    assert analyses(bench.folder / "results") == analyses(bench.folder / "alone")
    assert len(analyses(bench.folder / "results")) == 4 + 4 + 8  # Reviews, turns and answers.
    assert [worker.searches for worker in workers] == [10, 10]


def test_machine_that_goes_away_loses_nothing_and_the_gate_holds(bench, server, workers):
    run = ("run", "--tasks=tasks.jsonl", f"--model={server.spec()}", "--jsonl=out.jsonl")
    assert bench.cli(*run, "--snapshot-update", "--dir=before").code == 0
    server.requests.clear()
    server.respond = lambda request: replace(think(request), hold=True)

    process = bench.start(*run, "--gate=strict", *spread(workers), module="chesseval")
    server.wait_until(lambda: len(server.requests) == len(TASKS))
    workers[0].close()
    server.gate.set()
    session = bench.finish(process)
    assert len(session.results) == bench.stored() == len(server.requests) == len(TASKS)
    assert (session.code, "1 lost, 0 gained" in session.out) == (1, True)


def test_run_that_loses_every_machine_stores_what_it_bought(bench, server, workers):
    server.respond = lambda request: Say(hold=True)
    run = ("run", "--tasks=tasks.jsonl", f"--model={server.spec()}", *spread(workers))
    process = bench.start(*run, module="chesseval")
    server.wait_until(lambda: len(server.requests) == len(TASKS))
    for worker in workers:
        worker.close()
    server.gate.set()
    session = bench.finish(process)
    assert (session.code, bench.stored()) == (2, len(TASKS))
    assert "no worker is left" in session.out
    assert "the same command carries on" in session.out
