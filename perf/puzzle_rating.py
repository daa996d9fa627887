"""Check the puzzle rating's interval, and measure what choosing puzzles in rounds saves.

    python perf/puzzle_rating.py [RUNS]

Simulated solvers follow a curve of known slope, on a pool that is even from 400 to 3000. With
CHESSEVAL_DATA, the real runs of hunterchen7/chessbench are split in halves too.
"""

import os
import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean, median

import numpy as np

from chesseval.core.files import read_json_lines
from chesseval.stats.puzzle_rating import fit_puzzles
from chesseval.stats.rating import ELO
from chesseval.suites.puzzles.rounds import PuzzlePicker

POOL = {str(number): round(rating) for number, rating in enumerate(np.linspace(400, 3000, 1000))}
PICKER = PuzzlePicker(POOL, seed=0)
SLOPES = (0.3, 0.5, 0.7, 1.0)


def holds(rating, truth):
    return (rating.low is None or rating.low <= truth) and (
        rating.high is None or truth <= rating.high
    )


def run(size, truth, slope, rng, *, adaptive):
    def solved(puzzle):
        chance = 1 / (1 + np.exp(slope * (POOL[puzzle] - truth) / ELO))
        return POOL[puzzle], float(rng.random() < chance)

    if not adaptive:
        return fit_puzzles(map(solved, rng.choice(list(POOL), size, replace=False)))
    results = {}
    while len(results) < size:
        results |= {p: solved(p) for p in PICKER.round(list(results.values()), results)}
    return fit_puzzles(results.values())


def simulate(size, slope, runs, truths, *, adaptive):
    """Return the coverage, the median width, and the root mean square error of the estimates."""
    rng = np.random.default_rng([size, round(100 * slope)])
    fits = [(run(size, t, slope, rng, adaptive=adaptive), t) for t in rng.uniform(*truths, runs)]
    widths = [fit.rating.high - fit.rating.low if fit.rating.value else np.inf for fit, _ in fits]
    error = fmean((np.clip(fit.centre, 400, 3000) - t) ** 2 for fit, t in fits) ** 0.5
    return fmean(holds(fit.rating, truth) for fit, truth in fits), median(widths), error


def real_runs(path):
    runs = defaultdict(list)
    for _, row in read_json_lines(path):
        runs[row["model"], row["run"]].append((row["puzzle_rating"], float(row["solved"])))
    return {name: results for name, results in runs.items() if len(results) >= 50}


def split(path, times=100):
    """Two halves share no puzzle, so their 95% intervals should fail to meet 0.6% of the time."""
    rng, meets, covers, halves = np.random.default_rng(0), [], [], []
    runs = real_runs(path)
    for results in runs.values():
        whole = fit_puzzles(results).rating
        for _ in range(times):
            shuffled = rng.permutation(results)
            a, b = (fit_puzzles(shuffled[start::2]).rating for start in (0, 1))
            lows, highs = [r.low for r in (a, b) if r.low], [r.high for r in (a, b) if r.high]
            meets.append(max(lows, default=-np.inf) <= min(highs, default=np.inf))
            covers += [holds(a, whole.value)] if whole.value else []
            halves += [holds(a, b.value)] if a.value and b.value else []
    print(f"{len(runs)} real runs of 50 puzzles or more, each split {times} times")
    print(f"  the halves' intervals meet: {fmean(meets):.1%} (99.4% expected)")
    print(
        f"  a half's holds the other's rating: {fmean(halves):.1%} of {len(halves)} (83% expected)"
    )
    print(f"  a half's holds the whole run's rating: {fmean(covers):.1%} of {len(covers)}")
    for (model, _), results in runs.items():
        if len(results) > 300:
            fit = fit_puzzles(results)
            print(f"  {model}: {fit.rating}, slope {fit.slope:.2f}")


if __name__ == "__main__":
    runs = int(sys.argv[1]) if sys.argv[1:] else 500
    print("slope  puzzles   fixed: covers width error   in rounds: covers width error  worth")
    for slope in SLOPES:
        for size in (50, 100):
            fixed, rounds = (simulate(size, slope, runs, (600, 2600), adaptive=a) for a in (0, 1))
            cells = "".join(f"{c:17.1%}{w:6.0f}{e:6.0f}" for c, w, e in (fixed, rounds))
            print(f"{slope:5}{size:9}{cells}{(fixed[2] / rounds[2]) ** 2:7.1f}x", flush=True)
    for slope in SLOPES:
        covered = [
            simulate(size, slope, runs, truths, adaptive=False)[0]
            for size, truths in ((1000, (600, 2600)), (100, (-400, 600)))
        ]
        print(f"slope {slope}: 1,000 puzzles {covered[0]:.1%}; too hard a pool {covered[1]:.1%}")
    if data := os.environ.get("CHESSEVAL_DATA"):
        split(Path(data, "results", "chessbench_puzzles.jsonl.gz"))
