import gzip

import chess
import pytest

from chesseval import UsageError
from chesseval.coach.page.game import LiveGame

PGN = '[White "Réti"]\n[Result "1-0"]\n\n1. Nf3 {!} d5 (1... c5) 2. c4 1-0\n\n1. e4 *'


@pytest.mark.parametrize(
    "content",
    [
        PGN.encode("utf-8-sig"),
        PGN.encode("utf-16"),
        PGN.replace("\n", "\r\n").encode("latin-1"),
        gzip.compress(PGN.encode()),
    ],
    ids=["bom", "utf-16", "latin-1", "gzip"],
)
def test_a_files_first_game_is_read_however_it_was_saved(content):
    game = LiveGame.read(content)
    assert game.view()["players"] == {"white": "Réti", "black": "?"}
    assert game.pgn().endswith("1. Nf3 d5 2. c4 1-0\n")


def test_playing_on_clears_a_loaded_result():
    game = LiveGame.read(PGN.encode())
    game.play(chess.Move.from_uci("d5d4"))
    assert game.pgn().endswith("2. c4 d4 *\n")


def test_a_fen_loses_the_castling_that_it_cannot_have():
    game = LiveGame.read(b'\n "4k3/8/8/8/8/8/8/4K2R w KQkq - 0 9"\n')
    assert game.board.fen() == "4k3/8/8/8/8/8/8/4K2R w K - 0 9"


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "holds no game"),
        ("Dear Sir", "holds no game"),
        ("1. e4 e5\n2. Ke3", "^line 2: "),
        ("a\0b", "^line 1: this is not a text file"),
        ("8/8/8/8/8/8/8/8 w - - 0 1", "impossible: empty board"),
        ("8/8/8/8/8/8/8 w - - 0 1", "8 rows"),
        ('[Variant "Chess960"]\n\n1. e4 *', "Chess960"),
        ("1. " + "Nf3 Nf6 Ng1 Ng8 " * 251, "longer than 1,000 half-moves"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_what_cannot_be_loaded_says_why(content, reason):
    with pytest.raises(UsageError, match=reason):
        LiveGame.read(content.encode())


@pytest.mark.parametrize(
    ("content", "ending"),
    [
        ("1. f3 e5 2. g4 Qh4#", "0–1 Black wins by checkmate"),
        ("7k/5Q2/8/8/8/8/8/K7 b - - 0 1", "½–½ Drawn: stalemate"),
        ("1. " + "Nf3 Nf6 Ng1 Ng8 " * 2, "½–½ Drawn: threefold repetition"),
        ("7k/8/8/8/8/8/8/KR6 w - - 100 80", "½–½ Drawn: fifty-move rule"),
    ],
)
def test_endings(content, ending):
    assert LiveGame.read(content.encode()).view()["ending"] == ending
