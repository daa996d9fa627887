import json
from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from chesseval.providers.events import Events
from tests.support.server import Server


@given(st.lists(st.text()), st.sampled_from(["\n", "\r\n"]), st.booleans(), st.data())
def test_events_survive_any_cutting(texts, newline, ends_well, data):
    sent = [{"text": text} for text in texts]
    blocks = [
        ": keep-alive\nevent: chunk\n"
        + "".join(f"data: {line}\n" for line in json.dumps(event, indent=0).split("\n"))
        for event in sent
    ]
    if ends_well:
        blocks.append("data: [DONE]\n\ndata: junk\n")
    stream = "\n".join(blocks).replace("\n", newline).encode()
    cuts = sorted(data.draw(st.sets(st.integers(0, len(stream)))) | {0, len(stream)})
    pieces = iter([stream[start:end] for start, end in pairwise(cuts)])
    events, read = Events(), []
    while not events.ended:
        read += events.feed(next(pieces, b""))
    assert read == sent


def test_proxy_of_the_environment_is_used_unless_the_host_is_exempt(ask, server, monkeypatch):
    with Server() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        assert ask(server.spec()).answer == "e1e8"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert ask(server.spec(), trial=2).answer == "e1e8"
        assert (len(proxy.requests), len(server.requests)) == (1, 1)
