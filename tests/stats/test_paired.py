import itertools
import random

import pytest
from scipy.stats import binomtest

from chesseval.stats.paired import chance_of_drop
from chesseval.stats.projection import Stratum, project


@pytest.mark.parametrize(("lost", "gained"), [(5, 0), (4, 1), (0, 3), (700, 620), (9000, 8000)])
def test_single_attempts_give_mcnemars_exact_test(lost, gained):
    expected = binomtest(gained, lost + gained, alternative="less").pvalue
    assert chance_of_drop([-1] * lost + [0, 0] + [1] * gained) == pytest.approx(
        expected, rel=1e-9, abs=0
    )


def test_groups_give_the_share_of_all_sign_flips():
    rng = random.Random(0)
    for _ in range(30):
        changes = [rng.randint(-4, 3) for _ in range(rng.randint(0, 9))]
        totals = [sum(flipped) for flipped in itertools.product(*((c, -c) for c in changes))]
        share = sum(total <= sum(changes) for total in totals) / len(totals)
        assert chance_of_drop(changes) == pytest.approx(share)


def test_projection_from_one_cost_a_task_type_covers_the_total():
    rng, covered = random.Random(0), 0
    for _ in range(100):
        scales = [rng.lognormvariate(0, 1) for _ in range(50)]
        costs = [[scale * rng.lognormvariate(0, 0.8) for _ in range(20)] for scale in scales]
        low, high = project([Stratum(sample[:1], 19) for sample in costs])
        covered += low < sum(sum(sample[1:]) for sample in costs) < high
        assert high < 20 * low
    assert covered >= 95
