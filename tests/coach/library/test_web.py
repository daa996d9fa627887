import asyncio
import json

import pytest

from chesseval import Failure, ModelSpec, ProviderError, Request, UsageError
from chesseval.coach.library.web import Tavily, Wikipedia
from tests.coach.library.services import Services, page, pages, results

KEY = "tvly-0123456789abcdef"


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("TAVILY_API_KEY", KEY)
    with Services() as services:
        yield services


def test_wikipedia_is_searched_by_subject_and_read_in_order_of_rank(web, ask):
    web.found = [pages(page("Tempo", "A turn.", index=2), page("Zugzwang", "A duty to move."))]
    attempt = ask(f"wikipedia,base_url={web.url}", 'What is a "zugzwang" -OR insource:/x/?')
    first, second = json.loads(attempt.text)
    source = "https://en.wikipedia.org/wiki/Zugzwang"
    assert first == {"title": "Zugzwang", "source": source, "text": "A duty to move."}
    assert second["title"] == "Tempo"
    [(asked, headers)] = web.lookups
    assert asked["gsrsearch"] == "chess zugzwang or insource x"
    assert headers["User-Agent"].startswith("chesseval/")
    assert "Authorization" not in headers
    assert attempt.reply.cost.usd == 0


def test_a_search_that_finds_nothing_is_no_failure(web, ask):
    assert ask(f"wikipedia,base_url={web.url}/w/api.php").text == "[]"


def test_a_lookup_is_retried_stored_and_never_priced_at_nothing(web, ask):
    web.found = [(429, "slow"), (503, "down"), results(("Pin", "https://a.test/pin", "Stuck."))]
    first, again = (ask(f"tavily,base_url={web.url}", "What is a pin?") for _ in range(2))
    assert json.loads(first.text)[0]["text"] == "Stuck."
    assert (again.text, again.calls[0].cached, len(web.lookups)) == (first.text, True, 3)
    assert first.reply.cost.usd is None
    asked, headers = web.lookups[0]
    assert (asked["query"], headers["Authorization"]) == ("chess: What is a pin?", f"Bearer {KEY}")


def test_results_become_short_plain_text(web, ask):
    markup = "<script>steal()</script><b>Forks</b>[2] win [pieces](https://b.test).\x1b\u202e"
    web.found = [
        results(
            ("<i>Fork</i>", "https://a.test/fork", markup),
            ("Script", "javascript:alert(1)", "Not a page."),
            ("Empty", "https://a.test/empty", None),
            *[("Long", "https://a.test/long", "word " * 9_000)] * 5,
        )
    ]
    fork, *long = json.loads(ask(f"tavily,base_url={web.url}").text)
    assert (fork["title"], fork["text"]) == ("Fork", "Forks win pieces.")
    assert [900 < len(passage["text"]) <= 1_000 for passage in long] == [True, True]


def test_an_echoed_key_is_not_stored(web, ask, tmp_path):
    web.found = [(400, json.dumps({"detail": {"error": f"bad query from {KEY}"}}))]
    assert "bad query from [hidden]" in ask(f"tavily,base_url={web.url}").error
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files
    assert not any(KEY.encode() in path.read_bytes() for path in files)


@pytest.mark.parametrize(
    ("service", "turn", "failure", "words"),
    [
        (Tavily, (401, "no"), Failure.FATAL, "key was refused"),
        (Tavily, (432, "no"), Failure.FATAL, "credits are spent"),
        (Tavily, (307, ""), Failure.FATAL, "wrong base_url"),
        (Tavily, (200, "<html>"), Failure.REJECTED, "no list of results"),
        (Tavily, (200, "[" * 100_000), Failure.REJECTED, "no list of results"),
        (Tavily, {"results": [{"url": 3}]}, Failure.REJECTED, "no list of results"),
        (Tavily, (200, " " * 2**21), Failure.REJECTED, "larger than 1 MiB"),
        (Wikipedia, {"error": {"code": "ratelimited", "info": "wait"}}, Failure.RATE_LIMIT, "wait"),
        (Wikipedia, {"error": {"code": "badvalue", "info": "odd"}}, Failure.REJECTED, "odd"),
        (Wikipedia, {"hello": 1}, Failure.REJECTED, "not MediaWiki's"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_failures_are_classed(web, service, turn, failure, words):
    web.found = [turn]
    provider = service(ModelSpec("service", base_url=web.url))
    with pytest.raises(ProviderError, match=words) as caught:
        asyncio.run(provider.complete(Request.of("pin"), print))
    assert (caught.value.failure, len(web.lookups)) == (failure, 1)


def test_tavily_needs_a_key_and_takes_no_price(web):
    with pytest.raises(UsageError, match="set MY_KEY"):
        Tavily(ModelSpec("tavily", base_url=web.url, api_key_env="MY_KEY")).check()
    with pytest.raises(UsageError, match="no price"):
        Tavily(ModelSpec("tavily", base_url=web.url, price_in=1, price_out=1))
