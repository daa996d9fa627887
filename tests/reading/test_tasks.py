import re

import chess
import pytest

from chesseval.core.errors import UsageError
from chesseval.reading.tasks import BEST_MOVE

MATE = "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1"
START = chess.STARTING_FEN
AFTER_E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq"


@pytest.mark.parametrize(
    "row",
    [
        {"id": "a", "fen": MATE, "best_move": "Re8#"},
        {"task_id": "a", "position": MATE, "expected": "e1e8"},
        {"Name": "a", "FEN": MATE.removesuffix(" 0 1"), "Solution": "1. Re8# 1-0"},
        {"id": "a", "name": "b", "input": MATE, "correctAnswer": ["♖e8"]},
        {"id": "a", "fen": MATE.removesuffix(" - - 0 1"), "move": "Re1-e8!"},
        {"id": "a", "fen": MATE.replace("-", "–"), "bm": "Re8", "question": float("nan")},
    ],
)
def test_a_position_and_a_move_ask_for_the_best_move(task, row):
    read = task(**row)
    assert (read.id, read.fen, read.question) == ("a", MATE, BEST_MOVE)
    assert (read.form, read.answer, read.task_type) == ("move", "e1e8", "best_move")


@pytest.mark.parametrize(
    ("question", "answer", "form", "key", "accepted"),
    [
        ("What now?", "Nf3", "move", "g1f3", ()),
        ("What should White play?", "e4", "move", "e2e4", ()),
        ("Which move attacks the square d5?", "e4", "move", "e2e4", ()),
        ("Name a good move.", "e4 or Nf3", "move", "e2e4", ("g1f3",)),
        ("How does play go on?", "1. e4 e5 2. Nf3", "move", "e2e4", ()),
        ("How does play go on?", "e2e4 e7e5", "move", "e2e4", ()),
        ("What can the king's knight do?", ["Nf3", "g1h3"], "moves", "g1f3, g1h3", ()),
        ("List all knight moves to f3.", "Nf3", "moves", "g1f3", ()),
        ("Which squares can the knight move to?", "f3 H3", "squares", "f3, h3", ()),
        ("Where is the king?", "e1", "squares", "e1", ()),
        ("Und jetzt?", "e4", "text", "e4", ("e2e4",)),
        ("Any pins?", "b5>c6>e8", "lines", "b5>c6>e8", ()),
        ("Any batteries?", "a1>a2>a3", "batteries", "a1>a2>a3", ()),
        ("Any forks?", "c7>a8-e8; f7>d8-h8", "forks", "c7>a8-e8, f7>d8-h8", ()),
        ("Who guards a2?", "White Rook at a1", "pieces", "White Rook at a1", ()),
        ("Write it down.", chess.STARTING_BOARD_FEN, "fen", chess.STARTING_BOARD_FEN, ()),
        ("How many pawns?", 16.0, "text", "16", ()),
        ("How many checks?", 0, "text", "0", ()),
        ("Is it check?", False, "text", "false", ()),
    ],
)
def test_the_form_is_inferred(task, question, answer, form, key, accepted):
    read = task(fen=START, prompt=question, answer=answer)
    assert (read.form, read.answer, read.accepted) == (form, key, accepted)


@pytest.mark.parametrize(
    ("row", "key"),
    [
        ({"options": ["White", "Black"], "answer": "black"}, "Black"),
        ({"choices": "White | Black", "answer": "(b)"}, "B"),
        ({"options": "['White', 'Black']", "answer": "Black"}, "Black"),
        ({"options": {"A": "White", "B": "Black"}, "answer": "B"}, "B"),
        ({"Option A": "White", "Option B": "Black", "answer": "B"}, "B"),
        ({"options": ["A) White", "B) Black"], "answer": "B) Black"}, "B"),
    ],
)
def test_options(task, row, key):
    read = task(question="Who is better?", **row)
    assert (read.form, read.options, read.answer) == ("choice", ("White", "Black"), key)


def test_a_stated_form_overrules_the_shape(task):
    read = task(fen=MATE, question="What came last?", answer="Kh8-g8", form="Text")
    assert (read.form, read.answer) == ("text", "Kh8-g8")


def test_further_answers_are_checked_and_spelled_alike(task):
    assert task(fen=START, bm="e4", accepted="d4, Nf3, e2e4").accepted == ("d2d4", "g1f3")
    squares = task(fen=START, question="Where?", answer="a1, h1", accepted="A8, H8")
    assert squares.accepted == ("a8, h8",)


def test_the_key_is_played_after_the_moves(task):
    read = task(fen="startpos", moves="1. e4 e5", answer="Nf3")
    assert (read.fen, read.moves, read.answer) == (START, ("e2e4", "e7e5"), "g1f3")


def test_a_fen_key_gains_no_fields_but_may_be_spelled_classically(task):
    read = task(input=f"{START} | e2e4", question="And then?", answer=f"{AFTER_E4} -")
    assert (read.answer, read.accepted) == (f"{AFTER_E4} -", (f"{AFTER_E4} e3",))


def test_the_position_may_be_in_the_question_or_nowhere(task):
    assert task(question=f"In {MATE}, what mates?", answer="Re8").fen == MATE
    trivia = task(input="Who lost to Fischer in 1972?", target="Spassky")
    assert (trivia.fen, trivia.question) == (None, "Who lost to Fischer in 1972?")


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ({"fen": "8/8/8 w - -", "bm": "e4"}, "is not a FEN: expected 8 rows"),
        ({"fen": MATE.split()[0], "bm": "Re8"}, "must give the side to move"),
        ({"fen": f"{chess.STARTING_BOARD_FEN} w", "bm": "e4"}, "and the castling rights"),
        ({"fen": MATE.replace("6k1", "8"), "bm": "Re8"}, "impossible position: a king is missing"),
        ({"fen": "4k3/8/8/8/8/8/8/4R1K1 w - -", "bm": "Kf2"}, "not to move is in check"),
        ({"fen": MATE.replace("w -", "w E"), "bm": "Re8"}, "a castling right lacks"),
        ({"fen": START, "bm": "Qh5"}, "'Qh5' cannot be played: blocked by the pawn on e2"),
        ({"fen": START, "question": "Best?", "answer": "e2e5"}, "set form to text"),
        ({"fen": START, "solution": "1. e4 e4"}, "'e4' cannot be played"),
        ({"fen": "4k3/8/8/8/8/8/8/R3K2R w - -", "bm": "e1"}, "cannot be played"),
        ({"fen": "r3k3/8/8/8/8/8/8/R3K3 w - -", "bm": "Ra4 Ra5"}, "may be a line or a list"),
        ({"fen": START, "moves": "e2e4 e7e5"}, "call the column solution"),
        ({"fen": START, "worst": "f3"}, "has no answer"),
        ({"fen": START, "answer": "Ruy Lopez"}, "has no question"),
        ({"question": "Best?", "answer": "Nf3"}, "the row has no fen"),
        ({"diagram": MATE, "question": "Who wins?", "answer": "White"}, "call it fen"),
        ({"question": f"{MATE} or {START}?", "answer": "one"}, "several positions"),
        ({"question": "?", "options": ["a1", "b1"], "answer": 1}, "neither one of the options"),
        ({"question": "?", "options": ["x"], "answer": "x"}, "2 to 26 options"),
        ({"question": "?", "answer": "x", "form": "sqaures"}, "Did you mean 'squares'?"),
        ({"question": "?", "answer": "x9", "form": "squares"}, "not a list of squares"),
        ({"question": "?", "answer": {"a": 1}}, "the answer must be text"),
        ({"question": "?" * 20_001, "answer": "x"}, "longer than 20,000 characters"),
        ({"question": "\ud83d", "answer": "x"}, "a broken character"),
        ({"id": "\x1b[2J", "question": "?", "answer": "x"}, "the id must be one plain line"),
        ({"fen": "\x1b[2J", "bm": "e4"}, "'\\x1b[2J' is not a FEN"),
        ({"task_format": 2, "fen": MATE, "bm": "Re8"}, "reads task_format 1, not '2'"),
    ],
)
def test_a_bad_row_is_refused_for_its_reason(task, row, reason):
    with pytest.raises(UsageError, match=rf"tasks\.txt:1: .*{re.escape(reason)}"):
        task(**row)
