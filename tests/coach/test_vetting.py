"""What is shown of a model's words, through a real SDK and the real engine."""

import chess
import pytest

from chesseval import Session
from tests.coach.interview import conversation
from tests.support.wire import Say

TRUE = [
    "Always ask what your opponent can capture before you move.",
    "The pawn on b7 could simply take the bishop.",
    "Your knight on f3 attacks the pawn on e5.",
    "A move such as Bb5 keeps the bishop safe and develops it.",
    "You lost a bishop for nothing.",
    "Black is clearly better now, but keep fighting.",
    "Nxe5 would lose a knight for a pawn.",
    "If you are winning, trade pieces.",
]
FALSE = [
    "Your queen on h5 attacks f7.",
    "Your knight on f3 attacks the queen on d8.",
    "You should have played Qxf7#.",
    "Nakamura would play Ng1 here, which is excellent.",
    "Nxe5 is a strong move.",
    "You are winning anyway.",
    "The position is roughly equal.",
    "Black now has mate in two.",
    "You can win the queen next move.",
    "Your knight on f3 is hanging.",
    "Black's knight on c6 is pinned to the king.",
    "Now Bc4 develops your bishop.",
    "Nothing is defending the pawn on e5.",
    "You are a pawn up.",
    "You are UP a bishop.",
    "Excellent choice, as Ba6 develops quickly.",
    "Black has already castled.",
    "Your king is in check.",
    "White is crushing here.",
    "Black's queen has come out too early.",
    "The d-file is open.",
    "Move your queen to h5.",
    "This is the Sicilian.",
]


@pytest.fixture
def ask(tmp_path, server, stockfish):
    board = chess.Board()
    for san in ("e4", "e5", "Nf3", "Nc6", "Ba6", "bxa6"):
        board.push_san(san)
    with Session(tmp_path) as session:

        def ask(said, question="Was my last move a mistake?", *keys):
            server.script(Say(said))
            spec = "coach/" + server.spec("compat", "library=off", *keys)
            return next(conversation(session, spec, board, [question]))

        yield ask


def test_a_models_true_words_follow_the_facts(ask, server):
    reply = ask(" ".join(TRUE))
    assert reply.text.startswith("3. Ba6 was a blunder.")
    assert (reply.notes["added"], reply.notes["struck"]) == (" ".join(TRUE), 0)
    for told in ("The learner plays White", "3. Ba6 bxa6", "It loses a bishop"):
        assert told in server.requests[0].text


def test_a_sentence_that_the_board_refutes_is_never_shown(ask):
    reply = ask(" ".join([TRUE[0], *FALSE, TRUE[-1]]))
    assert (reply.notes["added"], reply.notes["struck"]) == (f"{TRUE[0]} {TRUE[-1]}", len(FALSE))
    assert [lie for lie in FALSE if lie in reply.text] == []


def test_a_lesson_keeps_its_examples_but_tells_no_lie_about_this_game(ask):
    example, lie = "After 1. d4 d5 2. c4 White offers a pawn.", "Your queen on h5 is a gambit."
    assert ask(f"{example} {lie}", "What is a gambit?").text.endswith(example)


def test_with_facts_off_the_model_speaks_unchecked(ask):
    reply = ask(f"{FALSE[0]}\nFINAL ANSWER: O-O", "Best move?", "facts=off", "supervisor=words")
    assert reply.text.startswith("I recommend O-O.")
    assert FALSE[0] in reply.text


def test_a_model_with_tools_can_be_asked_about_a_game_that_is_over(tmp_path, server, stockfish):
    board = chess.Board()
    for san in ("f3", "e5", "g4", "Qh4#"):
        board.push_san(san)
    server.script(Say("", tool=("evaluate_move", {})), Say("Keep practising."))
    with Session(tmp_path) as session:
        spec = "coach/" + server.spec("compat", "library=off", "engine_depth=2")
        [reply] = conversation(session, spec, board, ["Was my last move a mistake?"])
    assert reply.notes["added"] == "Keep practising."
    assert "The game is over" in server.requests[1].text
