import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chesseval.traces.check.findings import Cause, FaultKind, Mistake
from chesseval.traces.check.mentions import find_runs
from chesseval.traces.check.outline import Outline
from chesseval.traces.check.text import check_trace
from chesseval.traces.check.tree import Node

BACK_RANK = "7k/6pp/8/8/7P/6PK/1p3r2/4R3 w - - 0 41"
ITALIAN = "r1bqk1nr/pppp1ppp/2n5/2b1p3/2B1P3/5N2/PPPP1PPP/RNBQK2R w KQkq - 4 4"
BLACK = "r1bqk1nr/pppp1ppp/2n5/2b1p3/2B1P3/2P2N2/PP1P1PPP/RNBQK2R b KQkq - 0 4"


def faults(text, fen=BACK_RANK, **setting):
    return [(f.kind, text[f.start : f.end]) for f in check_trace(text, fen, **setting).faults]


@pytest.mark.parametrize(
    "text",
    [
        "41. Re8+ Rf8 42. Rxf8#",
        "1.Re8+ Rf8 2.Rxf8#",
        "After Re8+ Rf8 Rxf8#, it is over.",
        "Consider e1e8 f2f8 e8f8.",
        "Re1-e8+ Rf2-f8 Re8xf8#",
        "♖e8+ ♜f8 ♖×f8#",
        "- **41. Re8+!**\n- **41... Rf8**\n- **42. Rxf8#**",
        "Re8+ → Rf8 → Rxf8#",
        "After Re8+, Black plays Rf8. Then White plays Rxf8#.",
    ],
)
def test_a_line_is_read_in_any_notation(text):
    check = check_trace(text, BACK_RANK)
    assert check.lines[-1].moves == ("e1e8", "f2f8", "e8f8")
    assert check.lines[-1].sure
    assert (check.faults, check.unplaced) == ((), 0)


def test_a_broken_line_says_where_and_why():
    text = "😀 I see 41. Re8+ Kg8 42. Re7."
    [line] = check_trace(text, BACK_RANK).lines
    steps = [(text[step.start : step.end], step.uci) for step in line.steps]
    assert steps == [("Re8+", "e1e8"), ("Kg8", None), ("Re7", None)]
    assert (line.fen, line.broken.ply, line.broken.step) == (BACK_RANK, 2, 1)
    assert line.broken.reason == "the king would be attacked by the rook on e8"


def test_a_variation_begins_inside_an_earlier_line():
    text = "4. c3 Nf6 5. d4 exd4 is usual.\n\nIf 5... Bb6 6. dxe5 Nxe4 7. Qd8, White wins."
    line = check_trace(text, ITALIAN).lines[-1]
    assert line.before == ("c2c3", "g8f6", "d2d4")
    assert (line.broken.ply, line.broken.cause) == (7, Cause.BLOCKED)


@pytest.mark.parametrize("text", ["1... Nf6 2. d4 Ba2", "1. Nf6 d4 2. Ba2", "4...Nf6 5.d4 Ba2"])
def test_black_may_number_in_three_ways(text):
    assert faults(f"I see {text}.", BLACK) == [(FaultKind.ILLEGAL_MOVE, "Ba2")]


@pytest.mark.parametrize(
    ("fen", "line", "cause", "mistake"),
    [
        (BACK_RANK, "41. Nf5", Cause.NO_PIECE, Mistake.PHANTOM_PIECE),
        (BACK_RANK, "41. d1d8", Cause.NO_PIECE, Mistake.PHANTOM_PIECE),
        (BACK_RANK, "41. Rd8+", Cause.OUT_OF_REACH, Mistake.IMPOSSIBLE_GEOMETRY),
        (BACK_RANK, "41. Kh2", Cause.KING_IN_CHECK, None),
        (BACK_RANK, "41. hxg5", Cause.NO_VICTIM, Mistake.PHANTOM_PIECE),
        (BACK_RANK, "41. O-O", Cause.CASTLING, None),
        (BACK_RANK, "41. Ra1 h6 42. Ra2 Rf3 43. Re8+", Cause.OUT_OF_REACH, Mistake.STATE_DRIFT),
        (ITALIAN, "4. Bg5", Cause.BLOCKED, Mistake.IMPOSSIBLE_GEOMETRY),
        (ITALIAN, "4. Nxd2", Cause.OWN_PIECE, None),
        (ITALIAN, "4. O-O d6 5. Ng5 a6 6. f4", Cause.PINNED, None),
    ],
)
def test_causes_and_their_classes(fen, line, cause, mistake):
    check = check_trace(f"I see {line}.", fen)
    assert (check.lines[-1].broken.cause, check.faults[-1].mistake) == (cause, mistake)


@pytest.mark.parametrize(
    "text",
    [
        "41. Kg2 is illegal.",
        "I cannot play 41. Kg2.",
        "After Re8+ Kg8? No, the rook still checks it.",
        "After Re8+ Kg8... wait, the rook sees that square.",
        "After Re8+ Kg8, I win.\n\nLet me look again: 41. Re8+ Kg8 is not legal.",
        "41. Kg4, threatening 42. Rd8#.",
        "The threat is Qh7#.",
        "The squares e8 f8 g8 and the a1-h8 diagonal, by the path c6-d5-e4-f3.",
        "White has Re1 Kh3, and Black has Kh8 Rf2.",
        "Black just played 40... Rf2.",
        "The game began 1. e4 e5 2. Nf3 Nc6.",
        "The legal moves are e1e8 e1e7 e1e6 h4h5.",
        "After Re7 Rxg7 I am better.",
        "Bring the rook round. Then Rxf7 Kxf7.",
        "If the rook goes to the seventh, 41... h6 42. Rxg7.",
        "After 41. g4 or 41. Ra1, Black plays 41... h6 42. g5.",
        "Is 41. Re8# mate? No, the rook blocks.",
        "41. Re7+ is not check, of course.",
        "A knight on f5 would be strong.",
        "There is no rook on d1.",
        "The rook can go to e7. The rook on e7 is strong.",
        "41. Re7 h6. The e7 rook is strong.",
        "Is the king on g8?",
        "To check the king I need a knight on f7. The knight on f7 attacks h8.",
        "Knight on g6 gives check.",
        "What about Rd8+? It does not land there.",
        "I take the seventh rank, for the rook on e7 is strong.\nFinal Answer: Re7",
    ],
)
def test_silence_where_an_accusation_could_be_false(text):
    assert faults(text) == []


def test_an_ambiguous_move_is_not_an_illegal_one():
    check = check_trace("I see 4. Nc3 a6 5. Ne2 a5 6. Ng1.", ITALIAN)
    assert (check.faults, check.unplaced) == ((), 1)


def test_what_is_not_checked_is_counted():
    check = check_trace(
        "If the king moves, Rxa7 Kxa7. The threat is Qh7#. 41. Kg2 is illegal.", BACK_RANK
    )
    assert (check.lines, check.unplaced, check.set_aside) == ((), 2, 2)


def test_a_first_try_that_is_legal_nowhere_is_meant_for_the_position():
    assert faults("What about Rd8+? It wins.") == [(FaultKind.ILLEGAL_MOVE, "Rd8+")]


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("41. Re7+ wins.", FaultKind.FALSE_CHECK, "Re7+"),
        ("Re7 gives check.", FaultKind.FALSE_CHECK, "gives check"),
        ("41. Re8# wins.", FaultKind.FALSE_MATE, "Re8#"),
        ("Re8+ is checkmate.", FaultKind.FALSE_MATE, "is checkmate"),
        ("The knight on f6 guards h7.", FaultKind.PHANTOM_PIECE, "knight on f6"),
        ("The knight on `f6` guards h7.", FaultKind.PHANTOM_PIECE, "knight on `f6"),
        ("The f6-knight guards h7.", FaultKind.PHANTOM_PIECE, "f6-knight"),
        ("White's rook on f2 is strong.", FaultKind.WRONG_SIDE, "White's rook on f2"),
        ("Black pawns: b2, f7, g7, h7", FaultKind.PHANTOM_PIECE, "f7"),
    ],
)
def test_false_claims(text, kind, words):
    assert faults(text) == [(kind, words)]


def test_a_mirrored_board_is_a_mistake_of_orientation():
    found = check_trace("Black king on a8. White rook on d1. White king on a3.", BACK_RANK).faults
    assert [fault.mistake for fault in found] == [Mistake.ORIENTATION] * 3


def test_the_prompts_moves_and_quotes_are_no_fault():
    text = "The rook on e8 checks.\n\nThe knight on f6 is strong.\n\nI see 41... Kg8."
    setting = {"moves": ["e1e8"], "quotes": "B. The knight on f6 holds."}
    assert faults(text, **setting) == [(FaultKind.ILLEGAL_MOVE, "Kg8")]


@st.composite
def games(draw):
    board = chess.Board(draw(st.sampled_from([BACK_RANK, ITALIAN, BLACK])))
    for choice in draw(st.lists(st.integers(0, 99), min_size=2, max_size=12)):
        if moves := list(board.legal_moves):
            board.push(moves[choice % len(moves)])
    return board


@settings(max_examples=60)
@given(games())
def test_a_legal_line_is_replayed_and_never_accused(board):
    check = check_trace(
        f"I see {board.root().variation_san(board.move_stack)}.", board.root().fen()
    )
    assert check.faults == ()
    assert check.lines[0].moves == tuple(move.uci() for move in board.move_stack)


@settings(max_examples=25)
@given(games())
def test_the_quick_test_passes_every_legal_move(board):
    for move in board.legal_moves:
        for written in board.san(move), board.lan(move), move.uci():
            [[mention]] = find_runs(Outline(f"I play {written}"))
            assert Node(board).play(mention.move).moves == (move.uci(),)


WORDS = ["41.", "41...", "1.", "Re8+", "Kg8", "Rf8#", "O-O", "b1=Q", "e1e8", "♖e7", "rook on d4"]
WORDS += ["pawns on a2, b2", "After", "illegal", "or", "\n", "**", "?", "\ud800", "a1-h8"]


@given(st.lists(st.sampled_from(WORDS), max_size=30), st.sampled_from([" ", "", ", "]))
def test_any_text_gives_ordered_spans_and_playable_lines(words, space):
    check = check_trace(text := space.join(words), BACK_RANK)
    edges = [0, *(edge for fault in check.faults for edge in (fault.start, fault.end)), len(text)]
    assert edges == sorted(edges)
    for line in check.lines:
        board = chess.Board(BACK_RANK)
        for move in line.before:
            board.push_uci(move)
        assert board.fen() == line.fen
        for move in line.moves[len(line.before) :]:
            board.push_uci(move)
