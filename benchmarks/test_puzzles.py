"""Puzzles, each played to the end of its line."""

import pytest

from chesseval import assert_correct


@pytest.mark.chess_suite("puzzles")
def test_puzzles(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
