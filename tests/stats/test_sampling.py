"""Samples of a suite: their order, their weights, and how often their intervals are right."""

import random
from collections import Counter

import pytest
from scipy import stats

from chesseval import Item
from chesseval.core.sampling import Selection, asking_order, sample
from chesseval.stats.intervals import Observation, mean_with_interval
from chesseval.stats.paired import paired_test, sign_flip_test
from chesseval.suites.chessqa.questions import load
from tests.support.sampling import coverage, real_matrix


def suite(*sizes):
    return [
        Item(f"t{kind}-{n}", task_type=f"t{kind}", category=f"c{kind % 3}")
        for kind, size in enumerate(sizes)
        for n in range(size)
    ]


def furthest_from_proportion(items, seed, field):
    sizes, counts, furthest = Counter(getattr(item, field) for item in items), Counter(), 0
    for n, item in enumerate(asking_order(items, seed), 1):
        counts[getattr(item, field)] += 1
        furthest = max(furthest, *(abs(counts[k] - n * sizes[k] / len(items)) for k in sizes))
    return furthest


def test_every_beginning_of_chessqa_is_in_proportion(data):
    items = list(load())
    assert furthest_from_proportion(items, 42, "task_type") < 1.05
    assert furthest_from_proportion(items, 42, "category") < 1


@pytest.mark.parametrize("sizes", [(100, 10, 1), (200, *[1] * 200), (7, 7, 7, 50, 3)])
def test_the_order_is_seeded_proportional_and_begins_each_type_with_its_sample(sizes):
    items = suite(*sizes)
    order = asking_order(items, 5)
    assert order == asking_order(items, 5) != asking_order(items, 6)
    assert furthest_from_proportion(items, 5, "task_type") < 1.5
    assert {item.id for item in {i.task_type: i for i in reversed(order)}.values()} == sample(
        items, 1, 5
    )


def test_a_selection_knows_what_it_is_a_sample_of():
    items = suite(40, 20, 2)
    limit = {item.id for item in asking_order(items, 7)[:3]}
    smoke = sample(items, 1, 42)
    selections = [limit, smoke, {i for i in smoke if i.startswith("t1")}, {"t0-3", "t1-3"}]
    sampled = [sorted(Selection.of(items, ids, 7).sampled_types) for ids in selections]
    assert sampled == [["t0", "t1", "t2"], ["t0", "t1", "t2"], ["t1"], []]


@pytest.mark.parametrize("design", [{"per_type": 4}, {"limit": 40}])
def test_intervals_from_samples_of_a_real_matrix_hold_its_true_rates(data, design):
    held, bias, _ = coverage(*real_matrix(data), draws=16, **design)
    assert held >= 0.92
    assert abs(bias) < 0.015


def test_the_interval_of_a_mean_is_students():
    chance = random.Random(1)
    values = [chance.expovariate(0.01) for _ in range(12)]
    found = mean_with_interval(enumerate(values))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected, abs=0.2)


@pytest.mark.parametrize("groups", [12, 90])
def test_the_sign_flip_test_of_real_numbers_agrees_with_scipy(groups):
    chance = random.Random(groups)
    values = [chance.gauss(0.2, 1) for _ in range(groups)]
    expected = stats.permutation_test(
        [values], sum, permutation_type="samples", rng=1, n_resamples=5000
    )
    found = sign_flip_test(Observation(*each) for each in enumerate(values))
    assert found == pytest.approx(expected.pvalue, abs=0.02)


def test_many_light_items_do_not_decide_a_weighted_difference():
    light = [Observation(n, n % 2, 1.0) for n in range(40)]
    heavy = [Observation(-n, 0.0, 35.0) for n in range(1, 31)]
    assert sign_flip_test(light + heavy) < 0.001
    assert paired_test(light + heavy, is_rate=True) > 0.05
    assert paired_test(light, is_rate=True) == sign_flip_test(light)
