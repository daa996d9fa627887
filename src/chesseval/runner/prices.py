"""What a reply cost, and the most that a request can cost. An unknown cost is never $0."""

from contextlib import suppress
from typing import Any

import msgspec
from msgspec.structs import replace

from chesseval.core.errors import ProviderError
from chesseval.core.provider import Provider
from chesseval.core.reply import CHARS_PER_TOKEN, FREE, Cost, Reply, Usage
from chesseval.core.request import Request

BATCH_SHARE = 0.5
"""Of the usual price, at Anthropic, OpenAI and Google. genai-prices does not know it."""
TEMPLATE_TOKENS = 512
"""For what a provider adds to a prompt, and as much again where it explains tools or a schema."""
IMAGE_TOKENS = 5000


def price(reply: Reply, provider: Provider) -> Cost:
    """Prefer the gateway's figure, then the spec's prices, then the price list's."""
    known = reply.cost.usd is not None
    # A stored reply keeps the price of its day, unless the spec now says otherwise.
    if reply.cost.source == "reported" or (known and provider.spec.price_in is None):
        return reply.cost
    return price_of(reply.usage, provider, reply.served_model, batched=reply.batched)


def price_of(usage: Usage, provider: Provider, served: str = "", *, batched: bool = False) -> Cost:
    spec = provider.spec
    if provider.free and spec.price_in is None:
        return FREE
    if usage.input is None or usage.output is None:
        return Cost()
    usd = None
    if spec.price_in is not None and spec.price_out is not None:
        usd = (usage.input * spec.price_in + usage.output * spec.price_out) / 1e6
    elif provider.price_list:
        # A gateway puts the maker before a model's name, and the maker's own list does not.
        names = (served, spec.model, spec.model.removeprefix(f"{provider.price_list}/"))
        prices = (
            _listed(usage, name, provider.price_list) for name in dict.fromkeys(names) if name
        )
        usd = next((usd for usd in prices if usd is not None), None)
    return Cost() if usd is None else Cost(usd * (BATCH_SHARE if batched else 1), "computed")


def most_tokens(request: Request, provider: Provider) -> Usage:
    """Bound a request's tokens, since no token is shorter than a byte. Hosted code has no bound."""
    messages = [replace(message, images=()) for message in request.messages]
    text = msgspec.json.encode([request.system, messages, request.tools, request.schema])
    images = sum(len(message.images) for message in request.messages)
    template = TEMPLATE_TOKENS * (2 if request.tools or request.schema else 1)
    most = len(text) + template + images * IMAGE_TOKENS
    return Usage(None if request.hosted_code else most, provider.most_output(request))


def worst_case(request: Request, provider: Provider, *, batched: bool) -> float | None:
    if not provider.paid:
        return 0.0
    plain = most_tokens(request, provider)
    # Some providers write prompts to their cache unasked, and charge more for it.
    usages = plain, replace(plain, cache_write=plain.input or 0)
    costs = [
        price_of(usage, provider, provider.billed_model, batched=batched).usd for usage in usages
    ]
    return max((usd for usd in costs if usd is not None), default=None)


def counted_cost(
    result: Reply | ProviderError, request: Request, provider: Provider
) -> float | None:
    """Return what a budget counts for a call that has ended. None stands for its worst case."""
    if isinstance(result, ProviderError):
        return None if result.billed else 0.0
    if result.cost.usd is not None:
        return result.cost.usd
    written = result.usage.output or (len(result.text) + len(result.trace)) // CHARS_PER_TOKEN
    if written <= (request.max_tokens or 0):
        return None
    return worst_case(replace(request, max_tokens=written), provider, batched=result.batched)


def _listed(usage: Usage, model: str, price_list: str) -> float | None:
    source: dict[str, Any] = {
        "provider_api_url" if "://" in price_list else "provider_id": price_list
    }
    # Whatever goes wrong in the price list, the reply is kept, at an unknown cost.
    with suppress(Exception):
        from genai_prices import Usage, calc_price

        tokens = Usage(
            input_tokens=usage.input,
            output_tokens=usage.output,
            cache_read_tokens=usage.cache_read or None,
            cache_write_tokens=usage.cache_write or None,
        )
        return float(calc_price(tokens, model, **source).total_price)
    return None
