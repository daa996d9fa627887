"""POST some JSON, and read the server-sent events that answer it.

Chat Completions needs no more than this, and the openai SDK would double the cost of each call.
"""

import asyncio
import json
import ssl
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.metadata import version
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import msgspec

from chesseval.providers.failures import from_body
from chesseval.providers.remote import CONNECT_SECONDS, KEEPALIVE_SECONDS, Json

LONGEST_ERROR = 2**20
"""Bytes of an error's body that are read."""


class EventClient:
    """One server's connections. It never retries, and leaves silence to the broker."""

    def __init__(self, url: str, key: str) -> None:
        self._url, parts = url, urlsplit(url)
        proxies = {} if proxy_bypass(parts.netloc) else getproxies()
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(
                limit=0,
                keepalive_timeout=KEEPALIVE_SECONDS,
                ssl=_trusted_as_by_the_sdks() if parts.scheme == "https" else True,
            ),
            headers={
                "Authorization": f"Bearer {key or 'none'}",  # Some servers want one, any one.
                "Content-Type": "application/json",
                "User-Agent": f"chesseval/{version('chesseval')}",
            },
            proxy=proxies.get(parts.scheme) or proxies.get("all"),
            timeout=aiohttp.ClientTimeout(sock_connect=CONNECT_SECONDS),
        )

    async def post(self, path: str, body: Json, take: Callable[[Json], object]) -> None:
        """Give each event to ``take``, or raise the error that the server sends instead."""
        async with self._session.post(self._url + path, data=msgspec.json.encode(body)) as response:
            if response.status >= 300:
                raise from_body(await _error_in(response), response.status, response.headers)
            events = Events()
            while not events.ended:
                for event in events.feed(await response.content.readany()):
                    if error := event.get("error"):
                        raise from_body(error)
                    take(event)
            if not response.content.is_eof():  # Only a response that has ended frees its socket.
                with suppress(TimeoutError, aiohttp.ClientError):
                    async with asyncio.timeout(1):
                        await response.content.readany()

    async def close(self) -> None:
        await self._session.close()


class Events:
    """Bytes in any pieces go in, and each event's JSON comes out."""

    def __init__(self) -> None:
        self.ended = False
        self._line = bytearray()
        self._data: list[bytearray] = []

    def feed(self, piece: bytes) -> Iterator[Json]:
        """An empty piece is the end of the stream."""
        self.ended = not piece
        self._line += piece or b"\n\n"
        if piece and b"\n" not in piece:
            return
        *lines, self._line = self._line.split(b"\n")
        for line in lines:
            if line.startswith(b"data:"):
                self._data.append(line[5:])
            elif self._data and not line.strip():
                data, self._data = b"\n".join(self._data).strip(), []
                if data.startswith(b"[DONE]"):
                    self.ended = True
                    return
                if data:
                    yield json.loads(data.decode())


async def _error_in(response: aiohttp.ClientResponse) -> object:
    body = bytearray()
    with suppress(aiohttp.ClientError):  # The status says enough.
        while len(body) < LONGEST_ERROR and (piece := await response.content.readany()):
            body += piece
    try:
        return json.loads(body)
    except (ValueError, RecursionError):
        return body.decode(errors="replace").strip() or response.reason


def _trusted_as_by_the_sdks() -> ssl.SSLContext:
    import httpx2

    return httpx2.create_ssl_context()
