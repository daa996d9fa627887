"""The site in a browser. The ``tab`` fixture fails on any console message or outside request."""

import io
import json
import random

import chess
import chess.pgn
import pytest

from chesseval.cli import main
from tests.site.results import BACK_RANK, GAME, HOSTILE, HOSTILE_ID, HOSTILE_NAME, OPTIONS, TRACE

both_ways = pytest.mark.parametrize("tab", ["disk", "served"], indirect=True)
MATE = {"suite": "fresh", "id": "mate", "model": "ann"}
FAULTS = MATE | {"id": "trace"}
ANN = {"suite": "chessqa", "model": "ann@context=off"}
PAGES = [
    ("", {}),
    ("model", {"suite": "fresh", "model": "ann"}),
    ("model", {"suite": "games", "model": "tom"}),
    ("compare", {"suite": "fresh"}),
    ("mistakes", {"suite": "fresh"}),
    ("search", {"q": "onerror"}),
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
    """Return the figures of a model on the home page, by their columns' titles."""
    line = tab.page.locator(f".group:has(h1:text-is('{suite}')) .scores tr", has_text=model)
    script = "all => all.map(cell => [cell.dataset.label ?? 'outcomes', cell.textContent])"
    return dict(line.locator("td").evaluate_all(script))


def centre(tab, square):
    board = tab.box(".stage .board")
    file, rank = "abcdefgh".index(square[0]), 8 - int(square[1])
    step = board["width"] / 8
    return board["left"] + (file + 0.5) * step, board["top"] + (rank + 0.5) * step


def read_pgn(text):
    game = chess.pgn.read_game(io.StringIO(text))
    assert game.errors == []
    return game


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
    ann = row(tab.open(), "chessqa", "ann@context=off")
    assert (ann["correct"], ann["Rate (95%)"]) == ("30/41", "73.2% (58.1–84.3)")
    assert ann["outcomes"].endswith("31/41 by the audited scoring")
    assert row(tab, "chessqa", "ann@context=on")["Rate (95%)"] == "counts only"
    assert row(tab, "fresh", "ann")["Cost"] == "unknown"
    assert row(tab, "chessqa", "random")["Cost"] == "free"
    # The failed call has a sign of its own, and the table says that its item is left out.
    assert row(tab, "fresh", HOSTILE_NAME)["outcomes"] == "✓1✕3?1!1incomplete"
    note = f"{HOSTILE_NAME}: INCOMPLETE: the items of 1 failed call are left out."
    assert note in tab.texts(".note")
    assert tab.text(".unplotted:has-text('incomplete')").endswith("B. Not drawn, cost unknown: A.")
    [whiskered] = tab.texts(".point:has(.interval) title")
    assert whiskered.startswith("random: ")
    assert "2 retries, 2/8 random fallbacks" in tab.text(".record:has-text('unfinished')")


def test_the_models_table_and_its_downloads_are_those_of_the_command(tab, project, capsys):
    def table(*args):
        assert main(["table", "fresh", f"--dir={project.folder / 'results'}", *args]) == 0
        return capsys.readouterr().out

    [expected] = json.loads(table("--json"))["tables"]
    tab.open()
    for each in expected["rows"]:
        shown = row(tab, "fresh", each["model"])
        assert shown["correct"] == f"{each['correct']}/{each['attempts']}"
        assert shown["Rank"] == f"{each['rank_low']}–{each['rank_high']}"
    assert f",'{HOSTILE_NAME}," in table("--format=csv")  # A spreadsheet must not run it.
    for name in ("CSV", "Markdown", "LaTeX"):
        with tab.page.expect_download() as download:
            tab.page.click(f".group:has(h1:text-is('fresh')) button:text-is('{name}')")
        assert download.value.path().read_text("utf-8") == table(f"--format={name.lower()}")


def test_each_outcome_count_leads_to_just_its_attempts(tab):
    tab.open().follow(".scores tr:has-text('ann@context=off') a:has(.wrong):has-text('10')")
    assert tab.text("[role=status]") == "10 of 41 attempts"
    assert tab.is_in_sight("[role=status]")
    tab.follow(".counts a:has-text('1 truncated')")
    assert tab.texts(".attempts a") == ["q38"]


def test_a_map_is_one_tab_stop_and_signs_can_be_read(tab):
    grid = ".group:has-text('ann@context=off') .map:not(.mistakes)"
    assert len(tab.open().texts(f"{grid} a")) == 8
    tab.page.locator(f"{grid} a:not([tabindex='-1'])").focus()
    tab.press("ArrowDown", "ArrowRight", "ArrowDown")
    assert len(tab.texts(f"{grid} a:not([tabindex='-1'])")) == 1
    sizes = "all => all.map(sign => parseFloat(getComputedStyle(sign).fontSize))"
    assert min(tab.page.locator(".sign").evaluate_all(sizes)) >= 12
    tab.leave(lambda: tab.press("Enter"))
    assert (tab.parameters["model"], tab.parameters["type"]) == ("random", "tactics_mate")


def test_a_samples_rate_is_called_weighted_and_is_drawn_at_that_height(bench, browser):
    bench.cli("run", "fresh", "--sample", 2)
    assert main(["site", str(bench.folder / "site"), f"--dir={bench.folder / 'results'}"]) == 0
    rate = bench.summary()["scores"][0]["total"]["rate"]["value"]
    with browser.new_page() as page:
        page.goto((bench.folder / "site/index.html").as_uri())
        assert "Weighted rate" in page.text_content("table.scores")
        height = float(page.get_attribute(".point circle", "cy"))
    assert height == pytest.approx(332 - rate * 316)


def test_a_models_attempts_are_filtered_and_the_link_keeps_the_filter(tab):
    assert tab.open("model", **ANN).choose(outcome="wrong") == "10 of 41 attempts"
    tab.press("/")
    tab.page.keyboard.type("two a1a8")  # Its t must not change the theme.
    assert tab.reload().texts(".attempts a") == ["two-mates"]
    assert tab.data("html", "theme") == ["light"]
    tab.choose(q="", outcome="", mark="scorings differ")
    assert tab.texts(".attempts a") == ["two-mates"]


def test_an_illegal_answer_in_san_is_found_by_the_filter_and_by_a_search(tab):
    tab.open("model", **ANN).choose(outcome="illegal")
    assert tab.texts(".attempts td")[:2] == ["✕wrong paper⊘illegal audited", "q39"]
    assert tab.choose(scoring="paper") == "0 of 41 attempts"
    for word, item in {"illegal": "q39", "truncated": "q38"}.items():
        tab.choose(outcome="", scoring="", q=word)
        assert tab.texts(".attempts a") == [item]
    tab.open("search", q="Truncated").follow(".with-outcome a:has-text('chessqa')")
    assert tab.texts(".attempts a") == ["q38"]


def test_next_and_previous_keep_to_the_list_and_name_a_change_of_model(tab):
    tab.open("model", **ANN, outcome="wrong").follow(".attempts a:text-is('q37')")
    tab.reload().leave(lambda: tab.press("n"))
    assert (tab.text("h1"), tab.text(".neighbours .dim")) == ("q39", "9 of 10")
    tab.page.click("button.answer:has-text('random')")
    tab.page.wait_for_selector("[rel=prev]:text-is('‹ previous: ann@context=off')")
    tab.follow("[rel=prev]")
    assert (tab.text("h1"), tab.text(".reader h2")) == ("q37", ANN["model"])
    tab.follow(".neighbours .list")
    assert tab.text("[role=status]") == "10 of 41 attempts"
    # With no list, they go through one model's own attempts, and never on to another's.
    tab.open("item", suite="chessqa", id="q00", model="ann@context=on")
    assert (tab.text(".neighbours .dim"), tab.texts("[rel=next]")) == ("1 of 1", [])
    tab.open("item", **MATE).leave(lambda: tab.press("n"))
    tab.leave(lambda: tab.press("j", "n"))
    assert (tab.text("h1"), tab.text(".reader h2")) == ("state", HOSTILE_NAME)


def test_back_returns_to_the_place_in_the_list(tab):
    link = ".attempts a:text-is('q35')"
    tab.open("model", **ANN).page.locator(link).scroll_into_view_if_needed()
    before = tab.box(link)
    assert tab.page.evaluate("scrollY") > 500
    tab.follow(link)
    assert tab.page.evaluate("scrollY") == 0
    tab.leave(tab.page.go_back)
    assert (tab.box(link), tab.text(":focus")) == (before, "q35")


def test_a_long_list_is_shown_in_pages_that_the_link_keeps(tab):
    tab.open("model", **ANN).page.evaluate("""async () => {
        const index = await Data.load("index");
        const { rows } = await Data.load(Data.series(index, "chessqa", "random").file);
        for (let more = 0; more < 200; more++) rows.push(rows[0]);
    }""")
    assert len(tab.open("model", suite="chessqa", model="random").texts(".attempts a")) == 100
    tab.page.click(".more")
    tab.follow(".attempts tr:last-child a")
    tab.leave(tab.page.go_back)
    assert (len(tab.texts(".attempts a")), tab.page.is_visible(".more")) == (200, True)


def test_two_models_are_compared_on_the_items_that_both_answered(tab):
    tab.open().follow(".group:has(h1:text-is('fresh')) a:text-is('Where two disagree')")
    assert tab.text("[role=status]") == "3 of 5 items"  # A failed call is nobody's miss.
    assert tab.texts(".entries .id") == [HOSTILE_ID, "mate", "words"]
    tab.choose(where="second")
    assert tab.texts(".entries .id") == ["words"]
    tab.choose(where="all")
    assert tab.reload().texts(".entries .id") == ["state", "trace"]
    tab.follow(".compared a:has-text('eve')")
    tab.leave(lambda: tab.press("n"))
    assert (tab.text("h1"), tab.text(".reader h2")) == ("trace", HOSTILE_NAME)


def test_a_search_reads_the_traces_only_when_asked_and_leads_to_the_words(tab):
    tab.open().leave(lambda: tab.press("/"))
    assert tab.loaded("texts") == []
    assert tab.choose(suite="fresh", q="RA7+  g6") == "1 of 11 replies"
    assert (tab.texts(".entries mark"), tab.loaded("items")) == (["Ra7+ g6"], [])
    tab.reload().follow(".entries a")
    found = "[...CSS.highlights.get('found')].map(String)"
    assert tab.page.evaluate(found) == ["Ra7+ g6"]
    assert tab.is_in_sight("mark:text-is('Ra7+')")
    tab.leave(tab.page.go_back)
    tab.choose(q="alert(1)//")
    assert (tab.texts(".entries .id"), tab.texts("main img")) == ([HOSTILE_ID], [])
    tab.choose(suite="games", model="tom", q="Answer: Ke5")
    tab.follow(".entries a")
    assert "Final Answer: Ke5" in tab.texts(".reader .text")


def test_mistakes_are_counted_by_kind_and_tier_and_lead_to_their_examples(tab):
    table = ".group:has(h1:text-is('fresh')) .mistakes"
    assert tab.open().texts(f"{table} tbody th") == ["Full text", "ann", "Plain", HOSTILE_NAME]
    cells = tab.texts(f"{table} tr:has-text('ann') td")
    counts = dict(zip(tab.texts(f"{table} thead th"), cells, strict=True))
    assert counts.pop("mistakes / claims").startswith("6/")
    once = ["illegal move", "false check", "false mate", "false attack", "taken back"]
    assert counts == {"phantom piece": "2"} | dict.fromkeys(once, "1")
    tab.follow(f"{table} a[href*='model=ann'][href*=phantom_piece]")
    assert tab.texts(".entries mark") == ["knight on f6", "queen on d4"]
    tab.follow(".entries a")
    tab.leave(lambda: tab.press("n"))
    assert (tab.text("h1"), tab.text("mark.current")) == ("trace", "queen on d4")
    assert tab.open("mistakes", suite="fresh").text("[role=status]") == "7 examples"
    assert len(tab.texts(".entries li")) == 7
    tab.choose(kind="taken_back")
    assert tab.texts(".entries mark.taken-back") == ["bishop on c4"]


def test_a_models_page_has_its_payload_and_its_checks_by_tier(tab):
    tab.open("model", suite="games", model="tom")
    assert '{"effort":"high"}' in tab.texts(".facts code")
    tab.open("model", suite="fresh", model="ann")
    assert tab.texts(".sections th")[:2] == ["fidelity", "full text"]
    assert tab.text(".sections tr:has-text('illegal lines') td:last-child").startswith("1/")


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


def test_a_calculated_line_is_stepped_through_and_linked_to(tab):
    tab.open("item", **MATE)
    assert tab.texts(".reader .text")[0] == TRACE
    assert tab.texts(".reader .fidelity") == ["full text"]
    tab.page.click(".ply:text-is('h6')")
    assert tab.pieces() == after("Ra7 h6", BACK_RANK)
    tab.press("ArrowRight")
    assert (tab.text(".current"), tab.data(".stage .check", "square")) == ("Re8+", ["g8"])
    assert tab.reload().pieces() == after("Ra7 h6 Re8+", BACK_RANK)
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
    assert tab.text(".reason span").startswith("Kh8 is illegal")
    tab.press("ArrowLeft", "ArrowRight")
    assert tab.text(".caption").startswith("Kh8: the king would be attacked")


def test_a_click_on_a_fault_gives_its_reason_and_the_link_keeps_the_whole_view(tab):
    def view():
        shown = tab.text(".reason"), tab.text("mark.current"), tab.is_in_sight("mark.current")
        return *shown, tab.pieces(), tab.data(".stage .labels .file", "square")[0]

    tab.open("item", **FAULTS).press("f")
    faults = {
        "queen on d4": ("Phantom piece", ""),
        "Ra7+": ("False check", "Ra7"),
        "Re8#": ("False mate", "Ra7 g6 Re8"),
        "attacks the pawn on h5": ("False attack", "Ra2 h5"),
    }
    for words, (kind, moves) in faults.items():
        tab.page.locator("mark", has_text=words).last.click()
        assert (tab.text(".reason b"), tab.pieces()) == (kind, after(moves, BACK_RANK))
        assert tab.text(".reason span") == tab.page.get_attribute("mark.current", "title")
        before = view()
        tab.reload()
        assert (view(), before[2], before[-1]) == (before, True, "a8")
    tab.press("X")
    assert tab.text("mark.current") == "Re8#"


def test_a_repeated_mistake_counts_once_and_one_that_is_taken_back_counts_apart(tab):
    tab.open("item", **FAULTS, tab="faults")
    assert tab.text(".reason") == "4 mistakes, and 1 taken back"
    assert tab.text("[name=faults]") == "Mistakes 4"
    assert tab.texts("button.fault small") == [" said 2 times"]
    tab.page.click("button.fault:has-text('Phantom piece, taken back')")
    assert (tab.text("mark.taken-back.current"), tab.shapes("fault")) == ("bishop on c4", ["c4"])


def test_a_bullet_goes_on_from_its_heading_and_an_unsure_line_says_so(tab):
    tab.open("item", **FAULTS).page.click(".ply:text-is('Ra3')")
    assert tab.pieces() == after("Ra2 h6 Ra3", BACK_RANK)
    assert ("Unsure" in tab.text(".caption"), tab.texts(".boards.unsure")) == (False, [])
    tab.page.click(".ply.unsure:text-is('Kh8')")
    assert tab.text(".caption").startswith("Unsure. The text does not say where")
    assert tab.page.is_visible(".boards.unsure")
    tab.page.click("[name=tree]")
    assert tab.texts(".tree .unsure")[-1] == "Kh8"


def test_a_traces_lines_are_one_tree(tab):
    tab.open("item", **FAULTS, tab="tree")
    fork = ".tree > ul > li:has-text('Ra2')"
    assert tab.texts(f"{fork} li") == ["1…h5", "1…h62.Ra3"]
    tab.page.click(f"{fork} .move:has-text('h5')")
    tab.press("ArrowDown", "ArrowRight")
    assert tab.reload().pieces() == after("Ra2 h6 Ra3", BACK_RANK)
    assert tab.text(".tree [aria-current=true]") == "2.Ra3"
    tab.page.click("[name=reply]")
    assert (tab.text(".current"), tab.is_in_sight(".current")) == ("Ra3", True)


def test_pieces_are_moved_to_try_an_idea_which_the_link_keeps(tab):
    tab.open("item", **MATE).page.click(".ply:text-is('Ra7')")
    mouse = tab.page.mouse
    for square in ("g8", "g6", "g8", "h8"):  # The first move is not legal.
        mouse.click(*centre(tab, square))
    mouse.move(*centre(tab, "e1"))
    mouse.down()
    mouse.move(*centre(tab, "e8"), steps=2)
    mouse.up()
    assert tab.reload().pieces() == after("Ra7 Kh8 Re8#", BACK_RANK)
    assert tab.texts(".stage .tried") == ["Kh8", "2.Re8#"]
    assert tab.text(".caption").startswith("Your own moves. Checkmate.")
    tab.press("ArrowLeft", "m")
    tab.page.keyboard.type("2.rxf7\nKh7\n")  # The second is not legal.
    assert tab.pieces() == after("Ra7 Kh8 Rxf7", BACK_RANK)
    assert tab.page.input_value("[name=move]") == "Kh7"
    tab.press("Escape", "Escape")
    assert (tab.pieces(), tab.text(".current")) == (after("Ra7", BACK_RANK), "Ra7")
    # A link's own moves are played only as far as they are legal.
    tab.open("item", **MATE, ply=9, **{"try": "a1a2-g8g1-<b>"})
    assert tab.pieces() == after("Ra2", BACK_RANK)


def test_the_link_the_fen_and_the_pgn_are_copied(tab):
    tab.open("item", **MATE).page.click(".ply:text-is('h6')")
    assert tab.copy("link") == tab.page.url
    assert tab.copy("FEN") == "6k1/R4pp1/7p/8/8/8/8/4R1K1 w - - 0 2"
    game = read_pgn(tab.copy("PGN"))
    main_line, other = game.variations
    assert (game.board().fen(), main_line.end().san()) == (BACK_RANK, "Kh7")
    assert (other.san(), other.comments[0][:13]) == ("Re8#", "Kh8: the king")
    game = read_pgn(tab.open("item", suite="games", id="white-001").copy("PGN"))
    assert (game.headers["White"], game.end().ply()) == ("tom", 8)


def test_a_models_words_cannot_leave_a_pgns_tag_or_comment(tab):
    script = """([fen, text]) => {
        const line = { fen, sure: true, moves: [], broken: { text, reason: text } };
        return Pgn(Variations.trees([["", line]])[0], { Event: text });
    }"""
    text = '"]\n[White "x"] } 1. Ra8 { \\'
    game = read_pgn(tab.open().page.evaluate(script, [BACK_RANK, text]))
    assert (game.headers["White"], game.variations, "Ra8" in game.comments[0]) == ("?", [], True)


def test_hostile_text_stays_text(tab):
    tab.open("model", suite="fresh", model=HOSTILE_NAME, q="ONERROR")
    assert tab.text("h1") == HOSTILE_NAME
    tab.follow(".attempts a")
    assert tab.reload().text("h1") == HOSTILE_ID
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
    assert (tab.pieces(), tab.pieces(".diagram")) == (after("e4 d5 exd5 Qxd5"), after(GAME))
    assert tab.text(".caption") == "Nc4: no white knight can reach c4 (ply 5)"
    tab.press("k")
    assert tab.shapes("fault") == ["a5", "d8"]
    tab.page.click(".views :text('Key')")
    tab.press("End")
    assert tab.pieces() == after(GAME)


def test_last_moves_have_the_rubric_and_the_judges_quotes(tab):
    tab.open("item", suite="retrochessbench", id="last", model="ann", tab="proof", line="key1")
    assert tab.texts(".obligation b") == ["not met", "met", "half met", "not met"]
    assert tab.texts("blockquote")[0] == "the <b>king</b> stands alone"
    assert tab.pieces() == {"a8": "k", "c7": "K", "b1": "R"}


def test_a_proofs_retraction_is_marked_where_it_breaks(tab):
    tab.open("item", suite="retrochessbench", id="last", model="bob")
    assert "It breaks at Kb8-a8: no legal move" in tab.text(".reader .text:has(mark)")
    tab.page.click("mark:text-is('Kb8-a8')")
    assert tab.pieces() == {"a8": "k", "c7": "K", "b1": "R"}


def test_a_claim_of_no_solution_stands_beside_the_reference_game(tab):
    tab.open("item", suite="retrochessbench", id="proof", model="dan")
    tab.press("End")
    assert tab.pieces() == after(GAME)
    tab.page.click("mark:text-is('Nc4')")
    assert tab.text(".caption") == "Nc4: no white knight can reach c4"


def test_a_game_shows_the_raw_replies_of_each_move(tab):
    tab.open("item", suite="games", id="white-001")
    tab.press("ArrowRight", "ArrowRight", "ArrowRight")
    assert "chosen at random, after 2 failed tries" in tab.text(".caption")
    assert tab.texts(".reader .text").count("Final Answer: Ke5") == 2
    assert len(tab.texts(".reader h3:has-text('rejected, illegal')")) == 2
    tab.press("x")
    assert (tab.reload().pieces(), tab.text("mark.current")) == (after(""), "queen on h5")
    tab.page.click(".ply:text-is('e5')")
    assert tab.reload().pieces() == after("e4 e5")
    tab.press("Escape")
    assert tab.pieces() == after("Na3")


def test_a_puzzle_steps_through_its_line_with_each_reply(tab):
    tab.open("item", suite="puzzles", id="long")
    assert tab.text(".caption").startswith("Ke5:")
    assert tab.texts(".reader .text")[-1] == "Final Answer: Ke5"
    tab.press("Home", "ArrowRight")
    assert tab.text(".caption") == "Kf1 is right."
    assert tab.texts(".reader .text")[-1] == "Final Answer: Kf1"
    tab.page.click(".views :text('Solution')")
    tab.press("End")
    assert tab.pieces() == {"a7": "R", "b8": "R", "f1": "K", "f8": "k"}
    assert tab.open().texts("[data-label='puzzle rating (95%)']")[0].startswith("below ")


def test_a_game_keeps_its_ply_and_shows_the_prompt_of_that_move(tab):
    tab.open("item", suite="games", id="white-001", line="game", ply=5)
    position = tab.pieces()
    tab.page.click(".ply:text-is('e5')")
    tab.reload().page.click(".views :text('Game')")
    assert tab.pieces() == position
    tab.page.click("[name=prompt]")
    assert (tab.text(".reader h3"), "1. Na3" in tab.text(".reader .text")) == ("For move 3", True)
    tab.press("Home")
    assert (tab.text(".reader h3"), "Na3" in tab.text(".reader .text")) == ("For move 1", False)


def test_a_list_of_games_has_their_results_and_calls_no_draw_wrong(tab):
    tab.open("model", suite="games", model="dan")
    assert tab.texts(".attempts th")[2:4] == ["Result", "Moves"]
    ends = zip(*(tab.texts(f".attempts td:nth-child({n})") for n in (1, 3)), strict=True)
    assert dict(ends) == {"½draw": "½-½, insufficient material", "✓win": "0-1, checkmate"}
    tab.follow(".attempts tr:has(.draw) a")
    assert (tab.text(".verdict .legend"), tab.texts(".wrong")) == ("½draw", [])
    assert row(tab.open(), "games", "tom")["outcomes"] == "∗2"
    tab.open("model", suite="games", model="tom", outcome="wrong")  # As an older link has it.
    assert tab.texts(".attempts td:first-child") == ["∗unfinished"] * 2


def test_games_have_their_graph_and_their_figure(tab, stockfish):
    tab.open("item", suite="games", id="white-001")
    tab.page.click(".graph > svg")  # In the middle of eight plies.
    assert tab.parameters["ply"] == "4"
    tab.open().page.wait_for_function("() => document.querySelector('.drawing img').naturalWidth")


def test_the_boards_rules_agree_with_python_chess(tab):
    starts = [
        "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq - 0 1",  # Castling.
        "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",  # En passant, by a pinned pawn.
        "r3k2r/8/8/8/8/5b2/8/RN2K2R w KQkq - 0 1",  # Castling through check, or past a piece.
        "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq - 0 1",  # Promotion.
        "4k3/8/8/2pP4/Q6Q/8/8/Q3K3 w - c6 0 1",  # Three queens that share a target.
    ]
    rng, expected = random.Random(0), {}
    for start in starts:
        board = chess.Board(start)
        while board.ply() < 4 and (moves := list(board.legal_moves)):
            for move in moves:
                after_move = board.copy(stack=False)
                san = after_move.san_and_push(move)
                expected.setdefault(board.fen(), {})[move.uci()] = [
                    san,
                    move.uci(),
                    after_move.fen(),
                ]
            board.push(rng.choice(moves))
    script = """fens => Object.fromEntries(fens.map(fen => {
        const position = Position.parse(fen);
        const facts = (uci, san = Rules.san(position, uci)) =>
            [uci, [san, Rules.read(position, san), Rules.fen(Position.play(position, uci))]];
        return [fen, Object.fromEntries(Rules.legal(position).map(uci => facts(uci)))];
    }))"""
    assert tab.open().page.evaluate(script, list(expected)) == expected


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
    assert tab.reload().data("html", "theme") == ["light"]


def test_no_page_is_wider_than_a_phone(tab):
    tab.resize(360, 740)
    for name, parameters in PAGES:
        assert tab.open(name, **parameters).page.title() != "Not found · chesseval"
        assert tab.page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_on_a_phone_the_question_is_first_and_the_board_stays_with_the_trace(tab):
    tab.resize(390, 740).open("item", **FAULTS)
    assert tab.box(".asks")["bottom"] < tab.box(".board")["top"] < tab.box(".reader")["top"]
    for _ in range(4):
        tab.page.click("[aria-label='Next fault']")
    assert tab.page.evaluate("scrollY") > 1000
    assert [tab.is_in_sight(part) for part in (".board", "mark.current", ".reason")] == [True] * 3


def test_the_diagram_stays_beside_the_board_at_any_width(tab):
    tab.open("item", suite="retrochessbench", id="proof")
    for width, holder in {1280: "aside", 820: ".boards", 1024: "aside", 390: ".boards"}.items():
        tab.resize(width, 768).page.wait_for_selector(f"{holder} .diagram")
        board, diagram = tab.box(".boards > .board"), tab.box(".diagram")
        gap = max(diagram["left"] - board["right"], board["left"] - diagram["right"])
        assert (diagram["top"], 0 < gap < 20) == (board["top"], True)


def test_a_questions_options_are_shown_whole(tab):
    tab.open("item", suite="fresh", id="words")
    assert [option for option in OPTIONS if option not in tab.text(".asks")] == []
    assert tab.box(".asks p:last-child")["bottom"] <= tab.box(".about")["bottom"]


def test_a_bad_link_says_what_is_missing(tab):
    assert "no item nothing of fresh" in tab.open("item", suite="fresh", id="nothing").text("main")
    assert "no page called constructor" in tab.open("constructor").text("main")
    assert "nobody has no such" in tab.open("item", **MATE | {"model": "nobody"}).text(".notice")
    odd = {"line": '"]', "ply": "x", "tab": "odd", "fault": "99", "from": "nowhere", "at": "x"}
    assert tab.open("item", **MATE, **odd).shapes("key") == ["e1e8"]
