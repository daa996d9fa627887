import re

import chess
import pytest

from chesseval import DataUnavailable, Settings
from chesseval.coach.library.search import PRIMER
from chesseval.coach.position import find_position
from chesseval.coach.tutor_suite import suite
from chesseval.coach.tutor_suite.suite import shipped_questions


def test_labels_agree_with_the_primer_and_the_board():
    primer = "".join(path.read_text("utf-8") for path in PRIMER.glob("*.md"))
    questions = shipped_questions()
    assert len({q.id for q in questions}) == len({q.question for q in questions}) == 100
    assert {q.heading for q in questions} - {None} <= set(re.findall(r"^## (.*)", primer, re.M))
    for question in questions:
        if question.route == "move":
            board = chess.Board(question.fen) if question.fen else find_position(question.question)
            assert board.is_valid()
            assert not board.is_game_over()


def test_without_torch_the_items_are_unavailable(monkeypatch):
    monkeypatch.setattr("chesseval.coach.library.search.find_spec", lambda name: name != "torch")
    with pytest.raises(DataUnavailable, match=r"\[coach\]"):
        suite.Tutoring(Settings()).items()
