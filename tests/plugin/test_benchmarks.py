"""Marked benchmarks: selection, outcomes and exit codes."""

import json
import os
import pty
from contextlib import suppress
from xml.etree import ElementTree

import pytest

from tests.support.wire import Fail, Say

MIXED = {
    "Question 0.": Say(),
    "Question 1.": Say("FINAL ANSWER: e1e2"),
    "Question 2.": Say("Let me", stop="truncated"),
    "Question 3.": Say("No.", stop="refused"),
    "Question 4.": Fail(503),
}


@pytest.fixture
def mixed(server):
    server.respond = lambda request: MIXED[request.body["messages"][0]["content"]]
    return server.spec("compat", "name=m", "price_in=1", "price_out=10", "retries=1")


def test_misses_are_measurements(bench, mixed):
    session = bench.toy(4).run("--junitxml=junit.xml", models=[mixed])
    assert session.code == 0
    assert "test_toy.py rtw." in session.out  # The order of asking.
    assert "1 refused, 1 truncated, 1 wrong, 1 correct" in session.out
    assert "1/4 correct (counts only" in session.out
    [spent] = bench.summary()["spending"]
    assert (spent["input_tokens"], spent["output_tokens"]) == (400, 3 * 20 + 8192)
    assert spent["paid"]["usd"] == pytest.approx(0.08292)
    assert "Traceback" not in session.out
    assert "\x1b" not in session.out
    wrong = {"suite": "toy", "item": "q001", "model": "m", "trial": 1, "outcome": "wrong"}
    wrong |= {"answer": "e1e2", "expected": "e1e8", "cost_usd": 0.0003, "cached": False}
    assert wrong.items() <= session.results[1].items()
    case = ElementTree.parse(bench.folder / "junit.xml").find(".//*[@name='test_toy[q001-m]']")
    properties = {p.get("name"): p.get("value") for p in case.iter("property")}
    assert (properties["chess_outcome"], properties["chess_answer"]) == ("wrong", "e1e2")


def test_provider_failure_is_an_error_and_stays_in_the_denominator(bench, mixed):
    session = bench.toy(5).run(models=[mixed])
    assert (session.code, session.outcomes["q004"]) == (1, "error")
    assert session.results[4]["cost_usd"] is None
    assert "INCOMPLETE: 1/5 correct, but only 4 answered (1 in error)" in session.out
    assert "%)" not in session.out
    assert "HTTP 503" in session.out


def test_strict_fails_each_miss_with_one_line(bench, mixed):
    session = bench.toy(4).run("--chess-strict", models=[mixed])
    assert session.code == 1
    assert "\nwrong: answered e1e2\n" in session.out
    assert "def test_toy" not in session.out
    rerun = bench.run("--chess-strict", "--lf", models=[mixed])
    assert list(rerun.outcomes) == ["q001", "q002", "q003"]


def test_maxfail_bounds_what_is_bought_ahead(bench, server):
    server.script(Say("FINAL ANSWER: a1a2"))
    assert bench.toy(200).run("--chess-strict", "-x", models=[server.spec()]).code == 1
    assert len(server.requests) <= 10


def test_models_trials_sample_and_keywords(bench):
    options = ["--chess-sample=2", "--chess-trials=3", "-k", "mates and not other"]
    session = bench.toy(20).run(*options, models=["random", "random,seed=1", "random,name=other"])
    assert len(session.results) == 2 * 2 * 3
    assert {result["model"] for result in session.results} == {"random", "random,seed=1"}
    assert len({result["answer"] for result in session.results}) > 3
    reseeded = bench.run(*options, "--chess-seed=7")
    assert reseeded.outcomes.keys() != session.outcomes.keys()
    assert len(bench.run("-k", "smoke and toy").results) == 2


@pytest.mark.parametrize("option", ["--co", "--setup-plan"])
def test_looking_is_free_and_needs_no_key(bench, server, option):
    bench.toy().env["TOY_KEY"] = ""
    assert bench.run(option, models=[server.spec("anthropic")]).code == 0
    assert not server.requests
    assert not (bench.folder / "results").exists()


def test_nothing_is_bought_for_tests_that_skip_or_never_attempt(bench, server):
    bench.toy().write(
        "test_toy.py",
        """
import pytest
pytestmark = pytest.mark.chess_suite("toy")

@pytest.mark.skipif(True, reason="not today")
def test_skipped(chess_item, chess_model):
    chess_model.attempt(chess_item)

def test_looks_only(chess_item, chess_model):
    assert chess_item.expected == "e1e8"

def test_named_in_code(chess_item, chess_provider):
    chess_provider("random").attempt(chess_item)
""",
    )
    session = bench.run(models=[server.spec()])
    assert (session.code, server.requests) == (0, [])
    assert [result["model"] for result in session.results] == ["random"] * 4


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--chess-model=antropic/x", "Did you mean 'anthropic'?"),
        ("--chess-model=random,max_token=5", "Did you mean 'max_tokens'?"),
        ("--chess-model=openai/gpt-6-sol,base_url={url}", "no API key: set OPENAI_API_KEY"),
        ("--chess-model=random,name=m", "two models are called 'm'"),
        ("--chess-model=replay/absent.jsonl", "absent.jsonl: No such file"),
        ("--chess-sample=0", "--chess-sample takes a whole number"),
        ("--chess-jsonl=test_toy.py/x", "--chess-jsonl: cannot write"),
        ("--chess-dir=test_toy.py", "test_toy.py"),
        ("--chess-tasks=conftest.py", "no collected suite reads"),
    ],
)
def test_bad_options_exit_4_before_any_call(bench, server, option, message):
    session = bench.toy().run(
        option.format(url=server.url), models=[server.spec("compat", "name=m")]
    )
    assert (session.code, server.requests) == (4, [])
    assert session.out.count(message) >= 1
    assert "Traceback" not in session.out


def test_ini_twins_and_model_tables(bench):
    bench.toy(10).write(
        "pyproject.toml",
        """
[tool.pytest]
chess_model = ["dice"]
chess_sample = 1
chess_trials = 2
chess_dir = "kept"

[tool.chesseval.models.dice]
model = "random"
seed = 3
""",
    )
    assert [result["model"] for result in bench.run().results] == ["dice"] * 4
    assert len(bench.run("--chess-trials=1").results) == 2
    assert (bench.folder / "kept" / "store.sqlite").exists()


def test_summary_and_traces_are_written(bench, server):
    server.script(Say("♖ \x1b[2J FINAL ANSWER: \x1b[2Je1e2", thinking="Perhaps ♖e8"))
    bench.toy(1).env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "\x1b" not in bench.run("--chess-strict", models=[server.spec()]).out
    summary = bench.summary()
    assert summary["scores"][0]["categories"]["Mates"]["outcomes"]["wrong"] == 1
    assert summary["spending"][0]["paid"]["usd"] is None
    [trace] = (bench.folder / summary["folder"] / "traces.jsonl").read_bytes().splitlines()
    assert json.loads(trace)["calls"][0]["reply"]["trace"] == "Perhaps ♖e8"


@pytest.mark.parametrize("ci", ["", "true"])
def test_progress_is_live_on_a_terminal_but_not_in_ci(bench, server, ci):
    server.respond = lambda request: Say(delay=0.1 + request.number)
    bench.toy(2).env |= {"CI": ci, "TERM": "xterm"}
    screen, terminal = pty.openpty()
    spec = server.spec("compat", "price_in=1000", "price_out=0")
    process = bench.start(f"--chess-model={spec}", stdout=terminal)
    os.close(terminal)
    shown = b""
    with suppress(OSError):
        while block := os.read(screen, 4096):
            shown += block
    os.close(screen)
    assert process.wait() == 0
    assert (b"1/2 done | 1 in flight | ~" in shown) == (not ci)
    assert (b"tokens/s | $0.1000 | ~" in shown) == (not ci)
