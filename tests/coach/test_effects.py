import random

import chess

from chesseval.coach.facts.effects import explain


def test_explanations_agree_with_the_board():
    rng, board = random.Random(5), chess.Board()
    while len(board.move_stack) < 30 and (moves := list(board.legal_moves)):
        for move in moves:
            text = explain(board, move)
            assert ("captures" in text) == board.is_capture(move)
            checks = any(words in text for words in ("gives check", "a check", "forks the king"))
            assert checks == board.gives_check(move), text
        board.push(rng.choice(moves))


def test_a_fork_is_called_a_fork():
    fork = chess.Board("r3k3/8/8/3N4/8/8/8/4K3 w - - 0 1")
    assert explain(fork, fork.parse_san("Nc7+")) == (
        "The knight goes from d5 to c7. It forks the king on e8 and the rook on a8."
    )
