"""What a server sends back holds no key once it is stored, and never steers the terminal."""

import json
import re
from contextlib import closing
from urllib.parse import quote

import pytest

from chesseval.core.secrets import Scrubber
from chesseval.store.store import Store
from tests.support.faults.drill import command
from tests.support.faults.server import FaultyServer, Spoilt, sse, with_fields
from tests.support.wire import CHATS, Fail, Say

KEY = "sk-Zq7Wv/Xk2Jy+Pm9Rt=Hb4Ln/Gd6Fs+Tc8"
ESCAPES = "\x1b[2J\x1b]0;title\x07\x9b31m\x08\r"
SPELLINGS = [
    KEY,
    KEY[:20],
    KEY[-20:],
    quote(KEY, safe=""),
    quote(quote(KEY, safe="")),
    re.sub("%..", lambda code: code[0].lower(), quote(KEY, safe="")),
    KEY.replace("/", "\\/").replace("+", "\\u002B").replace("=", "\\u003d"),
    repr(KEY.replace("/", "\\/"))[1:-1],
    KEY.replace("/", "&#x2F;"),
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_key_is_blanked_however_it_is_spelt(spelling):
    message = Scrubber([KEY]).message(f"100% bad: {spelling}, \\n {spelling}")
    assert message == "100% bad: [hidden], \\n [hidden]"


def test_placeholder_and_a_keys_first_letters_are_left():
    text = "none of sk-Zq7***Tc8"
    assert Scrubber([KEY, "none"]).message(text) == text


def error(message):
    return {"type": "error", "error": {"code": 500, "message": message}}


def mid_stream(last):
    return Spoilt(spoil=lambda head, tail: sse(*head) + last)


ECHO = f"{ESCAPES} {KEY}"
TURNS = [
    Fail(400, error(f"in the body {ECHO}")),
    Fail(400, error(f"{ESCAPES} {' '.join(SPELLINGS[1:])}")),
    Fail(400, error(f"{'x' * 260} {KEY} is cut by the limit")),
    Fail(400, {"detail": [ECHO]}, {"x-api-key": KEY, "request-id": KEY, "retry-after": KEY}),
    Spoilt(spoil=lambda head, tail: ECHO.encode(), content_type=f"text/{KEY}"),
    mid_stream(sse(error(f"in the stream {ECHO}"))),
    mid_stream(f"event: error\ndata: not JSON {ECHO.replace(chr(13), '')}\n\n".encode()),
    Spoilt(spoil=with_fields("stop_reason status finish_reason finishReason", ECHO)),
    Spoilt(spoil=with_fields("model modelVersion", ECHO)),
    Say(f"{ECHO}\nFINAL ANSWER: {ESCAPES[:-1]}{KEY}", thinking=f"The rook on a1 {ECHO}"),
]


def test_no_file_or_terminal_gets_a_key_or_an_escape(bench):
    bench.toy(len(TURNS)).env["TOY_KEY"] = KEY
    Store(bench.folder / "results").close()
    # While this reader is open, the runs' log is not folded into the store and deleted.
    with FaultyServer() as server, closing(Store(bench.folder / "results")):
        server.respond = lambda request: TURNS[int(re.search(r"Question (\d+)", request.text)[1])]
        models = [server.spec(name, "retries=0", f"name={name}") for name in CHATS]
        options = ["-v", "-rA", "--chess-strict", "--junitxml=junit.xml", "--log-level=WARNING"]
        session = bench.run(*options, models=models)
        server.respond = lambda request: TURNS[-1]
        record = ["--snapshot-update", "--chess-snapshots=snapshots", "--chess-no-cache"]
        again = bench.run(*record, models=models[-1:])
        files = {path: path.read_bytes() for path in bench.folder.rglob("*") if path.is_file()}
    files["first JSONL"] = json.dumps(session.results).encode()
    assert (len(session.results), again.code) == (len(TURNS) * len(CHATS), 0)
    assert session.out.count("in the stream \\x1b[2J") >= len(CHATS)
    printed = [session.out, again.out]
    for args in (["report", "--all"], ["traces", "--all"], ["compare", "openai", "google"]):
        for form in ([], ["--json"]):
            code, out = command(*args, *form, "--dir", bench.folder / "results")
            assert code == 0, out
            printed.append(out)
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "".join(printed))
    for kept in ("-wal", "summary.json", "traces.jsonl", "junit.xml", "snapshots"):
        assert any(content for name, content in files.items() if kept in str(name))
    files["terminal"] = json.dumps(printed).encode()
    pieces = re.compile("|".join(re.findall(r"\w{5}", KEY)).encode())
    assert not [name for name, content in files.items() if pieces.search(content)]
