import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.proportion import proportion_confint

from chesseval.stats.intervals import MIN_GROUPS, Z, difference, out_of, percent, rate
from tests.support.coverage import DESIGNS, difference_coverage, rate_coverage

GROUPS = st.lists(st.lists(st.booleans(), min_size=1, max_size=6), min_size=30, max_size=40)


def flat(groups):
    return [(number, value) for number, group in enumerate(groups) for value in group]


def clustered_error(observations):
    groups, values = np.array(observations, dtype=float).T
    options = {"groups": groups.astype(int), "use_correction": False}
    return sm.OLS(values, np.ones(len(values))).fit(cov_type="cluster", cov_kwds=options).bse[0]


def bounds(estimate):
    return pytest.approx((estimate.low, estimate.high), abs=1e-9)


@pytest.mark.parametrize(("right", "total"), [(0, 30), (1, 30), (17, 50), (3500, 3500)])
def test_independent_items_get_wilsons_interval(right, total):
    estimate = rate((item, item < right) for item in range(total))
    assert estimate.value == right / total
    assert proportion_confint(right, total, method="wilson") == bounds(estimate)
    assert estimate.low < estimate.high


def test_unpredictable_large_groups_widen_it_to_the_cluster_robust_variance():
    observations = flat([[True]] * 200 + [[True] * 10, [False] * 10] * 5)
    estimate = rate(observations)
    effective = estimate.value * (1 - estimate.value) / clustered_error(observations) ** 2
    wilson = proportion_confint(estimate.value * effective, effective, method="wilson")
    assert wilson == bounds(estimate)


@settings(max_examples=30)
@given(GROUPS)
def test_no_interval_is_narrower_than_one_observation_a_group_gives(groups):
    estimate = rate(flat(groups))
    low, high = proportion_confint(estimate.value * len(groups), len(groups), method="wilson")
    assert 0 <= estimate.low <= low + 1e-9
    assert high - 1e-9 <= estimate.high <= 1


@settings(max_examples=30)
@given(GROUPS, st.sampled_from([rate, difference]))
def test_copies_change_nothing(groups, method):
    once, thrice = method(flat(groups)), method(flat(groups) * 3)
    assert (once.low, once.high) == bounds(thrice)
    assert once.low <= once.value <= once.high


def test_too_few_groups_give_counts_however_many_the_attempts():
    observations = flat([[True] * 100] * (MIN_GROUPS - 1))
    assert (rate(observations), difference(observations), rate([])) == (None, None, None)
    assert out_of(observations) == "2900/2900"
    assert out_of((n, n < 30) for n in range(40)) == "30/40, 75.0% (59.8-85.8)"


def test_rounding_never_makes_a_score_perfect_or_nil():
    assert list(map(percent, [0, 0.00001, 0.99999, 1])) == ["0.0", "0.1", "99.9", "100.0"]


@pytest.mark.parametrize(("gained", "lost"), [(0, 0), (12, 3), (0, 9)])
def test_independent_pairs_get_bonett_and_prices_interval(gained, lost):
    estimate = difference(enumerate([1] * gained + [-1] * lost + [0] * (50 - gained - lost)))
    up, down = (gained + 1) / 52, (lost + 1) / 52
    margin = Z * np.sqrt((up + down - (up - down) ** 2) / 52)
    assert estimate.value == (gained - lost) / 50
    assert (up - down - margin, up - down + margin) == bounds(estimate)


def test_many_groups_get_the_cluster_robust_interval_of_a_difference():
    rng = np.random.default_rng(0)
    changes = flat([[int(rng.integers(-1, 2))] * int(rng.integers(1, 5)) for _ in range(3000)])
    estimate = difference(changes)
    assert estimate.high - estimate.low == pytest.approx(2 * Z * clustered_error(changes), 0.005)


def test_intervals_hold_the_truth_where_unclustered_ones_do_not():
    design = DESIGNS["50 items, 5 trials, nearly the same"]
    ours, unclustered = rate_coverage(design, 0.5, runs=600)
    held, false_alarms = difference_coverage(design, 0, runs=600)
    assert unclustered < 0.7
    assert 0.93 < ours < 0.98
    assert 0.93 < held < 0.98
    assert false_alarms < 0.06
