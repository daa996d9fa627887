"""Real pytest sessions, with the model, the judge and Wikipedia on loopback."""

import json

import pytest

from chesseval.coach.routing import supervisor
from tests.coach.library.services import Services, page, pages
from tests.support.bench import BENCHMARKS
from tests.support.wire import Fail, Say

pytestmark = pytest.mark.usefixtures("local_models")
SUITE = BENCHMARKS / "test_tutor.py"
ANSWER = "It jumps in an L [1]. It is worth ten pawns."
OWN_AGENT = """
from chesseval import Agent, Reply, hookimpl


class Shy(Agent):
    async def respond(self, request, model):
        return Reply("Ask another.", notes={"route": "decline"})


@hookimpl
def chesseval_providers():
    return {"shy": Shy}
"""


def marks(quote):
    claims = [
        {"claim": "It jumps in an L.", "quote": quote, "supported": True},
        {"claim": "It is worth ten pawns.", "quote": "", "supported": False},
    ]
    return Say(json.dumps({"claims": claims}))


def responder(routes, judgements):
    """Each maps a word of a question to the reply. Any other question goes to the tutor."""

    def respond(request):
        system, asked = (message["content"] for message in request.body["messages"][:2])
        if system.startswith(supervisor.SYSTEM):
            return next((turn for word, turn in routes.items() if word in asked), Say("tutor"))
        if "against its sources" in system:
            return next(
                j for word, j in judgements.items() if word in json.loads(asked)["question"]
            )
        return Say(ANSWER)

    return respond


def run(bench, model, items, *options):
    session = bench.run(SUITE, "-k", " or ".join(items), *options, models=[model])
    session.words = " ".join(session.out.split())
    return session


def test_a_coach_is_routed_and_judged_and_the_judges_faults_are_counted_apart(bench):
    routes = {"egg": Say("decline"), "queen": Say("decline")}
    routes["Elo"] = Fail(400)
    judgements = {
        "horse": marks("moves in the shape of an L"),
        "castling": marks("a quote that is nowhere"),
        "champion": Say("I cannot say."),
        "FEN": Fail(400),
    }
    items = [f"[covered-{number:02}" for number in (1, 2, 6, 15)]
    items += ["uncovered-01", "uncovered-02", "off_topic-01", "off_topic-03"]
    with Services() as web:
        web.found = [pages(page("Knight", "The knight moves in the shape of an L."))]
        web.respond = responder(routes, judgements)
        coach = "coach/" + web.spec("compat", "engine=off", "library=off", f"wikipedia={web.url}")
        judge = f"--chess-judge={web.spec()}"
        session = run(bench, coach, items, judge)
        assert session.outcomes == {
            **dict.fromkeys(["covered-02", "covered-06", "covered-15"], "correct"),
            **dict.fromkeys(["uncovered-01", "off_topic-03"], "correct"),
            **dict.fromkeys(["covered-01", "off_topic-01"], "wrong"),
            "uncovered-02": "error",
        }
        for words in (
            "went to move tutor decline no reply labelled move 0 0 0 0 labelled tutor 0 4 1 1",
            "Routed as labelled: 5/7.",
            "in the primer 2/3 1/4 2 1 not in the primer 0/1 - 0 0 all 2/4 1/4 2 1",
            "The tutor answered 4/6 of its questions, and cited a passage in 4/4.",
            "at its word, 2/4 are supported",
            "The judge failed on 2 answers",
        ):
            assert words in session.words
        assert "seated" not in session.words
        judged = next(r for r in web.requests if "against its sources" in r.text)
        assert "response_format" in judged.body

        # A second run buys only what failed.
        judgements["champion"] = judgements["FEN"] = judgements["horse"]
        sent, lookups = len(web.requests), len(web.lookups)
        assert "all 4/4 3/8 4 1" in run(bench, coach, items, judge).words
        assert (len(web.requests) - sent, len(web.lookups)) == (3, lookups)


def test_a_bare_model_is_seated_and_an_agent_that_tells_its_route_is_not(bench):
    bench.write("conftest.py", OWN_AGENT)
    bench.write("test_tutor.py", SUITE.read_text("utf-8"))
    session = bench.run("-k", "position-02 or topic-03", models=["random", "shy/random"])
    assert {(r["model"], r["item"]): r["detail"] for r in session.results} == {
        ("random", "position-02"): None,
        ("random", "off_topic-03"): None,
        ("shy/random", "position-02"): "move_as_decline",
        ("shy/random", "off_topic-03"): None,
    }
    words = " ".join(session.out.split())
    assert words.count("seated in a default coach") == 1
    assert " ".join(bench.cli("report").out.split()).count("Faithfulness was not measured") == 2
