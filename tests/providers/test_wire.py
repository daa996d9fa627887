"""Each SDK against a loopback server that speaks its protocol."""

import base64
import json

import pytest

from chesseval import Image, Message, Request, Stop, Tool, Usage
from chesseval.core.errors import Stopped, UsageError
from chesseval.core.messages import CodeRun
from tests.support.wire import CHATS, MAKERS, Fail, Say

PROTOCOLS = [*CHATS, "compat api=completions"]


@pytest.fixture(params=PROTOCOLS)
def spec(request, server):
    return server.spec(*request.param.split())


def test_success(ask, server, spec):
    server.script(Say("The rook mates on the back rank ♖\nFINAL ANSWER: e1e8", cached_tokens=30))
    attempt = ask(spec)
    assert attempt.answer == "e1e8"
    assert "♖" in attempt.text
    assert attempt.reply.stop is Stop.DONE
    assert attempt.reply.usage == Usage(100, 20, reasoning=0, cache_read=30)
    assert attempt.reply.fidelity == "plain"
    assert attempt.reply.latency > 0
    assert attempt.reply.served_model in spec
    [request] = server.requests
    assert request.body.get("stream") or "streamGenerateContent" in request.path
    assert request.cap == (32_768 if spec.startswith(("openai", "google")) else 8192)
    assert "sk-toy-0123456789" in str(request.headers)


@pytest.mark.parametrize(
    ("stop", "expected"), [("truncated", Stop.TRUNCATED), ("refused", Stop.REFUSED)]
)
def test_truncation_and_refusal_are_results_that_are_bought_once(ask, server, spec, stop, expected):
    server.script(Say("I", stop=stop))
    assert ask(spec).reply.stop is expected
    assert ask(spec).calls[0].cached
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [429, 500, 503, 529])
@pytest.mark.slow
def test_passing_failures_are_waited_out(ask, server, spec, status):
    server.script(Fail(status), Fail(status), Say())
    assert ask(spec).answer == "e1e8"
    assert len(server.requests) == 3


def test_lasting_server_error_is_an_error_and_is_not_cached(ask, server, spec):
    server.script(Fail(503))
    assert "HTTP 503: it went wrong" in ask(f"{spec},retries=2").error
    assert len(server.requests) == 3
    server.script(Say())
    assert ask(spec).answer == "e1e8"


def test_rejection_is_not_retried(ask, server, spec):
    server.script(Fail(400))
    assert "HTTP 400" in ask(spec).error
    assert len(server.requests) == 1


@pytest.mark.parametrize("cut", ["clean", "reset"])
@pytest.mark.slow
def test_cut_stream_is_retried_at_most_once(ask, server, spec, cut):
    server.script(Say(cut=cut))
    attempt = ask(spec)
    assert (attempt.calls, len(server.requests)) == ((), 2)
    assert "stream" in attempt.error
    server.script(Say("FINAL ANSWER: a1a2", cut=cut), Say())
    assert ask(spec).answer == "e1e8"


@pytest.mark.slow
def test_stream_that_breaks_after_its_stop_reason_is_kept(ask, server, spec):
    server.script(Say(cut="late"))
    assert ask(spec).answer == "e1e8"
    assert len(server.requests) == 1


@pytest.mark.slow
def test_malformed_stream_is_an_error(ask, server, spec):
    server.script(b"event: message_start\ndata: {oops\n\n")
    assert "the stream broke" in ask(spec).error


@pytest.mark.slow
def test_silent_stream_is_given_up(ask, server):
    server.script(Say(cut="stall"))
    assert "silent" in ask(server.spec("compat", "timeout=1", "retries=0")).error


def test_responses_error_event_that_the_sdk_does_not_raise(ask, server):
    event = {"type": "error", "code": "server_error", "message": "try later"}
    server.script(f"event: error\ndata: {json.dumps(event)}\n\n".encode())
    assert "try later" in ask(server.spec("openai", "retries=0")).error


@pytest.mark.parametrize(
    ("provider", "failure", "cause"),
    [
        *((provider, Fail(401), "key was refused") for provider in CHATS),
        *((provider, Fail(404), "unknown model") for provider in CHATS),
        ("openai", Fail(429, {"error": {"code": "insufficient_quota"}}), "quota"),
        (
            "anthropic",
            Fail(429, {"error": {"details": {"error_code": "enforced_spend_limit_reached"}}}),
            "quota",
        ),
        ("anthropic", Fail(400, {"error": {"message": "Your credit balance is too low"}}), "quota"),
        (
            "google",
            Fail(429, {"error": {"details": [{"quotaId": "RequestsPerDayPerModel"}]}}),
            "quota",
        ),
        (
            "google",
            Fail(400, {"error": {"details": [{"reason": "API_KEY_INVALID"}]}}),
            "key was refused",
        ),
        ("openrouter", Fail(402), "quota"),
        ("openai", Fail(429, headers={"retry-after": "86400"}), "patience"),
    ],
)
def test_hopeless_failures_stop_the_run(ask, server, provider, failure, cause):
    server.script(failure)
    with pytest.raises(Stopped, match=cause):
        ask(server.spec(provider))
    assert len(server.requests) == 1


def test_geminis_quota_for_a_minute_is_waited_out(ask, server):
    details = [{"quotaId": "RequestsPerMinute"}, {"retryDelay": "0.3s"}]
    body = {"error": {"message": "You exceeded your current quota", "details": details}}
    server.script(Fail(429, body, {}), Say())
    assert ask(server.spec("google")).answer == "e1e8"
    assert server.requests[1].at - server.requests[0].at >= 0.3


ADAPTIVE = {"type": "adaptive", "display": "summarized"}


@pytest.mark.parametrize(
    ("provider", "setting", "payload", "fidelity"),
    [
        (
            "anthropic",
            "effort=high",
            {"thinking": ADAPTIVE, "output_config": {"effort": "high"}},
            "summary",
        ),
        (
            "anthropic",
            "thinking=2048",
            {"thinking": ADAPTIVE | {"type": "enabled", "budget_tokens": 2048}},
            "summary",
        ),
        (
            "openai",
            "thinking=on",
            {"reasoning": {"effort": "medium", "summary": "auto"}},
            "summary",
        ),
        ("compat", "effort=low", {"reasoning_effort": "low"}, "full_text"),
        ("ollama", "effort=low", {"reasoning_effort": "low"}, "full_text"),
        (
            "openrouter",
            "effort=low",
            {"reasoning": {"enabled": True, "effort": "low"}},
            "full_text",
        ),
        (
            "vercel",
            "thinking=2048",
            {"reasoning": {"enabled": True, "max_tokens": 2048}},
            "full_text",
        ),
        ("vllm", "thinking=on", {"chat_template_kwargs": {"enable_thinking": True}}, "full_text"),
        (
            "llamacpp",
            "thinking=on",
            {"chat_template_kwargs": {"enable_thinking": True}},
            "full_text",
        ),
    ],
)
def test_reasoning(ask, server, provider, setting, payload, fidelity):
    server.script(Say(thinking="Re8 looks like mate, since the pawns block.", reasoning_tokens=12))
    reply = ask(server.spec(provider, setting)).reply
    assert reply.trace == "Re8 looks like mate, since the pawns block."
    assert (reply.reasoning_payload, reply.fidelity, reply.warnings) == (payload, fidelity, ())
    assert (reply.usage.output, reply.usage.reasoning) == (20, 12)
    assert payload.items() <= server.requests[0].body.items()
    assert "32768" in server.requests[0].text


@pytest.mark.parametrize(
    ("model", "setting", "sent"),
    [
        ("gemini-3.8-flash", "effort=high", "HIGH"),
        ("gemini-2.5-pro", "effort=low", 1024),
        ("gemini-2.5-pro", "thinking=off", 0),
    ],
)
def test_gemini_reasoning_is_added_to_the_output(ask, server, model, setting, sent):
    server.script(Say(thinking="Re8 looks like mate.", reasoning_tokens=12))
    reply = ask(server.spec("google", setting, model=model)).reply
    assert (reply.trace, reply.fidelity) == ("Re8 looks like mate.", "summary")
    assert (reply.usage.output, reply.usage.reasoning) == (20, 12)
    assert sent in server.requests[0].body["generationConfig"]["thinkingConfig"].values()
    assert sent in reply.reasoning_payload["thinking_config"].values()


def test_anthropic_is_asked_which_thinking_a_model_takes(ask, server):
    no = {"supported": False}
    server.model_info = {"capabilities": {"thinking": {"types": {"adaptive": no}}, "effort": no}}
    ask(server.spec("anthropic", "effort=medium"))
    body = server.requests[0].body
    assert (body["thinking"]["type"], body["thinking"]["budget_tokens"]) == ("enabled", 16_384)
    assert "output_config" not in body


def test_ignored_reasoning_gets_a_warning(ask, server):
    [warning] = ask(server.spec("compat", "effort=high")).reply.warnings
    assert "none came back" in warning


@pytest.mark.parametrize(
    ("model", "reasoning_tokens", "fidelity"),
    [
        ("deepseek/deepseek-r1", 1800, "full_text"),
        ("deepseek/deepseek-r1", 15_998, "summary"),
        ("anthropic/claude-3.7-sonnet", 1800, "full_text"),
        ("anthropic/claude-sonnet-4", 1800, "summary"),
        ("anthropic/claude-haiku-4.5", 1800, "summary"),
        ("anthropic/claude-opus-4.8", 1800, "summary"),
        ("anthropic/claude-sonnet-5", 1800, "summary"),
        ("openai/gpt-6-sol", 1800, "summary"),
        ("openai/gpt-oss-120b", 1800, "full_text"),
    ],
)
def test_a_summary_is_never_called_full_text(ask, server, model, reasoning_tokens, fidelity):
    server.script(Say(thinking="x" * 5380, reasoning_tokens=reasoning_tokens))
    assert ask(server.spec("openrouter", model=model)).reply.fidelity == fidelity


def test_unfinished_thinking_is_not_searched_for_an_answer(ask, server):
    server.script(Say("<think>Maybe FINAL ANSWER: e1e8"))
    attempt = ask(server.spec())
    assert (attempt.answer, attempt.reply.trace) == (None, "Maybe FINAL ANSWER: e1e8")


def test_gateway_names_its_upstream_and_its_cost(ask, server):
    server.script(Say(usage={"cost": 0.25}, chunk={"provider": "DeepInfra", "model": "other"}))
    reply = ask(server.spec("openrouter", "price_in=1", "price_out=1")).reply
    assert (reply.served_model, reply.served_by) == ("other", "DeepInfra")
    assert (reply.cost.usd, reply.cost.source) == (0.25, "reported")


def test_openais_key_is_not_sent_to_another_server(ask, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-for-openai-only")
    assert ask(f"compat/toy,base_url={server.url}/v1").answer == "e1e8"
    assert "sk-for-openai-only" not in str(server.requests[0].headers)


def test_character_cut_in_half_does_not_lose_the_reply(ask, server):
    server.script(Say("\ud83d\ude00"), Say("\ud83d alone"))
    assert ask(server.spec(), "one").text == "😀"
    assert ask(server.spec(), "two").text == "\ufffd alone"


@pytest.mark.parametrize("provider", CHATS)
def test_turns_image_and_schema(ask, server, provider):
    schema = {"type": "object", "properties": {"solution": {"type": "string"}}}
    turns = Message("user", "First"), Message("assistant", "Second")
    last = Message("user", "Third", (Image(b"PNG bytes"),))
    assert ask(server.spec(provider), Request((*turns, last), "Be brief", schema=schema)).text
    sent = server.requests[0].text
    assert sent.index("First") < sent.index("Second") < sent.index("Third")
    for part in ("Be brief", base64.b64encode(b"PNG bytes").decode(), json.dumps(schema)):
        assert part in sent


@pytest.mark.parametrize("provider", CHATS)
def test_function_call_and_its_answer(ask, server, provider):
    tools = (Tool("evaluate", "Score a move", {"type": "object"}),)
    server.script(Say("Checking", thinking="Hmm", tool=("evaluate", {"move": "e4"})), Say())
    first = Request.of("Your move.", tools=tools)
    reply = ask(server.spec(provider), first).reply
    [call] = reply.tool_calls
    assert (reply.stop, call.name, json.loads(call.arguments)) == (
        "tool_call",
        "evaluate",
        {"move": "e4"},
    )
    turns = (*first.messages, reply.message, Message("tool", "+30 cp", answers=call))
    assert ask(server.spec(provider), Request(turns, tools=tools)).answer == "e1e8"
    signature = {"anthropic": "signed", "google": "c2lnbmVk"}.get(provider, "t1")
    for part in ("Score a move", "+30 cp", "e4", signature):
        assert part in server.requests[1].text


@pytest.mark.parametrize("provider", MAKERS)
def test_hosted_code_is_kept_with_its_output(ask, server, provider):
    server.script(Say(code=("print(6 * 7)", "42")))
    reply = ask(server.spec(provider), Request.of("Count.", hosted_code=True)).reply
    assert reply.code_runs == (CodeRun("print(6 * 7)", "42"),)
    assert "code" in json.dumps(server.requests[0].body["tools"])


@pytest.mark.parametrize(
    ("provider", "resent"), [("anthropic", "FINAL AN"), ("google", "Z28gb24=")]
)
def test_paused_turn_goes_on_and_each_part_is_a_call(ask, server, provider, resent):
    server.script(Say("FINAL AN", stop="paused"), Say("SWER: e1e8"))
    attempt = ask(server.spec(provider))
    assert (attempt.answer, len(attempt.calls)) == ("e1e8", 2)
    assert resent in server.requests[1].text


def test_constrained_choices(ask, server):
    request = Request.of("1.", choices=(" e4", " Nf3"))
    ask(server.spec("llamacpp", "api=completions"), request)
    ask(server.spec("vllm"), request)
    assert server.requests[0].body["grammar"] == 'root ::= " e4" | " Nf3"'
    assert server.requests[0].body["prompt"] == "1."
    assert server.requests[1].body["structured_outputs"] == {"choice": [" e4", " Nf3"]}
    with pytest.raises(Stopped, match="cannot take choices"):
        ask(server.spec("openai"), request)


@pytest.mark.parametrize(
    ("provider", "setting"),
    [
        ("anthropic", "temperature=0"),
        ("anthropic", "thinking=100"),
        ("openai", "thinking=2048"),
        ("google", "effort=max"),
        ("compat", "api=responses"),
    ],
)
def test_setting_that_would_be_ignored_is_refused(ask, server, provider, setting):
    with pytest.raises(UsageError, match=setting.split("=")[0]):
        ask(server.spec(provider, setting))
