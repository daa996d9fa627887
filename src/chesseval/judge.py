"""Ask a model to judge another's work, and check what it says.

A judge gets its evidence as JSON, so that no words of the judged model can pass for instructions.
It answers in JSON, and backs each point with a quote, which is looked up in the evidence.
"""

import asyncio
import json
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from chesseval.core.answers import json_object
from chesseval.core.errors import Failure, ProviderError, Stopped, UsageError
from chesseval.core.messages import Feature, Reply, Request, Stop
from chesseval.core.suite import Model
from chesseval.core.thinking import split_thinking

T = TypeVar("T")

HEAD_START = 15.0
"""Seconds for which a model's first request goes alone. A server that rejects it is quicker."""

_FEATURE_WORDS: dict[str, re.Pattern[str]] = {
    Feature.IMAGES: re.compile(r"image|vision|multi-?modal", re.I),
    Feature.SCHEMA: re.compile(r"schema|response_format|structured|json|grammar", re.I),
}
"""The words by which a server's error names each feature that a request can do without."""
_BAD_REQUEST = (400, 415, 422)

MOST_TRIES = 5
"""Replies that are bought for one piece of work, over all runs."""
JUDGE_FAILURES = (ProviderError, Stopped, UsageError)
"""What may end a judge's call. None of these is the fault of the model under test."""

_DASHES = re.compile("[‐‑–—−]")
_TYPOGRAPHY = re.compile(r"[\s*_`'\"‘’“”]")


class Unusable(ValueError):
    """A judge's reply cannot be trusted. The message says why."""


class FallbackSender:
    """Sends a request with its picture and schema, or without those that the model cannot take.

    Each model's first request has a head start. A run stops when a model's first ten calls all
    fail, and ten that left together would all be rejected before one had been tried as text.
    """

    def __init__(self, head_start: float = HEAD_START) -> None:
        self._head_start = head_start
        self._first_is_back: dict[str, asyncio.Event] = {}

    async def ask(self, model: Model, request: Request) -> Reply:
        """Return the model's reply to as much of the request as it takes."""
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


def judge_request(
    judge: Model, instructions: str, evidence: dict[str, Any], schema: dict[str, Any]
) -> Request:
    """Return the request that puts evidence before a judge, and asks for JSON of a schema."""
    text = json.dumps(evidence, ensure_ascii=False, indent=1)
    return Request.of(text, system=instructions, schema=schema, max_tokens=judge.spec.usual_cap)


def object_schema(**properties: dict[str, Any]) -> dict[str, Any]:
    """Return the strict JSON schema of an object that has just these properties."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


async def consult(
    judge: Model, request: Request, read: Callable[[Reply], T], sender: FallbackSender
) -> T:
    """Return what ``read`` makes of a judge's reply. One reply is bought at most.

    A rerun goes past the unusable replies that earlier runs stored, and asks again.

    :raises Unusable: if ``read`` does so for the last reply.
    """
    for _ in range(MOST_TRIES - 1):
        try:
            return read(await sender.ask(judge, request))
        except Unusable:
            if not judge.calls[-1].cached:
                raise
    return read(await sender.ask(judge, request))


def read_judgement(reply: Reply, field: str, kind: type[T]) -> T:
    """Return the JSON object of a reply that has this field, or raise :class:`Unusable`."""
    if reply.stop is not Stop.DONE:
        raise Unusable(f"the judge's reply was {reply.stop}")
    try:
        found = json_object(split_thinking(reply.text)[1], field)
        return msgspec.convert(found, kind, strict=False)
    except msgspec.ValidationError:
        raise Unusable("the judge's reply is not the JSON that was asked for") from None


def is_quoted(quote: str, text: str, *, least: int) -> bool:
    """Whether a text holds a quote of at least so many characters.

    Copying changes spaces, markup and typography, so those do not count. Letters and signs do.
    """
    return len(_bare(quote)) >= least and _bare(quote) in _bare(text)


def find_quote(quote: str, text: str, *, least: int) -> tuple[int, int] | None:
    """Return where a quote begins and ends in a text, if :func:`is_quoted` finds it there."""
    if not is_quoted(quote, text, least=least):
        return None
    places = [place for place, character in enumerate(text) for _ in _bare(character)]
    start = _bare(text).index(_bare(quote))
    return places[start], places[start + len(_bare(quote)) - 1] + 1


@lru_cache(maxsize=128)
def _bare(text: str) -> str:
    """Return a text without the spaces, markup and typography that copying changes."""
    return _TYPOGRAPHY.sub("", _DASHES.sub("-", unicodedata.normalize("NFKD", text)))


async def _ask(model: Model, request: Request) -> Reply:
    """Try a request with less and less, until the model takes it.

    Nothing is learnt from other items, so a rerun sends what this run sent, and pays nothing.
    """
    usable = request.features.intersection(model.features, _FEATURE_WORDS)
    choices = [usable, usable - {Feature.IMAGES}, usable - {Feature.SCHEMA}, frozenset[str]()]
    ways = list(dict.fromkeys(choices))
    while True:
        extras = ways.pop(0)
        try:
            return await model.ask(_with_only(request, extras))
        except ProviderError as error:
            named = {name for name in extras if _FEATURE_WORDS[name].search(str(error))}
            # A message that names both may object to either.
            ways = [way for way in ways if not (named and named <= way)]
            if not (ways and _may_object(error, bool(named))):
                raise


def _may_object(error: ProviderError, named: bool) -> bool:
    """Whether the picture or the schema may be why the call failed."""
    if error.failure is Failure.UNAVAILABLE:  # Some local servers say it with HTTP 500.
        return named and bool(re.search(r"not support|unsupported", str(error), re.I))
    vague = not error.names_fault and error.status in _BAD_REQUEST
    return error.failure is Failure.REJECTED and (named or vague)


def _with_only(request: Request, extras: frozenset[str]) -> Request:
    """Return the request without its pictures and its schema, unless they are among ``extras``."""
    if Feature.IMAGES not in extras:
        messages = tuple(replace(message, images=()) for message in request.messages)
        request = replace(request, messages=messages)
    if former := request.hint.former:
        request = replace(request, hint=replace(request.hint, former=_with_only(former, extras)))
    return request if Feature.SCHEMA in extras else replace(request, schema=None)
