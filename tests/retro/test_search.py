import random

import chess
import pytest

from chesseval.retro.certificates.certify import game_ending_with
from chesseval.retro.engine.lines import RetroLine
from chesseval.retro.engine.position import Position, read_placement
from chesseval.retro.engine.search import Limits, flaw, plain_flaw, solve

SMULLYAN = chess.BaseBoard("8/8/8/1r1b4/B7/2K5/8/3k4")


def flaw_of(placement):
    return flaw(Position.of(chess.BaseBoard(placement), chess.WHITE))


@pytest.mark.parametrize(
    ("placement", "rule", "words"),
    [
        ("4k3/4r3/8/8/8/8/8/4K3", "check", "be in check"),
        ("4k3/8/8/8/8/N7/PPPPPPPP/1N2K1N1", "promotions", "8 pawns and 1 promoted"),
        ("4k3/8/8/8/5B2/8/PPPPPPPP/4K3", "promotions", "1 promoted"),
        ("4k3/8/8/8/R7/8/PPPPPPPP/2B1KB2", "promotions", "1 promoted"),
        ("rnbqkbnr/pppppppp/8/8/8/P7/P1PPPPPP/RNBQKBNR", "captures", "need 1 capture"),
        ("rn1qkbnr/pppppppp/8/8/8/P7/P1PPPPPP/RNBQKBNR", "captures", "only 0"),
        ("rnbqkbnr/1ppppppp/8/P7/p7/8/1PPPPPPP/RNBQKBNR", "captures", "passed each other"),
        ("4k3/8/8/8/8/P7/PP6/4K3", "captures", "files of their own"),
        ("K3k3/pppppppp/8/8/8/8/8/8", "king", "a8"),
        ("Kbn5/Ppp5/kp6/8/8/8/8/8", "cage", "b8"),
    ],
)
def test_each_rule_gives_its_reason(placement, rule, words):
    found = flaw_of(placement)
    assert found.rule == rule
    assert words in found.reason


def test_every_published_ending_is_proved_unique(published):
    for problem in published("last_moves").values():
        board = chess.BaseBoard(problem["placement"])
        solution = solve(board, problem["plies"], problem["last_mover"] == "w")
        assert solution.complete, problem["id"]
        assert [ending.spelled() for ending in solution.endings] == [problem["solution"]]


def test_either_side_may_have_moved_last():
    solution = solve(chess.BaseBoard("k7/8/8/8/8/8/8/7K"), 1)
    assert {ending.last_mover for ending in solution.endings} == {chess.WHITE, chess.BLACK}


@pytest.mark.slow
def test_a_repeated_position_is_not_illegal():
    endings = [ending.spelled() for ending in solve(chess.BaseBoard(), 4, chess.BLACK).endings]
    assert ["Ng1-f3", "Ng8-f6", "Nf3-g1", "Nf6-g8"] in endings


def test_a_cut_search_says_so_and_loses_no_true_ending():
    solution = solve(SMULLYAN, 1, chess.WHITE, Limits(nodes=3))
    assert not solution.complete
    assert ["Kb3xPc3+"] in [ending.spelled() for ending in solution.endings]


def test_the_list_of_endings_is_bounded():
    solution = solve(chess.BaseBoard("k7/8/8/8/8/8/8/7K"), 50, limits=Limits(endings=7))
    assert (len(solution.endings), solution.complete) == (7, False)


@pytest.mark.parametrize("seed", range(4))
def test_a_game_is_found_for_a_position_from_play(seed):
    rng, board = random.Random(seed), chess.Board()
    for _ in range(70):
        board.push(rng.choice(list(board.legal_moves)))
    replay = chess.Board()
    for san in game_ending_with(RetroLine(Position.after_move(board)), rng).split():
        replay.push_san(san)
    assert (replay.board_fen(), replay.turn) == (board.board_fen(), board.turn)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "15 to 71"),
        ("8/" * 10**6, "15 to 71"),
        ("8/8/8/8/8/8/8/K7", "Black has 0 kings"),
        ("k6P/8/8/8/8/8/8/K7", "h8"),
        ("k7/8/8/K7", "8 rows"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_placements(text, words):
    with pytest.raises(ValueError, match=words):
        read_placement(text)


def test_a_capture_needs_a_victim_of_its_squares_colour():
    found = flaw_of("rn1qkbnr/p1pppppp/1p6/8/8/P7/P1PPPPPP/RNBQKBNR")
    assert found.rule == "victims"
    assert "pawns need 1 capture" in found.reason
    assert flaw_of("rnbqk1nr/pppppp1p/6p1/8/8/P7/P1PPPPPP/RNBQKBNR") is None


def test_a_side_runs_out_of_tempi_unless_the_right_man_goes_back():
    board = chess.BaseBoard("2bqkb2/ppppppp1/8/2B2N2/6N1/1NP4p/P1PPP1PP/R2QKB1R")
    solution = solve(board, 5, chess.BLACK, Limits(depth=4))
    assert [" ".join(ending.spelled()) for ending in solution.endings] == [
        "h6-h5 Bc1-a3 h5-h4 Ba3-c5 h4-h3"
    ]
    reasons = [found.reason for line, _ in solution.refuted if (found := flaw(line.start))]
    assert any(reason.startswith("Black runs out of moves after") for reason in reasons)
    assert len(solve(board, 2, chess.BLACK, Limits(depth=4, nodes=500), plain_flaw).endings) > 1
