import gzip

import chess
import pytest

from chesseval import UsageError
from chesseval.coach.page import upload
from chesseval.coach.page.game import PageGame
from chesseval.coach.page.tree import TRIED

PGN = (
    '[White "Réti"]\n[Result "1-0"]\n\n1. Nf3 {Bold. [%clk 0:01]} d5 (1... c5) 2. c4 1-0\n\n1. e4 *'
)
MOVES = "1. Nf3 { Bold. [%clk 0:01] } 1... d5 ( 1... c5 ) 2. c4"


def read(content):
    content = content.encode() if isinstance(content, str) else content
    return PageGame.to_play_on(upload.replayed(upload.read_upload(content)[0]), None)


def play(game, *sans):
    tree = game.tree
    for san in sans:
        tree.play(tree.cursor, tree.board.parse_san(san), is_tried=game.keeps_its_moves)


def movetext(game):
    return " ".join(game.tree.pgn().split("\n\n")[1].split()).replace(TRIED, "tried")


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
def test_a_game_keeps_its_comments_and_result_however_it_was_saved(content):
    game = read(content)
    view = game.tree.view()
    assert (view["players"], view["rows"][0]["comment"]) == (
        {"white": "Réti", "black": "?"},
        "Bold.",
    )
    assert movetext(game) == f"{MOVES} 1-0"


def test_a_try_is_a_variation_and_undo_takes_back_nothing_else():
    game = read(PGN)
    play(game, "d4", "e3")
    assert movetext(game) == f"{MOVES} ( {{ tried }} 2. c4 d4 3. e3 ) 1-0"
    for _ in range(3):
        game.tree.take_back(only_tried=True)
    assert movetext(game) == f"{MOVES} 1-0"
    play(game, "g3", "c6")
    assert movetext(game) == f"{MOVES} ( {{ tried }} 2. g3 c6 ) 1-0"
    assert [move["san"] for move in game.tree.view()["moves"]] == ["Nf3", "d5", "g3", "c6"]


def test_moves_with_no_players_are_the_persons_own():
    game = read("1. f3 e5 2. g4")
    play(game, "Qh4#")
    assert movetext(game) == "1. f3 e5 2. g4 Qh4# 0-1"
    game.tree.take_back(only_tried=False)
    assert movetext(game) == "1. f3 e5 2. g4 *"


def test_a_game_with_no_moves_does_not_lend_its_players_names():
    game = read('[White "Réti"]\n[Result "1-0"]\n\n1-0')
    play(game, "e4")
    assert (game.tree.view()["players"]["white"], movetext(game)) == ("You", "1. e4 *")


def test_a_fen_loses_the_castling_that_it_cannot_have():
    game = read('\n "4k3/8/8/8/8/8/8/4K2R w KQkq - 0 9"\n')
    assert game.tree.board == chess.Board("4k3/8/8/8/8/8/8/4K2R w K - 0 9")


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("", "holds no game"),
        ("Dear Sir", "holds no game"),
        ("1. e4 e5\n2. Ke3", "^line 2: "),
        ("a\0b", "^line 1: this is not a text file"),
        ("8/8/8/8/8/8/8/8 w - - 0 1", "impossible: empty board"),
        ("8/8/8/8/8/8/8 w - - 0 1", "8 rows"),
        ("1. " + "Nf3 Nf6 Ng1 Ng8 " * 251, "longer than 1,000 half-moves"),
        ("1. e4 *\n" * 4, "more than 3 games"),
    ],
    ids=lambda value: ascii(value[:20]),
)
def test_what_cannot_be_loaded_says_why(content, reason, monkeypatch):
    monkeypatch.setattr(upload, "MOST_GAMES", 3)
    with pytest.raises(UsageError, match=reason):
        read(content)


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
    assert read(content).tree.view()["ending"] == ending
