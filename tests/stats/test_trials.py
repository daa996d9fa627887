import pytest
from scipy.stats import binom, hypergeom

from chesseval.stats.trials import Trials, pass_at_k
from tests.report.made_up import result


@pytest.mark.parametrize(("trials", "right", "k"), [(5, 0, 3), (5, 2, 2), (5, 4, 2), (1000, 7, 99)])
def test_pass_at_k_is_the_chance_of_drawing_a_right_trial(trials, right, k):
    assert pass_at_k(trials, right, k) == pytest.approx(hypergeom(trials, right, k).sf(0))


def test_pass_at_k_has_no_bias():
    mean = sum(binom(8, 0.3).pmf(right) * pass_at_k(8, right, 3) for right in range(9))
    assert mean == pytest.approx(1 - 0.7**3)


def thrice(items):
    """Item n is right in n % 4 of its three trials."""
    return [result(n, t <= n % 4, trial=t) for n in range(items) for t in (1, 2, 3)]


def test_trials_are_counted_by_item():
    trials = Trials.of(thrice(40), 3, complete=True)
    assert (trials.always, trials.sometimes, trials.never, trials.same_answer) == (10, 20, 10, 20)
    assert trials.agreement.value == 0.5
    rates = {k: estimate.value for k, estimate in trials.pass_at.items()}
    assert rates == pytest.approx({1: 1 / 2, 2: 2 / 3, 3: 3 / 4})


def test_item_that_lacks_a_trial_is_left_out_aloud_and_ends_the_rates():
    trials = Trials.of(thrice(40)[1:], 3, complete=True)
    assert (trials.items, trials.left_out, trials.agreement, trials.pass_at) == (39, 1, None, {})
