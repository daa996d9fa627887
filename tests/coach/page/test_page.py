"""The page in Chromium."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import chess
import pytest

from chesseval import Agent, Reply, hookimpl, providers
from chesseval.board.pgn import read_games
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
    page.select_option("#purpose", "")
    page.click("#pgn .primary")
    assert person.moves(3) == ["Nf3", "d5", "c4"]
    assert person.text("#far") == f"Réti {MARKUP}"


def test_the_king_castles_onto_its_rook(person, serve):
    client = serve()
    client.load("r3k2r/8/8/8/8/8/8/R3K2R w KQkq - 0 1")
    person.visit(client.url).drag("e1", "h1")
    person.moves(1)
    person.click("e8", "a8")
    assert person.moves(2) == ["O-O", "O-O-O"]


def test_both_kinds_of_question(person, serve, server, priced, stockfish, local_models):
    page = person.visit(serve(priced, opponents=()).url).page
    checked = Say("", tool=("evaluate_move", {"move": "e4"}))
    server.script(checked, Say("It opens lines. Your queen on h5 is strong.", hold=True))
    page.click("text=What should I play here?")
    person.see(".thinking", "The model is thinking")
    recommended = person.text(".recommended .strong")  # The board has spoken already.
    person.drag("h2", "h3")  # And it stays usable.
    person.moves(2)
    page.reload()
    server.gate.set()
    person.see(".added", "It opens lines.")
    assert (person.text(".earlier"), page.is_visible(".earlier")) == (
        "About the position at the start",
        True,
    )
    assert "h5" not in person.text(".added")
    assert person.text(".struck").startswith("One of the model's sentences is left out")
    assert (person.text(".route"), person.text(".cost")) == ("the board", "Cost: $0.0040")
    assert not page.locator(".use").last.is_visible()
    page.click(".tools > summary")
    assert page.locator(".use summary", has_text='evaluate_move("e4")').is_visible()
    assert person.data(".shape", "shape") == []
    page.click("#undo")
    person.moves(0)
    assert person.data(".shape", "shape") == [chess.Board().parse_san(recommended).uci()]
    assert page.is_hidden(".earlier")

    server.script(Say(f"It attacks two pieces at once [1]. {MARKUP}"))
    person.enter("#question", "What is a fork?")
    person.see(".route", "tutor")
    assert person.texts(".said")[-1] == f"It attacks two pieces at once [1]. {MARKUP}"
    assert person.texts(".source summary")[0] == "[1] The fork"
    page.click(".citation")
    assert page.locator(".source p").first.is_visible()
    assert person.text("#spent") == "Spent $0.0060"
    assert person.complaints == []


def test_a_silent_model_shows_a_clock_and_can_be_stopped(person, serve, server, priced):
    page = person.visit(serve(opponents=[priced]).url).page
    server.script(Say("FINAL ANSWER: e5", hold=True))
    person.drag("e2", "e4")
    server.wait_until(lambda: server.in_flight)
    page.click("#undo")
    person.moves(0)
    person.enter("#question", "What is a gambit?")
    server.wait_until(lambda: server.in_flight == 2)
    page.locator(".clock", has_text=re.compile(r"^[1-9]\d* s$")).wait_for()
    assert page.is_disabled("#ask")
    page.click(".stop")
    person.see(".notice", "You stopped this answer.")
    assert page.is_enabled("#ask")
    server.gate.set()
    person.see("#spent", "Spent $0.0040")  # Both calls were paid for, though nobody waits.


def test_a_budget_that_is_too_small_is_explained_at_the_start(person, serve):
    person.visit(serve(budget=0.001).url).see("#notices", "too small for one call of the coach")
    assert person.text("#spent") == "Spent $0.00 of $0.0010"


def test_a_review_of_a_lichess_game(person, serve, stockfish, data, tmp_path):
    person.resize(1280, 720)
    page = person.visit(serve("random,library=off").url).page
    names = "chesscom_clocks.pgn", "lichess_evals_clocks.pgn"
    (tmp_path / "all.pgn").write_bytes(
        b"\n\n".join((data / "wild_pgn" / n).read_bytes() for n in names)
    )
    page.click("#open-pgn")
    page.set_input_files("#file", tmp_path / "all.pgn")
    person.see("#game-count", "4 of 4 games")
    assert page.input_value("#purpose") == "black"  # The side of the player who is in most games.
    page.fill("#game-filter", "player1")
    page.click("#pgn .primary")
    person.see("#summary", "You (White): ")
    assert person.box("#moves")["height"] > 200
    assert "Blunder. c3 was best." in person.text("#moves")
    person.press("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft")
    person.stands_at("c5")
    page.click("#moves > .move:has-text('Bb5')")
    person.stands_at("Bb5")
    page.click("#graph .blunder[title^='5. dxc5']")
    person.see("#card", "5. dxc5 was a blunder. It loses a bishop")
    assert person.text(".move[aria-current=true] .flaw") == person.text(".board .mark") == "??"
    assert "Better" not in person.text("#card")

    page.click("#card .line")
    page.wait_for_selector(".piece[data-square=a5]")
    person.press("Escape")
    assert person.pieces(".board")["d8"] == "q"

    page.click("text=Find a better move")
    person.see("#card", "White played 5. dxc5 here.")
    assert not page.locator(".comment", has_text="c3 was best").first.is_visible()
    person.drag("d1", "d3")
    page.click("#card >> text=Show it")
    person.see(".better", "Better is ")
    better = person.text(".better").split()[2].rstrip(",.")
    page.click("text=Try again")
    person.see("#card", "Find a better move")
    person.enter("#move", better)
    person.see(".solved", "That is better than the move in the game.")
    page.click("#card >> text=Back to the game")
    person.stands_at("dxc5")

    page.click("#open-pgn")
    with page.expect_download() as download:
        page.click("#download")
    [saved], [given] = map(
        list, map(read_games, (download.value.path(), data / "wild_pgn" / names[1]))
    )
    assert (saved.headers, list(saved.mainline_moves())) == (
        given.headers,
        list(given.mainline_moves()),
    )
    assert "5. Qd3" in str(saved)
    page.click("#pgn .close")
    page.click("#toggle-review")
    page.select_option("#resume-opponent", label="random")
    page.click("#resume .primary")
    person.see("#status", "Your move")
    assert person.complaints == []


def test_games_survive_a_restart_and_are_deleted_only_when_confirmed(person, serve, servers):
    page = person.visit(serve().url).page
    person.enter("#move", "e4")
    played = person.moves(2)
    person.enter("#question", "Whose move is it?")
    person.see(".cost", "Cost")
    servers.close()
    person.visit(serve().url)
    assert (person.moves(2), person.text(".question")) == (played, "Whose move is it?")
    page.click("#open-new")
    page.click("#new .primary")
    person.moves(0)
    assert person.texts(".question") == []
    page.click("#open-saved")
    page.click("#saved >> text=Delete")  # Playwright dismisses the question.
    page.click("#saved-games .link")
    assert person.moves(2) == played
    page.click("#open-new")
    page.click("#new .primary")
    person.moves(0)
    page.click("#open-saved")
    page.once("dialog", lambda dialog: dialog.accept())
    page.click("#saved >> text=Delete")
    page.wait_for_selector("#saved-games:empty", state="attached")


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
