"""Time the game index: its build, its opening and its queries.

    python perf/coach_index_speed.py PGN_FOLDER INDEX_FOLDER [--everyone] [--no-build]

The five players' own moves are indexed, or with --everyone their opponents' too. The positions
that are asked come from those games; half are mirrored, so that few of those are in the index.
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from coach_index_hits import PLAYERS, questions, split

from chesseval.coach.index import GameIndex
from chesseval.coach.index.table import FILE


def time_build(args):
    players = [] if args.everyone else [f"--player={name}" for name in PLAYERS]
    command = ["coach", "index", args.pgn, "--folder", args.index, *players]
    start = time.perf_counter()
    process = subprocess.Popen([Path(sys.executable).with_name("chesseval"), *command])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the build failed")
    print(
        f"build: {time.perf_counter() - start:.1f} s, {usage.ru_utime + usage.ru_stime:.1f} s of "
        f"CPU, {usage.ru_maxrss / 1024:.0f} MB of memory, "
        f"{(args.index / FILE).stat().st_size / 2**20:.0f} MB on disk"
    )


def report(name, function, calls):
    walls, cpus = [], []
    for arguments in calls:
        wall, cpu = time.perf_counter(), time.process_time()
        function(*arguments)
        walls.append(1000 * (time.perf_counter() - wall))
        cpus.append(1000 * (time.process_time() - cpu))
    for clock, times in ("wall", walls), ("CPU", cpus):
        p99 = statistics.quantiles(times, n=100, method="inclusive")[98]
        print(
            f"{name}, {len(times)} times, {clock}: median {statistics.median(times):.1f} ms, "
            f"99th percentile {p99:.1f} ms, worst {max(times):.1f} ms"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pgn", type=Path)
    parser.add_argument("index", type=Path)
    parser.add_argument("--everyone", action="store_true")
    parser.add_argument("--no-build", action="store_true", help="time the index that is there")
    args = parser.parse_args()
    if not args.no_build:
        time_build(args)
    report("open", GameIndex, [(args.index,)] * 5)
    asked = [q for phase in questions(split(args.pgn)[1][::4], 300).values() for q in phase]
    positions = [(board, q.player) for q in asked for board in (q.board, q.board.mirror())]
    index = GameIndex(args.index)
    report("query", index.query, [(board,) for board, _ in positions])
    report("query of one player", index.query, positions)


if __name__ == "__main__":
    main()
