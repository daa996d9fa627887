"""A test with the ``chess_suite`` marker behaves as any test does."""

import re

import pytest

from tests.support.wire import Fail, Say

both_ways = pytest.mark.parametrize("workers", ["-n0", "-n2"])

MARKED = """
import pytest
from chesseval import assert_correct, assert_exact, assert_move

pytestmark = pytest.mark.chess_suite("toy")

def test_two_models(chess_item, chess_model, chess_provider):
    ours, theirs = chess_model.attempt(chess_item), chess_provider(OTHER).attempt(chess_item)
    assert_correct(ours)
    assert_exact(theirs.answer, "a1a2")

def test_follow_up(chess_item, chess_model):
    chess_model.attempt(chess_item)
    assert_move(chess_model.ask("Again?").text, "Re7", chess_item.fen)

@pytest.mark.xfail(strict=True, raises=AssertionError)
def test_expected_to_miss(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))

@pytest.mark.xfail(False, reason="not here")
def test_marker_that_does_not_apply(chess_item, chess_model):
    assert_correct(chess_model.attempt(chess_item))
"""


def statuses(session):
    lines = (line for line in session.out.splitlines() if "%]" in line)
    return {
        re.search(r"test_\w+\[q\d+", line)[0]: re.search(r"\b[A-Z]{4,}\b", line)[0]
        for line in lines
    }


def answers_by_number(request):
    """Question 0 is answered rightly and 1 wrongly, and 2 fails."""
    if "Question 2" in request.text:
        return Fail(400)
    return Say("FINAL ANSWER: e1e2") if "Question 1" in request.text else Say()


@both_ways
def test_no_assertion_is_swallowed_and_xfail_follows_the_verdict(bench, server, workers):
    server.respond = answers_by_number
    bench.toy(3).write("test_toy.py", f"OTHER = {server.spec('compat', 'name=b')!r}\n{MARKED}")
    session = bench.run(workers, "-v", models=[server.spec("compat", "name=a")])
    found = statuses(session)
    assert [found[f"test_expected_to_miss[q00{n}"] for n in range(3)] == [
        "FAILED",
        "XFAIL",
        "ERROR",
    ]
    assert found["test_marker_that_does_not_apply[q001"] == "WRONG"
    assert found["test_two_models[q000"] == found["test_follow_up[q000"] == "FAILED"
    assert found["test_two_models[q001"] == "WRONG"
    assert "wrong: answered e1e8, expected a1a2" in session.out
    assert {r["outcome"] for r in session.results if r["item"] == "q000"} == {"correct"}


@both_ways
def test_reruns_ask_a_failed_call_again_and_count_it_once(bench, server, workers):
    server.script(Fail(400), Say())
    bench.toy(3).write("test_own.py", "def test_own(chess_model):\n    chess_model.ask('Hm?')\n")
    options = ("--reruns=2", "--junitxml=j.xml", workers)
    session = bench.run("test_toy.py", *options, models=[server.spec()])
    assert (session.code, len(server.requests)) == (0, 4)
    assert [result["outcome"] for result in session.results] == ["correct"] * 3
    assert "3/3 correct" in session.out
    assert '"error"' not in (bench.folder / "j.xml").read_text()
    server.respond = lambda request: Fail(400) if len(server.requests) == 5 else Say()
    session = bench.run("test_own.py", *options, models=[server.spec()])
    assert (session.code, [result["outcome"] for result in session.results]) == (0, ["correct"])


def test_reruns_do_not_buy_a_wrong_answer_again(bench, server):
    server.script(Say("FINAL ANSWER: e1e2"), Say())
    session = bench.toy(1).run("--reruns=2", "--chess-strict", models=[server.spec()])
    assert (session.code, len(server.requests), len(session.results)) == (1, 1, 1)


@both_ways
def test_smoke_is_a_marker_and_a_keyword(bench, workers):
    bench.toy(10)
    by_marker = bench.run("-m", "smoke", "--strict-markers", workers).outcomes
    assert len(by_marker) == 2
    assert bench.run("-k", "smoke").outcomes == by_marker
