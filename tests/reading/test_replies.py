import gzip
import hashlib
import json
from collections import Counter
from contextlib import suppress

import chess
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chesseval import (
    AmbiguousMoveError,
    Form,
    IllegalMoveError,
    Item,
    Outcome,
    UnreadableMoveError,
    read_move,
)
from chesseval.board.moves import MoveError
from chesseval.board.pgn import GameText
from chesseval.reading import format1
from chesseval.reading.marking import mark_text
from chesseval.toolkit import final_answer, split_thinking

# After 1. e4 e5 2. Bc4 d5, both the knight and a pawn can go to f3.
FEN = "rnbqkbnr/ppp2ppp/8/3pp3/2B1P3/8/PPPP1PPP/RNBQK1NR w KQkq - 0 3"
CASTLING = "r3k2r/1P3ppp/8/8/8/8/5PPP/R3K2R w KQkq - 0 1"
SETS = ("chessarena", "langchess", "chessbench")
MUSING = "Bxd5 wins a pawn. If Qh5, then Black's best move is g6. I could play d3 as well.\n\n"

KNIGHT_TO_F3 = [
    # Marks.
    f"{MUSING}```\ng1f3\n```",
    f"{MUSING}```uci\ng1f3\n```\n",
    f"{MUSING}```Nf3```",
    f"{MUSING}<answer> g1f3 </answer>",
    f"{MUSING}<answer>\n```\ng1f3\n```\n</answer>\n\nThis move prepares d4.",
    f"{MUSING}<answer>Nf3",
    f"{MUSING}<move>Nf3</move>",
    f"<answer>Let me see. {MUSING}So the best move is Nf3.</answer>",
    f"<answer>d3</answer> is too slow. {MUSING}<answer>Nf3</answer>",
    f"{MUSING}The final answer is $\\boxed{{\\text{{Nf3}}}}$.",
    f"{MUSING}### Final Answer:\nI develop the knight.\n\n```\nNf3\n```\nIt eyes e5.",
    f"{MUSING}FINAL ANSWER: <answer>Nf3</answer>",
    "FINAL ANSWER: Nf3\n\nThe line:\n```\n3. Nf3 dxc4 4. Nxe5\n```",
    "FINAL ANSWER: Nf3\n\nRejected:\n```\nd3\n```",
    "Best move: Nf3\n\nOther candidates:\n```\nd3\n```",
    "I play Nf3.\n\nAlternatives:\nd3",
    "I play **Nf3**. After dxc4 I will play d3.",
    "I play Nf3. Next I'll play d3.",
    "1. e4 e5 2. Bc4 d5 3. Nf3",
    "I move my knight to the f3 square.",
    '<details type="reasoning" done="true">\n> Final answer: d3\n</details>\nNf3',
    "Thinking...\nFinal answer: d3\n...done thinking.\n\nNf3",
    "Here are my reasoning steps:\nMove: d3\n[BEGIN FINAL RESPONSE]\nNf3\n[END FINAL RESPONSE]",
    '{"move": "g1f3", "rationale": "The best move is not Bxd5."}',
    '```json\n{"reason": "he said "d3"", "best_move": "Nf3"}\n```',
    '{"move": "Nf3", "alternatives": [{"move": "d3"}, {"move": "Bxd5"}]}',
    '{"candidates": [{"move": "d3"}], "final_answer": "Nf3"}',
    '{"moves": ["g1f3", "d5c4", "f3e5"]}',
    "{'move': 'Nf3'}",
    # No mark, but a place of its own.
    "Nf3\n\nwhy: I could play Bxd5, and the best move is d3 next.",
    "**Nf3**  \nIt attacks e5, so that after Nc6 I can play d4.",
    "Nf3 why: Bxd5 can wait.",
    f"{MUSING}**Nf3**",
    f"{MUSING}**Best move:** Nf3\n\nIt prepares d4.",
    f"{MUSING}## My move\n\n3. Nf3",
    f"{MUSING}The soundest course is to develop:\n```\nNf3\n```\nThen d4 follows.",
    f"{MUSING}I'll go with **Nf3**. Then d4 follows.",
    f"{MUSING * 100}Therefore, the best move for White is Nf3.",
    "1. d3\nSolid.\n2. Nf3\nActive.\n\nI choose Nf3.",
    "The best move is to develop the knight with Nf3, though it loses a bishop.",
    "Nf3 develops, and prepares d4.",
    " Nf3 dxc4 4. Nxe5",
    # Remarks.
    *(
        f"FINAL ANSWER: {answer}"
        for answer in (
            "Nf3, not d3",
            "Nf3, not d3 or Bxd5",
            "Nf3 (rather than Bxd5)",
            "Nf3 because d3 is slow",
            "Nf3 (attacks e5 and controls d4)",
            "Nf3, threatening Nxe5 and d4",
            "Nf3 — then d3",
            "Nf3 - e5 is attacked",
            "Nf3 is not only legal but good",
            "Nf3 (g1f3)",
            "Nf3 or g1f3",
            "Nf3 (UCI: g1f3)",
            "3. Nf3 dxc4 4. d3",
            "Move:Nf3",
            "White plays Nf3",
        )
    ),
    # Spellings.
    *(
        f"FINAL ANSWER: {answer}"
        for answer in (
            "Knight f3",
            "knight to f3",
            "Knight from g1 to f3",
            "the g1 knight to f3",
            "N f3",
            "n f3",
            "3. N\xa0f3",
            "♘ f3",
            "♘\ufe0f f3",
            "**N** f3",
            "g1 f3",
            "g1 → f3",
            "Ng1 - f3",
        )
    ),
]
NO_MOVE = [
    *(
        f"FINAL ANSWER: {answer}"
        for answer in (
            "Nf3 or d3",
            "Nf3\nor d3",
            "Nf3/d3",
            "Nf3, d3",
            "Nf3 d3",
            "Nf3 and d3",
            "Nf3 (d3)",
            "Nf3 (or d3)",
            "Nf3 (d3 is also good)",
            "Nf3, since it develops; alternatively d3",
            "Nf3 as it develops, or d3",
            "Nf3, because d3 is just as good",
            "Nf3, but d3 is better",
            "Nf3, if illegal then d3",
            "Nf3 (my second choice is d3)",
            "Nf3... no wait, d3",
            "Nf3 is illegal",
            "Nf3, maybe",
            "maybe Nf3",
            "either Nf3 or d3",
            "not Nf3",
            "anything other than Nf3",
            "Nf9, because d3 is slow",
            "\\boxed{Nf3} or \\boxed{d3}",
            "Nf3\nor\nFINAL ANSWER: d3",
            "Knight: f3",
            "knight on f3",
            "Kt f3",
            "f3 (knight)",
            "f3 with the knight",
        )
    ),
    "<answer>Nf3</answer> or <answer>d3</answer>",
    "<answer>Nf3</answer><answer>d3</answer>",
    "<answer>Nf3</answer> or d3",
    "<answer>Nf3\nd3</answer>",
    "```\nNf3\nd3\n```",
    "```Nf3```\nor\n```d3```",
    "```\nd3\n```\n```\nNf3\n```",
    "\\boxed{Nf3} or \\boxed{d3}",
    '[{"move": "Nf3"}, {"move": "d3"}]',
    '{"moves": ["Nf3", "d3"]}',
    "Nf3\nd3\nBxd5",
    "The legal moves include:\n- Nf3\n- d3",
    "Move: Nf3\nActive.\n\nMove: d3\nSolid.",
    "Nf3\n\nWait, that loses the bishop. Bxd5 it is.",
    "FINAL ANSWER: d3\n\nActually, my final answer is Nf3.",
    "FINAL ANSWER: anything but Nf3",
    "Worst move: f3",
    "Please give a move such as d3.",
    "Is there a pawn on d3?",
    "$\\boxed{N_{f3}}$",
    "I could play Nf3 now.",
    "If I play Nf3, the bishop hangs.",
    "You played d5.",
    "Black's best move is d4, so be careful with d3.",
    MUSING,
    # What is marked is no move, and the reasoning does not stand in for it.
    "The best move is Nf3.\nFINAL ANSWER: resign",
    "The best move is Nf3.\n<answer>none</answer>",
    "The best move is Nf3.\n```\nz9z9\n```",
    "The best move is Nf3. \\boxed{Sf9}",
    "Pf9\n\nwhy: I play Nf3.",
]
WRAPPERS = [
    ("<think>", "</think>"),
    ("<thinking>\n", "\n</thinking>\n"),
    ("<Thought>", "</Thought>"),
    ("<reasoning>", "</reasoning>"),
    ("<analysis>", "</analysis>"),
    ("<seed:think>", "</seed:think>"),
    ("[THINK]", "[/THINK]"),
    ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"),
    ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
]


def outcome(text, key):
    return mark_text(text, Item("item", expected=key, form=Form.MOVE, fen=FEN)).outcome


def real_replies(data, name):
    with gzip.open(data / "replies" / f"{name}.jsonl.gz") as file:
        return [json.loads(line) for line in file]


@pytest.mark.parametrize("text", KNIGHT_TO_F3, ids=lambda text: text[-50:])
def test_the_move_is_read_where_the_reply_commits_itself(text):
    assert read_move(text, chess.Board(FEN)).uci() == "g1f3"
    assert outcome(text, "g1f3") is Outcome.CORRECT


@pytest.mark.parametrize("text", NO_MOVE, ids=lambda text: text[-50:])
def test_hedges_musings_and_nonsense_play_nothing(text):
    with pytest.raises((UnreadableMoveError, AmbiguousMoveError)):
        read_move(text, chess.Board(FEN))
    assert Outcome.CORRECT not in {outcome(text, key) for key in ("g1f3", "f2f3", "d2d3")}


@pytest.mark.parametrize(
    ("fen", "text", "uci"),
    [
        (FEN, "Bishop takes the pawn on d5", "c4d5"),
        (FEN, "B x d5", "c4d5"),
        (FEN, "e takes d5", "e4d5"),
        (FEN, "pawn to f3", "f2f3"),
        (FEN, "bb5+", "c4b5"),
        (FEN, "Ne2 (g1e2)", "g1e2"),
        (CASTLING, "I will castle queenside.\n\nFINAL ANSWER: long castle", "e1c1"),
        (CASTLING, "O - O", "e1g1"),
        (CASTLING, "b8 = Q+", "b7b8q"),
        (CASTLING, "FINAL ANSWER: bxa8, promoting to a knight", "b7a8n"),
        (CASTLING.replace("R3K2R w KQkq", "R4RK1 w kq"), "FINAL ANSWER: Rd1 (f1d1)", "f1d1"),
    ],
)
def test_other_spellings(fen, text, uci):
    assert read_move(text, chess.Board(fen)).uci() == uci


def test_a_piece_that_cannot_go_there_is_illegal_and_never_the_pawn():
    for text in ("Knight d3", "N d3", "♖ h3", "FINAL ANSWER: Rook to h3"):
        with pytest.raises(IllegalMoveError):
            read_move(text, chess.Board(FEN))


@pytest.mark.parametrize(("opens", "closes"), WRAPPERS)
def test_thinking_is_trace_and_never_answer(opens, closes):
    thought = "I play d3. FINAL ANSWER: d3"
    assert split_thinking(f"{opens}{thought}{closes}Nf3") == (thought, "Nf3")
    assert split_thinking(f"{thought}{closes}Nf3") == (thought, "Nf3")
    assert split_thinking(f"{opens}{thought}") == (thought, "")
    assert read_move(f"{opens}{thought}{closes}Nf3", chess.Board(FEN)).uci() == "g1f3"


@pytest.mark.parametrize(
    ("text", "visible"),
    [
        ("Well. <think>d3</think>Nf3<think>or d4", "Well. \nNf3"),
        ("<think>d3 <reasoning>no</reasoning> d4", ""),
        ("<think>d3 <think> d4</think>Nf3</think>", "Nf3"),
        ("<think>say <answer>d3</answer>? No,", ""),
        ("<think>d3 is slow.\n<answer>Nf3</answer>", "<answer>Nf3</answer>"),
        ("No `<think>` and no <thinking> tags: Nf3", "No `<think>` and no <thinking> tags: Nf3"),
        (" e4 e5", " e4 e5"),
    ],
)
def test_what_is_visible(text, visible):
    assert split_thinking(text)[1] == visible


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("So <answer>\nd3, f3\n</answer>", "d3, f3"),
        ('{"why": "x", "answer": ["d3", "f3"]}', "d3, f3"),
        ('{"answer": -200}', "-200"),
        ("It is:\n```text\nC\n```", "C"),
        ("FINAL ANSWER: C\n```\nD\n```", "C"),
        ("FINAL ANSWER: e4, worth \\boxed{+1}", "e4, worth +1"),
        ("```python\nimport chess\nprint(chess.Board())\n```", None),
    ],
)
def test_other_kinds_of_answer_have_the_same_marks(text, answer):
    assert final_answer(text) == answer


@pytest.mark.parametrize("name", SETS)
def test_real_replies_are_read_as_the_move_that_they_mark(data, name):
    tally = Counter()
    for row in (row for row in real_replies(data, name) if row["played"]):
        try:
            move = read_move(row["response"], chess.Board(row["fen"]))
        except MoveError as error:
            tally[type(error).__name__] += 1
        else:
            tally["read" if move.uci() == row["played"] else "another move"] += 1
    assert tally["read"] >= 0.995 * tally.total()
    assert (tally["another move"], tally["IllegalMoveError"]) == (0, 0)


def test_the_reader_of_format_1_reads_and_complains_as_it_did(data):
    """The digest is that of `read_move` at commit 0379b14."""
    said = hashlib.sha256()
    for row in (row for name in SETS for row in real_replies(data, name)):
        try:
            reading = format1.read_move(row["response"] or "", chess.Board(row["fen"])).uci()
        except MoveError as error:
            reading = f"{type(error).__name__}: {error}"
        said.update(f"{reading}\n".encode())
    assert said.hexdigest()[:16] == "8b421d7cfbaeb743"


PIECES = ["Nf3", "d3", "N ", "f3", "or", "not", ":", "\n", "```", "<answer>", "</answer>", "(", ")"]
PIECES += ['{"move": "', '"', "FINAL ANSWER: ", "<think>", "</think>", "I play ", "Move", " ", "."]


@settings(max_examples=500, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_any_reply_plays_one_legal_move_for_every_suite_or_none(text):
    played = None
    with suppress(MoveError):
        played = read_move(text, chess.Board(FEN)).uci()
    for key in ("g1f3", "f2f3", "d2d3"):
        assert (outcome(text, key) is Outcome.CORRECT) == (played == key)


@pytest.mark.parametrize(
    ("movetext", "moves"),
    [
        ("1. N f3 ♞ f6 2. e4 N x e4", "g1f3 g8f6 e2e4 f6e4"),
        ("1. a4 b5 2. axb5 a6 3. bxa6 Bb7 4. axb7 h6 5. bxa8=N h5", "b7a8n h6h5"),
    ],
)
def test_a_piece_apart_from_its_square_in_pgn(movetext, moves):
    assert " ".join(map(str, GameText(movetext=movetext).game().mainline_moves())).endswith(moves)
