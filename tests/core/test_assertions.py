import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chesseval import UsageError, assert_exact, assert_move, assert_set
from chesseval.core.answers import final_answer


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("**E1E8**.", "e1e8"), ("−200", -200), ("e2e4", chess.Move.from_uci("e2e4"))],
)
def test_exact_forgives_markup(answer, expected):
    assert_exact(answer, expected)
    with pytest.raises(AssertionError, match=r"wrong: answered .*, expected other"):
        assert_exact(answer, "other")


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("bxc3", "Bxc3"), (chess.STARTING_BOARD_FEN.swapcase(), chess.STARTING_BOARD_FEN)],
)
def test_case_counts_where_it_is_chess(answer, expected):
    with pytest.raises(AssertionError):
        assert_exact(answer, expected)


def test_no_answer_is_never_right():
    for check, expected in ((assert_exact, "None"), (assert_set, [])):
        with pytest.raises(AssertionError, match="no final answer"):
            check(None, expected)


def test_set_names_what_is_extra_and_what_is_missing():
    assert_set("E4, d5,", ["d5", "e4"])
    assert_set("none", [])
    with pytest.raises(AssertionError, match="extra a1, h8; missing d5"):
        assert_set({"e4", "h8", "a1"}, "d5, e4")


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("FINAL ANSWER: a\nNo, wait.\nFINAL ANSWER: b", "b"),
        ("FINAL ANSWER: a\nThat is my final answer: it mates.", "a"),
        ("## Final answer\n\n```text\na\n```", "a"),
        ("**Final Answer**: $\\boxed{\\text{a}}$.", "a"),
        ("FINAL ANSWER:\n- a\n- b\n\nDone.", "a, b"),
        ("FINAL ANSWER:\ne2e4\n**Nf3**\nO-O\n\nAll are safe.", "e2e4, Nf3, O-O"),
        ("FINAL ANSWER: a1, a2\nWhite Rook at h8", "a1, a2, White Rook at h8"),
        ("FINAL ANSWER: e2e4\ne4 takes the centre", "e2e4"),
        ("FINAL ANSWER: e2e4\nMate on f7", "e2e4"),
        ("FINAL\u202fANSWER:\xa0a", "a"),
        ("FINAL ANSWER: - 200", "-200"),
        ("FINAL ANSWER: a\nor b", "a or b"),
        ("FINAL ANSWER: -200", "-200"),
        ("FINAL ANSWER: 200. White is better", "200. White is better"),
        ("So \\boxed{a}, or rather \\boxed{b}", "b"),
        ("<think>FINAL ANSWER: a", None),
        ("<think>FINAL ANSWER: a</think>I give up.", None),
        ("FINAL ANSWER:", None),
    ],
)
def test_final_answer(text, answer):
    assert final_answer(text) == answer


@given(st.text())
def test_last_answer_line_wins_over_anything_before_it(reasoning):
    assert final_answer(f"So: {reasoning}\nFINAL ANSWER: e1e8") == "e1e8"


BACK_RANK = "6k1/5ppp/8/8/8/8/8/R3R1K1 w - - 0 1"


@pytest.mark.parametrize(
    "answer", ["Re8#", "e1e8", "Ra8", "I play **Re8**.", chess.Move.from_uci("e1e8")]
)
def test_a_move_is_right_in_any_notation_and_so_is_another_mate(answer):
    assert_move(answer, "e1e8", BACK_RANK)
    assert_move(answer, "Re8#", chess.Board(BACK_RANK))


@pytest.mark.parametrize(
    ("answer", "outcome"),
    [
        ("Re7", "wrong"),
        ("Qe8", "illegal"),
        (None, "format_error"),
        ("Re8 or Re7", "format_error|wrong"),
    ],
)
def test_a_missed_move_says_how(answer, outcome):
    with pytest.raises(AssertionError, match=f"^({outcome})"):
        assert_move(answer, "e1e8", BACK_RANK)


@pytest.mark.parametrize(("key", "fen"), [("Qe8", BACK_RANK), ("Re8", "no position")])
def test_a_bad_key_is_not_the_models_miss(key, fen):
    with pytest.raises(UsageError, match="assert_move cannot expect"):
        assert_move("Re8", key, fen)
