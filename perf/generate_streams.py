"""How fast ``chesseval generate`` reads large files, and that its memory does not grow with them.

Usage: python perf/generate_streams.py
"""

import json
import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import zstandard

from chesseval.core.files import read_lines, read_text

DATA = Path(os.environ.get("CHESSEVAL_DATA", "../shared/data"))


def puzzles():
    header, *rows = read_lines(DATA / "lichess" / "puzzles_sample.csv.gz")
    yield header
    for number, row in enumerate(cycle(rows)):
        name, fen, rest = row.split(",", 2)
        yield f"{name}{number},{fen.rpartition(' ')[0]} {number + 1},{rest}"


def evaluations():
    record = json.loads(next(read_lines(DATA / "lichess" / "evals_2_records.jsonl")))
    for number in range(1, 10**9):
        yield json.dumps(record | {"fen": f"{record['fen']} 0 {number}"}) + "\n"


def games():
    game = read_text(DATA / "wild_pgn" / "lichess_evals_clocks.pgn")
    for number in range(10**9):
        yield game.replace("1. e4", f"{{{number}}} 1. e4", 1) + "\n"


def measure(records, size, folder):
    """Return the CPU seconds and the peak megabytes of one run. No two records are the same."""
    path = folder / "source.zst"
    with zstandard.open(path, "wt", encoding="utf-8") as file:
        file.writelines(islice(records(), size))
    command = ["-m", "chesseval", "generate", path, "-o", folder / "out.jsonl", "--force"]
    process = subprocess.Popen(
        [sys.executable, *command], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main():
    with tempfile.TemporaryDirectory() as folder:
        for records, size in ((puzzles, 20_000), (evaluations, 20_000), (games, 5_000)):
            for scale in (size, 10 * size):
                seconds, megabytes = measure(records, scale, Path(folder))
                print(f"{scale:>8,} {records.__name__:<12}{seconds:6.1f} CPU s {megabytes:5.0f} MB")


if __name__ == "__main__":
    main()
