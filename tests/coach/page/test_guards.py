import gzip
import json

import chess
import pytest

from tests.coach.page.client import Refused

QUESTION = json.dumps({"question": "What should I play?", "fen": chess.STARTING_FEN})


def test_only_the_page_itself_may_act(serve, server):
    client = serve()
    own = f"127.0.0.1:{client.port}"
    for headers, status in [
        ({"Host": f"example.org:{client.port}"}, 403),
        ({"Host": f"localhost.example.org:{client.port}"}, 403),
        ({"Origin": f"http://127.0.0.1:{client.port + 1}"}, 403),
        ({"Origin": f"https://{own}"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
        ({"X-Coach-Token": None}, 403),
        ({"X-Coach-Token": client.token[:-1]}, 403),
        ({"X-Coach-Token": "é"}, 403),
        ({"Content-Type": "text/plain"}, 415),
        ({"Content-Type": None}, 415),
    ]:
        assert client.send("POST", "/api/ask", QUESTION, headers)[0] == status, headers
    assert client.send("GET", "/api/ask")[0] == 405
    assert (server.requests, client.state["chat"]) == ([], [])
    headers = {"Origin": f"http://{own}", "Sec-Fetch-Site": "same-origin"}
    assert client.send("POST", "/api/ask", QUESTION, headers)[0] == 200


def test_every_response_forbids_framing_and_shares_nothing(serve):
    client = serve()
    for method, path in [("GET", "/"), ("GET", "/../command.py"), ("OPTIONS", "/api/ask")]:
        status, headers, text = client.send(method, path)
        assert (status == 200) == (path == "/")
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert not [name for name in headers if name.lower().startswith("access-control")]
        assert client.token not in text
    assert client.send("GET", "/", headers={"Host": "example.org"})[0] == 403


def test_the_page_chooses_only_among_the_named_models(serve, server):
    client = serve()
    for opponent in (server.spec(), -1, 99, True):
        with pytest.raises(Refused):
            client.act("new_game", opponent=opponent, side="black")
    with pytest.raises(Refused, match="unknown field `model`"):
        client.act("ask", **json.loads(QUESTION), model=server.spec())
    assert server.requests == []


def test_bodies_are_bounded_and_checked(serve):
    client = serve()
    assert client.send("POST", "/api/ask", " " * (2**20 + 1))[0] == 413
    packed = gzip.compress(QUESTION.encode())
    assert client.send("POST", "/api/ask", packed, {"Content-Encoding": "gzip"})[0] == 400
    for body in ("", "[" * 100_000, b'{"question": "\xff"}', '{"question": "\\ud800"}'):
        assert client.send("POST", "/api/ask", body)[0] == 400
    with pytest.raises(Refused, match="length <= 2000"):
        client.ask("?" * 2001)
