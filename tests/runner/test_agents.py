"""An agent's calls are stored and priced under its own name, and its code is never cached."""

import pytest

from chesseval import Session, UsageError
from tests.support.wire import Fail, Say

AGENT = """

class Twice(chesseval.Agent):
    keys = {"prefix": str}
    tools = ["second thought"]

    async def respond(self, request, model):
        first = await model.ask(request)
        await model.ask(chesseval.Request.of(f"{request.as_text()} Sure?", max_tokens=50))
        return chesseval.Reply(os.environ.get("SAY") or first.text, notes={"asked": 2})


class Broken(chesseval.Agent):
    async def respond(self, request, model):
        await model.ask(request)
        return {}["missing"]


@chesseval.hookimpl
def chesseval_providers():
    return {"twice": Twice, "broken": Broken}
"""
PRICES = ("price_in=1000", "price_out=5000")  # $0.20 a call.


@pytest.fixture
def agents(bench):
    conftest = bench.toy(2).folder / "conftest.py"
    conftest.write_text(conftest.read_text() + AGENT)
    return bench


def test_steps_are_billed_once_to_the_agent_and_edits_buy_nothing(agents, server):
    spec = "twice/" + server.spec("compat", *PRICES, "name=mine", "prefix=x")
    session = agents.run(models=[spec])
    assert "an agent, with these tools on: second thought" in session.out
    assert [(r["cost_usd"], r["input_tokens"]) for r in session.results] == [(0.4, 200)] * 2
    [spending] = agents.summary()["spending"]
    assert (spending["model"], spending["paid"]["replies"]) == ("mine", 4)
    assert spending["paid"]["usd"] == pytest.approx(0.8)

    agents.env["SAY"] = "FINAL ANSWER: a1a2"
    session = agents.run(models=[spec, server.spec("compat", *PRICES, "name=bare")])
    outcomes = {(result["model"], result["outcome"]) for result in session.results}
    assert outcomes == {("mine", "wrong"), ("bare", "correct")}
    assert len(server.requests) == 4  # The bare model's question is the agent's first step.
    assert [s["paid"]["replies"] for s in agents.summary()["spending"]] == [0, 0]


def test_budget_and_estimate_see_the_steps(agents, server):
    spec = "twice/" + server.spec("compat", *PRICES, "max_tokens=20")
    assert "2 attempts to ask" in agents.run("--chess-estimate", models=[spec]).out
    assert server.requests == []
    session = agents.run("--chess-budget=0.9", "--chess-concurrency=1", models=[spec])
    assert session.code == 1
    assert 0 < len(server.requests) < 4


def test_fault_in_an_agent_or_its_model_is_an_error_and_no_miss(agents, server):
    server.respond = lambda request: Fail(400) if "Question 1" in request.text else Say()
    session = agents.run(models=["broken/" + server.spec()])
    assert session.outcomes == {"q000": "error", "q001": "error"}
    assert "KeyError: 'missing' (conftest.py:" in session.out
    assert agents.stored() == 1


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("coach/random,engin=off", "Did you mean 'engine'"),
        ("coach/nobody/x", "unknown provider 'nobody'"),
        ("coach/" * 20 + "random", "agents wrap one another"),
        ("coach/openai/x,engine=off,base_url=http://127.0.0.1:9/v1", "no API key"),
        ("coach/random,player=Carlsen", "games="),
    ],
)
def test_bad_specs_are_refused_before_any_call(tmp_path, spec, message):
    with Session(tmp_path) as session, pytest.raises(UsageError, match=message):
        session.check(spec)
