"""Send a request with its picture and schema, or without those that the model cannot take."""

import asyncio
import re
from contextlib import suppress

from msgspec.structs import replace

from chesseval.core.errors import Failure, ProviderError
from chesseval.core.messages import Reply, Request
from chesseval.core.suite import Model

HEAD_START = 15.0
"""Seconds. A server that rejects a request does so sooner."""

_NAMED = {
    "images": re.compile(r"image|vision|multi-?modal", re.I),
    "schema": re.compile(r"schema|response_format|structured|json|grammar", re.I),
}
_BAD_REQUEST = (400, 415, 422)
_MAKERS = ("anthropic", "openai", "google", "bedrock", "vertex", "azure")
"""Their errors name the fault. Other servers' often do not."""


class FallbackSender:
    """Gives each model's first request a head start.

    A run stops when a model's first ten calls all fail. Sent together, ten requests would all be
    rejected for their picture before one had been tried as text.
    """

    def __init__(self, head_start: float = HEAD_START) -> None:
        self._head_start = head_start
        self._first_is_back: dict[str, asyncio.Event] = {}

    async def ask(self, model: Model, request: Request) -> Reply:
        if back := self._first_is_back.get(model.spec.name):
            with suppress(TimeoutError):
                async with asyncio.timeout(self._head_start):
                    await back.wait()
            back.set()
            return await _ask(model, request)
        back = self._first_is_back[model.spec.name] = asyncio.Event()
        try:
            return await _ask(model, request)
        finally:
            back.set()


async def _ask(model: Model, request: Request) -> Reply:
    """Nothing is learnt from other items, so a rerun sends what this run sent, and pays nothing."""
    usable = request.features.intersection(model.features, _NAMED)
    ways = list(dict.fromkeys([usable, usable - {"images"}, usable - {"schema"}, frozenset[str]()]))
    while True:
        extras = ways.pop(0)
        try:
            return await model.ask(_with_only(request, extras))
        except ProviderError as error:
            named = {name for name in extras if _NAMED[name].search(str(error))}
            # A message that names both may object to either.
            ways = [way for way in ways if not (named and named <= way)]
            if not (ways and _may_object(error, model, bool(named))):
                raise


def _may_object(error: ProviderError, model: Model, named: bool) -> bool:
    """Whether the picture or the schema may be why the call failed."""
    if error.failure is Failure.UNAVAILABLE:  # Some local servers say it with HTTP 500.
        return named and bool(re.search(r"not support|unsupported", str(error), re.I))
    vague = model.spec.provider not in _MAKERS and error.status in _BAD_REQUEST
    return error.failure is Failure.REJECTED and (named or vague)


def _with_only(request: Request, extras: frozenset[str]) -> Request:
    if "images" not in extras:
        request = replace(request, messages=tuple(replace(m, images=()) for m in request.messages))
    return request if "schema" in extras else replace(request, schema=None)
