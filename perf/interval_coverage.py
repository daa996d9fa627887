"""How often the 95% intervals hold the truth, in simulated benchmarks whose truth is known.

python perf/interval_coverage.py [RUNS]
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))
from tests.support.coverage import (
    DESIGNS,
    difference_coverage,
    rate_coverage,
)

RATES = (0.03, 0.5, 0.9)
GAINS = (0.0, 0.1)
"""The share of groups that B gets all right. It gains half of that over A."""


def main(runs: int = 4000) -> None:
    header = ["design", *(f"rate {truth:.0%}" for truth in RATES), "unclustered, 50%"]
    header += [*(f"difference {50 * gain:.0f}" for gain in GAINS), "p < 0.05, equal models"]
    print(*header, sep=" | ")
    for name, design in DESIGNS.items():
        rates = {truth: rate_coverage(design, truth, runs) for truth in RATES}
        gains = {gain: difference_coverage(design, gain, runs) for gain in GAINS}
        shares = [ours for ours, _ in rates.values()] + [rates[0.5][1]]
        shares += [held for held, _ in gains.values()] + [gains[0][1]]
        print(name, *(f"{share:.1%}" for share in shares), sep=" | ", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
