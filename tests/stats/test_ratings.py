"""Puzzle ratings and the pool's fit, against another library's fits and against known truths."""

import random
from itertools import permutations

import numpy as np
import pytest
import statsmodels.api as sm

from chesseval.core.leaderboard import UNKNOWN, Rating
from chesseval.stats.bradley_terry import Match, fit_pool
from chesseval.stats.puzzle_rating import fit_puzzles
from chesseval.stats.rating import ELO, Encounter, performance_rating


def solver(truth, slope, size, rng):
    ratings = [rng.randrange(400, 3000) for _ in range(size)]
    return [(r, float(rng.random() < 1 / (1 + np.exp(slope * (r - truth) / ELO)))) for r in ratings]


def test_puzzle_curve_is_the_logistic_regression():
    solved = solver(1400, 0.35, 400, random.Random(1))
    ratings, outcomes = np.array(solved).T
    intercept, slope = sm.Logit(outcomes, sm.add_constant(ratings)).fit(disp=0).params
    fit = fit_puzzles(solved)
    assert fit.rating.value == pytest.approx(-intercept / slope, abs=5)
    assert fit.slope == pytest.approx(-slope * ELO, rel=0.03)


@pytest.mark.parametrize("slope", [0.3, 1])
def test_puzzle_interval_holds_the_truth_whatever_the_slope(slope):
    rng = random.Random(0)
    ratings = [fit_puzzles(solver(1500, slope, 60, rng)).rating for _ in range(80)]
    assert 70 <= sum((r.low or 0) <= 1500 <= (r.high or 9000) for r in ratings) < 80


def test_puzzles_that_are_too_easy_or_too_hard_give_a_bound_within_their_range():
    ratings = range(1000, 1500, 10)
    above, below = (fit_puzzles((r, solved) for r in ratings).rating for solved in (1, 0))
    assert (above.value, above.high, below.value, below.low) == (None,) * 4
    assert 1300 < above.low <= 1490
    assert 1000 <= below.high < 1200
    assert fit_puzzles([(1500, 1)]).rating.low < 500  # One puzzle says little.


def test_pool_is_the_logistic_regression_with_whites_advantage():
    rng, truth = np.random.default_rng(0), {"a": 0, "b": 150, "c": -200, "d": 400}
    matches = [
        Match(w, b, 500, rng.binomial(500, 1 / (1 + np.exp((truth[b] - truth[w] - 60) / ELO))))
        for w, b in permutations(truth, 2)
    ]
    design = [[(m.first == n) - (m.second == n) for n in "bcd"] + [1] for m in matches]
    outcomes = [(m.points, m.games - m.points) for m in matches]
    theirs = sm.GLM(outcomes, design, family=sm.families.Binomial()).fit()
    fit = fit_pool(matches, {"a": 1000})
    assert fit.ratings["a"] == Rating(1000, 1000, 1000)
    ours = [(r.value - 1000, r.low - 1000, r.high - 1000) for r in map(fit.ratings.get, "bcd")]
    ours.append((fit.white.value, fit.white.low, fit.white.high))
    assert ours == pytest.approx(ELO * np.column_stack([theirs.params, theirs.conf_int()]), abs=2)


def test_lopsided_score_has_the_interval_of_its_likelihood():
    rating = fit_pool([Match("a", "b", 20, 19, first_is_white=False)], {"b": 0}).ratings["a"]
    alone = performance_rating([Encounter(0, 0.95)] * 20)
    assert (rating.low, rating.high) == pytest.approx((alone.low, alone.high), abs=1)


def test_players_outside_the_core_get_bounds_in_their_order():
    fit = fit_pool(
        [
            *(Match("a", "b", 10, 5), Match("top", "a", 10, 10), Match("summit", "top", 30, 30)),
            *(Match("b", "low", 10, 10), Match("top", "stray", 1, 1)),
        ],
        {},
    )
    top, summit, low = (fit.ratings[name] for name in ("top", "summit", "low"))
    assert (top.value, top.high, low.value, low.low) == (None,) * 4
    assert summit.low > top.low > low.high
    assert fit.ratings["stray"] == UNKNOWN  # It lost only to one who may be of any strength.
    assert fit.ratings["a"].value == -fit.ratings["b"].value


def test_one_sided_match_gives_neither_a_rating():
    ratings = fit_pool([Match("a", "b", 40, 40)], {}).ratings
    assert (ratings["a"].value, ratings["b"].value) == (None, None)
    assert ratings["a"].low > 0 > ratings["b"].high


def test_anchored_group_comes_before_a_larger_one():
    matches = [Match("a", "b", 2, 1), Match("b", "c", 2, 1), Match("x", "y", 2, 1)]
    assert [set(g) for g in fit_pool(matches, {"x": 1500}).groups] == [{"x", "y"}, {"a", "b", "c"}]
    assert len(fit_pool(matches, {"x": 1500, "a": 900}).groups) == 1
