"""ChessQA: 3,500 questions in 50 task types (CSSLab, arXiv:2510.23948)."""

import pytest

from chesseval import assert_correct


@pytest.mark.chess_suite("chessqa")
def test_chessqa(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
