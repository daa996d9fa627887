"""Measure chesseval beside Inspect and a bare SDK loop: python perf/speed [PART ...]

Each runs in turn, in a process of its own, against one loopback server. It needs ChessQA's
questions, a quiet machine, and about twenty minutes. docs/measurements.md has the results.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from functools import partial
from pathlib import Path
from typing import NamedTuple

HERE = Path(__file__).parent
ITEMS = 3500
WIDTH = 256
WITHOUT_US = ("-p", "no:chesseval")
PARTS = ["peers", "start", "reasoning", "crowd", "streams", "scale"]
SDKS = {"compat": "chat", "openai": "openai", "anthropic": "anthropic", "google": "google"}

EXPORT = """
import json
from chesseval.suites.chessqa.questions import load
for item in load():
    print(json.dumps({"id": item.id, "input": item.prompt, "target": item.expected}))
"""
PLAIN_TESTS = """
import pytest

@pytest.mark.parametrize("number", range({}))
def test_nothing(number):
    pass
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float
    first_call: float
    """Seconds from the start until the server had a request."""
    requests: int


class Bench:
    def __init__(self, folder, url, repeats):
        self.folder, self.url, self.repeats = folder, url, repeats
        self._folders = 0
        # Users' installs keep their bytecode.
        self.env = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
        self.env |= {f"{maker}_API_KEY": "none" for maker in ("OPENAI", "ANTHROPIC", "GOOGLE")}

    def measure(self, *command):
        with (self.folder / "output.txt").open("w+") as output:
            self.served()
            began = time.time()
            process = subprocess.Popen(
                list(map(str, command)), cwd=self.folder, env=self.env, stdout=output, stderr=output
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall, process.returncode = time.time() - began, status
            if status:
                output.seek(0)
                sys.exit(f"{command} failed:\n{output.read()[-3000:]}")
        self.seen = self.served()
        cpu, first_call = usage.ru_utime + usage.ru_stime, (self.seen["first_at"] or began) - began
        return Cost(wall, cpu, usage.ru_maxrss * 1024 / 1e6, first_call, self.seen["requests"])

    def chesseval(self, model, *options, results=None, provider="compat"):
        self._folders += 1
        url = f"{self.url}/v1" if provider in ("compat", "openai") else self.url
        spec = f"{provider}/{model},base_url={url},price_in=1,price_out=5"
        results = results or f"results-{self._folders}"
        return self.measure(
            *(sys.executable, "-m", "chesseval", "run", "chessqa", "--model", spec),
            *("--dir", results, *options),
        )

    def pytest(self, tests, *options):
        (self.folder / f"test_{tests}.py").write_text(PLAIN_TESTS.format(tests))
        return self.measure(sys.executable, "-m", "pytest", f"test_{tests}.py", *options)

    def served(self):
        with urllib.request.urlopen(f"{self.url}/stats") as response:
            return json.load(response)

    def compare(self, runs, repeats=None, requests=None):
        """Print each run's medians, and their ratio to the first's. The runs take turns."""
        costs = {name: [] for name in runs}
        for _ in range(repeats or self.repeats):
            for name, run in runs.items():
                costs[name].append(run())
                if requests is not None and (seen := costs[name][-1].requests) != requests:
                    sys.exit(f"{name} made {seen} requests, not {requests}")
        medians = {
            name: Cost(*map(statistics.median, zip(*each, strict=True)))
            for name, each in costs.items()
        }
        first = next(iter(medians.values()))
        for name, cost in medians.items():
            walls = sorted(each.wall for each in costs[name])
            print(
                f"{name:40} wall {cost.wall:6.2f} s ({walls[0]:.2f}-{walls[-1]:.2f}) "
                f"{cost.wall / first.wall:5.2f}x  CPU {cost.cpu:6.2f} s "
                f"{cost.cpu / first.cpu:5.2f}x  {cost.megabytes:5.0f} MB  "
                f"first call {cost.first_call:.2f} s",
                flush=True,
            )
        print()


def peers(bench, args):
    questions = bench.folder / "questions.jsonl"
    questions.write_bytes(subprocess.check_output([sys.executable, "-c", EXPORT]))
    model = f"wait{args.wait}"
    for provider in args.providers:
        bare = (
            sys.executable,
            HERE / "bare.py",
            SDKS[provider],
            questions,
            bench.url,
            model,
            WIDTH,
        )
        runs = {
            f"bare loop, {SDKS[provider]}": partial(bench.measure, *bare),
            f"chesseval, {provider}/": partial(bench.chesseval, model, provider=provider),
        }
        bench.compare(runs, requests=ITEMS)
    task = questions, f"{bench.url}/v1", model, WIDTH
    if not args.no_inspect:
        python = inspect_python(args.inspect_venv)
        runs = {"Inspect": lambda: bench.measure(python, HERE / "with_inspect.py", *task)}
        bench.compare(runs, repeats=1, requests=ITEMS)


def inspect_python(venv):
    python = venv.absolute() / "bin" / "python"
    if not python.exists():
        subprocess.check_call([sys.executable, "-m", "venv", venv])
        subprocess.check_call([python, "-m", "pip", "install", "-q", "inspect-ai", "openai"])
    version = "from importlib.metadata import version; print('Inspect', version('inspect-ai'))"
    subprocess.check_call([python, "-c", version])
    return python


def start(bench, args):
    bench.chesseval("wait0", results="cached")
    runs = {
        "pytest alone, 3,500 empty tests": lambda: bench.pytest(ITEMS, *WITHOUT_US),
        "chesseval, all cached": lambda: bench.chesseval("wait0", results="cached"),
    }
    bench.compare(runs, requests=0)
    bench.compare({"collect -k smoke": lambda: bench.chesseval("wait0", "--co", "-k", "smoke")})
    runs = {
        "one unrelated test, without the plugin": lambda: bench.pytest(1, *WITHOUT_US),
        "one unrelated test, with it": lambda: bench.pytest(1),
    }
    bench.compare(runs, repeats=21)


def reasoning(bench, args):
    """256 streams of 100 events a second, for ten seconds, beside the same calls without them."""
    for provider in args.providers:
        runs = {
            f"{provider}/ {model}": partial(
                bench.chesseval, model, "--limit", WIDTH, provider=provider
            )
            for model in ("wait10", "wait0-think1000-paced")
        }
        bench.compare(runs, repeats=1, requests=WIDTH)


def crowd(bench, args):
    cost = bench.chesseval("wait5", "--concurrency", 1000)
    print(f"1,000 in flight: {bench.seen}, {cost}\n")


def streams(bench, args):
    """Each round of 256 streams leaves more traces stored, and must need no more memory."""
    runs = {
        f"{size * 50} replies of 30,000 events": lambda size=size: bench.chesseval(
            "wait3-think30000", "--sample", size
        )
        for size in (6, 12)
    }
    bench.compare(runs, repeats=1)


def scale(bench, args):
    runs = {
        f"{ITEMS * trials:,} items{state}": lambda trials=trials: bench.chesseval(
            "wait0", "--trials", trials, results=f"scale-{trials}"
        )
        for trials in (1, 10)
        for state in ("", ", cached")
    }
    for tests in (ITEMS, 10 * ITEMS):
        runs[f"pytest alone, {tests:,}"] = lambda tests=tests: bench.pytest(tests, *WITHOUT_US)
    bench.compare(runs, repeats=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(PARTS)}")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--wait", default="1", help="seconds that a reply takes, for the peers")
    parser.add_argument("--providers", nargs="*", choices=SDKS, default=list(SDKS))
    parser.add_argument("--inspect-venv", type=Path, default=Path(".tools/inspect"))
    parser.add_argument("--no-inspect", action="store_true")
    args = parser.parse_args()
    parts = {part.__name__: part for part in (peers, start, reasoning, crowd, streams, scale)}
    command = [sys.executable, HERE / "server.py"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdout=subprocess.PIPE) as server,
    ):
        try:
            url = f"http://127.0.0.1:{int(server.stdout.readline())}"
            for name in args.parts or PARTS:
                parts[name](Bench(Path(folder), url, args.repeats), args)
        finally:
            server.terminate()


main()
