"""Time the site of 16 models × 3,500 items: its build, and its pages in headless Chromium.

    python perf/site_speed.py FOLDER [--models 16] [--items 3500] [--trace 300]

The results are made up, and written straight into a store in FOLDER, where they are kept for the
next time. To see that memory does not follow the traces, run it with two values of --trace.
"""

import argparse
import os
import shutil
import statistics
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import sync_playwright
from scale_reports import make_up, measure

from chesseval.store.store import Store

LOADS = 5


def time_builds(results: Path, site: Path, args: argparse.Namespace) -> None:
    """Of a copy, which has no stored checks of its traces, and again with one more model."""
    shutil.rmtree(site, ignore_errors=True)
    with TemporaryDirectory() as scratch:
        copy = shutil.copytree(results, Path(scratch, "results"))
        seconds, memory = measure(Path(scratch), "site", str(site.resolve()))
        size = sum(path.stat().st_size for path in site.rglob("*") if path.is_file()) / 2**20
        print(f"build: {seconds:.1f} s, largest process {memory:.0f} MiB, site {size:.0f} MiB")
        make_up(copy, 1, args.items, args.trace, first=args.models)
        seconds, _ = measure(Path(scratch), "site", str(site.resolve()))
        print(f"with one more model: {seconds:.1f} s")


def time_pages(site: Path) -> None:
    """From the start of navigation to the first frame after the page was drawn, with no cache."""
    pages = {
        "home": "",
        "model": "model?suite=fresh&model=made-up-model-00",
        "item": "item?suite=fresh&id=q0001",
        "all models fail": "compare?suite=fresh&where=all",
        "a search of every trace": "search?q=nowhere",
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
        make_up(results, args.models, args.items, args.trace)
    time_builds(results, args.folder / "site", args)
    time_pages(args.folder / "site")


if __name__ == "__main__":
    main()
