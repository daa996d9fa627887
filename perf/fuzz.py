"""Fuzz every reader: python perf/fuzz.py [--seed S] [--cases N] [--runs N] [READER...]

Spoiled samples must raise nothing but the reader's own errors. Then random runs of one repeated
part are timed at 19,000 characters, and the slowest of them, with those that are aimed at known
weak spots, at a megabyte and just under each size limit. Exits 1 on a stray error or a slow case.
"""

import argparse
import random
import signal
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests.support.fuzz import Run
from tests.support.readers import FEN, READERS, SMULLYAN

MEGABYTE = 1_000_000
PROBE = 19_000
"""Just under the limit on a cell. A file is also tried with this many characters in each row."""
UNDER_A_LIMIT = 199_000
SLOW = 30
"""CPU seconds. A megabyte of legal moves takes some of that, and quadratic work far more."""
PROMOTED = 2

SHUFFLE = "Nf3 Nf6 Ng1 Ng8 "
_REPLY = [Run("", "FINAL ANSWER: *\n"), Run("FINAL ANSWER:", "\n"), Run("FINAL ANSWER: ", "(")]
_EVENTS = [Run("", "|", "x"), Run("", "e4 x "), Run("", SHUFFLE), Run("", "(abc")]
AIMED = {
    "final_answer": [*_REPLY, Run("", "\\boxed{")],
    "paper scoring": [*_REPLY, Run("", "The final answer is \\boxed{")],
    "audited scoring": [*_REPLY, Run("FINAL ANSWER:\n", "a1\n"), Run("FINAL ANSWER: ", "a1>", "x")],
    "assert_set": [Run("", "a,"), Run("", "\\text{")],
    "read_move": [*_REPLY, Run("", "make_move ")],
    "a game's reply": [Run("", "["), Run("", "1. e4 ")],
    "UCI position": [Run("position fen ", " moves ", "\n")],
    "assert_events": _EVENTS,
    "assert_event_set": [*_EVENTS, Run("Retracting: ", "Kb3-c3 ")],
    "assert_replay": _EVENTS,
    "retro submission": [Run("answer:\n" * 20, "a "), Run(' {"a":' * 400 + "[", "1,")],
    "retro judge": [Run(' {"a":' * 400 + "[", "1,"), Run("", "{ ")],
    "reasoning trace": [Run("", "Nd4 Kd7 Nf3 Ke8 "), Run("", "The rook on d1. "), Run("", "(e6 ")],
    "model spec": [Run("hf/m,", "a=b,"), Run("hf/m,extra_body=", '{"a":')],
    "tasks: JSON Lines": [Run("", "\n"), Run('{"fen":"start","bm":"', SHUFFLE, '"}\n')],
    "tasks: JSON": [Run("", "["), Run('{"fen":"start","bm":"e4","a":[', "1,", "1]}")],
    "tasks: CSV": [Run("", "a,"), Run("fen,bm\n", '"'), Run("fen,bm\nstart,", SHUFFLE, "\n")],
    "tasks: EPD": [Run(f"{FEN} bm O-O; c0 ", '\\"', "\n"), Run("", "a/")],
    "retro problems": [Run(f"kind,placement,solution\nset,{SMULLYAN},", "Kb3xPc3+ ", "\n")],
    "PGN": [Run("1. e4 ", "("), Run("1. e4 ", "(d4)"), Run("1. ", SHUFFLE), Run("", '[A "')],
    "generate's sources": [Run("1. ", SHUFFLE), Run("1. e4 {", "1", "} *\n")],
    "openings": [Run("", "/"), Run("1. ", SHUFFLE), Run("", "e4\n")],
}


class TooSlow(BaseException):
    pass


def give_up(*_):
    raise TooSlow


def timed(reader, given, folder, strays):
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, SLOW)
    try:
        reader.check(given, folder)
    except TooSlow:
        return float("inf")
    except Exception as error:
        strays.setdefault(type(error), f"{error!a:.200} on {given!a:.400}")
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - start


def large_texts(run, reader):
    yield "1 MB", run.text(MEGABYTE)
    yield "199 kB", run.text(UNDER_A_LIMIT)
    if reader.takes_file:
        yield "1 MB in rows", run.text(PROBE) * (MEGABYTE // PROBE)


def fuzz(name, args, folder):
    """Print the reader's slowest case and its stray errors, and return whether all is well."""
    reader, rng, strays = READERS[name], random.Random(f"{args.seed} {name}"), {}
    for _ in range(args.cases):
        timed(reader, reader.spoiled(rng), folder, strays)
    runs = [Run.within(rng.choice(reader.samples), rng) for _ in range(args.runs)]
    runs.sort(key=lambda run: -timed(reader, run.text(PROBE), folder, strays))
    seconds, size, run = max(
        (timed(reader, text, folder, strays), size, run)
        for run in runs[:PROMOTED] + AIMED.get(name, [])
        for size, text in large_texts(run, reader)
    )
    print(f"{name:20}{seconds:6.2f} s  {size}: {run}", *strays.values(), sep="\n    ", flush=True)
    return seconds < SLOW and not strays


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", help="parts of their names")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=2000, help="spoiled samples for each reader")
    parser.add_argument("--runs", type=int, default=60, help="random runs for each reader")
    args = parser.parse_args()
    signal.signal(signal.SIGPROF, give_up)
    names = [name for name in READERS if any(part in name for part in args.readers or [""])]
    with TemporaryDirectory() as folder:
        passed = [fuzz(name, args, Path(folder)) for name in names]
    print(f"{sum(passed)}/{len(passed)} readers pass, in {time.process_time():.0f} CPU seconds")
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
