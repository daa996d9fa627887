import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chesseval import assert_replay
from chesseval.retro.grading.grades import grade_game


def placement_after(game):
    board = chess.Board()
    for san in game.split():
        board.push_san(san)
    return board.board_fen()


GAME = "e4 Nf6 e5 d5 exd6 e6 dxc7 Be7 cxb8=N O-O"
TARGET = placement_after(GAME)


@pytest.mark.parametrize(
    "answer",
    [
        GAME,
        GAME.split(),
        "1.e4 Sf6 2.e5 d5 3.e:d6 e.p. e6 4.d×c7 ♝e7 5.c:b8S 0-0",
        "1. e2-e4 Ng8-f6 2. e4-e5 d7-d5 3. e5xPd6ep e7-e6 4. d6xc7 Bf8-e7 5. c7xNb8=N O-O *",
        "e2e4, g8f6, e4e5, d7d5, e5d6, e7e6, d6c7, f8e7, c7b8n, e8g8",
        "| Move | White | Black |\n|---|---|--|\n| 1 | e4 | Nf6 |\n| 2 | e5 | d5 |\n"
        "| 3 | exd6 (e.p.) | e6 |\n| 4 | dxc7 | Be7 |\n| 5 | cxb8(N) | O-O |",
        "".join(f"{n}. {san} - since e2 is empty\n" for n, san in enumerate(GAME.split(), 1)),
        "The knight on b8 is promoted; 1. d4 d5 fails.\n\n**1. e4** (the only way) 1... Nf6 "
        "2. e5 d5 {forced} 3. exd6 e6 4. dxc7 Be7 5. cxb8=N O-O -- and that is all.",
        '{"solution": "1. e4 Nf6 2. e5 d5 3. exd6 e6 4. dxc7 Be7 5. cxb8=N O-O"}',
    ],
)
def test_notations(answer):
    assert not assert_replay(answer, placement=TARGET, plies=10).review


@pytest.mark.parametrize(
    ("answer", "detail", "message"),
    [
        ("I cannot solve this.", "no_game", "holds no game"),
        ("e4 g6 Be2 a6 Bh5 a5 Bf7", "illegal_move", "ply 7, Bf7: blocked by the pawn on g6"),
        ("1. e4 -- 2. e5", "illegal_move", "ply 2, --: a player cannot pass"),
        ("e2e4 0000 e4e5", "illegal_move", "ply 2, 0000"),
        ("1. e4 Nf9 2. e5", "unreadable_move", "ply 2, Nf9"),
        ("d4 a6 Nf3 a5 Nd2", "ambiguous_move", "ply 5, Nd2: it could be"),
        ("f3 e5 g4 Qh4 a3", "game_over", "ply 5, a3: the game has already ended by checkmate"),
        ("Nf3 Nf6 Ng1 Ng8 " * 4 + GAME, "game_over", "fivefold repetition"),
        ("Nf3 Nf6 Ng1 Ng8 " + GAME, "wrong_length", "has 14 plies, not 10"),
        (GAME.replace("=N", "=Q"), "ends_elsewhere", "b8 has a white queen, not a white knight"),
        (GAME + " Ke3", "illegal_move", "ply 11"),
        ("e4 " * 10**6, "too_long", "200,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_outcomes(answer, detail, message):
    assert grade_game(answer, TARGET, 10).detail == detail
    with pytest.raises(AssertionError, match=message):
        assert_replay(answer, TARGET, 10)


def test_a_broken_game_says_how_far_it_got():
    grade = grade_game("e4 e5 Ke3 a6", TARGET, 4)
    assert (grade.breaks_at, grade.played, len(grade.read)) == (3, ("e2e4", "e7e5"), 4)


def test_check_marks_are_only_noted():
    grade = assert_replay("f3+ e5 g4 Qh4", placement_after("f3 e5 g4 Qh4"), 4)
    assert grade.notes == ("ply 1, f3+: it gives no check", "ply 4, Qh4: it gives mate")


def test_of_two_games_the_last_counts_and_is_flagged():
    grade = grade_game("1. d4 d5 or rather\n1. e4 e5", placement_after("d4 d5"), 2)
    assert (grade.correct, grade.review) == (False, True)


def test_published_games_replay_and_fail_when_altered(published):
    problems = [*published("proof_games").values(), published("retrochessbench")["P0292"]]
    for problem in problems:
        moves, target, plies = problem["solution"], problem["placement"], problem["plies"]
        assert_replay(moves, target, plies)
        middle = plies // 2
        for altered in (
            moves[:-1],
            moves[:middle] + moves[middle + 2 :],
            [moves[1], moves[0], *moves[2:]],
            ["Na3" if moves[0] == "Nh3" else "Nh3", *moves[1:]],
        ):
            assert not grade_game(" ".join(altered), target, plies).correct, problem["id"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text("abexNKO0124568-=.+#|(){} \n…", max_size=60))
def test_any_text_gets_a_grade(text):
    grade = grade_game(text, TARGET, 10)
    assert not grade.correct
    assert grade.message
