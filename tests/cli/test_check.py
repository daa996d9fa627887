"""``chesseval check``."""

import json

import pytest

from chesseval.cli import main
from tests.support.wire import Fail, Say


@pytest.fixture
def check(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def check(*args):
        code = main(["check", *args])
        return code, " ".join("".join(capsys.readouterr()).split())

    return check


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google"])
def test_shows_one_call_and_makes_it_anew_each_time(check, server, provider):
    server.script(Say(thinking="The back rank is weak.", reasoning_tokens=6))
    code, out = check(server.spec(provider))
    assert code == 0
    for part in ("White mates in one", "2048", "(summary) The back rank", "FINAL ANSWER: e1e8"):
        assert part in out
    for part in ("100 in, 20 out (6 of them reasoning)", "cost $0.000", "nothing is amiss"):
        assert part in out
    check(server.spec(provider))
    assert len(server.requests) == 2


def test_json_has_the_body_that_the_server_received_and_no_credential(check, server, tmp_path):
    keys = 'headers={"X-Pass": "made-up-header"}', 'extra_body={"access_token": "made-up-token"}'
    code, out = check(server.spec("compat", *keys), "--json")
    found = json.loads(out)
    assert found["sent"]["body"] == server.requests[0].body | {"access_token": "[hidden]"}
    assert (code, found["cost_usd"], "made-up" in out) == (0, None, False)
    assert found["warnings"] == [
        "the price is unknown: give price_in= and price_out=, which a budget needs"
    ]
    assert not (tmp_path / "results" / "store.sqlite").exists()  # It is no run to report.


@pytest.mark.parametrize(
    ("turn", "cause"),
    [
        (Fail(401), "the API key was refused"),
        (Fail(503), "HTTP 503"),
        (Say("Let", stop="truncated", output_tokens=16), "far below the token cap"),
    ],
)
def test_failure_is_shown_with_what_was_sent_and_is_not_retried(check, server, turn, cause):
    server.script(turn)
    code, out = check(server.spec())
    assert (code, len(server.requests)) == (1, 1)
    assert cause in out
    assert "White mates in one" in out


def test_missing_key_is_a_usage_error(check):
    code, out = check("anthropic/claude-haiku-4-5,base_url=http://127.0.0.1:1")
    assert (code, "ANTHROPIC_API_KEY" in out) == (4, True)


def test_model_without_a_server_can_be_checked(check):
    code, out = check("random")
    assert (code, "cost $0.00" in out) == (0, True)
