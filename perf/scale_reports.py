"""Measure the commands that read results, on two models × 3,500 items and on ten times as many.

    python perf/scale_reports.py [--items 3500 35000] [--trace 300]

The results are made up, and written straight into a store in the temporary folder. Each command
runs in a process of its own, whose wall time and peak memory are printed.
"""

import argparse
import os
import random
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from chesseval import Settings
from chesseval.core.attempt import Attempt, Call, Item, Job, Outcome, Result, Verdict
from chesseval.core.messages import Cost, Fidelity, Reply, Request, Usage
from chesseval.store.records import RunInfo
from chesseval.store.store import Store
from chesseval.suites.fresh.suite import Fresh

PROSE = "Let me look at the position again, and at what each side threatens to do next. "
COMMANDS = {
    "report": "report",
    "table": "table",
    "plot": "plot",
    "compare": "compare made-up-model-00 made-up-model-01",
    "export, JSON Lines": "export -o out.jsonl",
    "export, CSV": "export -o out.csv",
    "export, Markdown": "export -o out.md",
    "site": "site site",
    "merge": "merge results --dir merged",
    "ratings": "ratings games.pgn",
}


def make_up(folder: Path, models: int, items: int, trace: int, first: int = 0) -> None:
    """Write one finished run. Its traces are prose of this length, and no two are the same."""
    names, rng = (
        [f"made-up-model-{n:02}" for n in range(first, first + models)],
        random.Random(first),
    )
    run = RunInfo(f"run{first}", "2026-01-01", "0", "paper", None, 42, 1, status="finished")
    run.models = {name: {"provider": "made-up", "model": name} for name in names}
    run.sizes, run.variants = {"fresh": items}, {"fresh": {}}
    run.planned = {name: {"fresh": items} for name in names}
    prose = "".join(islice(cycle(PROSE), trace))
    with closing(Store(folder)) as store:
        store.save_run(run)
        for name in names:
            skill = rng.uniform(0.1, 0.95)
            cost = Cost(10 ** (3 * skill - 4.5 + rng.random()), "computed")
            for item in questions(items):
                right = rng.random() < skill ** (0.3 + int(item.task_type[-2:]) % 7 / 3)
                answer = item.expected if right else "a1a1"
                outcome = Outcome.CORRECT if right else Outcome.WRONG
                reply = Reply(f"FINAL ANSWER: {answer}", usage=Usage(300, 900), cost=cost)
                thought = f"{rng.randrange(10**9)} {prose}"[:trace]
                reply = replace(reply, trace=thought, fidelity=Fidelity.FULL_TEXT)
                job = Job("fresh", item.id, name, 1)
                save(store, run.id, job, item, reply, Verdict(outcome, answer))


def questions(number: int) -> Iterator[Item]:
    """The shipped questions, repeated under new ids, in 50 task types. Each is its own group."""
    for n, item in enumerate(islice(cycle(Fresh(Settings()).items()), number)):
        kind = {"task_type": f"type_{n % 50:02}", "category": f"Part {n % 50 // 10}"}
        yield replace(item, id=f"q{n:04}", group="", **kind)


def save(store: Store, run: str, job: Job, item: Item, reply: Reply, verdict: Verdict) -> None:
    request = Request.of(item.prompt)
    key = job.model + job.item
    call = store.begin_call(run, key, job.model, request)
    store.answer_call(call, key, run, reply)
    attempt = Attempt(job, item, (Call(call, job.model, request, reply, cached=False),))
    store.save(run, [attempt], [Result.of(attempt, verdict, verdict, None)])


def made_up_games(number: int) -> Iterator[str]:
    """As many games as there are items, with a player for every fifty."""
    rng = random.Random(0)
    for _ in range(number):
        white, black = rng.sample(range(number // 50), 2)
        result = rng.choice(["1-0", "0-1", "1/2-1/2"])
        yield f'[White "p{white}"]\n[Black "p{black}"]\n[Result "{result}"]\n\n1. e4 {result}\n\n'


def measure(folder: Path, *arguments: str) -> tuple[float, float]:
    """Return the seconds of wall time and the peak MiB of a ``chesseval`` command."""
    command = [sys.executable, "-m", "chesseval", *arguments]
    began = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"chesseval {' '.join(arguments)} failed")
    return time.perf_counter() - began, used.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, nargs=2, default=[3500, 35_000])
    parser.add_argument("--trace", type=int, default=300, help="characters of each trace")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        folders = [Path(scratch, name) for name in ("few", "many")]
        for folder, items in zip(folders, args.items, strict=True):
            make_up(folder / "results", 2, items, args.trace)
            (folder / "games.pgn").write_text("".join(made_up_games(items)))
        print("| command | {:,} items | {:,} items | times as much |".format(*args.items))
        print("|---|--:|--:|--:|")
        for name, command in COMMANDS.items():
            few, many = (measure(folder, *command.split()) for folder in folders)
            cells = ["{:.1f} s, {:.0f} MiB".format(*used) for used in (few, many)]
            growth = f"{many[0] / few[0]:.1f}, {many[1] / few[1]:.1f}"
            print(f"| {' | '.join([name, *cells, growth])} |", flush=True)


if __name__ == "__main__":
    main()
