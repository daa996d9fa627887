"""What a reply cost, the most that a request can cost, and the cap on a run's spending.

An unknown cost is never $0.
"""

import asyncio
import heapq
import itertools
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import msgspec
from msgspec.structs import replace

from chesseval.core.errors import ProviderError
from chesseval.core.messages import CHARS_PER_TOKEN, FREE, Cost, Reply, Request, Usage
from chesseval.core.provider import Provider
from chesseval.core.text import dollars

BATCH_SHARE = 0.5
"""A batch's share of the usual price at Anthropic, OpenAI and Google. genai-prices lacks it."""
TEMPLATE_TOKENS = 512
"""The most that a provider adds to a prompt. It is doubled where there are tools or a schema."""
IMAGE_TOKENS = 5000

JOB_NUMBER = ContextVar("job_number", default=0)
"""How many jobs started before the current task's. A budget serves the earliest job first."""


def price_of_reply(reply: Reply, provider: Provider) -> Cost:
    """Return a reply's cost: by the gateway's figure, the spec's prices, or the price list's."""
    known = reply.cost.usd is not None
    # A stored reply keeps the price of its day, unless the spec now says otherwise.
    if reply.cost.source == "reported" or (known and provider.spec.price_in is None):
        return reply.cost
    return price_of(reply.usage, provider, reply.served_model, batched=reply.batched)


def price_of(usage: Usage, provider: Provider, served: str = "", *, batched: bool = False) -> Cost:
    """Return the cost of some tokens. ``served`` is the server's name for the model."""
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
        for name in filter(None, dict.fromkeys(names)):
            usd = _listed_price(usage, name, provider.price_list)
            if usd is not None:
                break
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
    """Return the most dollars that a request can cost, or None if nothing bounds that."""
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


def _listed_price(usage: Usage, model: str, price_list: str) -> float | None:
    argument = "provider_api_url" if "://" in price_list else "provider_id"
    source: dict[str, Any] = {argument: price_list}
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


class OverBudget(Exception):
    """The next call might not fit, and no call in flight can make room for it."""


@dataclass
class Reservation:
    """The room that one call takes in a budget until it ends."""

    usd: float
    billed: float | None = 0.0
    """What the call turned out to cost; None if that is unknown, and so its worst case."""


class Budget:
    """Admits calls in turn, while their worst cases fit beside what has been spent."""

    def __init__(self, usd: float) -> None:
        self.usd = usd
        self.spent = 0.0
        self._margin = 1.0
        """The factor on each worst case. It grows when a call costs more than its reservation."""
        self._open = 0
        """How many reservations are not yet settled."""
        self._reserved = 0.0
        self._largest = 0.0
        self._arrivals = itertools.count()
        self._queue: list[tuple[int, int, float, asyncio.Future[Reservation]]] = []

    async def reserve(self, worst_case: float) -> Reservation:
        """Wait for room, or raise :class:`OverBudget` if there will be none."""
        turn: asyncio.Future[Reservation] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._queue, (JOB_NUMBER.get(), next(self._arrivals), worst_case, turn))
        self._largest = max(self._largest, worst_case)
        self._admit()
        try:
            return await turn
        except asyncio.CancelledError:
            if not (turn.cancelled() or turn.exception()):
                self.settle(turn.result())
            raise

    def has_room(self, usd: float) -> bool:
        """Whether so much more could be spent, with the last call's worst case still fitting."""
        return self.spent + usd + self._largest * self._margin <= self.usd

    def hold(self, worst_case: float) -> Reservation:
        """Take room for a call at once, whether or not it fits."""
        self._open += 1
        self._reserved += worst_case
        return Reservation(worst_case)

    def settle(self, reservation: Reservation) -> None:
        """Count what a call cost, and free its room."""
        self._open -= 1
        self._reserved = self._reserved - reservation.usd if self._open else 0.0
        billed = reservation.usd if reservation.billed is None else reservation.billed
        self.spent += billed
        if billed > reservation.usd > 0:  # A server ignored the cap, or charged above its list.
            self._margin = max(self._margin, 2 * billed / reservation.usd)
        self._admit()

    def _admit(self) -> None:
        while self._queue:
            *_, worst_case, turn = self._queue[0]
            worst_case *= self._margin
            fits = self.spent + self._reserved + worst_case <= self.usd
            if self._open and not (fits or turn.cancelled()):
                return  # A call in flight may leave room for it.
            heapq.heappop(self._queue)
            if turn.cancelled():
                continue
            if fits:
                turn.set_result(self.hold(worst_case))
            else:
                turn.set_exception(OverBudget(self._describe(worst_case)))

    def _describe(self, worst_case: float) -> str:
        left = dollars(max(0.0, self.usd - self.spent))
        return (
            f"the budget of {dollars(self.usd)} is reached: {dollars(self.spent)} is spent, "
            f"{left} is left, and the next call could cost {dollars(worst_case)}"
        )
