"""An agent's steps count once, and its tools are named, wherever its results are shown."""

import json
from contextlib import closing

import pytest

from tests.report.command import command
from tests.support.bench import BENCHMARKS, Bench
from tests.support.server import Server
from tests.support.wire import Say

AGENT = """
import os

from msgspec.structs import replace

from chesseval import Agent
from chesseval import Message


class Twice(Agent):
    tools = os.environ["TOOLS"].split()

    async def respond(self, request, model):
        first = await model.ask(request)
        more = first.message, Message("user", "Are you sure?")
        second = await model.ask(replace(request, messages=(*request.messages, *more)))
        return replace(second, notes={"uses": [{"tool": "doubt", "result": "read /home/me/book"}]})


@chesseval.hookimpl
def chesseval_providers():
    return {"twice": Twice}
"""
STEP = {"input_tokens": 100, "output_tokens": 20, "cost_usd": 0.3}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """The agent and its own model on the toy suite and in a game; then with another tool."""
    with Server() as server, closing(Bench(tmp_path_factory.mktemp("agents"))) as bench:
        server.respond = lambda request: Say(
            "FINAL ANSWER: e4",
            thinking="The queen on h5." if "sure?" in request.text else "The rook on h4.",
        )
        bench.env |= {"TOY_KEY": "sk-toy-0123456789", "TOOLS": "doubt"}
        conftest = bench.toy(2).folder / "conftest.py"
        conftest.write_text(conftest.read_text() + AGENT)
        spec = server.spec("compat", "price_in=1000", "price_out=10000")
        games = "--chess-games=1", "--chess-max-plies=1", "--chess-analysis-depth=0"
        games += ("--chess-opponent=random", BENCHMARKS / "test_games.py", "test_toy.py")
        agent = f"twice/{spec},name=agent"
        assert bench.run(*games, models=[agent, f"{spec},name=plain"]).code == 0
        bench.env["TOOLS"] = "doubt engine"
        assert bench.run("test_toy.py", models=[agent]).code == 0
    return bench.folder / "results"


def pages(site, kind):
    literals = (path.read_text("utf-8") for path in site.glob(f"data/{kind}.js"))
    return [json.loads(json.loads(text[len("Data.receive(") : -3])) for text in literals]


def test_rows_count_each_step_once_and_other_tools_make_another_series(results):
    rows = command(results, "export", "agent@toy").rows
    assert [row["settings"]["tools"] for row in rows] == ["doubt"] * 2 + ["doubt,engine"] * 2
    for row in rows:
        assert {name: row[name] / 2 for name in STEP} == pytest.approx(STEP)
        assert (row["prompt"][:8], row["thinking"]) == ("Question", "The queen on h5.")


def test_markdown_names_the_tools_and_counts_each_step_once(results):
    page = command(results, "export", "agent@toy@tools=doubt", "--format=markdown").out
    assert "\nan agent, with these tools on: doubt\n" in page
    assert "tokens: 400 in, 80 out" in page


def test_comparison_names_the_tools(results):
    out = command(results, "compare", "plain@toy", "agent@tools=doubt,engine").prose
    assert "note: B is an agent, with these tools on: doubt, engine" in out
    assert "A: 0/2 correct; $0.60" in out
    assert "B: 0/2 correct; $1.20" in out


def test_site_shows_a_games_steps_at_their_turn_and_checks_only_the_reply(results, tmp_path):
    assert command(results, "site", tmp_path, "--only=agent@games").code == 0
    [[attempt]] = (page["attempts"] for page in pages(tmp_path, "items/*"))
    texts = {text["title"]: text["parts"] for text in attempt["texts"] if text["turn"] == 1}
    assert texts["Step 1: Trace"] == ["The rook on h4."]
    assert texts["Step 2: User"] == ["Are you sure?"]
    assert texts["Notes: uses [1]"] == ["tool: doubt\nresult: read …/book"]
    assert {"text": "queen on h5", "fault": 0} in texts["Trace"]
    [series] = pages(tmp_path, "index")[0]["series"]
    assert (series["agent"][-9:], series["cost_usd"]) == ("on: doubt", pytest.approx(0.6))
