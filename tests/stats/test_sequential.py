import random

import pytest
from scipy.special import beta, betainc

from chesseval.stats.sequential import SequentialTest


@pytest.mark.parametrize(("lost", "gained"), [(7, 0), (20, 9), (30, 30)])
def test_e_value_of_single_answers_is_the_beta_mixture(lost, gained):
    test = SequentialTest(0.05)
    for change in [-1] * lost + [1] * gained:
        test.add(change, 1)
    above_half = beta(lost + 1, gained + 1) * (1 - betainc(lost + 1, gained + 1, 0.5))
    assert test.of_drop.value == pytest.approx(2 ** (lost + gained + 1) * above_half, rel=0.01)


def ended(seed, chances, sizes, **terms):
    """Look after every group, whose attempts all change alike, as with trials of one item."""
    rng, test = random.Random(seed), SequentialTest(0.1, **terms)
    for _ in range(150):
        size = rng.choice(sizes)
        test.add(size * rng.choices([-1, 0, 1], chances)[0], size)
        if test.is_decided:
            break
    return test


def test_looking_all_the_time_keeps_the_level():
    unchanged = [ended(seed, [1, 2, 1], [1, 5]).shows_drop for seed in range(200)]
    terms = {"least_drop": 0.2, "worst": 2}
    dropped = [ended(seed, [3, 6, 1], [1, 2], **terms).excludes_drop for seed in range(200)]
    assert 0 < sum(unchanged) <= 20
    assert 0 < sum(dropped) <= 20
