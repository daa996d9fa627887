"""RetroChessBench (Pricope, arXiv:2610.39341) and, with --chess-tasks, other retro problems."""

import pytest

from chesseval import assert_correct


@pytest.mark.chess_suite("retrochessbench")
def test_retrochessbench(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
