"""Time the site of 16 models × 3,500 items: its build, and its pages in headless Chromium.

    python perf/site_speed.py FOLDER [--models 16] [--items 3500] [--trace 300]

The results are made up, and written straight into a store in FOLDER, where they are kept for the
next time. To see that memory does not follow the traces, run it with two values of --trace.
"""

import argparse
import os
import random
import resource
import shutil
import statistics
import subprocess
import sys
import time
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path

from msgspec.structs import replace
from playwright.sync_api import sync_playwright

from chesseval.core.attempt import Attempt, Call, Item, Job, Outcome, Verdict
from chesseval.core.reply import Cost, Fidelity, Reply, Usage
from chesseval.core.request import Request
from chesseval.core.result import Result
from chesseval.core.settings import Settings
from chesseval.runner.records import RunInfo
from chesseval.runner.store import Store
from chesseval.suites.fresh import Fresh

PROSE = "Let me look at the position again, and at what each side threatens to do next. "
LOADS = 5


def items(number: int) -> list[Item]:
    """The shipped questions, repeated under new ids, in 50 task types."""
    return [
        replace(item, id=f"q{n:04}", task_type=f"type_{n % 50:02}", category=f"Part {n % 50 // 10}")
        for n, item in enumerate(islice(cycle(Fresh(Settings()).items()), number))
    ]


def fill(store: Store, models: int, questions: list[Item], trace: str) -> None:
    names, rng = [f"made-up-model-{n:02}" for n in range(models)], random.Random(0)
    run = RunInfo("run", "2026-01-01", "0", "paper", None, 42, 1, status="finished")
    run.models = {name: {"provider": "made-up", "model": name} for name in names}
    run.sizes, run.variants = {"fresh": len(questions)}, {"fresh": {}}
    run.planned = {name: {"fresh": len(questions)} for name in names}
    store.save_run(run)
    for name in names:
        skill = rng.uniform(0.1, 0.95)
        cost = Cost(10 ** (3 * skill - 4.5 + rng.random()), "computed")
        for item in questions:
            right = rng.random() < skill ** (0.3 + int(item.task_type[-2:]) % 7 / 3)
            answer = item.expected if right else "a1a1"
            outcome = Outcome.CORRECT if right else Outcome.WRONG
            reply = Reply(f"FINAL ANSWER: {answer}", usage=Usage(300, 900), cost=cost)
            reply = replace(reply, trace=trace, fidelity=Fidelity.FULL_TEXT)
            save(store, Job("fresh", item.id, name, 1), item, reply, Verdict(outcome, answer))


def save(store: Store, job: Job, item: Item, reply: Reply, verdict: Verdict) -> None:
    request = Request.of(item.prompt)
    key = job.model + job.item
    call = store.begin_call("run", key, job.model, request)
    store.answer_call(call, key, "run", reply)
    attempt = Attempt(job, item, (Call(call, job.model, request, reply, cached=False),))
    store.save("run", [attempt], [Result.of(attempt, verdict, verdict, None)])


def time_build(results: Path, site: Path) -> None:
    started = time.perf_counter()
    subprocess.run([sys.executable, "-m", "chesseval", "site", site, "--dir", results], check=True)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    size = sum(path.stat().st_size for path in site.rglob("*") if path.is_file())
    print(
        f"build: {time.perf_counter() - started:.0f} s, {used.ru_utime + used.ru_stime:.0f} s CPU"
    )
    print(f"  peak memory {used.ru_maxrss / 1024:.0f} MiB, site {size / 2**20:.0f} MiB")


def time_pages(site: Path) -> None:
    """From the start of navigation to the first frame after the page was drawn, with no cache."""
    pages = {
        "home": "",
        "model": "model?suite=fresh&model=made-up-model-00",
        "item": "item?suite=fresh&id=q0001",
    }
    painted = """new Promise((done) => requestAnimationFrame(function wait() {
        if (!document.querySelector("main[aria-busy=false]")) requestAnimationFrame(wait);
        else setTimeout(() => done(performance.now()));
    }))"""
    chromium = shutil.which(os.environ.get("CHESSEVAL_CHROMIUM", "chromium"))
    with (
        sync_playwright() as api,
        closing(api.chromium.launch(executable_path=chromium)) as browser,
    ):
        for name, address in pages.items():
            times = []
            for _ in range(LOADS):
                with closing(browser.new_page()) as page:
                    page.goto(f"{site.resolve().as_uri()}/index.html#/{address}")
                    times.append(page.evaluate(painted))
            print(f"{name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", type=int, default=16)
    parser.add_argument("--items", type=int, default=3500)
    parser.add_argument("--trace", type=int, default=300, help="characters of each trace")
    args = parser.parse_args()
    results = args.folder / f"results-{args.models}-{args.items}-{args.trace}"
    if not Store.exists(results):
        trace = "".join(islice(cycle(PROSE), args.trace))
        with closing(Store(results)) as store:
            fill(store, args.models, items(args.items), trace)
    time_build(results, args.folder / "site")
    time_pages(args.folder / "site")


if __name__ == "__main__":
    main()
