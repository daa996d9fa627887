import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chesseval import assert_event_set, assert_events, assert_replay
from chesseval.retro.grading.grades import grade_event_set, grade_events

R02 = "8/4p3/N5p1/3PPPp1/2PRKNrb/2prQRk1/P1Bpp1Pn/1b3B2"
ENDING = "Bc6-a4 b3-b2 Ba4-c2 b2-b1=B Rf2xNf3+"
SMULLYAN = "8/8/8/1r1b4/B7/2K5/8/3k4"
PAIR = ["b7xRc8=R#", "b7xNc8=R#"]

with_and_without_a_board = pytest.mark.parametrize("placement", [R02, None])


@with_and_without_a_board
@pytest.mark.parametrize(
    "answer",
    [
        ENDING,
        ENDING.split(),
        "1. ♗c6–a4 b3-b2 2. ♗a4-c2 b1B 3. ♖f2×♞f3+",
        "c6a4 b3b2 a4c2 b2b1b f2:Sf3+",
        "-1.Rf2xSf3+ b2-b1B -2.Ba4-c2 b3-b2 -3.Bc6-a4",
        "−1. Rf2xNf3+\n−2. b2-b1=B\n−3. Ba4-c2\n−4. b3-b2\n−5. Bc6-a4",
        "-5. Bc6-a4 -4. b3-b2 -3. Ba4-c2 -2. b2-b1=B -1. Rf2xNf3+",
        "Retracting, newest first: Rf2xNf3+, b2-b1=B, Ba4-c2, b3-b2, Bc6-a4.",
        "- Bc6-a4\n- b3-b2\n- Ba4-c2\n- b2-b1=B\n- Rf2xNf3+",
        "| 1 | White | Bc6-a4 |\n| 2 | Black | b3-b2 |\n| 3 | White | Ba4-c2 |\n"
        "| 4 | Black | b2-b1=B |\n| 5 | White | Rf2xNf3+ |",
        f"The rook on f3 checks, and Rf2-f3 fails.\nSo the ending is `{ENDING}`. Then f2 is free.",
    ],
)
def test_notations(answer, placement):
    assert assert_events(answer, ENDING, placement).notes == ()


@with_and_without_a_board
@pytest.mark.parametrize(
    ("old", "new", "detail"),
    [
        ("xN", "xQ", "wrong_event"),
        ("Rf2", "Qf2", "wrong_event"),
        ("=B", "=N", "wrong_event"),
        ("=B", "", "wrong_event"),
        ("Bc6-", "Bb5-", "wrong_event"),
        ("Bc6-", "Bc6x", "wrong_event"),
        ("xN", "x", "unnamed_victim"),
        ("xN", "xX", "unnamed_victim"),
        ("xN", "-", "unnamed_victim"),
        ("Rf2xN", "f2", "unnamed_victim"),
        ("Bc6-", "B", "unnamed_origin"),
        ("Bc6-a4 ", "", "wrong_length"),
        (ENDING, "No idea.", "no_moves"),
        (ENDING, " ".join(ENDING.split()[::-1]), "reversed"),
    ],
)
def test_faults(old, new, detail, placement):
    grade = grade_events(ENDING.replace(old, new), ENDING, placement)
    assert (grade.correct, grade.detail) == (False, detail)
    assert grade.review == detail.startswith(("unnamed", "reversed"))


def test_the_message_names_the_ply():
    with pytest.raises(AssertionError, match=r"ply 5, Rf2xQf3\+: expected Rf2xNf3\+"):
        assert_events(ENDING.replace("xN", "xQ"), ENDING, R02)


@pytest.mark.parametrize("placement", [SMULLYAN, None])
@pytest.mark.parametrize("answer", ["c2c4 b4c3 b3c3", "c2-c4 b4xc3 e.p.+ Kb3xc3+"])
def test_the_line_can_settle_a_victim(answer, placement):
    assert assert_events(answer, "c2-c4 b4xPc3ep+ Kb3xPc3+", placement).correct


def test_the_board_can_settle_an_origin():
    assert assert_events("c4 bxc3+ Kxc3+", "c2-c4 b4xPc3ep+ Kb3xPc3+", SMULLYAN).correct


@pytest.mark.parametrize("placement", ["1K3rk1/8/8/8/8/8/8/8", None])
@pytest.mark.parametrize("answer", ["0-0", "O-O+", "e8g8", "Ke8-g8"])
def test_castling(answer, placement):
    assert assert_events(answer, "O-O+", placement).correct
    assert not grade_events("O-O-O", "O-O+", placement).correct


def test_check_marks_are_only_noted():
    grade = assert_events(ENDING.replace("+", "#"), ENDING, R02)
    assert grade.notes == ("ply 5, Rf2xNf3#: it gives check",)


@pytest.mark.parametrize(("expected", "placement"), [("Rxf3", None), ("", None), ("a2-a3", R02)])
def test_a_bad_key_is_the_callers_error(expected, placement):
    with pytest.raises(ValueError, match=r"expected answer|annotated event"):
        assert_events(ENDING, expected, placement)


@pytest.mark.parametrize("expected", [PAIR, " ".join(PAIR), ", ".join(PAIR)])
@pytest.mark.parametrize(
    "answer",
    [
        PAIR,
        "b7×Sc8=R or b7:Rc8R#",
        "1. b7xNc8=R#, as c8 is free\n2. b7xRc8=R#, after\n1. e4 e5 2. d4 d5 3. a3 a6",
    ],
)
def test_sets(answer, expected):
    assert assert_event_set(answer, expected).correct


@pytest.mark.parametrize(
    ("answer", "detail", "message"),
    [
        ("b7xRc8=R# b7xRc8=R", "missing_items", "missing: b7xNc8=R#"),
        ("b7xRc8=R b7xNc8=R b7xQc8=R", "extra_items", "extra: b7xQc8=R"),
        ("b7xRc8=R b7xBc8=R", "extra_and_missing_items", "extra: b7xBc8=R; missing: b7xNc8=R#"),
        ("b7xXc8=R#", "unnamed_victim", "does not name the captured man"),
        ("b7c8r", "unnamed_victim", "flagged for review"),
    ],
)
def test_set_faults(answer, detail, message):
    assert grade_event_set(answer, PAIR).detail == detail
    with pytest.raises(AssertionError, match=message):
        assert_event_set(answer, PAIR)


def test_en_passant_and_the_plain_capture_are_two_endings():
    both = ["c4xPd3ep", "c4xPd3"]
    assert assert_event_set("c4xPd3, c4xd3 e.p.", both).correct
    assert grade_event_set("c4xPd3", both).message == "missing: c4xPd3ep"


def test_sets_of_longer_endings():
    assert assert_event_set("a2-a3 h7-h6; a2-a4 h7-h6", ["a2-a4 h7-h6", "a2-a3 h7-h6"]).correct


def test_the_official_references_are_right(published):
    problems = published("retrochessbench")
    game = problems.pop("P0292")
    assert assert_replay(game["solution"], game["placement"], game["plies"]).notes == ()
    assert len(problems) == 3
    for problem in (*problems.values(), *published("last_moves").values()):
        ending = problem["solution"]
        assert assert_events(ending, ending, problem["placement"]).notes == ()


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("bcfxRNO0123578-=.+#|(), \n", max_size=40))
def test_any_text_gets_a_grade(text):
    assert grade_events(text, ENDING, R02).message
    assert grade_event_set(text, PAIR).message
