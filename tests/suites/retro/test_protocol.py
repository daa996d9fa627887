import base64
import json

import pytest

from chesseval.board.drawing import png
from chesseval.core.errors import UsageError
from chesseval.suites.retro.problems import inventory
from tests.support.wire import Fail, Say

pytestmark = pytest.mark.slow

TASKS = inventory()
KNOWN = ["P0292", "R0176", "R02", "R0178"]
RIGHT = f"FINAL ANSWER: {TASKS['R02'].answers[0]}"
IN_JSON = json.dumps({"solution": RIGHT})


def test_four_references_are_right_and_eight_tasks_skip(session, write, stockfish):
    replies = write(*({"item": id, "response": TASKS[id].answers[0]} for id in KNOWN))
    run = session("retrochessbench", models=[f"replay/{replies}", "random", "stockfish"])
    assert run.code == 0
    outcomes = {(r["model"], r["item"]): r["outcome"] for r in run.results}
    assert [outcomes["replay/mine", id] for id in KNOWN] == ["correct"] * 4
    assert {outcomes["stockfish", id] for id in KNOWN} == {"refused"}
    assert {outcomes["random", id] for id in KNOWN} <= {"wrong", "illegal"}
    assert {r["item"]: r["group"] for r in run.results}["R02"] == "R0176"
    assert run.out.count("no diagram ships for") == 8
    text = " ".join(run.out.split())
    assert "4 of RetroChessBench's 12 tasks" in text
    assert "chosen from the failures of one model" in text
    assert "mean reward" not in text


def test_both_conditions_and_two_trials_on_the_three_sdks(session, server, bench):
    tools = ("code_execution", "code_interpreter", "codeExecution")

    def may_run_code(request):
        return any(tool in json.dumps(request.body.get("tools")) for tool in tools)

    server.respond = lambda request: (
        Say(IN_JSON, code=("print(6 * 7)", "42"))
        if may_run_code(request)
        else Say('{"solution":""}')
    )
    models = [server.spec(provider) for provider in ("anthropic", "openai", "google")]
    options = ["--chess-condition=both", "--chess-trials=2", "-k", "R02", "-v"]
    run = session("retrochessbench", *options, models=models)
    assert (run.code, len(run.results), len(server.requests)) == (0, 12, 12)
    assert run.outcomes == {"R02": "format_error", "R02+code": "correct"}
    assert all(r["data"]["image"] and r["data"]["schema"] for r in run.results)
    assert "Right only with code: 2. Right only without: 0." in " ".join(run.out.split())
    assert "total pools the two conditions" in " ".join(run.out.split())
    picture = png(TASKS["R02"].placement)
    for request in server.requests:
        spellings = base64.b64encode(picture), base64.urlsafe_b64encode(picture)
        assert any(spelling.decode() in request.text for spelling in spellings)
        assert '"required": ["solution"]' in request.text
        assert "Rf2" not in request.text
        for setting in ("max_output_tokens", "maxOutputTokens", "temperature", "seed"):
            assert f'"{setting}"' not in request.text
    [traces] = (bench.folder / "results" / "runs").glob("*/traces.jsonl")
    runs = [json.loads(line)["calls"][0]["reply"].get("code_runs") for line in traces.open()]
    kept = [code for [code] in filter(None, runs)]
    assert len(kept) == 6
    assert all("6 * 7" in code["code"] and "42" in code["output"] for code in kept)


@pytest.mark.parametrize(
    ("rejected", "message", "image", "schema"),
    [
        (["image_url"], "it went wrong", False, True),
        (["response_format"], "it went wrong", True, False),
        (["response_format"], "json_schema is not supported", True, False),
        (["image_url", "response_format"], "it went wrong", False, False),
    ],
)
def test_what_a_server_rejects_is_left_out(attempt, server, rejected, message, image, schema):
    no = Fail(400, {"error": {"message": message}})
    server.respond = lambda r: no if any(field in r.text for field in rejected) else Say(RIGHT)
    for cached in (False, True):
        [result] = attempt(server.spec(), "R02")
        assert (result.outcome, result.cached) == ("correct", cached)
        assert (result.data["image"], result.data["schema"]) == (image, schema)
    assert server.answered == 1


def test_many_rejected_pictures_do_not_stop_the_run(attempt, server, write, report):
    server.respond = lambda request: Fail(400) if "image_url" in request.text else Say(RIGHT)
    row = {"kind": "game", "placement": TASKS["P0292"].placement}
    tasks = write(*(row | {"id": f"g{plies}", "plies": plies} for plies in range(45, 57)))
    results = attempt(server.spec(), tasks=(tasks,))
    assert "error" not in {result.outcome for result in results}
    assert "16 of 16 answered attempts had text and no picture" in report(results)


def test_a_request_that_is_rejected_as_text_too_is_an_error(attempt, server, report):
    server.script(Fail(400))
    results = attempt(server.spec(), "R02")
    assert results[0].outcome == "error"
    assert "suffix, no-tools | 1 | 0/1 (1 error)" in report(results)


def test_a_base_model_gets_text_and_room_to_answer(attempt, server, report):
    server.script(Say(RIGHT))
    results = attempt(server.spec("compat", "api=completions"), "R02")
    assert [request.body["max_tokens"] for request in server.requests] == [8192]
    for note in ("no picture", "no JSON schema", "a token cap (8192)"):
        assert note in report(results)


def test_a_model_without_hosted_code_is_refused_that_condition(attempt, server):
    with pytest.raises(UsageError, match="cannot take hosted_code"):
        attempt(server.spec(), condition="both")
    assert not server.requests


def test_the_record_shows_where_a_game_breaks(attempt, server):
    server.script(Say('{"solution": "FINAL ANSWER: 1. e4 e5 2. Bb5 Ke6"}'))
    [result] = attempt(server.spec(), "P0292")
    data = result.data
    assert (result.outcome, data["reward"], data["reply_form"]) == ("illegal", 0, "json")
    assert (data["read"], data["breaks_at"]) == (["e4", "e5", "Bb5", "Ke6"], 4)
    assert data["played"] == ["e2e4", "e7e5", "f1b5"]
    assert data["why"].startswith("ply 4, Ke6: ")
