import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import permutation_test
from statsmodels.stats.contingency_tables import mcnemar
from statsmodels.stats.multitest import multipletests

from chesseval.stats.intervals import Observation
from chesseval.stats.paired import Contrast, PairedOutcome, holm, sign_flip_test


def two_sided(changes):
    return sign_flip_test(Observation(group, change) for group, change in enumerate(changes))


@pytest.mark.parametrize(("only_a", "only_b"), [(0, 0), (4, 4), (2, 11), (9, 0), (400, 470)])
def test_independent_pairs_get_mcnemars_exact_test(only_a, only_b):
    outcomes = [(True, False)] * only_a + [(False, True)] * only_b + [(True, True)] * 5
    contrast = Contrast.of([PairedOutcome(str(n), *pair) for n, pair in enumerate(outcomes)])
    assert (contrast.only_a, contrast.only_b, contrast.a) == (only_a, only_b, only_a + 5)
    assert contrast.p_value == pytest.approx(mcnemar([[5, only_a], [only_b, 0]]).pvalue)


@pytest.mark.parametrize("changes", [[3, -1, 2, 0, 4, 1, 1, -2, 5], [-4, -4, 1, -3, -1, -2]])
def test_groups_change_sign_as_wholes(changes):
    exact = permutation_test([changes], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert two_sided(changes) == pytest.approx(exact.pvalue)


def test_one_position_is_no_evidence_however_often_it_is_asked():
    assert Contrast.of([PairedOutcome("position", False, True)] * 100).p_value == 1


@pytest.mark.parametrize("p_values", [[0.03], [0.04, 0.01, 0.03, 0.9, 0.01], [0.6, 0.7]])
def test_holm_agrees_with_statsmodels(p_values):
    assert holm(p_values) == pytest.approx(multipletests(p_values, method="holm")[1])


@given(st.lists(st.integers(-5, 5), max_size=30))
def test_it_does_not_matter_which_side_is_a(changes):
    assert two_sided(changes) == pytest.approx(two_sided([-change for change in changes]))
