"""The questions that ship with the package."""

from collections import Counter, defaultdict

import chess
import pytest

from chesseval.board.engine import Engine
from chesseval.board.mates import mating_moves
from chesseval.reading.marking import mark_text
from chesseval.reading.prompts import as_item
from chesseval.reading.tasks import read_tasks
from chesseval.suites.chessqa.audit import right_answers
from chesseval.suites.fresh.generate.comments import true_sentences
from chesseval.suites.fresh.suite import SHIPPED


@pytest.fixture(scope="module")
def tasks():
    return read_tasks([SHIPPED])


def of(tasks, beginning):
    chosen = [task for task in tasks if task.task_type.startswith(beginning)]
    assert chosen
    return chosen


def test_there_are_about_a_thousand_in_five_categories(tasks):
    assert 950 <= len(tasks) <= 1100
    assert len({task.category for task in tasks}) == 5


def test_every_key_is_marked_right(tasks):
    items = map(as_item, tasks)
    assert {mark_text(f"FINAL ANSWER: {i.expected}", i).outcome for i in items} == {"correct"}


def test_keys_still_follow_from_the_rules(tasks):
    for task in of(tasks, ("structural", "motifs")):
        item = as_item(task)
        if named := [word for word in chess.SQUARE_NAMES if f" on {word}" in task.question]:
            item.data["square"] = named[0]
        assert right_answers(item) == [task.answer, *task.accepted]


def test_exactly_one_comment_is_true(tasks):
    for task in of(tasks, "semantic"):
        truths = true_sentences(chess.Board(task.fen), chess.Move.from_uci(*task.moves))
        claims = [set(option.replace(". ", ".\n").splitlines()) for option in task.options]
        assert [truths >= claim for claim in claims] == [task.answer == key for key in "ABCD"]


def test_no_constant_answer_beats_chance(tasks):
    most = {"Semantic": 1 / 4, "Position Judgement": 1 / 5}
    keys = defaultdict(Counter)
    for task in tasks:
        keys[task.category][task.answer] += 1
    for category, counts in keys.items():
        assert max(counts.values()) / counts.total() <= most.get(category, 1 / 8)


def test_the_options_alone_do_not_give_the_comment_away(tasks):
    def typical(option, options):
        return sum(len(set(option.split()) & set(o.split())) for o in options if o != option)

    semantic = of(tasks, "semantic")
    for score in (typical, lambda option, options: len(option)):
        for pick in (min, max):
            picks = [(t, pick(t.options, key=lambda o: score(o, t.options))) for t in semantic]
            right = sum("ABCD"[task.options.index(text)] == task.answer for task, text in picks)
            assert right / len(semantic) < 0.36  # Chance, and three standard errors.


def test_mates_in_one_are_unique(tasks):
    for task in of(tasks, "short_tactics_mate_in_1"):
        assert [move.uci() for move in mating_moves(chess.Board(task.fen), 1)] == [task.answer]


def test_stockfish_agrees_with_the_mates_in_two(tasks, stockfish):
    with Engine(stockfish) as engine:
        for task in of(tasks, "short_tactics_mate_in_2")[:8]:
            best, second = engine.analyse(chess.Board(task.fen), depth=8, lines=2)
            assert (best.move.uci(), best.score.relative.mate()) == (task.answer, 2)
            assert second.centipawns < best.centipawns
