"""Full games, by default 50 as White against Stockfish's lowest level."""

import pytest

from chesseval import assert_correct


@pytest.mark.chess_suite("games")
def test_games(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
