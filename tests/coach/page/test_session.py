"""Opponents, the chat and the bill, through the server."""

import pytest

from chesseval.coach.page.chat import STOPPED
from chesseval.coach.page.failures import BROKEN_OFF
from tests.coach.page.client import Refused, sans
from tests.support.wire import Fail, Say


@pytest.fixture
def tutor(priced):
    """A coach that makes one call for each question."""
    return f"{priced},engine=off,library=off,supervisor=words"


def test_a_model_is_told_why_its_move_is_illegal(serve, server, priced):
    client = serve(opponents=[priced])
    server.script(Say("FINAL ANSWER: Ke7"), Say("FINAL ANSWER: c5"))
    client.move("e4")
    state = client.settled()
    assert (sans(state), state["excuse"], state["spent"]) == (["e4", "c5"], "", "$0.0040")
    assert "That plays no legal move" in server.requests[1].text


def test_a_random_move_that_stands_in_is_named(serve, server, priced):
    client = serve(opponents=[priced])
    server.script(Say("I resign."), Say(""), Say("FINAL ANSWER: e5", stop="truncated"))
    client.move("e4")
    state = client.settled()
    assert state["excuse"].endswith(f"tokens), so {sans(state)[1]} was played for it at random.")
    assert [move["standsIn"] for move in state["game"]["moves"]] == [False, True]
    assert "A random move stood in." in state["game"]["pgn"]


def test_a_model_that_takes_choices_is_held_to_the_legal_moves(serve, server):
    client = serve(opponents=[server.spec("llamacpp")])
    server.script(Say("Nf6"))
    client.move("e4")
    assert sans(client.settled()) == ["e4", "Nf6"]
    assert "Nh6" in server.requests[0].body["grammar"]


def test_a_bad_key_is_no_random_move_and_no_end(serve, server, priced):
    client = serve(opponents=[priced])
    server.script(Fail(401), Say("FINAL ANSWER: e5"))
    client.move("e4")
    state = client.settled()
    assert (sans(state), state["legal"]) == (["e4"], [])
    assert "could not move" in state["failure"]
    client.act("retry")
    assert sans(client.settled()) == ["e4", "e5"]


def test_a_reply_to_a_move_that_was_taken_back_is_paid_but_not_played(serve, server, priced):
    client = serve(opponents=[priced])
    server.script(Say("FINAL ANSWER: e5", hold=True))
    client.move("e4")
    server.wait_until(lambda: server.in_flight)
    with pytest.raises(Refused, match="not your turn"):
        client.move("e5")
    state = client.act("undo")
    assert (state["isBusy"], state["thinking"]["opponent"]) == (True, False)
    server.gate.set()
    state = client.settled()
    assert (sans(state), state["spent"]) == ([], "$0.0020")


def test_a_stale_tab_cannot_move(serve):
    client = serve()
    fen = client.act("new_game", opponent=None, side="white")["game"]["fen"]
    client.move("e4")
    with pytest.raises(Refused, match="the position has changed"):
        client.act("move", text="e5", fen=fen)
    assert sans(client.move("e5")) == ["e4", "e5"]
    assert sans(client.act("undo")) == ["e4"]


def test_an_unknown_cost_is_never_nothing(serve, server):
    client = serve(server.spec("compat", "engine=off", "library=off", "supervisor=words"))
    assert client.answer("What is a gambit?")["cost"] == "an unknown amount (1 call)"
    assert client.state["spent"] == "an unknown amount (1 call)"


def test_a_broken_stream_is_on_the_bill_and_is_not_tried_again(serve, server):
    keys = "price_in=10", "price_out=50", "engine=off", "library=off", "supervisor=model"
    client = serve(server.spec("compat", *keys))
    server.script(Say("tutor"), Say(cut="clean"))
    assert client.answer("What is a gambit?").startswith("The coach could not answer: ")
    state = client.state
    assert state["spent"] == state["chat"][0]["cost"] == "$0.0020 and an unknown amount (1 call)"
    assert len(server.requests) == 2


def test_a_broken_connection_is_told_in_plain_words(serve, server, tutor, caplog):
    server.script(Say(cut="reset"))
    assert serve(tutor).answer("What is a gambit?") == f"The coach could not answer: {BROKEN_OFF}"
    assert "the stream broke: " in caplog.text


def test_a_silent_model_is_given_up_and_the_boards_answer_stays(serve, server, monkeypatch):
    monkeypatch.setattr("chesseval.coach.page.models.SILENCE", 0.2)
    client = serve()
    server.script(Say(hold=True))
    assert "silent for 0.2 s" in client.answer("Who is winning?")
    assert client.state["chat"][0]["preview"]["text"].startswith("Material is even.")


def test_stop_sends_no_further_call_and_buys_nothing_twice(serve, server):
    client = serve()
    server.script(Say("", tool=("check_move", {"move": "e4"}), hold=True), Say("Count the pieces."))
    client.ask("Who is winning?")
    server.wait_until(lambda: server.in_flight)
    assert client.act("stop")["thinking"]["coach"] is False
    server.gate.set()
    [exchange] = client.settled()["chat"]
    assert (exchange["error"], exchange["cost"], len(server.requests)) == (STOPPED, "$0.0020", 1)
    answer = client.answer("Who is winning?")
    assert (answer["added"], answer["cost"]) == ("Count the pieces.", "$0.0020")
    assert (client.state["spent"], len(server.requests)) == ("$0.0040", 2)


def test_a_stored_answer_is_not_bought_again(serve, tutor):
    assert serve(tutor).answer("What is a gambit?")["cost"] == "$0.0020"
    client = serve(tutor)
    assert client.answer("What is a gambit?")["cost"] == "nothing: it was stored"
    assert client.state["spent"] == "$0.00"


def test_the_game_goes_on_past_the_budget(serve, server, tutor):
    client = serve(tutor, budget=0.001)
    assert client.state["notices"][-1].startswith("The budget of $0.0010 is too small for one call")
    for _ in range(2):
        assert "the budget of $0.0010 is reached" in client.answer("What is a gambit?")
    client.move("e4")
    assert len(sans(client.settled())) == 2
    assert (server.requests, client.state["spent"]) == ([], "$0.00 of $0.0010")


def test_one_question_at_a_time_and_a_bounded_history(serve, server, tutor):
    client = serve(tutor)
    server.script(Say("A trade.", hold=True))
    client.ask("What is a gambit?")
    with pytest.raises(Refused, match="still on your last question"):
        client.ask("Well?")
    server.gate.set()
    client.settled()
    for number in range(9):
        client.answer(f"What is gambit {number}?")
    assert len(client.state["chat"]) == 10
    asked = [m["content"] for m in server.requests[-1].body["messages"] if m["role"] == "user"]
    assert asked == [f"What is gambit {number}?" for number in range(9)]
