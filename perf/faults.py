"""The fault run: python perf/faults.py [--seed S] [--jobs N] [FAULT ...]

For each fault, pytest processes put questions and games to four protocols on a loopback server,
and the same command is run again until it finishes. Then the server's log, the store and the
reports are held against a clean run's. It needs Stockfish and, for the full disk and the read-only
folder, the right to mount. Exits 1 if a check fails. docs/measurements.md has the table.
"""

import argparse
import signal
import subprocess
import sys
import traceback
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.faults.drill import Clean, Drill
from tests.support.faults.scenarios import SCENARIOS
from tests.support.faults.server import FaultyServer

PROVIDERS = ["anthropic", "openai", "google", "compat"]
HEADS = ["fault", "runs", "requests", "sent again", "failed", "lost", "in doubt", "remark"]


def line(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


@contextmanager
def new_drill(*args):
    with TemporaryDirectory(prefix="chesseval-faults-") as scratch, FaultyServer() as server:
        drill = Drill(Path(scratch, "project"), server, PROVIDERS, *args)
        with closing(drill.bench):
            yield drill


def row(seed, clean, name):
    """Return a fault's cells, or why it has none."""
    try:
        with new_drill(seed, clean) as drill:
            remarks = [SCENARIOS[name](drill)]
            counts = drill.settle()
    except subprocess.CalledProcessError as error:
        return [f"NOT RUN: {error}"]
    except Exception:
        traceback.print_exc()
        return ["FAILED"]
    remarks.append(drill.forgotten and f"no record of {drill.forgotten} calls")
    return [*counts, "; ".join(filter(None, remarks))]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", metavar="FAULT", help=f"of {', '.join(SCENARIOS)}")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int, default=2)
    args = parser.parse_args()
    names, passed = args.faults or list(SCENARIOS), True
    if unknown := set(names) - set(SCENARIOS):
        parser.error(f"unknown faults: {', '.join(unknown)}")
    signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job ignores it.
    with new_drill() as first:
        first.until_finished()
        clean = Clean(first.verdicts(), first.requests())
    line(*HEADS)
    line(*["---"] * len(HEADS))
    line("none", first.runs, first.sent, 0, 0, 0, 0, f"{len(clean.verdicts)} verdicts")
    with ProcessPoolExecutor(args.jobs) as pool:
        for name, cells in zip(names, pool.map(partial(row, args.seed, clean), names), strict=True):
            line(name, *cells)
            passed &= len(cells) > 1
    sys.exit(not passed)


if __name__ == "__main__":
    main()
