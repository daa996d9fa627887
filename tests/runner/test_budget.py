"""The budget and the prices that it counts, without a server."""

import asyncio

import pytest

from chesseval import Failure, ProviderError, Reply, Request, Settings, Usage
from chesseval.core.messages import Cost
from chesseval.core.registry import Registry
from chesseval.runner.money import Budget, OverBudget, counted_cost, price_of_reply, worst_case

PRICED = "compat/toy,base_url=http://127.0.0.1:1,price_in=0,price_out=10000"
"""A cent for each token of output."""


def provider(spec):
    return Registry(Settings()).provider(spec)


async def is_waiting(task):
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    return not task.done()


def settle(budget, reservation, billed):
    reservation.billed = billed
    budget.settle(reservation)


def test_call_waits_for_the_room_that_a_cheaper_reply_leaves():
    async def spend():
        budget = Budget(1.0)
        first = await budget.reserve(0.6)
        second = asyncio.create_task(budget.reserve(0.6))
        assert await is_waiting(second)
        settle(budget, first, 0.1)
        settle(budget, await second, None)
        assert budget.spent == pytest.approx(0.7)
        with pytest.raises(OverBudget, match=r"\$0.7000 is spent, \$0.3000 is left"):
            await budget.reserve(0.6)

    asyncio.run(spend())


def test_reply_that_costs_more_than_its_worst_case_widens_later_reservations():
    async def spend():
        budget = Budget(10.0)
        settle(budget, await budget.reserve(0.1), 0.5)
        return (await budget.reserve(0.1)).usd

    assert asyncio.run(spend()) == pytest.approx(1.0)


def test_held_room_may_pass_the_budget_and_keeps_others_waiting():
    async def spend():
        budget = Budget(1.0)
        held = budget.hold(5.0)
        waiting = asyncio.create_task(budget.reserve(0.5))
        assert await is_waiting(waiting)
        settle(budget, held, 0.25)
        return (await waiting).usd

    assert asyncio.run(spend()) == 0.5


def test_cancelled_call_takes_no_room():
    async def spend():
        budget = Budget(1.0)
        first = await budget.reserve(1.0)
        cancelled = asyncio.create_task(budget.reserve(1.0))
        assert await is_waiting(cancelled)
        cancelled.cancel()
        settle(budget, first, 0.0)
        return (await budget.reserve(1.0)).usd

    assert asyncio.run(spend()) == 1.0


@pytest.mark.parametrize(
    ("spec", "reply", "cost"),
    [
        (PRICED, Reply("", usage=Usage(5, 20)), Cost(0.2, "computed")),
        (PRICED, Reply("", usage=Usage(5, 20), batched=True), Cost(0.1, "computed")),
        (PRICED, Reply("", usage=Usage(5, 20), cost=Cost(3, "reported")), Cost(3, "reported")),
        (PRICED, Reply("", usage=Usage(5, None)), Cost()),
        ("ollama/toy", Reply(""), Cost(0, "free")),
        ("anthropic/claude-haiku-4-5", Reply("", usage=Usage(1000, 1000)), Cost(0.006, "computed")),
        ("anthropic/no-such-model", Reply("", usage=Usage(1000, 1000)), Cost()),
    ],
)
def test_price(spec, reply, cost):
    found = price_of_reply(reply, provider(spec))
    assert (found.usd, found.source) == (pytest.approx(cost.usd), cost.source)


@pytest.mark.parametrize(
    "spec",
    [
        "azure/gpt-5,base_url=http://127.0.0.1:1",
        "bedrock/us.anthropic.claude-haiku-4-5-20251001-v1:0,region=us-east-1",
        "deepseek/deepseek-chat",
        "groq/openai/gpt-oss-120b",
        "mistral/mistral-large-latest",
        "vercel/anthropic/claude-haiku-4.5",
        "vertex/claude-haiku-4-5@20251001",
        "vertex/gemini-2.5-pro",
        "xai/grok-4",
    ],
)
def test_presets_and_clouds_have_a_price_list(spec):
    assert price_of_reply(Reply("", usage=Usage(1000, 1000)), provider(spec)).usd > 0


def test_broken_price_list_gives_an_unknown_cost(monkeypatch):
    monkeypatch.setattr("genai_prices.calc_price", lambda *args, **keywords: 1 / 0)
    assert (
        price_of_reply(Reply("", usage=Usage(1, 1)), provider("anthropic/claude-haiku-4-5"))
        == Cost()
    )


@pytest.mark.parametrize(
    ("extra_body", "usd"),
    [
        ("{}", 1),
        ('{"max_tokens": 700}', 7),
        ('{"generationConfig": {"maxOutputTokens": 300}}', 3),
        ('{"n": 4}', 4),
        ('{"max_completion_tokens": null}', None),
    ],
)
def test_worst_case_goes_by_the_cap_that_is_really_sent(extra_body, usd):
    model = provider(f"{PRICED},extra_body={extra_body}")
    request = Request.of("Your move.", max_tokens=100)
    sent = Request.of("Your move.", max_tokens=model.cap_for(request))
    assert worst_case(sent, model, batched=False) == pytest.approx(usd)


@pytest.mark.parametrize(
    ("result", "usd"),
    [
        (ProviderError("refused"), 0),
        (ProviderError("cut", Failure.DROPPED), None),
        (Reply("e4", cost=Cost(0.25, "computed")), 0.25),
        (Reply("e4"), None),
        (Reply("x" * 900), 3),
    ],
)
def test_budget_counts_an_unknown_cost_at_no_less_than_its_worst_case(result, usd):
    request = Request.of("Your move.", max_tokens=100)
    assert counted_cost(result, request, provider(PRICED)) == pytest.approx(usd)
