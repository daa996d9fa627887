import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chesseval.core.attempt import Attempt, Call, Item, Job, Outcome
from chesseval.core.messages import Form, Reply, Request, Stop, Usage
from chesseval.reading.marking import mark, mark_text

BACK_RANK = "6k1/5ppp/8/8/8/8/5PPP/R3R1K1 w - - 0 1"
OPEN_GAME = "r1bqkbnr/pppp1ppp/2n5/4p3/2B1P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 0 1"
AFTER_E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1"
OPTIONS = "A. White castles.\nB. A pawn falls, or two.\nC. The rook mates.\nD. Black resigns."


def item(form, expected, fen=None, **fields):
    return Item("item", expected=expected, form=form, fen=fen, **fields)


ITEMS = {
    "mate": item(Form.MOVE, "e1e8", BACK_RANK),
    "move": item(Form.MOVE, "c4f7", OPEN_GAME, data={"accepted": ["O-O"]}),
    "letter": item(Form.CHOICE, "D", options=tuple("ABCD"), prompt=OPTIONS),
    "first": item(Form.CHOICE, "A", options=tuple("ABCD"), prompt=OPTIONS),
    "number": item(Form.CHOICE, "200", options=("-400", "-200", "0", "200", "400")),
    "minus": item(Form.CHOICE, "-400", options=("-400", "-200", "0", "200", "400")),
    "phrase": item(Form.CHOICE, "draw", options=("win", "draw", "win or draw")),
    "fen": item(Form.FEN, AFTER_E4),
    "classic": item(Form.FEN, AFTER_E4.replace(" - ", " e3 ")),
    "moves": item(Form.MOVES, "a1a8, e1e8", BACK_RANK),
    "squares": item(Form.SQUARES, "e5, f7", OPEN_GAME),
    "none": item(Form.SQUARES, "none", OPEN_GAME),
    "pieces": item(Form.PIECES, "White Knight at f3", OPEN_GAME),
    "men": item(
        Form.ARRANGEMENT,
        "White King: ['e1'], White Pawn: ['a2', 'b2'], Black King: ['e8']",
        "4k3/8/8/8/8/8/PP6/4K3 w - - 0 1",
    ),
    "lines": item(Form.LINES, "c4>f7>g8, d1>d2>d7", OPEN_GAME),
    "batteries": item(Form.BATTERIES, "a1>e1", BACK_RANK),
    "forks": item(Form.FORKS, "f7>d8-h8, g4>e3-f2", OPEN_GAME),
    "text": item(Form.TEXT, "Ruy Lopez", data={"accepted": ["Spanish Game"]}),
}
RIGHT = {
    "mate": ["e1e8", "E1E8", "Re8#", "♖e8#", "1. Re8#", "$\\boxed{e1e8}$", "e1-e8", "Ra8#", "a1a8"],
    "move": ["Bxf7+ (c4f7)", "c4 → f7", "c4 f7", "5. Bxf7+ Kxf7 6. Ng5+", "e1g1", "'c4f7'."],
    "letter": ["d", "D)", "(D)", "Option D", "D. Black resigns.", "Black resigns", "D: he is lost"],
    "first": ["a", "**A**", "A - a quiet move", "A (White castles)", "The answer is A"],
    "number": ["+200", "200 cp", "200cp", "200.0", "+200 (about 2 pawns)", "+200. White is better"],
    "minus": ["−400", "–400", "$-400$", "-400 centipawns"],
    "phrase": ["Draw", "draw, I think", '"draw".', "draw (by repetition)"],
    "fen": [f"`{AFTER_E4}`", f"FEN: {AFTER_E4}.", AFTER_E4.replace("KQkq", "kqKQ")],
    "classic": [AFTER_E4, AFTER_E4.replace(" - ", " e3 ")],
    "moves": [
        "e1e8 a1a8",
        "Ra8#; Re8#",
        "['a1a8', 'e1e8']",
        "a1a8 and e1e8",
        "a1a8 (Ra8#), e1e8 (rook to e8)",
        "\na1a8\ne1e8\n\nBoth are mate.",
        "\n- a1a8\n- e1e8",
        "1. Ra8# 2. Re8#",
        "\\{a1a8, e1e8\\}",
    ],
    "squares": ["F7 E5", "e5 | f7", "the pawns on e5 and f7", "e5 (a pawn, seen from f3), f7"],
    "none": ["None", "(none)", "[]", "No squares.", "none (the knight on f3 is pinned)", "∅"],
    "pieces": [
        "white knight on f3",
        "Knight at f3",
        "Nf3",
        "the f3 knight",
        "White knight (f3) gives check",
        "White's ♘ on f3",
    ],
    "men": [
        "Black King: [e8], White Pawn: [b2, a2], White King: [e1]",
        "White: Ke1, pawns a2 b2; Black: Ke8",
        "\nWhite King: e1\nWhite Queen: []\nWhite Pawns: a2, b2\nBlack King: e8",
    ],
    "lines": ["d1 > d2 > d7; c4 > f7 > g8", "Bc4→f7→g8 d1->d2->d7", "c4-f7-g8, d1-d2-d7"],
    "batteries": ["e1>a1", "Ra1>Re1", "<a1>e1>"],
    "forks": ["g4>f2-e3 f7>h8-d8", "f7>d8,h8, g4>e3,f2"],
    "text": ["ruy lopez.", "**Spanish Game**"],
}
NOT_RIGHT = {
    "mate": ["e1e7", "e1e8 or e1e7", "e1e8, a1a1", "Re8/Re7", "not e1e8", "e1e8\nor Re7", "0000"],
    "move": [
        "Bxf7 is wrong",
        "Bxf7 or something",
        "Bxf7 or Kxf7",
        "c4f7 and d2d4",
        "Bxf7+ Nd4",
        "Nxf7",
        "f7",
    ],
    "letter": ["Don't know", "C or D", "D, C", "D/A", "not D", "D (or C)", "D) or C)", "D4", "I'd"],
    "first": [
        "A good question",
        "A. The rook mates.",
        "A pawn falls, or two",
        "A. B is fine too",
        "A. Or not",
    ],
    "number": ["-200", "200 or 400", "0 to 200", "±200", "200 for Black", "2000", "200 (or 0)"],
    "minus": ["<-400", "400", "-40", "-400/-200"],
    "phrase": ["win or draw", "no draw", "draw, win", "drawn-out"],
    "fen": [
        AFTER_E4.swapcase(),
        AFTER_E4.lower(),
        AFTER_E4.replace(" - ", " d3 "),
        AFTER_E4.replace(" 0 1", " 0 2"),
        AFTER_E4.replace(" 0 1", ""),
        f"{AFTER_E4} or {chess.STARTING_FEN}",
        f"not {AFTER_E4}",
    ],
    "moves": ["a1a8", "a1a8 or e1e8", "a1a8, e1e8, a1a1", "a1a8 (not e1e8)", "a1a8 e1e8 pear"],
    "squares": ["e5", "e5f7", "not e5, f7", "e5, f7 (maybe d4)", "Ne5, f7", "none", "e5, f7, z9"],
    "none": ["No idea", "none or e5", "none, e5", "banana", "?", "none, or so", "not none"],
    "pieces": ["Black Knight at f3", "White Bishop at f3", "f3", "White Knight at f3 or c3"],
    "men": ["Black King: e1, White Pawn: a2, b2, White King: e8", "Ke1, pawns a2 b2, Ke8"],
    "lines": ["g8>f7>c4, d1>d2>d7", "c4>f7, d1>d2>d7", "Qc4>f7>g8, d1>d2>d7", "No pins"],
    "batteries": ["a1>e1>g1", "a1"],
    "forks": ["d8>f7-h8, g4>e3-f2", "f7>d8, g4>e3-f2"],
    "text": ["Italian Game", "Ruy Lopez or Italian Game"],
}


def cases(answers):
    return [(name, answer) for name, listed in answers.items() for answer in listed]


def verdict(name, answer):
    return mark_text(f"Let me see.\n\nFINAL ANSWER: {answer}", ITEMS[name])


@pytest.mark.parametrize(("name", "answer"), cases(RIGHT))
def test_spelling_does_not_make_a_right_answer_wrong(name, answer):
    assert verdict(name, answer).outcome is Outcome.CORRECT


@pytest.mark.parametrize(("name", "answer"), cases(NOT_RIGHT))
def test_hedges_nonsense_and_near_misses_are_not_right(name, answer):
    assert verdict(name, answer).outcome is not Outcome.CORRECT


@pytest.mark.parametrize(
    ("name", "answer", "outcome", "detail", "message"),
    [
        ("move", "Bxg8", "illegal", "", "blocked by the pawn on f7"),
        ("mate", "Rd1", "wrong", "ambiguous", "could be"),
        ("mate", "Re8 or Re7", "wrong", "hedge", "does not settle"),
        ("letter", "Don't know", "format_error", "unreadable", "is none of A, B, C, D"),
        ("moves", "Ra8, Re7", "wrong", "extra_and_missing_items", "extra e1e7; missing e1e8"),
        ("fen", AFTER_E4.replace(" b ", " w "), "wrong", "turn", "turn is w, expected b"),
    ],
)
def test_a_miss_says_what_is_wrong(name, answer, outcome, detail, message):
    miss = verdict(name, answer)
    assert (miss.outcome, miss.detail) == (outcome, detail)
    assert message in miss.message


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [
        (Reply("FINAL ANSWER: e1e8", usage=Usage(output=8192)), "correct"),
        (Reply("FINAL ANSWER: e1e8", Stop.TRUNCATED), "truncated"),
        (Reply("", Stop.REFUSED), "refused"),
        (Reply("<think>FINAL ANSWER: e1e8"), "format_error"),
        (Reply("", trace="FINAL ANSWER: e1e8"), "format_error"),
    ],
)
def test_only_a_finished_reply_is_read(reply, outcome):
    call = Call(1, "model", Request.of("?", max_tokens=8192), reply, cached=False)
    assert mark(Attempt(Job("s", "item", "model", 1), ITEMS["mate"], (call,))).outcome == outcome


def test_every_form_is_covered():
    assert {question.form for question in ITEMS.values()} == set(Form)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text("ghKQNxz129>-+=/()[]{},.;: \n\\'♘", max_size=40))
def test_noise_is_never_right_and_never_raises(noise):
    """The noise has no zero, with which it could spell 200 or 0-0."""
    assert all(
        verdict(name, noise).outcome is not Outcome.CORRECT for name in set(ITEMS) - {"none"}
    )
