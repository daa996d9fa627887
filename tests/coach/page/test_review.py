"""Reviews of real files, through the server."""

import pytest

from tests.coach.page.client import Refused

pytestmark = pytest.mark.usefixtures("stockfish")
QUICK = "random,engine_depth=4,library=off"


def test_any_game_of_a_file_is_reviewed_with_its_owners_side_suggested(serve, data):
    client = serve(QUICK)
    state = client.review((data / "wild_pgn" / "chesscom_clocks.pgn").read_bytes(), 2, "white")
    assert state["game"]["players"] == {"white": "FabianoCaruana", "black": "opponent6"}
    assert (state["game"]["cursor"], state["game"]["result"]) == (0, "0-1")
    assert all(0 <= move["chance"] <= 100 for move in state["review"]["moves"])
    assert "[%clk" in state["game"]["pgn"]
    assert not [row for row in state["game"]["rows"] if "clk" in row["comment"]]
    with pytest.raises(Refused, match="no such game"):
        client.act("pick", number=3, side="white", opponent=None)


def test_chess960_is_reviewed_but_not_played_on(serve):
    client = serve(QUICK)
    pgn = b'[Variant "Chess960"]\n[FEN "1r2k3/pp6/8/8/8/8/PP6/1RK5 w Bb - 0 1"]\n\n1. O-O-O O-O-O *'
    client.review(pgn.replace(b" O-O-O *", b" a6 *"))
    card = client.act("step", plies=1)["review"]["card"]
    assert card["verdict"].startswith("1. O-O-O was")
    for refused in (
        lambda: client.act("play_on", opponent=None),
        lambda: client.load(b'[Variant "Chess960"]\n\n1. e4 *'),
    ):
        with pytest.raises(Refused, match="reviewed, but not played on"):
            refused()


def test_the_chat_is_about_the_move_on_the_board(serve):
    client = serve(QUICK)
    client.review(b"1. e4 e5 2. Nf3 Nc6 3. Ba6 bxa6 4. d4 0-1")
    card = client.act("go", place=5)["review"]["card"]
    assert client.answer("Was that a mistake?")["text"].startswith(card["verdict"])
    assert "says that Black won" in client.answer("who won?")["text"]
    assert client.answer("was move 2 bad")["text"].startswith("2. Nf3 was")
    assert "1 blunder" in client.answer("How did I play in this game?")["text"]


def test_a_study_with_no_players_is_never_changed(serve, data):
    client = serve(QUICK)
    content = (data / "wild_pgn" / "lichess_study_variations_fen.pgn").read_bytes()
    before = client.review(content, 1)["game"]["pgn"]
    client.act("step", plies=100)
    client.act("play_on", opponent=None)
    for _ in range(3):
        client.act("undo")
    assert client.state["game"]["pgn"] == before
    assert "You" not in before
