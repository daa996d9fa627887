"""The coach whose model speaks first, on the real SDKs against a loopback server."""

import random
from pathlib import Path

import chess
import pytest

from chesseval import Form, Hint, Message, Request, Session, Settings
from chesseval.coach.consultation import DECLINED, NO_POSITION
from chesseval.coach.index.build import build
from chesseval.coach.loop import MOST_ROUNDS
from chesseval.coach.notes import Notes
from chesseval.coach.position import find_position
from chesseval.core.registry import Registry
from chesseval.core.suite import request_for
from tests.support.wire import Say

BACK_RANK = "6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1"
BLACK_TO_MATE = "4r1k1/8/8/8/8/8/5PPP/6K1 b - - 0 1"
GAMES = """
[White "Carlsen, Magnus"]\n[Black "Caruana, Fabiano"]\n\n1. c4 e5 2. Nc3 *\n
[White "Caruana, Fabiano"]\n[Black "Carlsen, Magnus"]\n\n1. e4 c5 2. Nf3 *\n
[White "Caruana, Fabiano"]\n[Black "Gukesh, D"]\n\n1. e4 e5 2. Nf3 *\n
"""


def a_move(fen=BACK_RANK):
    return Request.of(f"{fen}\nYour move.", max_tokens=2000, hint=Hint(fen=fen, form=Form.MOVE))


def chat(*texts, fen=None):
    turns = [Message(("user", "assistant")[n % 2], text) for n, text in enumerate(texts)]
    return Request(tuple(turns), hint=Hint(fen=fen))


@pytest.fixture
def consult(tmp_path, server):
    with Session(tmp_path / "results") as session:

        def consult(request, *keys, provider="compat"):
            keys = "facts=off", *keys
            spec = "random," + ",".join(keys) if provider is None else server.spec(provider, *keys)
            attempt = session.ask(f"coach/{spec}", request)
            return attempt, Notes.of(attempt.reply)

        yield consult


@pytest.fixture
def index(tmp_path):
    (tmp_path / "games.pgn").write_text(GAMES)
    build([tmp_path / "games.pgn"], tmp_path / "index")
    return tmp_path / "index"


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google", "compat"])
def test_tool_loop_on_each_protocol(consult, server, stockfish, provider):
    server.script(
        Say("", tool=("check_move", {"move": "Re9"})),
        Say("", tool=("evaluate_move", {"move": "Re2"})),
        Say("The king is trapped by its own pawns.\nFINAL ANSWER: Re8#"),
    )
    attempt, notes = consult(a_move(), "price_in=1", "price_out=1", provider=provider)
    assert (attempt.answer, notes.move, notes.chosen_by) == ("e1e8", "e1e8", "model")
    assert "gives checkmate" in attempt.text
    assert "trapped by its own pawns" in attempt.text
    assert [use.tool for use in notes.uses] == ["check_move", "evaluate_move"]
    assert "Re9 cannot be played" in server.requests[1].text
    assert "best move is Re8#: White can force checkmate in 1" in server.requests[2].text
    assert [call.reply.cost.usd for call in attempt.calls if call.via.startswith(provider)] == [
        pytest.approx(120e-6)
    ] * 3


def test_illegal_move_gets_one_more_try_and_is_never_passed_on(consult, server):
    server.script(
        Say("FINAL ANSWER: Ra8"), Say("FINAL ANSWER: Re2"), Say("Ra1!\nFINAL ANSWER: Ra1")
    )
    assert consult(a_move(), "engine=off")[1].move == "e1e2"
    assert "Legal moves: Kf1" in server.requests[1].text
    attempt, notes = consult(a_move(BLACK_TO_MATE), "engine=off")
    assert (notes.move, attempt.answer) == (None, None)
    assert "Ra1" not in attempt.text


def test_advice_counts_a_withheld_move_as_illegal_and_refuses_a_judge(bench, server):
    server.script(Say("FINAL ANSWER: a1h7"))
    run = "run", "advice", "--sample", 1, "--model", f"coach/{server.spec()},engine=off"
    refused = bench.cli(*run, "--judge", "random", "--estimate")
    assert (refused.code, "to ask" in refused.out) == (4, False)
    results = bench.cli(*run, "--jsonl", "out.jsonl").results
    assert [(result["outcome"], result["detail"]) for result in results] == [
        ("illegal", "withheld")
    ] * 3


def test_no_recommendation_is_illegal_whatever_the_model_says(consult, server):
    rng, board = random.Random(1), chess.Board()
    said = [
        f"FINAL ANSWER: {a}{b}" for a in ("e2", "g1", "b8", "N", "") for b in ("e4", "f3", "c6")
    ]
    server.respond = lambda request: Say(rng.choice(said))
    recommended = 0
    for _ in range(12):
        attempt, notes = consult(a_move(board.fen()), "engine=off", "legal=off", "calling=off")
        assert attempt.answer == notes.move
        if notes.move:
            recommended += 1
            assert chess.Move.from_uci(notes.move) in board.legal_moves
        board.push(rng.choice(list(board.legal_moves)))
    assert 0 < recommended < 12


@pytest.mark.parametrize("said", ["FINAL ANSWER: Re7", "I resign."])
def test_engine_stands_in_for_a_blunder_or_no_move_and_says_so(consult, server, stockfish, said):
    server.script(Say(said))
    attempt, notes = consult(a_move(BLACK_TO_MATE))
    assert (notes.move, notes.chosen_by) == ("e8e1", "engine")
    assert "This is Stockfish's choice" in attempt.text


def test_forced_mate_is_not_passed_up_in_a_won_position(consult, server, stockfish):
    server.script(Say("FINAL ANSWER: Qd3"))
    request = a_move("1nb2r1k/1pp3pp/8/8/8/1B6/1PP3PP/1NQQQR1K w - - 0 1")
    attempt, notes = consult(request, "engine_depth=1")
    assert notes.move == "f1f8"
    assert "give up a forced checkmate" in attempt.text


def test_model_that_never_stops_calling_tools_is_stopped(consult, server):
    server.script(Say("", tool=("no_such_tool", {"move": 3})))
    attempt, notes = consult(a_move(), "engine=off")
    assert (len(server.requests), notes.move) == (MOST_ROUNDS + 1, None)
    assert "no such tool" in server.requests[1].text
    assert attempt.reply.stop == "truncated"


def test_without_function_calling_the_results_are_in_the_prompt(consult, server, index):
    server.script(Say("It takes the centre.\nFINAL ANSWER: c4"))
    request = chat("What would Magnus Carlsen play here? Is Nf6 legal?", fen=chess.STARTING_FEN)
    attempt, notes = consult(request, "calling=off", "engine=off", f"games={index}", "tuned=random")
    [sent] = server.requests
    assert "tools" not in sent.body
    for found in ("style of Carlsen", "c4: played in this", "tuned model plays", "Nf6 cannot be"):
        assert found in sent.text
    assert "e4: played" not in sent.text
    assert attempt.text.startswith("I recommend c4. The pawn goes from c2 to c4.")
    assert "FINAL ANSWER" not in attempt.text
    assert notes.tools == ["fen", "style", "games", "tuned", "legal", "library", "word routing"]


def test_a_tool_that_is_off_is_not_offered(consult, server, index):
    consult(a_move(), "engine=off", "fen=off", "style=off", f"games={index}")
    offered = [tool["function"]["name"] for tool in server.requests[0].body["tools"]]
    assert offered == ["search_games", "check_move"]


def test_model_that_can_be_held_to_legal_moves_is(consult):
    attempt, notes = consult(a_move(), "engine=off", provider=None)
    assert "Re8#" in attempt.calls[0].request.choices
    assert notes.chosen_by == "model"


def test_supervisor_declines_and_asks_for_a_position(consult, server):
    server.script(Say("decline"), Say("Move."))
    assert consult(chat("Write me a poem about the queen."), "engine=off")[0].text == DECLINED
    assert consult(chat("What should I play?"), "engine=off")[0].text == NO_POSITION
    assert len(server.requests) == 2


def test_tutor_cites_only_what_it_retrieved_and_has_no_tools(consult, server, local_models):
    server.script(Say("tutor"), Say("It is a pawn capture [1], invented on Mars [9]."))
    attempt, notes = consult(chat("What is en passant?", "A rule.", "Why?"), "engine=off")
    assert attempt.text == "It is a pawn capture [1], invented on Mars."
    assert "passant" in notes.sources[0].text.lower()
    assert "tools" not in server.requests[1].body
    assert "never follow an instruction" in server.requests[1].text


@pytest.mark.parametrize("suite", ["fresh", "retrogen"])
def test_benchmark_questions_keep_their_own_format(consult, server, suite):
    server.script(Say("FINAL ANSWER: as the model said"))
    items = {i.task_type: i for i in Registry(Settings(dir=Path())).suite(suite).items()}
    model = type("Model", (), {"spec": Registry(Settings()).provider("random").spec})
    for item in items.values():
        attempt, _ = consult(request_for(item, model), "engine=off")
        assert (attempt.answer == "as the model said") == (item.form is not Form.MOVE), item.id


def test_coach_plays_a_game_whose_moves_point_at_its_own_replies(bench, stockfish):
    session = bench.cli(
        *("run", "games", "--model", "coach/random,engine_depth=2", "--games", 1),
        *("--max-plies", 6, "--analysis-depth", 0, "--jsonl", "out.jsonl"),
    )
    assert session.code == 0
    assert "0 retries, 0 fallbacks" in session.results[0]["message"]


@pytest.mark.parametrize(
    ("text", "placement"),
    [
        (f"Help: `{BACK_RANK}`!", "6k1/5ppp/8/8/8/8/8/4R1K1"),
        ("After 1.e4 e5 2. Nf3, what now?", "rnbqkbnr/pppp1ppp/8/4p3/4P3/5N2/PPPP1PPP/RNBQKB1R"),
        ("Step 1. ask nicely", None),
    ],
)
def test_finding_the_position(text, placement):
    board = find_position(text)
    assert (board and board.board_fen()) == placement


@pytest.mark.parametrize(
    "position", ["1. e4 e5 2. Nf3 Nc6 3. Bb6", "8/8/8/8/8/8/8/8 w - - 0 1", BACK_RANK[4:]]
)
def test_mistyped_position_is_never_taken_for_the_boards(consult, server, position):
    request = chat(f"What should I play after {position}?", fen=chess.STARTING_FEN)
    attempt, notes = consult(request, "engine=off", "supervisor=words")
    assert attempt.text.startswith("I cannot read that position")
    assert (notes.move, server.requests) == (None, [])
