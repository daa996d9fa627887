"""How often the paired gate fails a model that is unchanged, and what drop it catches.

Each position has its own chance of a right answer, drawn from Beta(0.5, 0.5), so that most are
nearly always or nearly never solved and a rerun flips a quarter of the answers. As in ChessQA,
five items stand on four positions. A worse model has every chance scaled down alike.
"""

import numpy as np

from chesseval.gate.verdicts import is_drop

SIZES = (50, 500, 3500)
LEVEL = 0.05


def failure_rate(items, drop, runs):
    rng = np.random.default_rng([items, round(100 * drop)])
    positions = np.arange(items) % (items * 4 // 5)
    failures = 0
    for _ in range(runs):
        chances = rng.beta(0.5, 0.5, positions.max() + 1)[positions]
        before = rng.random(items) < chances
        now = rng.random(items) < chances * (1 - drop / 50)
        changes = np.bincount(positions, now.astype(int) - before).astype(int)
        failures += is_drop(changes.tolist(), items, LEVEL, 0)[0]
    return failures / runs


def least_caught(items):
    """The least drop, in steps of half a point, that fails four runs in five."""
    low, high = 0, 100
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (
            (low, middle) if failure_rate(items, middle / 2, 1000) >= 0.8 else (middle, high)
        )
    return high / 2


if __name__ == "__main__":
    print("| items | fails unchanged | 2 points | 5 | 10 | 20 | drop caught 4 times in 5 |")
    for items in SIZES:
        rates = " | ".join(f"{failure_rate(items, drop, 4000):.1%}" for drop in (0, 2, 5, 10, 20))
        print(f"| {items:,} | {rates} | {least_caught(items):g} points |")
