"""Each wording comes twice: as a truth, which must count and pass, and as a mistake."""

import json
import re
import subprocess
import sys
from pathlib import Path

import chess
import pytest

from chesseval.traces.check.text import MAX_TRACE, check_trace

# White: Kg1 Qd1 Ra1 Rf1 Bb5 Bc1 Nf3, pawns a2 b2 c2 d4 f2 g2 h2.
# Black: Ke8 Qd8 Ra8 Rh8 Bc8 Bf8 Nc6 Nf6, pawns a7 b7 c7 d6 e5 f7 g7 h7.
FEN = "r1bqkb1r/ppp2ppp/2np1n2/1B2p3/3P4/5N2/PPP2PPP/R1BQ1RK1 w kq - 0 8"
BACK_RANK = "7k/6pp/8/8/7P/6PK/1p3r2/4R3 w - - 0 41"


def found(text, fen=FEN):
    return [(fault.kind, text[fault.start : fault.end]) for fault in check_trace(text, fen).faults]


@pytest.mark.parametrize(
    ("wording", "true", "false", "kind"),
    [
        ("Candidates:\n- Re1\n- {}: active", "Bg5", "Ba3", "illegal_move"),
        ("### 1. dxe5\n- Black can respond with {}.", "Nxe5", "Bxe5", "illegal_move"),
        ("- f3e5 wins a pawn.\n  - Then Black plays {}.", "dxe5", "fxe5", "illegal_move"),
        ("The knight on f3 can go to g5, h4 or {}.", "e1", "e3", "illegal_move"),
        ("I move the bishop from c1 to {}.", "g5", "a3", "illegal_move"),
        ("**c1g5**: If Black plays {}, I take.", "h7 - h6", "h7 - h4", "illegal_move"),
        ("So {} has a black pawn.", "g7", "g6", "phantom_piece"),
        ("Black has a rook on {}.", "h8", "f8", "phantom_piece"),
        ("Black has a knight on c6 and another on {}.", "f6", "g4", "phantom_piece"),
        ("White: Kg1, Qd1, Ra1, {}, Bb5.", "Rf1", "Re1", "phantom_piece"),
        ("1. `c1g5`: This develops the {}.", "bishop", "knight", "phantom_piece"),
        ("- f1e1: {} moves to the centre", "Rook", "King", "phantom_piece"),
        ("{} would give check.", "Bxc6", "Bc4", "false_check"),
        ("- {}: Bishop attacks the king", "b5c6", "b5a4", "false_check"),
        ("Bg5 attacks the {}.", "knight on f6", "pawn on e5", "false_attack"),
        ("### Re1\n- This defends the {}.", "queen", "pawn on d4", "false_attack"),
        ("The bishop on b5 is pinning the knight on {}.", "c6", "f6", "false_attack"),
        ("The knight on {} is pinned.", "c6", "f6", "false_attack"),
        ("The e5 pawn is defended by the {}.", "knight", "queen", "false_attack"),
        ("The {} is undefended.", "bishop on b5", "pawn on d4", "false_attack"),
        ("Bxc6+ captures the {}.", "knight", "rook", "wrong_victim"),
        ("I like {}.", "Nxe5", "Nxg5", "wrong_victim"),
        ("It is {}'s turn.", "White", "Black", "wrong_side"),
        ("{} knight on f3 is strong.", "My", "Black's", "wrong_side"),
        ("White is down {}.", "a piece and a pawn", "a pawn", "wrong_material"),
        ("White has Q, 2R, 2B, N and {} pawns.", "seven", "six", "wrong_material"),
        ("{} has a material advantage.", "Black", "White", "wrong_material"),
        ("So {} is empty.", "e4", "e5", "other"),
        ("So e5 is a {} square.", "dark", "light", "other"),
        ("I take the open {}-file.", "e", "d", "other"),
    ],
)
def test_a_claim_is_held_against_the_board(wording, true, false, kind):
    sound, spoiled = (check_trace(wording.format(each), FEN) for each in (true, false))
    assert sound.faults == ()
    assert sound.claims > 0
    assert [fault.kind for fault in spoiled.faults] == [kind]


@pytest.mark.parametrize(
    "text",
    [
        "### Move history:\n- e2e4\n- e7e5\n- g1f3",
        "Partial move history:\n```\ne2e4, e7e5, g1f3, b8c6\n```",
        "I must answer Black's move Nxf6.",
        "White has just castled (O-O).",
        "Give the move in UCI, for example e2e4.",
        "Later I will push a4-a5.",
        "Then Bc1-e3, Be3-g5 and so on.",
        "It attacks the pawn on b6 (if there was one).",
        "Bg5 takes the bishop away from the queenside.",
        "Bg5 protects the king.",
        "After the knight moves, Bxh8 wins a rook.",
        "Could there be Qh5? Is it any good? Let me see.",
        "After dxe5 dxe5 Qxd8+, material is equal.",
        "Options:\n- Re1: takes the file\n- d5: Attacks the knight, but after ...Nxd5 it is lost.",
        "Then d5, attacking Black's Ne7.",
        "I push h2h4, then h4h5, h5h6 and so on.",
        "Maybe 8. Nxe5? Nf3xe5 takes a pawn.",
        "The rook on f1 can go to e1, d1 or f2. Let me check each.",
        "From g5, the knight can go to f7.",
    ],
)
def test_what_claims_nothing_of_this_position_is_no_mistake(text):
    assert found(text) == []


def test_a_heading_holds_for_the_paragraph_and_the_list_under_it(data):
    rows = map(json.loads, (data / "replies" / "chessqa_traces.jsonl").read_text().splitlines())
    [row] = (row for row in rows if row["task_id"].endswith("mateIn1_0015"))
    text = row["text"]
    start, end = text.index("Black has the rook on g2"), text.index("Actually, let me think about")
    check = check_trace(text, row["fen"])
    lines = [line for line in check.lines if start < line.steps[0].start < end]
    assert [(line.moves, line.sure) for line in lines] == [
        (("d2g2", "g1h1", move), True) for move in ("c6c5", "g2f2", "f6e4")
    ]
    threats = text.index("What does it threaten?")
    sure = [line for line in check.lines if line.sure]
    assert [line.moves for line in sure if line.steps[0].start > threats] == []


def test_a_move_that_is_called_check_and_mate_and_is_neither_is_one_mistake():
    check = check_trace("I play Re1+. Yes, I play Re1#.", FEN)
    assert (len(check.faults), check.mistakes) == (2, 1)


def test_a_list_may_give_one_line_move_by_move():
    steps = ["White: Re1", "Black: Be7", "White: Re3", "Black: O-O", "White: Rd3", "Black: Kh7"]
    check = check_trace("\n".join(f"- {step}" for step in steps), FEN)
    assert [(fault.reason, len(fault.moves)) for fault in check.faults] == [
        ("Kh7 is illegal: the pawn on h7 is Black's own", 5)
    ]


def test_a_move_that_fits_two_positions_is_not_shown_as_sure():
    first, second = check_trace("I like 8. Re1 Be7, more than I like Qe2.", FEN).lines
    assert (first.sure, second.sure) == (True, False)


def test_a_fault_names_the_position_that_shows_it():
    [fault] = check_trace("8. Bg5 Be7 9. Re1, attacking the knight on f6.", FEN).faults
    assert fault.moves == ("c1g5", "f8e7", "f1e1")
    assert fault.reason == "Re1 does not attack the knight on f6"


@pytest.mark.parametrize(
    "text",
    [
        "The knight on g4 is strong. Wait, no, g4 has nothing on it.",
        "Ng5 takes the pawn on g5 (but there is no pawn there).",
        "I play 8. Ba3 and win.\n\nOn a second look, 8. Ba3 is illegal.",
    ],
)
def test_a_mistake_that_is_taken_back_is_counted_apart(text):
    check = check_trace(text, FEN)
    assert (check.faults, check.mistakes, len(check.corrections)) == ((), 0, 1)
    assert not any(line.broken for line in check.lines)


def test_a_mistake_counts_once_however_it_is_spelled():
    check = check_trace("I play 8. Ba3.\n\nSo 8. c1a3.\n\nBetter is 8. Re1.", FEN)
    assert (len(check.faults), check.mistakes, check.claims) == (2, 1, 2)


@pytest.mark.parametrize("mark", ["**", "*", "`", "_", "'", "**`"])
def test_emphasis_changes_nothing_and_places_are_those_of_the_written_text(mark):
    text = "😀 I see {0}Re8+{1} {0}Kg8{1}.\n\n* The knight on {0}f6{1} is loose.".format(
        mark, mark[::-1]
    )
    assert found(text, BACK_RANK) == [
        ("illegal_move", "Kg8"),
        ("phantom_piece", f"knight on {mark}f6"),
    ]


def test_windows_line_ends_change_nothing():
    text = "**Candidates**\n\n### 1. dxe5\n\nBlack plays:\n- Nxe5\n- Bxe5\n\nThe rook on e1 wins.\n"
    assert found(text.replace("\n", "\r\n")) == found(text) != []


def test_what_is_past_the_size_limit_is_counted_and_not_read():
    check = check_trace(" " * MAX_TRACE + "The knight on a1.", chess.STARTING_FEN)
    assert (check.faults, check.unread) == ((), 17)


def test_the_labelled_real_traces_are_checked_as_well_as_they_were(data):
    script = Path(__file__).parents[2] / "perf" / "trace_accuracy.py"
    command = [sys.executable, script, "--part", "development"]
    table = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    [row] = (line for line in table.splitlines() if line.startswith("| all"))
    precision, recall = map(int, re.findall(r"(\d+)%", row))
    assert precision >= 94
    assert recall >= 47
