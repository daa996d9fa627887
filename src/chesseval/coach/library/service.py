"""What the search services have in common: one bounded call, and passages of plain text."""

import json
import os
import re
import textwrap
from abc import abstractmethod
from collections.abc import Iterable
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, ClassVar

import msgspec

from chesseval import (
    Failure,
    Heartbeat,
    ModelSpec,
    Provider,
    ProviderError,
    Reply,
    Request,
    Usage,
    UsageError,
)
from chesseval.coach.library.documents import LONGEST_PASSAGE, LONGEST_TITLE
from chesseval.coach.library.markup import from_html
from chesseval.coach.notes import Passage

if TYPE_CHECKING:
    import aiohttp

MOST_RESULTS = 3
LARGEST_REPLY = 2**20
"""Bytes, once unpacked."""

_ADDRESS = re.compile(r"https?://[!#-;=?-~]{1,2000}")
_MARKDOWN_LINK = re.compile(r"!?\[([^\[\]]{0,200})\]\([^()]{0,500}\)")
_CITATION = re.compile(r"\[\d{1,3}\]")
"""A page's own footnote would pass for the tutor's citation."""
_FATAL = {
    401: "the API key was refused",
    403: "access was denied",
    404: "a wrong base_url",
    432: "the plan's credits are spent",
    433: "the spending limit is reached",
}


class Service(Provider):
    """A search service. A request is a query, and a reply's text is a JSON list of passages."""

    default_url: ClassVar[str]
    path: ClassVar[str]
    timeout = 60.0

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        if spec.model or spec.price_in is not None:
            raise UsageError(f"{spec.provider} takes no model name, and no price for tokens")
        self.url = (spec.base_url or self.default_url).rstrip("/").removesuffix(self.path)

    def identity(self) -> dict[str, Any]:
        return {"provider": self.spec.provider, "base_url": self.url}

    @abstractmethod
    def call_for(self, query: str) -> dict[str, Any]:
        """Return the arguments of the HTTP request."""

    @abstractmethod
    def found_in(self, body: dict[str, Any]) -> Iterable[Passage]:
        """Return the results as they came, best first."""

    async def complete(self, request: Request, heartbeat: Heartbeat) -> Reply:
        content = await self._fetch(request.messages[-1].text)
        try:
            found = [_cleaned(passage) for passage in self.found_in(json.loads(content))]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            raise self._unreadable(f"the reply of {self.url} is no list of results") from None
        usable = [each for each in found if each.text and _ADDRESS.fullmatch(each.source)]
        return Reply(msgspec.json.encode(usable[:MOST_RESULTS]).decode(), usage=Usage(0, 0, 0))

    def failure(self, status: int, message: str, retry_after: str = "") -> ProviderError:
        """Return the error for an HTTP status, in the class that says whether to ask again."""
        if status in _FATAL or 300 <= status < 400:
            failure, message = Failure.FATAL, f"{_FATAL.get(status, _FATAL[404])}: {message}"
        elif status == 429:
            failure = Failure.RATE_LIMIT
        else:
            failure = Failure.UNAVAILABLE if status >= 500 or status == 408 else Failure.REJECTED
        wait = float(retry_after) if retry_after.isdecimal() else None
        return ProviderError(f"{self.spec.provider}: {message}", failure, wait)

    async def _fetch(self, query: str) -> bytes:
        import aiohttp

        # Wikimedia slows down the clients that give no address to write to.
        contact = " ".join(os.environ.get("CHESSEVAL_CONTACT", "").split())
        about = "; ".join(filter(None, ["a chess coach's lookup", contact]))
        agent = {"User-Agent": f"chesseval/{version('chesseval')} ({about})"}
        call = self.call_for(query)
        try:
            async with (
                aiohttp.ClientSession(headers=agent, trust_env=True) as session,
                session.request(
                    url=self.url + self.path, allow_redirects=False, **call
                ) as response,
            ):
                content = await self._bounded(response)
        except aiohttp.ClientConnectorError as error:
            raise ProviderError(f"cannot reach {self.url}: {error}", Failure.UNREACHABLE) from None
        except aiohttp.ClientError as error:
            raise ProviderError(
                f"the reply of {self.url} broke: {error}", Failure.DROPPED
            ) from None
        if response.status != 200:
            message = f"HTTP {response.status} {content[:1000].decode(errors='replace')}"
            raise self.failure(response.status, message, response.headers.get("Retry-After", ""))
        return content

    async def _bounded(self, response: "aiohttp.ClientResponse") -> bytes:
        content = bytearray()
        async for chunk in response.content.iter_chunked(2**16):
            content += chunk
            if len(content) > LARGEST_REPLY:
                raise self._unreadable(f"the reply of {self.url} is larger than 1 MiB")
        return bytes(content)

    def _unreadable(self, message: str) -> ProviderError:
        error = ProviderError(message)
        error.billed = self.paid
        return error


def _cleaned(passage: Passage) -> Passage:
    title, text = _words(passage.title, LONGEST_TITLE), _words(passage.text, LONGEST_PASSAGE)
    return Passage(title, passage.source, text)


def _words(markup: str, most: int) -> str:
    text = " ".join(paragraph.text for paragraph in from_html(markup[: 20 * most]))
    text = _CITATION.sub("", _MARKDOWN_LINK.sub(r"\1", text))
    return textwrap.shorten(text, most, placeholder=" ...")
