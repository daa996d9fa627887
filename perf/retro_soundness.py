"""Soundness of the retro engine: a move that was really played is never refuted.

Usage: python perf/retro_soundness.py [POSITIONS]

Half of the positions come from the grandmaster games and half from seeded random games. The
published proof games, whose budgets are the tightest, come on top. Exits 1 on any failure.
"""

import os
import sys
import time
from itertools import count
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.soundness import failures, grandmaster_games, published_games, random_game


def run(name, games, quota):
    began, positions, failed = time.process_time(), 0, 0
    for game in games:
        for failure in failures(game):
            failed += 1
            print(failure)
        positions += game.ply()
        if positions >= quota:
            break
    print(f"{name}: {positions} positions, {failed} failures, {time.process_time() - began:.0f} s")
    return failed


def main():
    data = Path(os.environ.get("CHESSEVAL_DATA", "../shared/data"))
    half = int(sys.argv[1] if len(sys.argv) > 1 else 100_000) // 2
    failed = run("published", published_games(data), float("inf"))
    failed += run("random", map(random_game, count()), half)
    failed += run("grandmasters", grandmaster_games(data), half)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
