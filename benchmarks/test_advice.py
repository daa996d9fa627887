"""The move that a model recommends, against Stockfish: on 300 positions, or your own."""

import pytest

from chesseval import assert_correct


@pytest.mark.chess_suite("advice")
def test_advice(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
