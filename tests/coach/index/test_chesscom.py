import json
import threading
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from chesseval import DataUnavailable, UsageError
from chesseval.coach.index import GameIndex, chesscom

PLAYER = "/pub/player/fabianocaruana/games/"


class Api(BaseHTTPRequestHandler):
    """Serves a path's ``troubles`` (status, headers, body) first, and then its reply."""

    def do_GET(self):
        api, path = self.server, self.path.removeprefix(PLAYER)
        api.asked.append(path)
        api.agents.add(self.headers["User-Agent"])
        reply = 200, {}, api.replies.get(path, b'{"games":[]}')
        status, headers, body = api.troubles[path].pop(0) if api.troubles.get(path) else reply
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


def listing(api, *months):
    return json.dumps({"archives": [f"{api.url}/elsewhere/{month}" for month in months]}).encode()


@pytest.fixture
def api(data, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Api) as api:
        api.url = f"http://127.0.0.1:{api.server_port}"
        api.asked, api.agents, api.troubles, api.waits = [], set(), {}, []
        api.replies = {
            "archives": listing(api, "2020/04", "2020/05", "2020/06"),
            "2020/05": (data / "chesscom" / "fabianocaruana_2020_05.json").read_bytes(),
        }
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(chesscom, "time", SimpleNamespace(sleep=api.waits.append))
        threading.Thread(target=api.serve_forever, args=[0.005], daemon=True).start()
        yield api
        api.shutdown()


@pytest.fixture
def fetch(api, index_command):
    def fetch(*options, user="FabianoCaruana"):
        api.asked.clear()
        return index_command("--chesscom", user, "--chesscom-url", f"{api.url}/pub/", *options)

    return fetch


def test_real_replies_are_indexed_and_their_addresses_not_followed(api, fetch, data, folder):
    api.replies["archives"] = (data / "chesscom" / "archives.json").read_bytes()
    months = [address[-7:] for address in json.loads(api.replies["archives"])["archives"]]
    api.replies[months[3]] = api.replies.pop("2020/05")
    summary = fetch("--contact", "me@example.com", "--player", "Caruana, Fabiano")
    assert (summary["games"], summary["skipped"]) == (17, {})
    assert api.asked == ["archives", *months]
    [agent] = api.agents
    assert agent.startswith("chesseval/")
    assert agent.endswith("(contact: me@example.com)")
    assert GameIndex(folder).players == ["FabianoCaruana"]


def test_waits_as_told_and_asks_again(api, fetch):
    soon = format_datetime(datetime.now(UTC) + timedelta(seconds=300), usegmt=True)
    api.troubles["2020/05"] = [
        (429, {"Retry-After": "7"}, b""),
        (429, {}, b""),
        (503, {"Retry-After": "never"}, b""),
        (200, {"Content-Length": 99}, b'{"ga'),
        (429, {"Retry-After": soon}, b""),
    ]
    assert fetch()["games"] == 17
    assert api.waits == [7, 2, 4, 8, pytest.approx(250, abs=50)]


def test_carries_on_where_it_stopped(api, fetch, folder):
    api.troubles["2020/06"] = [(429, {}, b"")] * chesscom.TRIES
    with pytest.raises(DataUnavailable, match=r"2020/06: HTTP 429\. The same command carries on"):
        fetch()
    # What a kill leaves, while a month or the index is being written.
    (folder / "chesscom-archives/fabianocaruana/.2020-06.pgn.1.partial").write_text("[Event")
    (folder / ".chesseval-index.npz.1.partial").write_text("PK")
    assert fetch()["games"] == 17
    assert api.asked == ["archives", "2020/06"]


def test_month_is_fetched_again_until_it_was_fetched_whole(api, fetch, monkeypatch):
    def on(*day):
        now = SimpleNamespace(now=lambda zone: datetime(*day, tzinfo=zone))
        monkeypatch.setattr(chesscom, "datetime", now)
        return fetch()["games"], api.asked[1:]

    api.replies["archives"] = listing(api, "2020/04", "2020/05")
    so_far = {"games": json.loads(api.replies["2020/05"])["games"][:2]}
    api.troubles["2020/05"] = [(200, {}, json.dumps(so_far).encode())] * 2
    assert on(2020, 5, 6) == (2, ["2020/04", "2020/05"])
    assert on(2020, 6, 1, 3) == (2, ["2020/05"])
    assert on(2020, 8, 1) == (17, ["2020/05"])
    assert on(2020, 8, 2) == (17, [])


def test_variants_are_counted(api, fetch):
    games = [{"rules": "bughouse"}, {"rules": "kingofthehill", "pgn": '[Event "?"]\n1. e4 *'}]
    games.append({"rules": "chess", "pgn": '[Event "?"]\n1. d4 *'})
    api.replies["2020/05"] = json.dumps({"games": games}).encode()
    summary = fetch()
    assert (summary["games"], summary["skipped"]) == (1, {"variant": 2})


@pytest.mark.parametrize(
    ("trouble", "message"),
    [
        ((404, {}, b""), "HTTP 404; check the user name"),
        ((403, {}, b""), "give --contact"),
        ((301, {"Location": "/elsewhere"}, b""), "HTTP 301"),
        ((429, {"Retry-After": "86400"}, b""), "asks to be left for 86,400 s"),
        ((200, {}, b"<html>"), "is not chess.com's API"),
        ((200, {}, b'{"archives": ["../../x"]}'), "lists no month in ../../x"),
    ],
)
def test_replies_that_end_it_at_once(api, fetch, folder, trouble, message):
    api.troubles["archives"] = [trouble]
    with pytest.raises(DataUnavailable, match=message):
        fetch()
    assert (api.asked, api.waits, folder.exists()) == (["archives"], [], False)


def test_bad_options_send_nothing(api, fetch):
    with pytest.raises(UsageError, match=r"not a chess\.com user name"):
        fetch(user="../x")
    with pytest.raises(UsageError, match="--contact"):
        fetch("--contact", "me\nX: y")
    assert api.asked == []
