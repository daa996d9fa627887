"""How often the interval of a sample holds the whole suite's rate, on real outcomes.

Run it from the repository's root, with CHESSEVAL_DATA set: ``python -m perf.sample_coverage``.
"""

import os
from pathlib import Path

from tests.support.sampling import coverage, real_matrix

DESIGNS = [{"per_type": 2}, {"per_type": 4}, {"per_type": 10}, {"limit": 40}, {"limit": 200}]

if __name__ == "__main__":
    items, outcomes = real_matrix(Path(os.environ["CHESSEVAL_DATA"]))
    print(f"{len(outcomes)} models, {len({item.task_type for item in items})} task types")
    for design in DESIGNS:
        held, bias, width = coverage(items, outcomes, draws=200, **design)
        print(
            f"{design}: holds {held:.1%}, off by {100 * bias:+.2f}, {100 * width:.1f} points wide"
        )
