"""A broken stream is never scored as the model's answer, and a whole reply is never thrown away."""

import pytest

from chesseval import Usage
from chesseval.providers.compat import ChatReader
from chesseval.providers.google import CandidateReader
from tests.support.faults.server import MALFORMED, FaultyServer, Spoilt, sse, with_fields
from tests.support.wire import CHATS, Fail, Say

pytestmark = pytest.mark.filterwarnings("ignore:Pydantic serializer")

INPUTS = "input_tokens prompt_tokens promptTokenCount"


@pytest.fixture
def server():
    with FaultyServer() as server:
        yield server


@pytest.mark.parametrize("provider", CHATS)
def test_malformed_stream_is_an_error_that_may_have_been_billed(ask, bench, server, provider):
    for name, spoil in MALFORMED.items():
        server.script(spoil(Say(thinking="The rook is loose")))
        attempt = ask(server.spec(provider, "retries=0"), name)
        assert (attempt.calls, bool(attempt.error)) == ((), True), name
    assert bench.stored("lost") + bench.stored() == len(MALFORMED)


@pytest.mark.parametrize("provider", CHATS)
@pytest.mark.slow
def test_stall_after_the_stop_reason_keeps_the_reply(ask, server, provider):
    ask(server.spec(provider), "So that the SDK is loaded.")
    server.script(Spoilt(spoil=lambda head, tail: sse(*head, *tail), stall=True))
    assert ask(server.spec(provider, "timeout=0.5")).answer == "e1e8"


@pytest.mark.parametrize(
    ("provider", "count"),
    [*((provider, -5) for provider in CHATS), ("anthropic", "many"), ("openai", [1])],
)
def test_senseless_token_count_is_unknown(ask, server, provider, count):
    server.script(Spoilt(spoil=with_fields(INPUTS, count)))
    attempt = ask(server.spec(provider, "price_in=1", "price_out=1"))
    assert (attempt.answer, attempt.reply.usage.input) == ("e1e8", None)
    assert attempt.reply.cost.usd is None


@pytest.mark.parametrize("cost", ["free", -1, float("nan"), {}])
def test_senseless_cost_or_name_does_not_lose_the_reply(ask, server, cost):
    server.script(Say(usage={"cost": cost}, chunk={"model": 5, "provider": ["x"]}))
    reply = ask(server.spec("compat", "price_in=10000", "price_out=0")).reply
    assert (reply.usage, reply.served_model) == (Usage(100, 20, 0), "")
    assert (reply.cost.usd, reply.cost.source) == (1, "computed")


@pytest.mark.parametrize("wait", ["nan", "inf"])
def test_senseless_retry_after_is_ignored(ask, server, wait):
    server.script(Fail(429, headers={"retry-after": wait}), Say())
    assert ask(server.spec()).answer == "e1e8"


def test_last_event_without_its_output_is_not_an_empty_answer(ask, server):
    def with_item_events(head, tail):
        items = tail[0]["response"]["output"]
        done = [{"type": "response.output_item.done", "item": item} for item in items]
        return with_fields("output", [])(head + done, tail)

    server.script(Spoilt(spoil=with_item_events), Spoilt(spoil=with_fields("output", [])))
    assert ask(server.spec("openai"), "one").answer == "e1e8"
    assert ask(server.spec("openai"), "two").answer == "e1e8"  # From the deltas.


def test_gateways_reasoning_details_are_joined_block_by_block():
    def text(index, said, **more):
        return {"type": "reasoning.text", "index": index, "text": said} | more

    sealed = {"type": "reasoning.encrypted", "index": 2, "data": "xyz"}
    summary = {"type": "reasoning.summary", "index": 1, "summary": "Mate"}
    details = [text(0, "Re8", format="f"), text(0, " mates"), text(0, None, signature="signed")]
    details += [text(0, "", signature=None), text(1, "Again"), summary, summary, sealed, sealed]
    chunks = ChatReader("toy", {})
    for detail in details:
        chunks.add({"choices": [{"delta": {"reasoning_details": [detail]}}]})
    call = {"tool_calls": [{"id": "t", "function": {"name": "evaluate"}}]}
    chunks.add({"choices": [{"delta": call, "finish_reason": "tool_calls"}]})
    reply = chunks.reply()
    assert reply.trace == "Re8 matesAgainMateMate"
    assert reply.native == [
        text(0, "Re8 mates", format="f", signature="signed"),
        text(1, "Again"),
        summary | {"summary": "MateMate"},
        sealed,
        sealed,
    ]


def test_geminis_bare_text_is_joined_and_signed_parts_are_kept():
    thought, signed = {"text": "Nf3 ", "thought": True}, {"text": "!", "thought_signature": "c2ln"}
    reader, call = CandidateReader({"config": {}}), {"function_call": {"name": "evaluate"}}
    ending = [signed, signed, {"text": "."}, call]
    for part in [*[thought] * 1025, {"text": "Re"}, {"text": "8"}, *ending]:
        reader.add({"candidates": [{"content": {"parts": [dict(part)]}}]})
    joined = thought | {"text": "Nf3 " * 1024}
    assert reader.reply().native["parts"] == [joined, thought, {"text": "Re8"}, *ending]
