"""The primer's lines and positions, on a board."""

import re

import chess
import pytest

from chesseval.coach.library.search import PRIMER

TEXT = " ".join(" ".join(path.read_text("utf-8") for path in sorted(PRIMER.glob("*.md"))).split())
LINES = re.findall(r"`(1\. [^`]+)`", TEXT)


def played(line):
    board = chess.Board()
    for word in line.split():
        if word != f"{board.fullmove_number}.":
            assert board.san(board.parse_san(word)) == word
            board.push_san(word)
    return board


def after(ending):
    [line] = [line for line in LINES if line.endswith(ending)]
    return played(line)


def position(pieces, turn=chess.BLACK):
    board = chess.Board(None)
    for piece in pieces.split():
        board.set_piece_at(chess.parse_square(piece[1:]), chess.Piece.from_symbol(piece[0]))
    board.turn = turn
    assert board.is_valid()
    return board


def test_every_line_is_legal_and_marks_its_checks_and_mates():
    assert len(LINES) == TEXT.count("`") // 2 == len(list(map(played, LINES))) > 15


def test_lines_do_what_is_said_of_them():
    assert after("3. exd6").piece_at(chess.D5) is None
    assert after("Nc3 Bb4").is_pinned(chess.WHITE, chess.C3)
    assert {chess.E5, chess.E4} <= set(after("Nxe5 Qd4").attacks(chess.D4))
    discovered = after("5. Nc6+")
    assert list(discovered.checkers()) == [chess.E2]
    assert chess.D8 in discovered.attacks(chess.C6)
    defended = after("4. Qf3 Nf6")
    assert not any(defended.san(move).endswith("#") for move in defended.legal_moves)


def test_stalemate_and_smothered_mate():
    assert position("ka8 Qb6 Kh1").is_stalemate()
    assert position("kh8 rg8 pg7 ph7 Nf7 Ka1").is_checkmate()


@pytest.mark.parametrize(
    ("pieces", "capture"), [("ke8 ra8 Nc7 Kh1", "Nxa8"), ("ke5 qe8 Re1 Kh1", "Rxe8")]
)
def test_the_fork_and_the_skewer_win_against_any_reply(pieces, capture):
    board = position(pieces)
    assert board.is_check()
    for reply in list(board.legal_moves):
        board.push(reply)
        assert board.is_capture(board.parse_san(capture))
        board.pop()
