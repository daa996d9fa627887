"""The site in a browser. The ``tab`` fixture fails on any console message or outside request."""

import chess
import pytest

from tests.site.results import BACK_RANK, GAME, HOSTILE, HOSTILE_ID, HOSTILE_NAME, TRACE

both_ways = pytest.mark.parametrize("tab", ["disk", "served"], indirect=True)
MATE = {"suite": "fresh", "id": "mate", "model": "ann"}
PAGES = [
    ("", {}),
    ("model", {"suite": "fresh", "model": "ann"}),
    ("model", {"suite": "games", "model": "tom"}),
    ("item", {"suite": "fresh", "id": HOSTILE_ID}),
    ("item", {"suite": "retrochessbench", "id": "proof"}),
    ("item", {"suite": "games", "id": "white-001"}),
]


def after(moves, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    for move in moves.split():
        if not move[0].isdigit():
            board.push_san(move)
    return {chess.square_name(at): piece.symbol() for at, piece in board.piece_map().items()}


def row(tab, suite, model):
    group = tab.page.locator(f".group:has(h1:text-is('{suite}'))")
    return group.locator(".scores tbody tr", has_text=model).locator("td").all_text_contents()


@both_ways
def test_a_reader_gets_from_home_to_a_trace_which_loads_only_then(tab):
    tab.open()
    assert [url for url in tab.requests if url.endswith(".js") and "/data/" in url] == [
        f"{tab.root}data/index.js"
    ]
    tab.follow(".map a[href*='context%3Doff'][href*='type=tactics_mate']")
    assert tab.text("[role=status]") == "1 of 41 attempts"
    assert not any("/items/" in url for url in tab.requests)
    tab.follow(".attempts a")
    assert tab.text(".reader .text") == "FINAL ANSWER: a1a8"
    tab.leave(tab.page.go_back)
    assert tab.text("[role=status]") == "1 of 41 attempts"


def test_home_gives_counts_first_and_a_rate_only_where_the_sample_carries_it(tab):
    tab.open()
    assert row(tab, "chessqa", "ann@context=off")[:3] == ["30/41", "73.2% (58.1–84.3)", "31/41"]
    assert row(tab, "chessqa", "ann@context=on")[:2] == ["1/1", "counts only"]
    assert row(tab, "fresh", "ann")[-1] == "unknown"
    assert row(tab, "chessqa", "random")[-1] == "free"
    # The failed call stays in the denominator, and has a sign of its own.
    assert row(tab, "fresh", HOSTILE_NAME)[:3] == ["0/4", "incomplete", "✕2?1!1"]
    assert tab.text(".unplotted:has-text('incomplete')").endswith("B. Not drawn, cost unknown: A.")
    [whiskered] = tab.texts(".point:has(.interval) title")
    assert whiskered.startswith("random: ")
    assert "2 retries, 2/8 random fallbacks" in tab.text(".record:has-text('unfinished')")
    assert "1 of 2 are common to all" in tab.text(".notice")


def test_a_samples_rate_is_called_weighted_and_is_drawn_at_that_height(bench, browser):
    bench.cli("run", "fresh", "--sample", 2)
    bench.cli("site", "site")
    rate = bench.summary()["scores"][0]["total"]["rate"]["value"]
    with browser.new_page() as page:
        page.goto((bench.folder / "site/index.html").as_uri())
        assert "weighted by task type" in page.inner_text("table.scores")
        height = float(page.get_attribute(".point circle", "cy"))
    assert height == pytest.approx(332 - rate * 316)


def test_a_models_attempts_are_filtered_and_the_link_keeps_the_filter(tab):
    tab.open("model", suite="chessqa", model="ann@context=off")
    tab.page.select_option("[name=outcome]", "wrong")
    assert tab.text("[role=status]") == "11 of 41 attempts"
    tab.press("/")
    tab.page.keyboard.type("two a1a8")  # Its t must not change the theme.
    assert tab.load(tab.page.url).texts(".attempts a") == ["two-mates"]
    assert tab.data("html", "theme") == ["light"]
    tab.open("model", suite="chessqa", model="ann@context=off", mark="scorings differ")
    assert tab.texts(".attempts a") == ["two-mates"]


def test_a_models_page_has_its_payload_and_its_checks_by_tier(tab):
    tab.open("model", suite="games", model="tom")
    assert '{"effort":"high"}' in tab.texts(".facts code")
    tab.open("model", suite="fresh", model="ann")
    assert tab.texts(".sections th") == ["fidelity", "full text"]
    assert tab.text(".sections tr:has-text('illegal lines') td:last-child") == "1/2"


def test_the_key_and_the_answers_are_drawn(tab):
    tab.open("item", **MATE)
    assert tab.pieces() == after("", BACK_RANK)
    assert (tab.shapes("key"), tab.shapes("other")) == (["e1e8"], ["a1a7"])
    tab.press("j")
    assert (tab.shapes("answer"), tab.shapes("wrong")) == (["a1a7"], ["a7"])
    tab.leave(lambda: tab.press("k", "n"))
    assert (tab.shapes("key"), tab.shapes("answer")) == (["f2", "g2", "h2"], ["f2", "h1"])
    tab.open("item", suite="fresh", id="state", line="answer")
    assert (tab.pieces()["d2"], tab.shapes("fault")) == ("R", ["d2", "e2"])


def test_an_item_shows_both_scorings_the_audit_and_each_variants_prompt(tab):
    tab.open("item", suite="chessqa", id="two-mates", model="ann@context=off")
    assert tab.text(".verdict .legend") == "paper✕wrongaudited✓correct"
    assert tab.text("aside .notice") == "Fault in the key: besides e1e8, a1a8 mates too"
    assert len(tab.texts(".column")) == 2
    tab.open("item", suite="chessqa", id="q00", model="ann@context=on", tab="prompt")
    assert tab.text(".reader .text").endswith("With context.")
    assert tab.texts(".conditions") == ["context"]
    tab.page.click("button.answer:has-text('random')")
    assert tab.text(".reader .text") == "0. Which move is best?"


@both_ways
def test_a_calculated_line_is_stepped_through_and_linked_to(tab):
    tab.open("item", **MATE)
    assert tab.texts(".reader .text")[0] == TRACE
    assert tab.texts(".reader .fidelity") == ["full text"]
    tab.page.click(".ply:text-is('h6')")
    assert tab.pieces() == after("Ra7 h6", BACK_RANK)
    tab.press("ArrowRight")
    assert (tab.text(".current"), tab.data(".stage .check", "square")) == ("Re8+", ["g8"])
    assert tab.load(tab.page.url).pieces() == after("Ra7 h6 Re8+", BACK_RANK)
    tab.press("End", "ArrowRight", "ArrowLeft", "ArrowLeft", "ArrowLeft")
    assert tab.pieces() == after("Ra7", BACK_RANK)
    tab.press("]")
    assert tab.pieces() == after("Re8", BACK_RANK)
    tab.press("Escape")
    assert (tab.shapes("key"), tab.parameters) == (["e1e8"], MATE)


def test_faults_are_marked_in_place_after_characters_of_two_units(tab):
    tab.open("item", **MATE)
    assert tab.texts("mark") == ["knight on f6", "Kh8"]
    assert "Rxh8" not in tab.texts(".ply")
    tab.press("x")
    assert tab.shapes("fault") == ["f6"]
    tab.press("x")
    assert (tab.pieces(), tab.shapes("fault")) == (after("Re8", BACK_RANK), ["h8"])
    assert tab.text(".caption").startswith("Kh8 is illegal")


@both_ways
def test_hostile_text_stays_text(tab):
    tab.open("model", suite="fresh", model=HOSTILE_NAME, q="ONERROR")
    assert tab.text("h1") == HOSTILE_NAME
    tab.follow(".attempts a")
    assert tab.load(tab.page.url).text("h1") == HOSTILE_ID
    assert tab.texts(".reader .text")[0] == HOSTILE
    assert tab.texts("main :is(img, script, scratchpad, u, h2 i, h1 b)") == []


def test_a_failed_call_is_shown_as_no_reply(tab):
    tab.open("item", suite="fresh", id="squares", model=HOSTILE_NAME)
    assert tab.text(".verdict .legend") == "!error"
    assert "never got its say" in tab.text(".reader .pane")


def test_each_turn_of_a_users_own_test_is_shown_without_a_board(tab):
    tab.open("item", suite="own", id="test_own.py::test_talk[aide]")
    assert not tab.page.is_visible(".board")
    assert tab.texts(".reader .text")[1] == "Second question"


def test_an_agents_tools_and_steps_are_shown(tab):
    assert "an agent, with these tools on: <b>book" in tab.open().texts(".record")
    tab.open("item", suite="own", id="test_own.py::test_talk[aide]", tab="steps")
    assert tab.texts(".reader h3")[0] == "Step 1: Userto random, 0 tokens out, $0.00"
    assert tab.texts(".reader .text")[2:4] == ["tool: <b>book\nresult: 1. e4", "Second question"]


def test_a_proof_game_opens_where_it_breaks_beside_the_diagram(tab):
    tab.open("item", suite="retrochessbench", id="proof", model="ann")
    assert (tab.pieces(), tab.pieces(".target")) == (after("e4 d5 exd5 Qxd5"), after(GAME))
    assert tab.text(".caption") == "Nc4: no white knight can reach c4 (ply 5)"
    tab.press("j")
    assert tab.shapes("fault") == ["a5", "d8"]
    tab.page.click(".views :text('Key')")
    tab.press("End")
    assert tab.pieces() == after(GAME)


def test_last_moves_have_the_rubric_and_the_judges_quotes(tab):
    tab.open("item", suite="retrochessbench", id="last", tab="proof", line="key1")
    assert tab.texts(".obligation b") == ["not met", "met", "half met", "not met"]
    assert tab.texts("blockquote")[0] == "the <b>king</b> stands alone"
    assert tab.pieces() == {"a8": "k", "c7": "K", "b1": "R"}


def test_a_game_shows_the_raw_replies_of_each_move(tab):
    tab.open("item", suite="games", id="white-001")
    tab.press("ArrowRight", "ArrowRight", "ArrowRight")
    assert "chosen at random, after 2 failed tries" in tab.text(".caption")
    assert tab.texts(".reader .text").count("Final Answer: Ke5") == 2
    assert len(tab.texts(".reader h3:has-text('rejected, illegal')")) == 2
    tab.press("x")
    assert (tab.parameters["ply"], tab.text("mark")) == ("1", "queen on h5")
    tab.page.click(".ply:text-is('e5')")
    assert tab.load(tab.page.url).pieces() == after("e4 e5")
    tab.press("Escape")
    assert tab.pieces() == after("Na3")


@both_ways
def test_games_have_their_graph_and_their_figure(tab, stockfish):
    tab.open("item", suite="games", id="white-001")
    tab.page.click(".graph > svg")  # In the middle of eight plies.
    assert tab.parameters["ply"] == "4"
    tab.open().page.wait_for_function("() => document.querySelector('.drawing img').naturalWidth")


def test_the_board_plays_castling_en_passant_and_promotion(tab):
    game = "e4 d5 e5 f5 exf6 Nc6 fxg7 Be6 gxh8=N Qd7 Nf3 O-O-O Be2 a6 O-O"
    board = chess.Board()
    moves = [board.push_san(move).uci() for move in game.split()]
    script = """([fen, moves]) => Object.fromEntries(
        moves.reduce(Position.play, Position.parse(fen)).pieces)"""
    assert tab.open().page.evaluate(script, [chess.STARTING_FEN, moves]) == after(game)


def test_the_board_names_the_square_that_is_clicked_from_either_side(tab):
    tab.open().page.evaluate("""() => {
        window.board = new Board({ onSquare: (square) => (document.title = square) });
        Dom.fill(document.querySelector("main"), board.element);
    }""")
    for corner in ("a8", "h1"):
        tab.page.click(".board", position={"x": 9, "y": 9})
        assert tab.page.title() == corner
        tab.page.evaluate("() => board.flip()")


def test_the_theme_follows_the_system_until_it_is_chosen(tab):
    tab.page.emulate_media(color_scheme="dark")
    assert tab.open().data("html", "theme") == ["dark"]
    tab.press("t")
    assert tab.open().data("html", "theme") == ["light"]


def test_no_page_is_wider_than_a_phone(tab):
    tab.page.set_viewport_size({"width": 360, "height": 740})
    for name, parameters in PAGES:
        assert tab.open(name, **parameters).page.title() != "Not found · chesseval"
        assert tab.page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_a_bad_link_says_what_is_missing(tab):
    assert "no item nothing of fresh" in tab.open("item", suite="fresh", id="nothing").text("main")
    assert "no page called constructor" in tab.open("constructor").text("main")
    assert "nobody has no such" in tab.open("item", **MATE | {"model": "nobody"}).text(".notice")
    assert tab.open("item", **MATE, line='"]', ply="x", tab="odd").shapes("key") == ["e1e8"]
