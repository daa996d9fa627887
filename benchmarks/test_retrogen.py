"""Generated retro tasks, each with a certificate or, with --chess-tasks, a private set of them."""

import pytest

from chesseval import assert_correct


@pytest.mark.chess_suite("retrogen")
def test_retrogen(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
