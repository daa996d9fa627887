"""How soon the sequential gate decides, in simulation and then in real pytest runs.

The model is that of gate_power.py. In the real runs it answers from a server on loopback, after a
delay that varies widely, and every call that the server receives is counted.
"""

import random
import re
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np

from chesseval.stats.sequential import SequentialTest

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.bench import Bench
from tests.support.server import Server
from tests.support.wire import Say

ITEMS, RUNS, LEVEL = 3500, 1000, 0.05
POSITIONS = np.arange(ITEMS) % (ITEMS * 4 // 5)


def answers(rng, drop):
    """Return which items were right in the baseline, and which are right now."""
    chances = rng.beta(0.5, 0.5, POSITIONS.max() + 1)[POSITIONS]
    return rng.random(ITEMS) < chances, rng.random(ITEMS) < chances * (1 - drop / 50)


def simulated(drop, least_drop):
    """Yield for each run whether it failed, and after how many items it ended."""
    rng, sizes = np.random.default_rng([drop, least_drop]), np.bincount(POSITIONS)
    for _ in range(RUNS):
        before, now = answers(rng, drop)
        changes = np.bincount(POSITIONS, now.astype(int) - before)
        test = SequentialTest(LEVEL, least_drop / 100, np.bincount(POSITIONS, before).max())
        asked = 0
        for group in rng.permutation(len(sizes)):
            test.add(float(changes[group]), int(sizes[group]))
            asked += sizes[group]
            if test.is_decided:
                break
        yield test.shows_drop, asked


def real_runs(seeds):
    """Yield the calls of a run with a 10-point drop, without workers and with four."""
    rng = np.random.default_rng(0)
    chances = rng.beta(0.5, 0.5, POSITIONS.max() + 1)[POSITIONS]
    with TemporaryDirectory() as folder, Server() as server:
        bench = Bench(Path(folder))
        rows = (f"q{n},p{POSITIONS[n]},Question {n}.,yes" for n in range(ITEMS))
        bench.write("t.csv", "\n".join(["id,group,question,answer", *rows]))
        spec = server.spec("compat", "name=m", "concurrency=64")
        command = ["run", "fresh", "--tasks=t.csv", f"--model={spec}", "--no-cache", "-q"]

        def run(scale, *options):
            right = rng.random(ITEMS) < chances * scale

            def respond(request):
                number = int(re.search(r"Question (\d+)", request.text)[1])
                delay = 0.02 * random.Random(number).lognormvariate(0, 1)
                return Say(f"FINAL ANSWER: {'yes' if right[number] else 'no'}", delay=delay)

            server.respond, before = respond, len(server.requests)
            process = bench.start(*command, *options, module="chesseval")
            out = process.communicate()[0]
            return out, len(server.requests) - before

        run(1, "--snapshot-update")
        for seed in range(seeds):
            workers = f"-n{4 * (seed % 2)}"
            out, calls = run(0.8, "--gate=sequential", f"--seed={seed}", workers)
            items = int(re.search(r"shown after ([\d,]+)", out)[1].replace(",", ""))
            yield workers, items, calls


if __name__ == "__main__":
    print("| true drop | least drop | fails | items asked: median | nine runs in ten |")
    for least_drop, drops in ((0, (0, 2, 5, 10, 20)), (5, (0, 5, 10))):
        for drop in drops:
            failed, asked = zip(*simulated(drop, least_drop), strict=True)
            middle, high = np.percentile(asked, [50, 90])
            print(
                f"| {drop} | {least_drop} | {np.mean(failed):.1%} | {middle:,.0f} | {high:,.0f} |"
            )
    runs = list(real_runs(20))
    for workers in ("-n0", "-n4"):
        print(workers, "items and calls:", [run[1:] for run in runs if run[0] == workers])
    print("median calls:", median(calls for *_, calls in runs))
