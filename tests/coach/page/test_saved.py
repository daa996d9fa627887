"""Games and chats outlast the server."""

import json
import shutil
from pathlib import Path

import pytest

from chesseval.coach.page.chat import INTERRUPTED
from tests.coach.page.client import Refused, sans
from tests.support.wire import Say

FORMAT_1 = Path(__file__).parents[2] / "formats" / "1-saved-game.json"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "calls" / "saved-games").mkdir(parents=True)
    return tmp_path / "calls" / "saved-games"


def test_a_restart_takes_up_the_game_and_its_chat(serve, servers, data):
    client = serve()
    client.load((data / "wild_pgn" / "lichess_study_variations_fen.pgn").read_bytes())
    client.act("step", plies=-2)
    client.move(client.state["legal"][0])
    client.answer("Who is winning?")
    before = client.state
    servers.close()
    after = serve().state
    assert [after[part] == before[part] for part in ("game", "chat", "side")] == [True] * 3


def test_a_step_writes_nothing_until_the_game_is_left(serve, servers, folder):
    client = serve()
    name = client.load("1. e4 e5 2. Nf3 Nc6 *")["game"]["savedAs"]
    written = (folder / f"{name}.json").read_bytes()
    client.act("step", plies=-1)
    assert (folder / f"{name}.json").read_bytes() == written
    servers.close()
    client = serve()
    assert sans(client.state) == ["e4", "e5", "Nf3"]
    client.act("go", place=1)
    client.act("new_game", opponent=None, side="white")
    assert json.loads((folder / f"{name}.json").read_bytes())["cursor"] == 1


def test_what_was_in_flight_at_the_end_is_not_bought_again(serve, servers, server, priced):
    client = serve(opponents=[priced])
    server.respond = lambda request: Say("FINAL ANSWER: e5", hold=True)
    client.move("e4")
    client.ask("What is a gambit?")
    server.wait_until(lambda: server.in_flight == 2)
    servers.close()
    client = serve(opponents=[priced])
    state = client.settled()
    assert (sans(state), state["chat"][0]["error"]) == (["e4", "e5"], INTERRUPTED)
    assert client.answer("What is a gambit?")["cost"] == "nothing: it was stored"
    assert len(server.requests) == 2


def test_a_new_game_discards_nothing_not_even_a_late_answer(serve, server):
    client = serve()
    server.script(Say("A pawn for time.", hold=True))
    first = client.ask("What is a gambit?")["game"]["savedAs"]
    assert client.act("new_game", opponent=None, side="white")["chat"] == []
    with pytest.raises(Refused, match="still under way"):
        client.act("delete", id=first)
    server.gate.set()
    client.settled()
    assert [game["id"] for game in client.act("saved_games")["saved"]] == [first]
    assert client.act("reopen", id=first)["chat"][0]["answer"]["text"].endswith("for time.")


def test_two_servers_never_write_one_game(serve):
    one = serve()
    taken = one.move("e4")["game"]["savedAs"]
    other = serve()
    assert sans(other.state) == []
    for action in "reopen", "delete":
        with pytest.raises(Refused, match="open in another"):
            other.act(action, id=taken)
    with pytest.raises(Refused, match="no such game"):
        other.act("delete", id="../store")


def test_format_1_opens_whole(serve, folder):
    shutil.copy(FORMAT_1, folder / "old.json")
    state = serve().state
    assert (state["isReviewed"], sans(state)) == (True, ["e4", "e5", "Nf3", "Nc6", "Bb5"])
    assert "3. Ba6 $4 { Oops. } ( { Tried on" in " ".join(state["game"]["pgn"].split())
    assert state["chat"][0]["answer"]["text"].startswith("3. Ba6 was a blunder.")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"format": 2, "moves": 0}, "needs a later chesseval"),
        ({"moves": [{"after": 0, "move": "e2e5"}]}, "illegal uci"),
        ({"cursor": 99}, "cannot be read"),
        ({"chat": 3}, "Expected `array`"),
    ],
)
def test_a_file_that_cannot_be_read_is_named_and_left_alone(serve, folder, change, reason):
    content = json.dumps(json.loads(FORMAT_1.read_text("utf-8")) | change)
    (folder / "old.json").write_text(content)
    state = serve().move("e4")
    assert ["old.json" in state["notices"][-1], reason in state["notices"][-1]] == [True, True]
    assert (folder / "old.json").read_text() == content


def test_a_game_that_cannot_be_saved_says_so_and_goes_on(serve, folder):
    folder.rmdir()
    folder.write_text("a file in its place")
    state = serve().move("e4")
    assert (sans(state)[0], state["notices"][-1][:22]) == ("e4", "This game is not saved")
