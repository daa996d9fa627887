"""A beginner's questions: where the coach sends each, and whether its answers keep to sources."""

import pytest

from chesseval import assert_correct


@pytest.mark.chess_suite("tutor")
def test_tutor(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
