"""Read Gemini's stream beside its SDK, which spends 250 µs on each event.

The SDK builds the request, signs it, and raises the errors of a response that fails. One that
succeeds is taken from it. Only the events that hold more than text go back to its parser.
"""

from collections.abc import AsyncGenerator
from typing import Any

import aiohttp
from google.genai.types import GenerateContentResponse

from chesseval.providers.events import events_of
from chesseval.providers.failures import from_body
from chesseval.providers.fields import Json, plain_json

# The fields that an event of bare text may have, at each level.
_EVENT_FIELDS = {"candidates", "usageMetadata", "modelVersion", "responseId", "createTime"}
_CANDIDATE_FIELDS = {"content", "index"}
_PART_FIELDS = {"text", "thought"}


class StreamBegan(Exception):
    """Carries an open response out through the SDK, which has no way to hand one over."""

    def __init__(self, response: aiohttp.ClientResponse) -> None:
        self.response = response


async def take_stream(
    request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType
) -> aiohttp.ClientResponse:
    """Raise :class:`StreamBegan` with a stream that opens well. This is an aiohttp middleware."""
    response = await send(request)
    if response.status == 200 and request.url.query.get("alt") == "sse":
        raise StreamBegan(response)
    return response


async def chunks_of(response: aiohttp.ClientResponse) -> AsyncGenerator[Json]:
    """Yield each event in the form of the SDK's own, or raise the error that it holds."""
    unread: Json | None = None  # Each event's counts replace the last one's, so one will do.
    async with response:
        async for event in events_of(response):
            if "error" in event:
                raise from_body(event)
            if _is_bare_text(event):
                yield {"candidates": event.pop("candidates")}
                unread = event
            else:
                yield _parsed((unread or {}) | event)
                unread = None
    if unread:
        yield _parsed(unread)


def _is_bare_text(event: Json) -> bool:
    match event:
        case {"candidates": [{"content": {"parts": [{"text": str()} as part]}} as candidate]}:
            return (
                part.keys() <= _PART_FIELDS
                and candidate.keys() <= _CANDIDATE_FIELDS
                and event.keys() <= _EVENT_FIELDS
            )
    return False


def _parsed(event: Json) -> Json:
    # The public validator would refuse any field that Google has added since the SDK's release.
    parse: Any = GenerateContentResponse._from_response
    return plain_json(parse(response=event, kwargs={}))
