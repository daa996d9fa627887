"""A damaged store is refused and left as it is, and its readable replies can be had."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest
from aiohttp import web

from chesseval import Settings
from chesseval.core.attempt import OWN_TESTS, Job
from chesseval.core.errors import ChessevalError, Stopped
from chesseval.core.messages import Request
from chesseval.core.registry import Registry
from chesseval.runner.broker import Broker
from chesseval.runner.session import Session
from chesseval.store import database
from chesseval.store.store import Store
from chesseval.store.unstored import unstored_files
from tests.support.batches import BatchServer
from tests.support.faults import damage
from tests.support.faults.drill import command
from tests.support.faults.server import answer
from tests.support.wire import Say

pytestmark = pytest.mark.slow

QUESTIONS = [f"Question {number}." for number in range(24)]


@pytest.fixture(autouse=True)
def _state_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


@pytest.fixture
def buy(server):
    """Ask the questions of a folder's store, and return the reasoning of each reply."""

    def buy(folder, questions=QUESTIONS):
        with Session(folder) as session:
            return [session.ask(server.spec(), question).reply.trace for question in questions]

    server.respond = lambda request: Say(thinking=answer(request).thinking)
    return buy


@pytest.fixture
def killed(tmp_path, server, buy):
    """A folder as a kill leaves it: twelve replies in the store, and twelve more in its log."""
    buy(tmp_path / "live", QUESTIONS[:12])
    with Session(tmp_path / "live") as session:
        for question in QUESTIONS[12:]:
            session.ask(server.spec(), question)
        return shutil.copytree(tmp_path / "live", tmp_path / "the results")


def zeroed(folder):
    """With the log still there, which a careless reader would fold into the file."""
    path = folder / "store.sqlite"
    path.write_bytes(bytes(path.stat().st_size))


def foreign(folder):
    for path in folder.glob("store.*"):
        path.unlink()
    with closing(sqlite3.connect(folder / "store.sqlite")) as db:
        db.execute("CREATE TABLE recipes (name)")


@pytest.mark.parametrize(
    ("spoil", "least", "most"),
    [
        (damage.truncated, 8, 23),
        (damage.emptied, 12, 23),
        (damage.overwritten, 24, 24),
        (damage.corrupt_page, 16, 23),
        (damage.lost_log, 12, 12),
        (zeroed, 12, 23),
        (foreign, 0, 0),
    ],
)
def test_refused_untouched_and_salvaged(killed, buy, server, tmp_path, spoil, least, most):
    traces = buy(shutil.copytree(killed, tmp_path / "sound"))
    spoil(killed)
    before = damage.files(killed)
    with pytest.raises(ChessevalError, match=f"`chesseval salvage '{killed}' NEW`"):
        buy(killed)
    command("report", "--dir", killed)
    code, out = command("salvage", killed, tmp_path / "new")
    assert (code, damage.files(killed), len(server.requests)) == (0, before, 24)
    assert buy(tmp_path / "new") == traces
    salvaged = 48 - len(server.requests)
    assert least <= salvaged <= most
    assert f"has {salvaged} replies" in out


def test_stale_log_is_not_folded_into_the_store(killed, buy, server, tmp_path):
    stale = (killed / "store.sqlite-wal").read_bytes()
    buy(killed, ["One more."])
    (killed / "store.sqlite-wal").write_bytes(stale)
    before = damage.files(killed)
    code, out = command("report", "--dir", killed)
    assert (code, damage.files(killed)) == (1, before)
    assert "it has 2 runs and 24 replies, but store.tally says 3 and 25" in out
    assert "has 25 replies" in command("salvage", killed, tmp_path / "new")[1]
    assert command("salvage", killed, tmp_path / "new")[0] == 4


def test_unreadable_reply_is_an_error_and_then_in_doubt(killed, buy, server, tmp_path):
    damage.corrupt_blob(killed)
    with pytest.raises(Stopped, match=r"a stored Reply cannot be read.*chesseval salvage"):
        buy(killed)
    assert "has 23 replies" in command("salvage", killed, tmp_path / "new")[1]
    buy(tmp_path / "new")
    assert len(server.requests) == 25
    assert "1 call in doubt" in command("report", "--dir", tmp_path / "new")[1]


def test_unreadable_record_is_one_line_and_an_analysis_is_made_again(killed):
    with closing(sqlite3.connect(killed / "store.sqlite")) as db, db:
        db.execute("UPDATE calls SET receipt = x'ff00'")
        db.execute("INSERT INTO analyses VALUES ('review', x'7b22')")
    code, out = command("report", "--dir", killed)
    assert (code, out.count("\n"), "a stored Receipt cannot be read" in out) == (1, 1, True)
    with closing(Store(killed)) as store:
        assert store.analysis("review") is None


def test_deleted_store_begins_again_and_deleted_runs_do_no_harm(killed, buy, server):
    damage.missing_runs(killed)
    buy(killed)
    (killed / "store.sqlite").unlink()
    buy(killed, QUESTIONS[:1])
    assert len(server.requests) == 25


@pytest.mark.parametrize("prepare", [damage.checkpoint, damage.files], ids=["no log", "a log"])
def test_folder_that_takes_no_index_is_still_read(killed, monkeypatch, prepare):
    """Root can write anywhere, so the refusal is staged. perf/faults.py has a read-only mount."""

    def connect(path, mode, connect=database._connect):
        refused = path.parent == killed and "immutable" not in mode
        return connect(killed / "nowhere" / path.name if refused else path, mode)

    prepare(killed)
    monkeypatch.setattr(database, "_connect", connect)
    code, out = command("report", "--dir", killed)
    assert (code, "for 12 replies" in out) == (0, True)


@contextmanager
def refusing(folder, column):
    with closing(sqlite3.connect(folder / "store.sqlite")) as db:
        full = "SELECT RAISE(FAIL, 'database or disk is full')"
        db.execute(f"CREATE TRIGGER no_room BEFORE UPDATE OF {column} ON calls BEGIN {full}; END")
        yield
        db.execute("DROP TRIGGER no_room")


def test_half_written_rescue_file_costs_only_its_own_reply(tmp_path, buy, server):
    Store(folder := tmp_path / "results").close()
    with refusing(folder, "reply"), Session(folder) as session:
        for question in QUESTIONS[:3]:
            with pytest.raises(Stopped, match="disk is full"):
                session.ask(server.spec(), question)
    cut = unstored_files(folder)[0]
    cut.write_bytes(cut.read_bytes()[:50])
    buy(folder, QUESTIONS[:3])
    assert (len(server.requests), unstored_files(folder)) == (4, [cut])
    assert "1 call in doubt" in command("report", "--dir", folder)[1]


def test_run_stops_while_there_is_room_for_the_reply_in_flight(tmp_path, server, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(total=10**9, free=100_000))
    server.script(Say(delay=0.6))
    with Broker(Registry(Settings(dir=tmp_path))) as broker:
        job = Job(OWN_TESTS, "test", broker.add_model(server.spec()), 1)
        assert broker.ask(job, Request.of("One."), 0).answer == "e1e8"
        with pytest.raises(Stopped, match=r"is nearly full: 0\.1 MB is left"):
            broker.ask(job, Request.of("Two."), 1)


@pytest.mark.parametrize("column", ["batch", "reply"])
def test_batch_that_the_store_cannot_take_is_set_aside(tmp_path, column):
    def ask_three():
        registry = Registry(Settings(dir=folder, batch=True))
        with Broker(registry) as broker, ThreadPoolExecutor() as pool:
            model = broker.add_model(server.spec("openai"))
            asks = [(Job(OWN_TESTS, q, model, 1), Request.of(q), 0) for q in QUESTIONS[:3]]
            answers = [pool.submit(broker.ask, *ask) for ask in asks]
        return {str(each.exception() or each.result().answer) for each in answers}

    Store(folder := tmp_path / "results").close()
    with BatchServer() as server:
        server.gate.set()
        with refusing(folder, column):
            [error] = ask_three()
        assert error.endswith("disk is full")
        if column == "reply":  # The provider keeps a batch's results only for a time.
            server.refuse_polls = web.HTTPNotFound
        assert (ask_three(), len(server.entries)) == ({"e1e8"}, 3)
