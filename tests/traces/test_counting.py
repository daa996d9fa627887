import json
import math
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.inter_rater import cohens_kappa

from chesseval import Reply
from chesseval.toolkit import Unusable
from chesseval.traces.check.findings import Cause, FaultKind, Mistake
from chesseval.traces.check.text import check_trace
from chesseval.traces.judge import read_mistakes
from chesseval.traces.labels import agreement
from chesseval.traces.tally import Share, Tallier

FEN = "7k/6pp/8/8/7P/6PK/1p3r2/4R3 w - - 0 41"
REASONING = "A check is\nalways good, so Re8+."


def tally(*texts, groups=None, moves=()):
    tallier = Tallier()
    for text, group in zip(texts, groups or range(len(texts)), strict=True):
        tallier.add(check_trace(text, FEN, moves), group)
    return tallier.total()


def test_a_variation_counts_once_at_its_full_length():
    lines = ["41. Re8+ Kg8"] * 3 + ["41. Re8+ Rf8", "41. Re8+ Rf8 42. Rxf8#", "41. Re7", "41. Nf3"]
    total = tally(".\n\n".join(lines), "Nothing to see.")
    assert (total.illegal_lines, total.traces_with_illegal_lines) == (Share(1, 2), Share(1, 1))
    assert total.breaks_by_ply == {1: Share(0, 2), 2: Share(1, 2)}
    assert total.breaks_by_cause == {Cause.KING_IN_CHECK: 1}
    assert total.faults[FaultKind.ILLEGAL_MOVE] == 2
    assert total.traces_with[FaultKind.ILLEGAL_MOVE] == 1


def test_the_prompts_own_moves_are_no_calculation():
    assert tally("41. Re8+ Rf8", moves=["e1e8", "f2f8"]).illegal_lines == Share(0, 0)


def test_a_rate_needs_many_positions():
    texts = ["41. Re8+ Kg8", "41. Re8+ Rf8"] * 15
    assert tally(*texts).illegal_lines.rate.value == 0.5
    assert tally(*texts, groups=[0] * 30).illegal_lines == Share(15, 30, None)


@settings(max_examples=50)
@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_kappa_is_that_of_statsmodels(pairs):
    table = [[pairs.count((ours, theirs)) for theirs in (True, False)] for ours in (True, False)]
    with warnings.catch_warnings(action="ignore"):
        expected = cohens_kappa(table, return_results=False)
    kappa = agreement(Mistake.ORIENTATION, pairs).kappa
    assert kappa == (None if math.isnan(expected) else pytest.approx(expected))


def verdict(quote, mistake="chasing checks"):
    return json.dumps({"mistakes": [{"mistake": mistake, "quote": quote, "why": "\x1b[2J"}]})


def test_a_judges_quote_is_found_in_the_reasoning():
    reply = f"```json\n{verdict('check is always good')}\n```"
    [label] = read_mistakes("j", Reply(reply), REASONING).labels
    assert REASONING[label.start : label.end] == "check is\nalways good"
    assert (label.mistake, label.reason) == (Mistake.CHASING_CHECKS, "\\x1b[2J")


@pytest.mark.parametrize("quote", ["checks are always good", "Re8+", ""])
def test_a_label_without_a_real_quote_is_dropped(quote):
    judgement = read_mistakes("j", Reply(verdict(quote)), REASONING)
    assert (judgement.labels, judgement.misquoted) == ((), 1)


def test_a_judge_does_not_decide_what_the_board_can():
    assert read_mistakes("j", Reply(verdict(REASONING, "phantom_piece")), REASONING).labels == ()


@pytest.mark.parametrize(
    "reply", ["None.", '{"mistakes": 3}', verdict(REASONING, "sloth"), verdict(REASONING) * 2]
)
def test_an_unreadable_reply_is_not_a_clean_bill(reply):
    with pytest.raises(Unusable):
        read_mistakes("j", Reply(reply), REASONING)
