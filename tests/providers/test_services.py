"""The ways in which real services differ from the plain protocols, each after a public report."""

import json

import pytest

from chesseval import Message, Request, Stop, Tool, Usage
from chesseval.core.errors import Stopped
from chesseval.core.messages import CodeRun
from chesseval.providers.remote import OVERRAN
from tests.support.faults.server import FaultyServer, Spoilt, sse, with_fields
from tests.support.wire import CHATS, Fail, Say

REASONS = "stop_reason finish_reason finishReason"
CAP_FIELDS = ("max_tokens", "max_completion_tokens")


@pytest.fixture
def server():
    with FaultyServer() as server:
        server.script(Say())
        yield server


def whole(body):
    return Spoilt(spoil=lambda *events: json.dumps(body).encode(), content_type="application/json")


def objection(message, status=400):
    return Fail(status, {"error": {"message": message}})


@pytest.mark.parametrize(
    ("provider", "reason", "warned"),
    [
        ("compat", "eos", False),
        ("compat", "all_done", True),
        ("compat", None, True),
        ("anthropic", "schema_enforcement_failed", False),
        ("anthropic", "a_new_reason", True),
        ("google", "MALFORMED_FUNCTION_CALL", False),
        ("google", "OTHER", False),
    ],
)
def test_whole_reply_is_kept_whatever_its_stop_reason(ask, server, provider, reason, warned):
    server.script(Spoilt(spoil=with_fields(REASONS, reason)))
    attempt = ask(server.spec(provider))
    assert (attempt.answer, attempt.reply.usage.output) == ("e1e8", 20)
    assert (len(server.requests), bool(attempt.reply.warnings)) == (1, warned)


def test_server_that_does_not_stream_and_sends_a_list_of_parts(ask, server):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "Back rank."}]}
    content = [thought, {"type": "text", "text": "FINAL ANSWER: e1e8"}]
    server.script(whole({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}))
    attempt = ask(server.spec())
    assert (attempt.answer, attempt.reply.trace, len(server.requests)) == ("e1e8", "Back rank.", 1)


@pytest.mark.parametrize("provider", CHATS)
def test_reply_cut_far_below_the_cap_is_billed_but_not_graded(ask, bench, server, provider):
    server.script(Say("Let me think", stop="truncated", output_tokens=128))
    assert "128 tokens out" in ask(server.spec(provider)).error
    assert (len(server.requests), bench.stored("unusable")) == (1, 1)
    server.script(Say())
    assert ask(server.spec(provider)).answer == "e1e8"


@pytest.mark.parametrize("provider", CHATS)
def test_empty_reply_of_no_tokens_is_asked_again_once(ask, server, provider):
    server.script(Say("", output_tokens=0))
    assert "empty reply of no tokens" in ask(server.spec(provider)).error
    assert len(server.requests) == 2
    server.script(Say("", output_tokens=300, reasoning_tokens=300))
    assert ask(server.spec(provider)).reply.usage.output == 300  # The model's own silence.


def test_unusable_replies_are_in_the_bill_with_their_cause(bench, server):
    server.script(Say(), Say("Let me think", stop="truncated", output_tokens=30))
    session = bench.toy(3).run(models=[server.spec("compat", "price_in=0", "price_out=1000")])
    assert sorted(session.outcomes.values()) == ["correct", "error", "error"]
    for out in (session.out, bench.cli("report", "compat/toy").out):
        assert "paid now  $0.0800 for 3 replies" in out
        assert "not graded, because the server cut the reply far below the token cap" in out


def test_reply_that_never_ends_is_cut_off_and_kept(ask, server):
    more = {"choices": [{"delta": {"content": "Nf3 Nf6 Ng1 Ng8 "}}]}
    server.script(Spoilt(spoil=lambda head, tail: sse(*[more] * 5000), stall=True))
    reply = ask(server.spec("compat", "max_tokens=100")).reply
    assert (reply.stop, reply.usage, reply.warnings) == (Stop.TRUNCATED, Usage(), (OVERRAN,))
    assert len(reply.text) < 2000


@pytest.mark.parametrize(
    ("provider", "error"),
    [
        ("openrouter", {"error": {"code": 429, "message": "Rate limit exceeded"}}),
        ("anthropic", {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}),
        ("openai", {"type": "error", "code": "rate_limit_exceeded", "message": "Slow down"}),
    ],
)
def test_error_that_opens_a_stream_goes_by_its_code(ask, bench, server, provider, error):
    server.script(sse(error), sse(error), Say())
    assert ask(server.spec(provider)).answer == "e1e8"
    assert (bench.stored("failed"), bench.stored("lost")) == (2, 0)


def test_openrouters_402_for_calls_in_flight_is_waited_out(ask, server):
    metadata = {"limit_source": "openrouter_in_flight_budget"}
    server.script(Fail(402, {"error": {"code": 402, "metadata": metadata}}), Say())
    assert ask(server.spec("openrouter")).answer == "e1e8"


def test_gemini_is_called_at_v1beta(ask, server):
    ask(server.spec("google"))
    assert server.requests[0].path.startswith("/v1beta/")


@pytest.mark.parametrize(
    ("provider", "keys", "field"),
    [
        ("compat", [], "max_completion_tokens"),
        ("compat", ["cap_field=max_tokens"], "max_tokens"),
        ("deepseek", [], "max_tokens"),
        ("mistral", [], "max_tokens"),
        ("together", [], "max_tokens"),
        ("xai", [], "max_completion_tokens"),
        ("groq", [], "max_completion_tokens"),
    ],
)
def test_cap_goes_in_the_field_that_the_host_reads(ask, server, provider, keys, field):
    ask(server.spec(provider, *keys))
    assert [name for name in server.requests[0].body if name.startswith("max_")] == [field]


def test_cap_changes_its_field_when_the_server_rejects_one(ask, server):
    server.script(objection("max_completion_tokens: Extra inputs are not permitted", 422), Say())
    assert ask(server.spec("compat", "retries=0")).answer == "e1e8"
    assert "max_completion_tokens" not in server.requests[1].body
    assert server.requests[1].body["max_tokens"] == 8192


def test_summary_is_given_up_where_the_organisation_is_not_verified(ask, server):
    refusal = "Your organization must be verified to generate reasoning summaries."
    server.script(objection(refusal), Say(reasoning_tokens=10))
    [warning] = ask(server.spec("openai", "effort=low")).reply.warnings
    assert "verified" in warning
    assert server.requests[1].body["reasoning"] == {"effort": "low"}


@pytest.mark.parametrize(
    ("provider", "model", "asks_for_summary"),
    [
        ("anthropic", "claude-opus-5", '"display": "summarized"'),
        ("openai", "gpt-5", '"summary": "auto"'),
        ("google", "gemini-2.5-pro", '_thoughts": true'),
    ],
)
def test_model_that_reasons_unasked_gets_the_cap_and_its_summary(
    ask, server, provider, model, asks_for_summary
):
    ask(server.spec(provider, model=model))
    [request] = server.requests
    assert request.cap == 32_768
    assert asks_for_summary in request.text.replace("eThoughts", "e_thoughts")


def test_only_replies_that_finished_under_the_old_cap_are_reused(ask, server):
    old, new = server.spec("openai", "max_tokens=8192"), server.spec("openai")
    server.script(Say(), Say(stop="truncated"), Say())
    for prompt in ("finished", "cut"):
        ask(old, prompt)
    calls = [ask(new, prompt).calls[0] for prompt in ("finished", "cut")]
    assert [(c.cached, c.request.max_tokens) for c in calls] == [(True, 8192), (False, 32_768)]


def test_unknown_model_that_reasons_and_runs_out_is_warned_of(ask, server):
    server.script(Say("", thinking="Re8, or", stop="truncated"))
    [warning] = ask(server.spec()).reply.warnings
    assert "give thinking=on" in warning


def test_paused_turn_keeps_its_container_and_a_late_result(ask, server):
    use = {"type": "server_tool_use", "id": "s1", "name": "bash", "input": {"command": "ls"}}
    result = {"type": "bash_result", "tool_use_id": "s1", "content": {"stdout": "moves.txt"}}
    paused = {"content": [use], "stop_reason": "pause_turn", "container": {"id": "box"}}
    text = {"type": "text", "text": "FINAL ANSWER: e1e8"}
    server.script(whole(paused), whole({"content": [result, text], "stop_reason": "end_turn"}))
    reply = ask(server.spec("anthropic"), Request.of("Count.", hosted_code=True)).reply
    assert server.requests[1].body["container"] == "box"
    assert reply.code_runs == (CodeRun("ls", "moves.txt"),)


def test_deepseek_gets_its_reasoning_back_with_a_tools_result(ask, server):
    call = {"id": "t1", "function": {"name": "evaluate", "arguments": "{}"}}
    message = {"content": "", "reasoning_content": "Hmm", "tool_calls": [call]}
    server.script(whole({"choices": [{"message": message, "finish_reason": "tool_calls"}]}), Say())
    first = Request.of("Your move.", tools=(Tool("evaluate", "Score a move", {}),))
    reply = ask(server.spec("deepseek"), first).reply
    answer = Message("tool", "+30 cp", answers=reply.tool_calls[0])
    ask(server.spec("deepseek"), first.continued(reply.message, answer))
    assert server.requests[1].body["messages"][1]["reasoning_content"] == "Hmm"


@pytest.mark.parametrize(
    ("provider", "unsent"),
    [
        ("anthropic", ["temperature", "top_p", "seed"]),
        ("openai", ["stop", "seed"]),
        ("google", []),
        ("compat", []),
        ("mistral", []),
    ],
)
def test_every_field_is_sent_or_named_in_a_warning(ask, server, provider, unsent):
    values = {"temperature": "0.125", "top_p": "0.875", "seed": "424242", "stop": "HALT"}
    request = Request.of("Your move.", temperature=0.125, stop=("HALT",))
    reply = ask(server.spec(provider, "top_p=0.875", "seed=424242"), request).reply
    assert [warning.split()[0] for warning in reply.warnings] == unsent
    assert {name for name in values if values[name] not in server.requests[0].text} == set(unsent)


@pytest.mark.parametrize("provider", CHATS)
def test_headers_are_sent_and_are_no_part_of_the_key(ask, server, provider, monkeypatch):
    monkeypatch.setenv("TEAM", "rooks")
    ask(server.spec(provider, 'headers={"X-Team": "the ${TEAM}", "X-Job": "7"}'))
    assert server.requests[0].headers.items() >= {"x-team": "the rooks", "x-job": "7"}.items()
    assert ask(server.spec(provider, "rpm=5", "tpm=100", "stream=off")).calls[0].cached


def test_header_with_a_line_break_is_refused(ask, server):
    with pytest.raises(Stopped, match="line break"):
        ask(server.spec("compat", r'headers={"X-Team": "a\r\nX-Other: b"}'))


def test_requests_a_minute_space_the_calls(bench, server):
    assert bench.toy(4).run(models=[server.spec("compat", "rpm=120")]).code == 0
    assert server.requests[3].at - server.requests[0].at > 1


def chunks(*events):
    return Spoilt(
        spoil=lambda *_: b"".join(b"data: %b\n\n" % json.dumps(e).encode() for e in events)
    )


def chunk(text, reason=None, tokens=None):
    usage = tokens and {"prompt_tokens": 100, "completion_tokens": tokens}
    return {"choices": [{"delta": {"content": text}, "finish_reason": reason}], "usage": usage}


@pytest.mark.parametrize(
    "events",
    [
        [chunk("Let me", tokens=1)],
        [chunk("Let", tokens=1), chunk(" me", tokens=2), chunk("", tokens=2)],
        [chunk("Let me", "server_error", 2)],
        [chunk("Let", "unknown"), chunk(" me"), {"error": {"message": "died", "code": 400}}],
        [chunk("", "tool_calls")],
    ],
)
def test_reply_that_the_server_broke_off_is_not_graded(ask, server, events):
    server.script(chunks(*events))
    assert ask(server.spec()).error
    server.script(Say())
    assert ask(server.spec()).answer == "e1e8"


def test_opening_count_of_one_token_does_not_price_a_long_reply(ask, server):
    server.script(chunks(chunk("", tokens=1), chunk("word " * 400), chunk("", "stop")))
    reply = ask(server.spec("compat", "price_in=1", "price_out=1")).reply
    assert (reply.usage.output, reply.cost.usd) == (None, None)


@pytest.mark.parametrize(
    ("provider", "field", "sent"),
    [
        ("xai", "max_output_tokens", {"max_completion_tokens": 8192}),
        ("xai", "max_tokens", {"max_tokens": 100}),
        ("deepseek", "max_completion_tokens", {"max_tokens": 100, "max_completion_tokens": 100}),
    ],
)
def test_cap_in_extra_body_never_leaves_the_host_without_one(ask, server, provider, field, sent):
    ask(server.spec(provider, f'extra_body={{"{field}": 100}}'))
    body = server.requests[0].body
    assert {name: value for name, value in body.items() if name in CAP_FIELDS} == sent


def test_extra_body_adds_to_a_table_and_the_reply_records_what_was_sent(ask, server):
    spec = server.spec("openai", "effort=high", 'extra_body={"reasoning": {"summary": "detailed"}}')
    sent = {"reasoning": {"effort": "high", "summary": "detailed"}}
    assert ask(spec).reply.reasoning_payload == sent
    assert sent.items() <= server.requests[0].body.items()


def test_host_that_reads_only_max_tokens_is_never_sent_the_other(ask, server):
    server.script(objection("max_tokens is not allowed for this model"))
    assert ask(server.spec("deepseek")).error
    assert [request.body["max_tokens"] for request in server.requests] == [8192]


def test_cap_above_the_hosts_limit_gives_way_to_that_limit(ask, server):
    refusal = objection("`max_completion_tokens` must be less than or equal to `4096`")
    server.respond = lambda request: refusal if request.cap else Say()
    assert "its own limit applied" in ask(server.spec("groq")).reply.warnings[0]


@pytest.mark.parametrize("provider", ["anthropic", "openai", "compat"])
def test_server_that_refuses_to_stream_is_asked_without(ask, server, provider):
    server.script(objection("Streaming is not supported for this model"))
    ask(server.spec(provider))
    assert [request.body.get("stream") for request in server.requests] == [True, None]


def test_any_header_is_hidden_in_an_error_but_only_a_credential_in_a_reply(ask, server):
    spec = server.spec("compat", 'headers={"x-config": "checkmate-in-one"}')
    server.script(objection("bad config checkmate-in-one, x-amz-security-token:FwoGZXIvYXdzEJr"))
    assert ask(spec).error == "HTTP 400: bad config [hidden], x-amz-security-token:[hidden]"
    server.script(Say("It is checkmate-in-one."))
    assert ask(spec).text == "It is checkmate-in-one."


def test_key_in_an_address_is_not_recorded(ask, bench, server):
    ask(server.spec("compat", 'extra_body={"api_base": "http://127.0.0.1/?key=madeup-12345"}'))
    stored = b"".join(path.read_bytes() for path in (bench.folder / "results").glob("store.*"))
    assert b"?key=[hidden]" in stored
    assert b"madeup-12345" not in stored
