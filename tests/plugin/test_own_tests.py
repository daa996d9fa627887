"""Projects with tests of their own, and projects that want nothing from the plugin."""

import pytest

from tests.support.wire import Fail, Say

OWN = """
from chesseval import assert_exact, assert_set

def test_right(chess_model):
    assert_exact(chess_model.ask("Mate in one?").answer, "e1e8")

def test_wrong(chess_model):
    assert_set(chess_model.ask("All the checks?").answer, {"e1e8", "d1d8"})

def test_repeats_are_samples(chess_model):
    first, second = (chess_model.ask("Again?") for _ in range(2))
    assert first.calls[-1].id != second.calls[-1].id

def test_named_in_code(chess_provider):
    answer = chess_provider("random").ask("k7/8/8/8/8/8/r7/7K w - - 0 1").answer
    assert answer == "h1g1"
"""


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_own_tests_pass_and_fail_as_any_test_does(bench, server, workers):
    bench.write("test_own.py", OWN)
    session = bench.run(workers, models=[server.spec("compat", "name=m")])
    assert session.code == 1
    assert "1 failed, 3 passed" in session.out
    assert "wrong: missing d1d8" in session.out
    assert "2/3 correct" in session.out
    assert len(server.requests) == 4
    bench.write("test_own.py", OWN.replace("test_right", "test_renamed"))
    bench.run(models=[server.spec("compat", "name=m")])
    assert len(server.requests) == 4


def test_provider_failure_is_not_the_models_mistake(bench, server):
    server.script(Fail(400), Say())
    bench.write("test_own.py", OWN)
    session = bench.run("-k", "right", models=[server.spec()])
    assert (session.code, list(session.outcomes.values())) == (1, ["error"])
    assert "def test_right" not in session.out


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_unrelated_project_sees_no_change(bench, workers):
    bench.write(
        "test_plain.py",
        """
import sys

def test_nothing_heavy_is_imported():
    heavy = {"anthropic", "openai", "google.genai", "torch", "chess", "msgspec", "chesseval.runner"}
    assert not heavy & set(sys.modules)
""",
    )
    bench.env["PYTHONDONTWRITEBYTECODE"] = "1"
    session = bench.finish(bench.start("-q", "-p", "no:cacheprovider", workers))
    assert session.code == 0
    assert "chess" not in session.out
    assert [path.name for path in bench.folder.iterdir()] == ["test_plain.py"]


def test_only_the_sdk_that_a_call_needs_is_imported(bench, server):
    bench.write(
        "test_own.py",
        """
import sys

def test_imports(chess_model):
    cached = chess_model.ask("Hello").calls[0].cached
    imported = {"anthropic", "openai", "google.genai"} & set(sys.modules)
    assert imported == (set() if cached else {"openai"})
""",
    )
    for _ in range(2):  # A forked session would have every SDK already.
        assert bench.finish(bench.start(f"--chess-model={server.spec('openai')}")).code == 0


def test_plugin_is_found_through_an_entry_point(bench):
    bench.toy(1).write("site/echo-1.dist-info/METADATA", "Name: echo\nVersion: 1\n")
    bench.write("site/echo-1.dist-info/entry_points.txt", "[chesseval]\necho = echo\n")
    bench.write(
        "site/echo.py",
        """
import chesseval

class Echo(chesseval.Provider):
    async def complete(self, request, heartbeat):
        return chesseval.Reply(f"FINAL ANSWER: {self.spec.model}")

@chesseval.hookimpl
def chesseval_providers():
    return {"echo": Echo}
""",
    )
    bench.env["PYTHONPATH"] = "site"
    session = bench.run(models=["echo/e1e8"])
    assert session.outcomes == {"q000": "correct"}
    assert "paid now  unknown for 1 reply" in session.out
    assert "tokens    unknown" in session.out


def test_timeout_from_another_plugin_is_an_error_and_its_reply_is_kept(bench, server):
    server.respond = lambda request: Say(delay=3 * ("Question 1" in request.text))
    tests = """
import time

import pytest

@pytest.mark.timeout(1)
def test_second_turn(chess_model):
    chess_model.ask("Question 0.")
    chess_model.ask("Question 1.")

@pytest.mark.timeout(1)
def test_first_turn(chess_model):
    chess_model.ask("Question 1!")

@pytest.mark.timeout(1)
def test_between_turns(chess_model):
    chess_model.ask("Question 0.")
    time.sleep(60)
"""
    bench.toy(2).write("test_toy_timeouts.py", tests)
    toy = bench.folder / "test_toy.py"
    toy.write_text(toy.read_text() + "\n\npytestmark = pytest.mark.timeout(2)\n")
    session = bench.run(models=[server.spec()])
    assert sorted(session.outcomes.values()) == ["correct", *["error"] * 4]
    assert sum(score["total"]["outcomes"]["error"] for score in bench.summary()["scores"]) == 4
    assert bench.stored() == len(server.requests)
