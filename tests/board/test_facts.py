import random

import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chesseval.board import motifs
from chesseval.board.facts import OF_POSITION, fens_after, spell_members
from chesseval.board.motifs import captures, controls, protects


@pytest.mark.parametrize(
    ("task_type", "fen", "key"),
    [
        ("motifs_pin", "3qk3/3n4/8/1B6/8/8/8/3RK3 w - -", "b5>d7>e8"),
        ("motifs_skewer", "8/8/8/R2k3r/8/8/1b1n4/r3K3 b - -", "a5>d5>h5"),
        ("motifs_skewer", "7k/8/8/R2n3b/8/8/8/4K3 b - -", "none"),
        ("motifs_fork", "r3k3/2N5/8/8/8/8/8/4K3 b - -", "c7>a8-e8"),
        ("motifs_battery", "7k/8/8/B7/1Q2R2R/8/8/1B2K3 w - -", "a5>b4, b4>e4>h4"),
        ("motifs_battery", "7k/8/8/8/R2N2R1/8/8/4K3 w - -", "none"),
        ("motifs_discovered_check", "8/8/8/k2pP2R/8/8/8/4K3 w - d6", "e5d6"),
        ("motifs_discovered_check", "8/1k6/8/3pP3/8/8/6B1/4K3 w - d6", "e5d6"),
        ("motifs_discovered_check", "5k2/8/8/8/8/8/8/4K2R w K -", "none"),
        ("motifs_double_check", "8/kPR5/8/8/8/2K5/8/8 w - -", "b7b8b, b7b8q"),
        ("structural_check_in_1", "5k2/8/8/8/8/8/8/4K2R w K -", "e1g1, h1f1, h1h8"),
        ("structural_check_detection", "4k3/8/8/8/8/8/3p4/4K3 w - -", "Black Pawn at d2"),
    ],
)
def test_keys_of_a_position(task_type, fen, key):
    assert spell_members(OF_POSITION[task_type](chess.Board(fen))) == key


@pytest.mark.parametrize("turn", "wb")
def test_a_pinned_piece_keeps_only_the_line_of_the_pin(turn):
    board = chess.Board(f"4r2k/8/8/8/p3R2P/8/8/4K3 {turn} - -")
    assert list(captures(board, chess.E4)) == [chess.E8]
    assert controls(board, chess.E4) == chess.BB_FILE_E & ~board.occupied
    assert not protects(board, chess.E4)
    board.remove_piece_at(chess.E8)
    assert list(protects(board, chess.E4)) == [chess.H4]


def test_both_spellings_of_a_fen_after_a_double_step():
    assert [fen.split()[3] for fen in fens_after(chess.Board(), ["e2e4"])] == ["-", "e3"]
    assert len(fens_after(chess.Board(), ["e2e3"])) == 1


def random_game(seed):
    rng, board = random.Random(seed), chess.Board()
    while (moves := sorted(board.legal_moves, key=str)) and board.ply() < 100:
        board.push(rng.choice(moves))
        yield board.copy(stack=False)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.integers())
def test_motifs_agree_with_python_chess_and_with_the_mirrored_board(seed):
    for board in random_game(seed):
        pieces = board.piece_map().items()
        pinned = {square for square, piece in pieces if board.is_pinned(piece.color, square)}
        assert {pin.front for pin in motifs.pins(board)} == pinned
        for rule in (motifs.skewers, motifs.batteries):
            mirrored = {frozenset(map(chess.square_mirror, row)) for row in rule(board.mirror())}
            assert set(map(frozenset, rule(board))) == mirrored
        checkers = {move: checkers_after(board, move) for move in board.legal_moves}
        uncovered = {
            m for m, by in checkers.items() if any(map(board.piece_at, by - {m.to_square}))
        }
        assert set(motifs.discovered_checks(board)) == uncovered
        assert set(motifs.double_checks(board)) == {m for m, by in checkers.items() if len(by) > 1}


def checkers_after(board, move):
    board.push(move)
    checkers = set(board.checkers())
    board.pop()
    return checkers
