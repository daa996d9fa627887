"""A reply that was stored is never lost and never bought again."""

import os
import signal
import sqlite3
import time
from contextlib import closing

import pytest

from tests.support.wire import Fail, Say


@pytest.fixture
def options(server):
    return [
        f"--chess-model={server.spec('compat', 'price_in=1000', 'price_out=0')}",
        "--chess-concurrency=5",
    ]


def start_and_hold(bench, server, options, answers):
    """Start a run, let so many calls be answered, and hold the next five in flight."""
    last = len(server.requests) + answers

    def respond(request):
        return Say(hold=request.number >= last)

    server.respond = respond
    process = bench.start(*options)
    server.wait_until(lambda: len(server.requests) == last + 5)
    return process


def test_killed_twice_and_then_carried_on(bench, server, options):
    bench.toy(40)
    for stored in (10, 20):
        process = start_and_hold(bench, server, options, 10)
        process.kill()
        process.communicate()
        assert bench.stored() == stored
    assert "running, or killed" in bench.cli("report").out
    server.gate.set()
    session = bench.run(*options)
    assert (session.code, len(server.requests)) == (0, 40 + 2 * 5)
    assert sum(result["cached"] for result in session.results) == 20
    assert "paid now  $2.00 for 20 replies" in session.out
    assert "reused    $2.00 for 20 replies" in session.out
    assert "4,000 in, 800 out" in session.out
    assert "10 calls in doubt" in session.out
    seconds = sum(result["latency_s"] for result in session.results)
    assert bench.summary()["spending"][0]["seconds"] == pytest.approx(seconds)
    assert bench.cli("report", "--list").out.count(": killed") == 2


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_ctrl_c_stops_sending_and_keeps_the_calls_in_flight(bench, server, options, workers):
    process = start_and_hold(bench.toy(40), server, [*options, workers], 10)
    os.killpg(process.pid, signal.SIGINT)
    next(line for line in process.stdout if "waiting to store 5 calls" in line)
    server.gate.set()
    assert bench.finish(process).code == 2
    assert (len(server.requests), bench.stored()) == (15, 15)
    assert bench.summary()["spending"][0]["paid"]["replies"] == 15
    assert bench.run(*options).code == 0
    assert len(server.requests) == 40


@pytest.mark.parametrize(("name", "workers"), [("SIGTERM", "-n2"), ("SIGHUP", "-n0")])
def test_other_endings_drain_as_ctrl_c_does_however_often(bench, server, options, name, workers):
    ending = getattr(signal, name)
    ignored = signal.signal(ending, signal.SIG_DFL)  # As under nohup, which a child inherits.
    process = start_and_hold(bench.toy(40), server, [*options, workers], 10)
    signal.signal(ending, ignored)
    os.killpg(process.pid, ending)
    next(line for line in process.stdout if "waiting to store 5 calls" in line)
    process.send_signal(ending)
    server.gate.set()
    assert (bench.finish(process).code, bench.stored(), len(server.requests)) == (2, 15, 15)


def test_ctrl_c_that_also_ends_the_reader_of_the_output_keeps_the_calls(bench, server, options):
    process = start_and_hold(bench.toy(40), server, options, 10)
    process.stdout.close()
    os.killpg(process.pid, signal.SIGINT)
    time.sleep(2)  # Until it has tried to say that it is waiting.
    server.gate.set()
    process.wait(60)
    assert (bench.stored(), bench.summary()["run"]["status"]) == (15, "stopped")


def test_reply_is_stored_before_it_is_priced(bench, server):
    crash = "import os, genai_prices\ngenai_prices.calc_price = lambda *a, **k: os._exit(9)"
    bench.toy(1).write("crash.py", crash)
    models = [server.spec("anthropic")]
    assert (bench.run("-pcrash", models=models).code, bench.stored()) == (9, 1)
    [result] = bench.run(models=models).results
    assert (result["cached"], result["cost_usd"]) == (True, pytest.approx(0.0002))


def test_second_ctrl_c_abandons_them_and_says_so(bench, server, options):
    process = start_and_hold(bench.toy(40), server, options, 10)
    process.send_signal(signal.SIGINT)
    next(line for line in process.stdout if "waiting to store" in line)
    process.send_signal(signal.SIGINT)
    session = bench.finish(process)
    assert (session.code, bench.stored(), bench.stored("in_doubt")) == (2, 10, 5)
    assert "Traceback" not in session.out


def test_two_runs_share_a_folder_and_can_be_read_meanwhile(bench, server):
    server.script(Say(hold=True))
    runs = [bench.toy(30).start(f"--chess-model={server.spec(model=name)}") for name in "ab"]
    server.wait_until(lambda: server.in_flight == 60)
    assert bench.cli("report").code == 0
    with closing(sqlite3.connect(bench.folder / "results" / "store.sqlite")) as db:
        db.execute("BEGIN IMMEDIATE")
        server.gate.set()
        assert bench.cli("report").code == 0
        time.sleep(6)  # SQLite's default is to give up after 5 s.
    assert [bench.finish(run).code for run in runs] == [0, 0]
    assert bench.stored() == 60


def test_rerun_asks_only_for_the_errors(bench, server, options):
    server.respond = lambda request: Say(cut="clean" if "Question 2." in request.text else None)
    session = bench.toy(5).run(*options)
    assert "2 failed calls may have been billed" in session.out
    server.script(Say())
    session = bench.run(*options)
    assert (session.code, len(server.requests)) == (0, 4 + 2 + 1)
    assert "2 failed calls may have been billed" in session.out


def test_second_run_pays_nothing_and_needs_no_key(bench, server, options):
    bench.toy().run(*options, "--chess-trials=3")
    assert len(server.requests) == 12
    bench.env["TOY_KEY"] = ""
    session = bench.run(*options, "--chess-trials=3")
    assert (session.code, len(server.requests)) == (0, 12)
    assert "paid now  nothing" in session.out
    session = bench.run(*options, "--chess-trials=4")
    assert (session.code, session.out.count("no API key")) == (4, 1)


def test_no_cache_asks_afresh_and_keeps_the_old_replies(bench, server, options):
    bench.toy().run(*options)
    server.script(Say("FINAL ANSWER: a1a2"))
    assert set(bench.run(*options, "--chess-no-cache").outcomes.values()) == {"wrong"}
    assert bench.stored() == 8


def test_key_that_a_provider_echoes_is_not_stored(bench, server, options):
    key = os.environ["TOY_KEY"]
    server.script(Fail(400, {"error": {"message": f"bad {key}"}}), Say(f"FINAL ANSWER: {key}"))
    session = bench.toy().run(*options, "--junitxml=junit.xml")
    assert "bad [hidden]" in session.out
    files = [path for path in bench.folder.rglob("*") if path.is_file()]
    assert not [path for path in files if key.encode() in path.read_bytes()]


def test_replies_that_the_store_cannot_take_are_set_aside(bench, server, options):
    bench.toy(40).env["XDG_STATE_HOME"] = str(bench.folder / "state")
    process = start_and_hold(bench, server, options, 10)
    with closing(sqlite3.connect(bench.folder / "results" / "store.sqlite")) as db:
        full = "SELECT RAISE(FAIL, 'database or disk is full')"
        db.execute(f"CREATE TRIGGER no_room BEFORE UPDATE OF reply ON calls BEGIN {full}; END")
        server.gate.set()
        session = bench.finish(process)
        db.execute("DROP TRIGGER no_room")
    assert (session.code, bench.stored(), len(server.requests)) == (1, 10, 15)
    assert "disk is full" in session.out
    assert f"waits in {bench.folder / 'state'}" in session.out
    assert (bench.run(*options).code, len(server.requests)) == (0, 40)
    assert not list((bench.folder / "state").rglob("*.json"))
