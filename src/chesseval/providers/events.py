"""POST some JSON, and read the server-sent events that answer it.

Chat Completions needs no more than this, and the openai SDK would double the cost of each call.
"""

import asyncio
import json
from codecs import BOM_UTF8
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress

import aiohttp
import msgspec

from chesseval.core.errors import Failure, ProviderError
from chesseval.providers.failures import from_body
from chesseval.providers.fields import Json

LONGEST_ERROR = 2**20
LONGEST_EVENT = 2**26
"""Bytes that are read of an error's body, and of one event or unstreamed body."""


async def post(
    session: aiohttp.ClientSession, url: str, headers: dict[str, str], body: Json
) -> AsyncGenerator[Json]:
    """Yield each event, or the one object of a server that does not stream, or raise its error."""
    async with session.post(url, data=msgspec.json.encode(body), headers=headers) as response:
        if response.status >= 300:
            raise from_body(await _error_in(response), response.status, headers=response.headers)
        async for event in events_of(response):
            yield event


async def events_of(response: aiohttp.ClientResponse) -> AsyncGenerator[Json]:
    """Yield the JSON of each of a response's events."""
    events = Events()
    while not events.ended:
        for event in events.feed(await response.content.readany()):
            yield event
    if not response.content.is_eof():  # Only a response that has ended frees its socket.
        with suppress(TimeoutError, aiohttp.ClientError):
            async with asyncio.timeout(1):
                await response.content.readany()


class Events:
    """Parses server-sent events, or one whole JSON body, from bytes that come in any pieces."""

    def __init__(self) -> None:
        self.ended = False
        self._pending = bytearray()
        self._data: list[bytearray] = []
        self._bare = bytearray()
        """Lines of JSON outside any event, which is how Gemini breaks off with an error."""
        self._is_stream: bool | None = None

    def feed(self, piece: bytes) -> Iterator[Json]:
        """Yield the events that this piece completes. An empty piece ends the response."""
        self.ended = not piece
        self._pending += piece or b"\n\n"
        if len(self._pending) + len(self._bare) > LONGEST_EVENT:
            raise ProviderError("the stream has an event of over 64 MiB", Failure.DROPPED)
        if self._is_stream is None:
            self._sniff()
        if self._is_stream and (self.ended or b"\n" in piece or b"\r" in piece):
            yield from self._whole_events()
            if self.ended and self._bare.strip():
                yield json.loads(self._bare)
        elif self._is_stream is False and self.ended:
            yield json.loads(self._pending)

    def _sniff(self) -> None:
        """Tell a stream from a whole body by its first sign, for servers mislabel both."""
        if start := self._pending.lstrip(BOM_UTF8 + b" \t\r\n"):
            self._pending, self._is_stream = start, not start.startswith(b"{")

    def _whole_events(self) -> Iterator[Json]:
        lines = self._pending.splitlines(keepends=True)
        # A last line that ends in CR may yet get its LF.
        self._pending = bytearray() if lines[-1].endswith(b"\n") else lines.pop()
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif self._data and not line.strip():
                data, self._data = b"".join(self._data).strip(), []
                if data.startswith(b"[DONE]"):
                    self.ended = True
                    return
                if data:
                    yield json.loads(data.decode())
            elif self._bare or line.startswith(b"{"):
                self._bare += line


async def _error_in(response: aiohttp.ClientResponse) -> object:
    """Return the body of a failed response: as JSON if it is that, or else as text."""
    body = bytearray()
    with suppress(aiohttp.ClientError):  # The status says enough.
        while len(body) < LONGEST_ERROR and (piece := await response.content.readany()):
            body += piece
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return body.decode(errors="replace").strip() or response.reason
