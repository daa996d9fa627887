"""What a reply cost. An unknown cost is never $0."""

from chesseval.core.provider import Provider
from chesseval.core.reply import FREE, Cost, Reply, Usage


def price(reply: Reply, provider: Provider) -> Cost:
    """Prefer the gateway's figure, then the spec's prices, then the price list's."""
    spec, usage = provider.spec, reply.usage
    if reply.cost.source == "reported":
        return reply.cost
    if spec.price_in is not None and spec.price_out is not None:
        if usage.input is None or usage.output is None:
            return Cost()
        return Cost((usage.input * spec.price_in + usage.output * spec.price_out) / 1e6, "computed")
    if reply.cost.usd is not None:
        return reply.cost  # A stored reply keeps the price of its day.
    if provider.free:
        return FREE
    if provider.price_list and usage.input is not None and usage.output is not None:
        for model in filter(None, (reply.served_model, spec.model)):
            if (usd := _listed(usage, model, provider.price_list)) is not None:
                return Cost(usd, "computed")
    return Cost()


def _listed(usage: Usage, model: str, price_list: str) -> float | None:
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read or None,
        cache_write_tokens=usage.cache_write or None,
    )
    try:
        if "://" in price_list:
            return float(
                genai_prices.calc_price(tokens, model, provider_api_url=price_list).total_price
            )
        return float(genai_prices.calc_price(tokens, model, provider_id=price_list).total_price)
    except (LookupError, ValueError):
        return None
