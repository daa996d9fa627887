"""Wikipedia and Tavily as providers, so that a lookup is stored and retried like any call."""

import os
import re
from collections.abc import Iterable
from typing import Any

import msgspec
from msgspec import Struct

from chesseval import Model, ModelSpec, ProviderError, Request, UsageError
from chesseval.coach.library.keywords import subject
from chesseval.coach.library.service import MOST_RESULTS, Service
from chesseval.coach.notes import Passage

LONGEST_QUERY = 300
"""Characters. Wikipedia refuses more, and Tavily more than 400."""


async def look_up(model: Model, query: str) -> list[Passage]:
    """Ask ``wikipedia`` or ``tavily``, as :meth:`Model.other` gives it. Best comes first."""
    query = " ".join(query.split())[:LONGEST_QUERY]
    if not query:
        return []
    return msgspec.json.decode((await model.ask(Request.of(query))).text, type=list[Passage])


class _Page(Struct):
    """A page in Wikipedia's answer."""

    title: str
    fullurl: str
    extract: str = ""
    index: int = 0


class _SearchResult(Struct):
    """A result in Tavily's answer."""

    url: str
    title: str | None = None
    content: str | None = None


class Wikipedia(Service):
    """The opening of each article that a search finds. Any MediaWiki with extracts will do."""

    default_url = "https://en.wikipedia.org"
    path = "/w/api.php"
    free = True
    concurrency = 1  # As Wikimedia asks of its API's users.

    def call_for(self, query: str) -> dict[str, Any]:
        # Its search wants every word to be in an article, and reads signs as operators.
        words = re.findall(r"\w+", subject(query))
        search = " ".join(["chess", *words])[:LONGEST_QUERY]
        what = {"generator": "search", "gsrsearch": search, "gsrlimit": MOST_RESULTS}
        parts = {"prop": "extracts|info", "exintro": 1, "explaintext": 1, "inprop": "url"}
        form = {"action": "query", "format": "json", "formatversion": 2}
        return {"method": "GET", "params": form | what | parts}

    def found_in(self, body: dict[str, Any]) -> Iterable[Passage]:
        if "error" in body:  # It comes with HTTP 200.
            raise self.failure(_status_of(body["error"]["code"]), body["error"].get("info", ""))
        if not body.keys() & {"query", "batchcomplete"}:
            raise ProviderError("the reply is not MediaWiki's")
        pages = msgspec.convert(body.get("query", {}).get("pages", []), list[_Page])
        pages.sort(key=lambda page: page.index)
        return [Passage(page.title, page.fullurl, page.extract) for page in pages]


def _status_of(code: str) -> int:
    if code in ("ratelimited", "maxlag"):
        return 429
    return 503 if code.startswith(("internal_api_error", "cirrussearch-", "search-")) else 400


class Tavily(Service):
    """Web search. It is paid for in credits, whose price depends on a plan, so it is unknown."""

    default_url = "https://api.tavily.com"
    path = "/search"
    concurrency = 4

    def __init__(self, spec: ModelSpec) -> None:
        super().__init__(spec)
        self._key_env = spec.api_key_env or "TAVILY_API_KEY"
        self.secret = os.environ.get(self._key_env, "").strip()

    def check(self) -> None:
        # A name that is not in capitals may be the key itself.
        name = self._key_env if self._key_env.isupper() else "api_key_env's variable"
        if not self.secret:
            raise UsageError(f"no API key for Tavily: set {name}")
        if not re.fullmatch(r"[!-~]+", self.secret):
            raise UsageError(f"the API key in {name} has a space or a non-ASCII character")

    def call_for(self, query: str) -> dict[str, Any]:
        about_chess = query if "chess" in query.lower() else f"chess: {query}"
        search = {"query": about_chess, "max_results": MOST_RESULTS, "search_depth": "basic"}
        headers = {"Authorization": f"Bearer {self.secret}"}
        return {"method": "POST", "json": search, "headers": headers}

    def found_in(self, body: dict[str, Any]) -> Iterable[Passage]:
        results = msgspec.convert(body["results"], list[_SearchResult])
        return [Passage(hit.title or hit.url, hit.url, hit.content or "") for hit in results]
