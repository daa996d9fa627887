"""Newly generated questions or, with --chess-tasks, your own."""

import pytest

from chesseval import assert_correct


@pytest.mark.chess_suite("fresh")
def test_fresh(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
