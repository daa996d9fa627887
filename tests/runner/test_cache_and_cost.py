import pytest
from genai_prices import Usage, calc_price

from chesseval import Image, Request
from tests.support.wire import Say


def test_whatever_shapes_the_answer_changes_the_key(ask, server):
    settings = ["name=plain", "max_tokens=9", "temperature=0", "temperature=0.7", "api=completions"]
    settings += [
        "effort=low",
        "effort=medium",
        "effort=high",
        "thinking=off",
        'extra_body={"top_k":1}',
    ]
    requests = [Request.of("Other"), Request.of("Your move.", images=(Image(b"1"),))]
    for fields in ({"system": "Hi"}, {"stop": ("\n",)}, {"schema": {"type": "object"}}):
        requests.append(Request.of("Your move.", **fields))
    for _ in range(2):
        for setting in settings:
            ask(server.spec("compat", setting))
        for request in requests:
            ask(server.spec(), request)
        ask(server.spec(model="other"))
        ask(server.spec().replace("127.0.0.1", "localhost"))
        ask(server.spec(), trial=2)
        assert len(server.requests) == len(settings) + len(requests) + 3


def test_labels_prices_and_limits_do_not(ask, server):
    assert ask(server.spec()).reply.cost.usd is None
    again = ask(server.spec("compat", "name=x", "price_in=2", "price_out=10", "retries=1"))
    assert len(server.requests) == 1
    assert again.reply.cost.usd == pytest.approx((100 * 2 + 20 * 10) / 1e6)


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google"])
def test_cached_input_is_charged_once_and_reasoning_is_billed(ask, server, provider):
    server.script(
        Say(input_tokens=1000, cached_tokens=800, output_tokens=500, reasoning_tokens=400)
    )
    reply = ask(server.spec(provider)).reply
    usage = Usage(input_tokens=1000, cache_read_tokens=800, output_tokens=500)
    listed = calc_price(usage, reply.served_model, provider_id=provider).total_price
    assert listed > 0
    assert (reply.cost.usd, reply.cost.source) == (pytest.approx(float(listed)), "computed")


def test_unknown_cost_is_never_zero(ask, server):
    assert ask(server.spec("anthropic", model="claude-unheard-of")).reply.cost.usd is None
    server.script(Say(usage={"prompt_tokens": None}))
    assert ask(server.spec("compat", "price_in=1", "price_out=1")).reply.cost.usd is None
