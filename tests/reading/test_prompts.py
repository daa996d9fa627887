import re

import chess
import pytest

from chesseval.core.messages import Form
from chesseval.reading.marking import mark_text
from chesseval.reading.prompts import as_item
from chesseval.reading.tasks import Task

START = chess.STARTING_FEN


def outcome(item, answer):
    return mark_text(f"FINAL ANSWER: {answer}", item).outcome


@pytest.mark.parametrize("board", ["fen", "diagram", "words", "image"])
def test_only_the_fen_form_shows_the_fen(task, board):
    item = as_item(task(question=f"FEN: {START}\nWhat is best?", answer="e4"), board)
    assert (chess.STARTING_BOARD_FEN in item.prompt) == (board == "fen")
    assert ("picture" in item.data) == (board == "image")
    assert "What is best?" in item.prompt
    assert item.prompt.endswith("\nFINAL ANSWER: <answer>")


@pytest.mark.parametrize("form", sorted(set(Form) - {Form.TEXT, Form.CHOICE, Form.FEN}))
def test_the_example_is_well_formed_and_never_the_key(task, form):
    def example(key):
        prompt = as_item(Task(id="a", fen=START, question="?", answer=key, form=form)).prompt
        return re.search(r"such as (.+?)\.\s", prompt)[1]

    usual = example("none")
    assert set(example(usual).split(", ")).isdisjoint(usual.split(", "))
    if form not in (Form.MOVE, Form.MOVES):
        assert task(fen=START, question="Where?", answer=usual).form == form


def test_short_options_are_answers_as_they_stand(task):
    item = as_item(task(fen=START, question="Evaluate.", options=[-200, 0, 200], answer="+200"))
    assert "one of these: -200, 0, 200." in item.prompt
    assert [outcome(item, answer) for answer in ("200", "-200")] == ["correct", "wrong"]


@pytest.mark.parametrize("key", ["B", "Black has the initiative"])
def test_long_options_get_letters(task, key):
    options = ["White is a little better", "Black has the initiative"]
    item = as_item(task(fen=START, question="Which is true?", options=options, answer=key))
    assert "\nA. White is a little better\nB. Black has the initiative\n" in item.prompt
    assert [outcome(item, text) for text in ("B", options[1], "A")] == ["correct"] * 2 + ["wrong"]


def test_a_move_is_marked_after_the_tasks_moves(task):
    item = as_item(task(fen=START, moves="e4", answer="c5 or e5"))
    assert START in item.prompt
    assert "in UCI notation: e2e4\n" in item.prompt
    outcomes = [outcome(item, move) for move in ("c7c5", "e5", "a6", "Nf3")]
    assert outcomes == ["correct", "correct", "wrong", "illegal"]
