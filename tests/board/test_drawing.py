import random
import re
import struct

import chess
import chess.svg
import pytest

from chesseval.board.drawing import png, show_position
from chesseval.board.fen import FEN_PATTERN, without_fen

FEN = "r3k2r/8/8/3pP3/8/8/8/R3K2R w Kq d6 0 23"


def positions():
    rng, board = random.Random(1), chess.Board()
    for _ in range(150):
        board.push(rng.choice(list(board.legal_moves)))
        yield board
        if board.is_game_over():
            board.reset()


def read_diagram(text):
    rows = re.findall(r"^([1-8]) (.+)$", text, re.M)
    return {
        chess.parse_square(file + rank): chess.Piece.from_symbol(symbol)
        for rank, row in rows
        for file, symbol in zip("abcdefgh", row.split(), strict=True)
        if symbol != "."
    }


def read_words(text):
    return {
        chess.parse_square(square): chess.Piece(chess.PIECE_NAMES.index(kind), side == "White")
        for side, army in re.findall(r"^(White|Black): (.+)\.$", text, re.M)
        for kind, squares in re.findall(r"(\w+?)s? on ([^;]+)", army)
        for square in squares.split(", ")
    }


@pytest.mark.parametrize(("form", "read"), [("diagram", read_diagram), ("words", read_words)])
def test_the_pieces_can_be_read_back(form, read):
    for board in positions():
        assert read(show_position(board, form)) == board.piece_map()


@pytest.mark.parametrize("form", ["diagram", "words", "image"])
def test_a_form_states_all_that_the_fen_does_without_it(form):
    text = show_position(chess.Board(FEN), form)
    assert text.endswith(
        "White is to move.\n"
        "Castling rights: White kingside; Black queenside.\n"
        "En passant square: d6.\n"
        "Half-moves since the last capture or pawn move: 0.\n"
        "Move number: 23."
    )
    assert not FEN_PATTERN.search(text)


def test_the_fen_keeps_an_en_passant_square_that_no_pawn_can_use():
    fen = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq e3 0 1"
    assert show_position(chess.Board(fen), "fen").endswith(fen)


def test_the_picture_depends_on_the_pieces_alone():
    picture = png(chess.Board(FEN))
    assert picture.startswith(b"\x89PNG")
    assert struct.unpack(">II", picture[16:24]) == (780, 780)
    assert picture == png(FEN.split()[0])
    assert picture != png(chess.Board(FEN).mirror())


def test_the_coordinates_are_drawn_with_no_font(monkeypatch):
    picture = png(FEN)
    monkeypatch.setitem(chess.svg.DEFAULT_COLORS, "coord", "#ff0000")
    assert png(FEN) != picture


@pytest.mark.parametrize("fields", range(1, 7))
def test_a_quoted_fen_is_taken_out(fields):
    fen = " ".join(FEN.split()[: 4 if fields == 5 else fields])
    text = without_fen(f"Take the position in FEN: {fen}. Who wins?", chess.Board(FEN))
    assert text == "Take the position (shown above). Who wins?"


def test_another_position_stays():
    text = f"Can {chess.STARTING_FEN} lead here?"
    assert without_fen(text, chess.Board(FEN)) == text
