import json
import random
from contextlib import suppress

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from chesseval import AmbiguousMoveError, IllegalMoveError, UnreadableMoveError, read_move
from chesseval.board.moves import MoveError, parse_move

FEN = "r3k2r/1P3ppp/5b2/1b2q3/8/1P1N1N2/1P2BPPP/R3K2R w KQkq - 0 1"


def positions(games):
    rng = random.Random(0)
    for _ in range(games):
        board = chess.Board()
        while not board.is_game_over() and board.ply() < 200:
            move = rng.choice(list(board.legal_moves))
            yield board, move
            board.push(move)


def test_every_notation_reads_back_as_its_move():
    figurines = str.maketrans("KQRBN", "♔♕♖♗♘")
    for board, move in positions(10):
        san = board.san(move)
        problemists = san.replace("N", "S").replace("x", ":").replace("O", "0").replace("=", "")
        for token in (
            san,
            board.lan(move),
            move.uci(),
            move.uci().upper(),
            san.translate(figurines),
            problemists,
        ):
            assert parse_move(token + "!?", board) == move


def test_origin_and_target_are_read_exactly_when_legal():
    for board, _ in positions(1):
        legal = {move.uci()[:4] for move in board.legal_moves}
        origin = chess.square_name(random.Random(board.ply()).choice(list(board.piece_map())))
        for uci in (origin + target for target in chess.SQUARE_NAMES):
            try:
                parse_move(uci, board)
            except MoveError as error:
                assert (uci in legal) == isinstance(error, AmbiguousMoveError)  # noqa: PT017
                assert "rules do not allow" not in str(error)  # noqa: PT017
            else:
                assert uci in legal


@pytest.mark.parametrize(
    ("text", "uci"),
    [
        ("0-0", "e1g1"),
        ("**1. Ndxe5** wins the queen on e5.", "d3e5"),
        ("I will play Ra5, since Ra4 loses.", "a1a5"),
        ("Ra8 is tempting.\nFinal Answer: Ra5 (a1a5)", "a1a5"),
        (" Ra5 Qxe2+ 2. Kxe2", "a1a5"),
        ('{"move": "b7a8n"}', "b7a8n"),
    ],
)
def test_reply_is_read(text, uci):
    assert read_move(text, chess.Board(FEN)).uci() == uci


@pytest.mark.parametrize(
    ("text", "error", "reason"),
    [
        ("--", UnreadableMoveError, "no move"),
        ("0000", UnreadableMoveError, "no move"),
        ("I resign.", UnreadableMoveError, "no move"),
        ("I cannot play Ra5", UnreadableMoveError, "no move"),
        ("Nxe5", AmbiguousMoveError, "Nfxe5 or Ndxe5"),
        ("b8", AmbiguousMoveError, "b8=Q"),
        ("FINAL ANSWER: Ra5 or Ra4", AmbiguousMoveError, "both"),
        ("FINAL ANSWER: Ra5 or something else", AmbiguousMoveError, "stand by"),
        ("Ra5 is wrong", AmbiguousMoveError, "stand by"),
        ("FINAL ANSWER: Ra5 vs Ra9 vs Kh8", AmbiguousMoveError, "both"),
        ("Both Ra5 and Ra4 are good.", AmbiguousMoveError, "several"),
        ("Bd1", IllegalMoveError, "the bishop on e2 is pinned by the queen on e5"),
        ("Rh4", IllegalMoveError, "blocked by the pawn on h2"),
        ("bxc4", IllegalMoveError, "nothing to capture on c4"),
        ("Nd3xRe5", IllegalMoveError, "captures a queen, not a rook"),
        ("Qa1-a2", IllegalMoveError, "no white queen on a1"),
        ("e1h1", IllegalMoveError, "cannot reach h1"),
    ],
)
def test_reply_is_refused_with_the_reason(text, error, reason):
    with pytest.raises(error, match=reason):
        read_move(text, chess.Board(FEN))


def test_real_replies_read_as_the_move_that_was_played(data):
    for name in ("game_replies", "game_replies_odd"):
        for line in (data / "replies" / f"{name}.jsonl").read_bytes().splitlines():
            row = json.loads(line)
            played = row.get("played_uci") or row.get("expected_uci")
            if row["fen"] and played:
                assert read_move(row["reply"], chess.Board(row["fen"])).uci() == played
            elif row["fen"]:
                with pytest.raises(MoveError):
                    read_move(row["reply"], chess.Board(row["fen"]))


@given(st.text("abeghKNORx-=12458+ .,\n") | st.text())
def test_any_text_plays_a_legal_move_or_raises_a_move_error(text):
    board = chess.Board(FEN)
    with suppress(MoveError):
        assert read_move(text, board) in board.legal_moves
