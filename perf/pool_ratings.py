"""Check the pool's intervals by simulation, and its order against a published one.

    python perf/pool_ratings.py [POOLS]

Each simulated pool is a round robin of six players, of whom the middle one is fixed. With
CHESSEVAL_DATA, the games of lightnesscaster/Chess-LLM-Benchmark are rated too.
"""

import json
import os
import subprocess
import sys
import time
from itertools import permutations
from pathlib import Path
from statistics import fmean

import numpy as np
from scipy.stats import spearmanr

from chesseval.stats.bradley_terry import Match, fit_pool
from chesseval.stats.rating import ELO

WHITE = 35


def coverage(games, spread, draws, pools):
    """Return the shares of the intervals, and of the bounds, that hold the true rating."""
    rng, held = np.random.default_rng(0), {True: [], False: []}
    for _ in range(pools):
        truth = dict(zip("abcdef", np.sort(rng.normal(0, spread, 6)), strict=True))
        matches = []
        for white, black in permutations(truth, 2):
            score = 1 / (1 + np.exp((truth[black] - truth[white] - WHITE) / ELO))
            drawn = draws * 2 * min(score, 1 - score)
            results = rng.multinomial(games // 2, [score - drawn / 2, drawn, 1 - score - drawn / 2])
            matches.append(Match(white, black, games // 2, results @ [1, 0.5, 0]))
        for name, rating in fit_pool(matches, {"c": truth["c"]}).ratings.items():
            low, high = (np.nan if end is None else end for end in (rating.low, rating.high))
            if name != "c":
                held[rating.value is not None].append(not (truth[name] < low or truth[name] > high))
    return [f"{fmean(each):.1%} of {len(each):,}" if each else "none" for each in held.values()]


def published(folder):
    began = time.perf_counter()
    command = [sys.executable, "-m", "chesseval", "ratings", folder / "pool_games.pgn.gz", "--json"]
    players = json.loads(subprocess.check_output(command))["players"]
    seconds = time.perf_counter() - began
    theirs = json.loads((folder / "pool_ratings.json").read_text())
    both = [p for p in players if p["rating"] is not None and p["name"] in theirs]
    order = spearmanr([p["rating"] for p in both], [theirs[p["name"]]["rating"] for p in both])[0]
    print(f"Spearman {order:.3f} on {len(both)} of {len(players)} players, in {seconds:.1f} s")


if __name__ == "__main__":
    pools = int(sys.argv[1]) if sys.argv[1:] else 400
    for games in (4, 20):
        for spread, draws in ((150, 0), (150, 0.4), (600, 0)):
            intervals, bounds = coverage(games, spread, draws, pools)
            print(f"{games} games a pair, spread {spread}, draws {draws}: {intervals}; {bounds}")
    if data := os.environ.get("CHESSEVAL_DATA"):
        published(Path(data, "results"))
