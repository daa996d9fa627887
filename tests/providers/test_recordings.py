"""Replies as hosted services really sent them, through the real SDKs and provider classes.

They are the test recordings of pydantic-ai, the Vercel AI SDK and llm. What each must give was
derived from its body by a script that is not ours.
"""

import asyncio
import gzip
import json

import pytest
from aiohttp import web

from chesseval import ProviderError, Request, Settings
from chesseval.core.registry import Registry
from chesseval.runner import replies
from chesseval.runner.money import price_of_reply
from tests.support.server import Server

PROVIDERS = {
    "anthropic": ["anthropic"],
    "responses": ["openai"],
    "google": ["google"],
    "chat": ["compat"],
    "completions": ["compat", "api=completions"],
}
PRESETS = {
    "openrouter.ai": "openrouter",
    "api.groq.com": "groq",
    "api.x.ai": "xai",
    "api.deepseek.com": "deepseek",
    "api.mistral.ai": "mistral",
}
SPACED_OTHERWISE = {"chat": 2, "responses": 10}
"""How many recordings differ from their expectation in white space alone, on purpose.

Two keep the blank lines around a ``<think>`` block, which belong to neither trace nor answer. Ten
run the parts of a reasoning summary together, where each is a paragraph with its own heading.
"""


class Player(Server):
    """Answers every request with ``recording``."""

    async def _stream(self, protocol, request):
        recording = self.recording
        kind = "text/event-stream" if recording["kind"] == "stream" else "application/json"
        body = recording["body"]
        return web.Response(
            text=body if isinstance(body, str) else json.dumps(body),
            status=recording["status"],
            headers=recording["headers"] | {"content-type": kind},
        )


@pytest.fixture(scope="module")
def recordings(data):
    with gzip.open(data / "recorded" / "replies.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def spec_for(recording, server):
    name, *keys = PROVIDERS[recording["dialect"]]
    if name == "compat":
        name = PRESETS.get(recording["host"], name)
    if recording["kind"] == "whole":
        keys.append("stream=off")
    return server.spec(name, *keys, model=recording["model"] or "unnamed")


async def outcome(provider, expected):
    """Return what a call gives, in the form of a recording's expectation."""
    cap = expected["output"] if expected.get("stop") == "truncated" else 32_768
    request = Request.of("Recorded.", max_tokens=cap)
    try:
        reply = await provider.complete(request, lambda characters: None)
    except ProviderError as error:
        return {"failure": error.failure.name}
    reply = replies.as_received(reply, request, provider, 1)
    found = {"text": reply.text, "trace": reply.trace, "calls": len(reply.tool_calls)}
    found |= {"input": reply.usage.input, "output": reply.usage.output, "stop": reply.stop}
    cost = price_of_reply(reply, provider)
    if cost.source == "reported" and cost.usd:  # No expectation lists $0.
        found["cost"] = pytest.approx(cost.usd)
    return found | ({"fault": reply.fault} if reply.fault else {})


def without_spaces(outcome):
    return {k: "".join(v.split()) if k in ("text", "trace") else v for k, v in outcome.items()}


@pytest.mark.parametrize("dialect", PROVIDERS)
def test_every_recording_gives_what_is_expected(recordings, dialect):
    async def play(server, chosen):
        registry, providers, found = Registry(Settings()), set(), []
        for recording in chosen:
            server.recording = recording
            provider = registry.provider(spec_for(recording, server))
            providers.add(provider)
            found.append(await outcome(provider, recording["expected"]))
        for provider in providers:
            await provider.aclose()
        return found

    chosen = [recording for recording in recordings if recording["dialect"] == dialect]
    with Player() as server:
        found = asyncio.run(play(server, chosen))
    differing = {}
    for recording, gave in zip(chosen, found, strict=True):
        if gave != recording["expected"]:
            differing[recording["name"]] = gave
            assert without_spaces(gave) == without_spaces(recording["expected"]), recording["name"]
    assert len(chosen) > 0
    assert len(differing) == SPACED_OTHERWISE.get(dialect, 0), differing
