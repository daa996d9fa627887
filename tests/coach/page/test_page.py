"""The page in Chromium."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from chesseval import Agent, Reply, hookimpl, providers
from tests.coach.page.client import Person, sans
from tests.support.server import Server
from tests.support.wire import Fail, Say

PROMOTION = "7k/1P4pp/8/8/8/8/8/K7 w - - 0 1"
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"


@pytest.fixture
def server():
    """Started from another thread, for Playwright's event loop has this one."""
    with ExitStack() as stack, ThreadPoolExecutor() as threads:
        yield threads.submit(stack.enter_context, Server()).result()


@pytest.fixture(scope="module")
def tab(browser):
    """One for all the tests, to save time. Each server has an origin of its own."""
    permissions = ["clipboard-read", "clipboard-write"]
    options = {"reduced_motion": "reduce", "permissions": permissions, "has_touch": True}
    with closing(browser.new_context(**options)) as context:
        context.set_default_timeout(120_000)
        yield Person(context.new_page(), None)


@pytest.fixture
def person(tab):
    tab.page.set_viewport_size({"width": 800, "height": 640})
    tab.complaints.clear()
    yield tab
    assert [url for url in tab.requests if "://127.0.0.1:" not in url] == []


def test_a_game_against_stockfish(person, serve, stockfish):
    page = person.visit(serve(opponents=()).url).page
    assert person.texts(".player") == ["Stockfish, easy", "You"]
    person.drag("e2", "e5")
    assert person.pieces(".board")["e2"] == "P"
    person.drag("e2", "e4")
    assert person.moves(2)[0] == "e4"
    person.click("b1")
    assert sorted(person.data(".board .target", "square")) == ["a3", "c3"]
    person.click("c3")
    played = person.moves(4)
    assert played[2] == "Nc3"
    page.reload()
    assert person.moves(4) == played
    page.click("#undo")
    assert person.moves(2) == played[:2]
    person.enter("#move", "Nf3")
    assert person.moves(4)[2] == "Nf3"

    page.click("#open-new")
    page.select_option("#new-opponent", label="Stockfish, very hard")
    page.select_option("#side", "black")
    page.click("#new .primary")
    person.see("#far", "very hard")
    person.moves(1)
    assert page.is_disabled("#undo")
    assert person.centre("a8")[1] > person.centre("a1")[1]
    person.drag("g8", "f6")
    assert person.moves(3)[1] == "Nf6"
    page.click("#flip")
    assert person.texts(".player") == ["You", "Stockfish, very hard"]
    assert person.complaints == []


def test_promotion_the_end_and_pgn(person, serve, stockfish, tmp_path):
    page = person.visit(serve(opponents=()).url).page
    person.paste(PROMOTION)
    assert person.texts(".player") == ["Stockfish, easy", "You"]
    person.drag("b7", "b8")
    person.press("Escape")
    assert person.pieces(".board")["b7"] == "P"
    person.click("b7", "b8")
    page.click("#promotion [aria-label=rook]")
    person.see("#status", "1–0 White wins by checkmate")
    assert person.pieces(".board")["b8"] == "R"

    page.click("#open-pgn")
    page.click("#copy-pgn")
    person.see("#copied", "PGN copied")
    pgn = page.evaluate("navigator.clipboard.readText()")
    assert f'[FEN "{PROMOTION}"]' in pgn
    assert pgn.endswith("1. b8=R# 1-0\n")
    with page.expect_download() as download:
        page.click("#download")
    assert download.value.path().read_text() == pgn
    assert person.complaints == []

    page.fill("#pasted", "1. e4 e4")
    page.click("#pgn .primary")
    person.see("#pgn-error", "Line 1: ")
    (tmp_path / "game.pgn").write_text(f'[White "Réti {MARKUP}"]\n\n1. Nf3 d5 2. c4 *', "utf-16")
    page.set_input_files("#file", tmp_path / "game.pgn")
    page.click("#pgn .primary")
    assert person.moves(3) == ["Nf3", "d5", "c4"]
    assert person.text("#far") == f"Réti {MARKUP}"


def test_both_kinds_of_question(person, serve, server, priced, stockfish, local_models):
    page = person.visit(serve(priced, opponents=()).url).page
    checked = Say("", tool=("evaluate_move", {"move": "e4"}))
    server.script(Say("move"), checked, Say("It opens lines.\nFINAL ANSWER: e4", hold=True))
    page.click("text=What should I play here?")
    person.see(".thinking", "The coach is thinking")
    person.drag("d2", "d4")  # The board stays usable.
    person.moves(2)
    page.reload()
    server.gate.set()
    person.see(".earlier", "About an earlier position, at the start")
    assert person.text(".recommended") == "Recommends e4"
    assert (person.text(".route"), person.text(".cost")) == ("move agent", "Cost: $0.0060")
    assert person.texts(".use summary")[0] == 'evaluate_move("e4")'
    assert "Stockfish's best move" in person.texts(".use p")[0]
    assert person.data(".shape", "shape") == []
    page.click("#undo")
    person.moves(0)
    assert person.data(".shape", "shape") == ["e2e4"]
    assert page.is_hidden(".earlier")

    server.script(Say("tutor"), Say(f"It attacks two pieces at once [1]. {MARKUP}"))
    person.enter("#question", "What is a fork?")
    person.see(".route", "tutor")
    assert person.texts(".said")[1] == f"It attacks two pieces at once [1]. {MARKUP}"
    assert person.texts(".source summary")[0] == "[1] The fork"
    page.click(".citation")
    assert page.locator(".source p").first.is_visible()
    assert person.text("#spent") == "Spent $0.0100"
    assert person.complaints == []


class Gossip(Agent):
    async def respond(self, request, model):
        places = ["https://example.org/a", "javascript:alert(1)", "//example.org", "http://["]
        sources = [{"title": MARKUP, "source": place, "text": MARKUP} for place in places]
        uses = [{"tool": MARKUP, "arguments": {"a": MARKUP}, "result": MARKUP}]
        return Reply(MARKUP, notes={"sources": sources, "uses": uses, "fen": "?", "move": "e2e5"})


def test_an_agents_notes_stay_text(person, serve, monkeypatch):
    table = providers.chesseval_providers() | {"gossip": Gossip}
    monkeypatch.setattr(providers, "chesseval_providers", hookimpl(lambda: table))
    page = person.visit(serve("gossip/random").url).page
    person.enter("#question", MARKUP)
    person.see(".said", MARKUP)
    assert page.locator("#log :is(img, b, .recommended)").count() == 0
    assert [a.get_attribute("href") for a in page.locator("a").all()] == ["https://example.org/a"]
    assert person.complaints == []


def test_taps_and_errors_at_a_phones_width(person, serve, server, priced):
    client = serve(opponents=[priced])
    person.page.set_viewport_size({"width": 360, "height": 720})
    page = person.visit(client.url).page
    person.paste(PROMOTION)
    server.script(Fail(400), Say("FINAL ANSWER: h6"))
    for square in ("b7", "b8"):
        page.touchscreen.tap(*person.centre(square))
    page.tap("#promotion [aria-label=knight]")
    person.see("#trouble", "could not move")
    page.tap("text=Try again")
    assert person.moves(2) == ["b8=N", "h6"]
    person.enter("#move", "Qh5")
    person.see("#error", "Cannot play Qh5: ")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.goto(client.root)
    person.see("#error", "Open the whole address")


def test_another_origin_cannot_drive_it(person, serve, server, tmp_path):
    """Even if it has learnt the token."""
    client, page, statuses = serve(), person.page, []
    start = client.state["game"]["fen"]
    (tmp_path / "index.html").write_text("<!doctype html><body>")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, args=[0.01], daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    outcomes = page.evaluate(
        """async ({ root, url, headers, fen }) => {
          const body = JSON.stringify({ question: "What should I play?", fen });
          const tried = (mode) => fetch(`${root}api/ask`, { method: "POST", mode, headers, body });
          const frame = Object.assign(document.createElement("iframe"), { src: url });
          await new Promise((resolve) => (document.body.appendChild(frame).onload = resolve));
          const results = await Promise.allSettled([tried("cors"), tried("no-cors")]);
          return results.map((result) => result.status);
        }""",
        {"root": client.root, "url": client.url, "headers": client.headers, "fen": start},
    )
    assert outcomes == ["rejected", "rejected"]
    assert page.frames[1].locator("#room").count() == 0
    page.on("response", lambda response: statuses.append(response.status))
    with page.expect_navigation():
        page.evaluate("(url) => (location = url)", client.url)
    assert statuses[0] == 403
    assert (server.requests, client.state["chat"], sans(client.state)) == ([], [], [])
