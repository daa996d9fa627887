from contextlib import ExitStack

import pytest

from chesseval import Session
from chesseval.coach.page.models import model_choices
from chesseval.coach.page.server import PageServer
from chesseval.coach.page.state import PageState
from tests.coach.page.client import Client
from tests.site.conftest import browser  # noqa: F401


@pytest.fixture
def priced(server):
    """A model whose every reply, of 100 tokens in and 20 out, costs $0.002."""
    return server.spec("compat", "price_in=10", "price_out=50", "retries=0")


@pytest.fixture
def servers():
    """Closing it ends the servers that a test has started, as Ctrl-C does."""
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def serve(tmp_path, server, priced, servers):
    """Serve the real coach, around the loopback model, in this process."""

    def serve(model=f"{priced},engine=off,library=off", opponents=("random",), budget=None):
        session = servers.enter_context(Session(tmp_path / "calls", budget=budget))
        servers.callback(server.gate.set)  # A session waits for the calls that are held.
        state = PageState(session, model_choices(session, model, opponents), budget)
        return Client(servers.enter_context(PageServer(state)).url)

    return serve
