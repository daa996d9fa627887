import chess
import msgspec
import pytest

from chesseval import Attempt, Item, Reply, Request, Result, Settings, Stop
from chesseval.coach.advice.grading import Evaluations
from chesseval.coach.advice.suite import Advice
from chesseval.core.attempt import Call, Job
from chesseval.toolkit import Engine

SUITE = Advice(Settings())
MOVES = {"e2e4": 30, "d2d4": 30, "g1f3": -20, "g2g4": -120, "f2f3": -99_998}


def result(reply, moves=MOVES, error=None):
    data = {"engine": "Stockfish 15.1", "depth": 10, "moves": moves}
    item = Item("q", task_type="opening", fen=chess.STARTING_FEN, data=data)
    reply = Reply(reply) if isinstance(reply, str) else reply
    calls = () if error else (Call(1, "toy", Request.of(""), reply, False),)
    return Result.of(*SUITE.graded(Attempt(Job("advice", "q", "toy", 1), item, calls, error=error)))


@pytest.mark.parametrize(
    ("reply", "outcome", "loss"),
    [
        ("Not g4. FINAL ANSWER: **1. d4**", "correct", 0),
        ("e2e4", "correct", 0),
        ("FINAL ANSWER: Nf3", "wrong", 50),
        ("FINAL ANSWER: f3", "wrong", 1000),
        ("FINAL ANSWER: e2e5", "illegal", None),
        ("FINAL ANSWER: e4 or d4", "format_error", None),
        ("Develop your pieces.", "format_error", None),
        (Reply("FINAL ANSWER: e4", Stop.TRUNCATED), "truncated", None),
    ],
)
def test_outcome_and_loss(reply, outcome, loss):
    graded = result(reply)
    assert (graded.outcome, graded.data["loss_cp"], graded.expected) == (outcome, loss, "d2d4")


def test_slower_mate_loses_nothing_but_does_not_agree():
    graded = result("d4", {"e2e4": 99_999, "d2d4": 99_997})
    assert (graded.outcome, graded.data["loss_cp"], graded.data["move_cp"]) == ("wrong", 0, 1000)


def test_loss_is_the_movers_in_either_colour(stockfish):
    white = chess.Board("3r2k1/5ppp/8/8/8/8/5PPP/3R2K1 w - - 0 1")
    with Engine() as engine:
        for board, mate, blunder in ((white, "d1d8", "d1d7"), (white.mirror(), "d8d1", "d8d2")):
            evaluations = Evaluations.of(board, engine, depth=4)
            assert evaluations.moves.keys() == {move.uci() for move in board.legal_moves}
            assert evaluations.best == mate
            assert (evaluations.loss(mate), evaluations.loss(blunder)) == (0, 1000)
            assert evaluations.counted(blunder) < 0


def test_section_keeps_every_attempt_in_a_denominator():
    results = [*map(result, ["e4", "Nf3", "g4", "e5", "Hello"]), result("", error="HTTP 500")]
    [section] = SUITE.sections(results)
    assert section.rows[1] == ["opening", "1/6", "2/6", "3/6", "67 (n=3)", "50"]
    notes = " ".join(section.notes)
    assert "3/6 attempts have no legal move (1 error, 1 format_error, 1 illegal)" in notes
    assert "1 attempt ended in an error" in notes
    assert "consulted" not in notes
    assert msgspec.to_builtins(section.data)["phases"]["all"]["median_loss_cp"] == 50


def test_section_without_a_legal_move_gives_no_loss():
    [section] = SUITE.sections([result("e5")])
    assert section.rows[1][-2:] == ["-", "-"]
    assert section.data["phases"]["all"]["mean_loss_cp"] is None


def test_section_says_what_tools_did():
    notes = [{"tools": ["engine"], "chosen_by": who} for who in ("model", "engine", "engine")]
    [section] = SUITE.sections([result(Reply("e4", notes=note)) for note in notes])
    assert "consulted the engine that it is scored against" in section.notes[0]
    assert "A tool chose 2/3 moves in the model's stead (engine 2)" in section.notes[1]
