"""Write and read the fields of a service's JSON. What a server sends may have any shape."""

import base64
import math
from typing import Any

from chesseval.core.messages import Cost, Image, Usage

Json = dict[str, Any]

TICKS_PER_DOLLAR = 10**10
"""xAI's unit of cost."""


class Pieces:
    """Gathers text that comes a token at a time, in a fifteenth of the memory of a list."""

    def __init__(self) -> None:
        self._bytes = bytearray()

    def add(self, text: str) -> int:
        """Append text, and return its length."""
        self._bytes += text.encode("utf-8", "surrogatepass")
        return len(text)

    def __str__(self) -> str:
        return self._bytes.decode("utf-8", "surrogatepass")


def without_none(**fields: Any) -> Json:
    return {name: value for name, value in fields.items() if value is not None}


def merged(body: Json, extra: Json) -> Json:
    """Return a body with more fields. A table that both have keeps the fields of each."""
    both = (name for name in extra if type(body.get(name)) is type(extra[name]) is dict)
    return body | extra | {name: merged(body[name], extra[name]) for name in both}


def plain_json(model: Any) -> Json:
    """Return one of an SDK's pydantic models as plain JSON, without its unset fields."""
    return dict(model.model_dump(mode="json", exclude_none=True, warnings=False))


def base64_of(image: Image) -> str:
    return base64.b64encode(image.data).decode()


def data_url(image: Image) -> str:
    return f"data:{image.media_type};base64,{base64_of(image)}"


def dig(value: Any, *path: str) -> Any:
    """Look into nested objects, any of which may be missing or null."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def name_in(value: Any, key: str) -> str:
    """Return a field's text, or an empty string if it is missing or is not text."""
    name = dig(value, key)
    return name if isinstance(name, str) else ""


def tokens(usage: Any, *path: str) -> int | None:
    """Return a count, or None if it makes no sense. Such a count must not be priced."""
    number = dig(usage, *path)
    return int(number) if type(number) in (int, float) and 0 <= number < 2**40 else None


def read_usage(usage: Any, asked: str, answered: str) -> Usage:
    """Read the counts of Responses or Chat, which differ only in their words for the two sides."""
    prompt, output = tokens(usage, f"{asked}_tokens"), tokens(usage, f"{answered}_tokens")
    reasoning = tokens(usage, f"{answered}_tokens_details", "reasoning_tokens")
    total = tokens(usage, "total_tokens")
    # xAI and Gemini's compatible endpoint bill reasoning, but leave it out of the output.
    if output is not None and prompt and total:
        output = max(output, total - prompt)
    elif output is not None and reasoning and reasoning > output:
        output += reasoning
    return Usage(
        input=prompt,
        output=output,
        reasoning=reasoning,
        cache_read=tokens(usage, f"{asked}_tokens_details", "cached_tokens") or 0,
        cache_write=tokens(usage, f"{asked}_tokens_details", "cache_write_tokens") or 0,
    )


def reported_cost(usage: Any) -> Cost:
    """Read the cost that a gateway, or xAI, adds to the counts."""
    ticks = tokens(usage, "cost_in_usd_ticks")
    if ticks is not None:
        return Cost(ticks / TICKS_PER_DOLLAR, "reported")
    # A gateway that used the user's own upstream key reports only its fee as the cost.
    upstream = dig(usage, "is_byok") and dig(usage, "cost_details", "upstream_inference_cost")
    try:
        usd = float(dig(usage, "cost")) + float(upstream or 0)
    except (TypeError, ValueError):
        return Cost()
    return Cost(usd, "reported") if 0 <= usd < math.inf else Cost()
