import pytest

from chesseval import ChessevalError, ProviderError, Session, Tracker
from tests.support.wire import Fail, Say


@pytest.fixture
def spec(server):
    """Each reply costs $0.002, and could cost over $0.01."""
    return server.spec("compat", "price_in=10", "price_out=50", "max_tokens=100", "retries=0")


def test_a_request_is_bought_once_for_each_trial(tmp_path, server, spec):
    with Session(tmp_path) as session:
        assert session.spent == (0, 0)
        attempts = [session.ask(spec, "Your move.", trial=trial) for trial in (1, 1, 2)]
    assert [attempt.calls[0].cached for attempt in attempts] == [False, True, False]
    assert session.spent == (pytest.approx(0.004), 0)


def test_calls_without_a_price_or_a_reply_cost_an_unknown_amount(tmp_path, server, spec):
    server.script(Say(), Say(cut="clean"))
    with Session(tmp_path) as session:
        session.ask(server.spec(), "Your move.")
        with pytest.raises(ProviderError):
            session.ask(spec, "Yours again.")
        assert session.spent == (0, 2)


def test_a_fatal_failure_ends_only_its_request(tmp_path, server, spec):
    server.script(Fail(401), Say())
    with Session(tmp_path) as session:
        with pytest.raises(ChessevalError, match="401"):
            session.ask(spec, "Your move.")
        assert session.ask(spec, "Your move.").answer == "e1e8"


def test_the_budget_holds_however_often_it_is_tried(tmp_path, server, spec):
    with Session(tmp_path, budget=0.012) as session:
        session.ask(spec, "Your move.")
        for trial in (2, 3):
            with pytest.raises(ChessevalError, match="budget"):
                session.ask(spec, "Your move.", trial=trial)
        assert session.ask("random", "Your move.").answer
    assert len(server.requests) == 1


def test_a_closed_session_sends_nothing(tmp_path, server, spec):
    with Session(tmp_path) as session:
        session.ask("random", "Your move.")
        session.close()
        with pytest.raises(ChessevalError, match="over"):
            session.ask(spec, "Your move.")
    assert server.requests == []


def test_a_tracker_counts_a_requests_calls_and_stops_it(tmp_path, server):
    spec, tracker = server.spec("compat", "price_in=10", "price_out=50", "retries=0"), Tracker()
    with Session(tmp_path) as session:
        server.script(Say(), Say(cut="clean"), Say())
        session.ask(spec, "One?", tracker=tracker)
        with pytest.raises(ChessevalError):
            session.ask(spec, "Two?", tracker=tracker)
        assert (tracker.usd, tracker.unpriced) == session.spent == (pytest.approx(0.002), 1)
        tracker.stop()
        with pytest.raises(ChessevalError, match="stopped"):
            session.ask(spec, "Three?", tracker=tracker)
        assert session.ask(spec, "Four?").text
        assert len(server.requests) == 3
        assert session.worst_case(spec, "Five?") == pytest.approx(8192 * 50e-6, rel=0.05)
