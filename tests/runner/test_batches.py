import re
import signal
import time

import pytest
from aiohttp import web

from tests.support.batches import EXPIRED, BatchServer
from tests.support.wire import MAKERS, Fail, Say


@pytest.fixture
def server():
    with BatchServer() as server:
        server.respond = echo
        yield server


def echo(entry):
    return Say(f"FINAL ANSWER: q00{re.search(r'Question (.)', entry.text)[1]}")


@pytest.mark.parametrize("provider", MAKERS)
def test_half_price_and_failed_or_expired_entries_are_asked_again(bench, server, provider):
    server.gate.set()
    server.respond = lambda entry: {1: Fail(500), 3: EXPIRED}.get(entry.number) or echo(entry)
    session = bench.toy(6).run(
        "--chess-batch", "--chess-concurrency=2", models=[server.spec(provider)]
    )
    assert (session.code, server.requests) == (0, [])
    assert [result["answer"] for result in session.results] == list(session.outcomes)
    assert (len(server.batches[0][1]), len(server.entries)) == (6, 8)
    streamed = bench.run("--chess-trials=2", "-k", "q000", models=[server.spec(provider)]).results
    assert [result["cached"] for result in streamed] == [True, False]
    assert streamed[0]["cost_usd"] == pytest.approx(streamed[1]["cost_usd"] / 2)


@pytest.mark.parametrize(
    ("provider", "end", "options"),
    [
        ("anthropic", signal.SIGKILL, ["--chess-batch"]),
        ("openai", signal.SIGINT, ["--chess-batch", "-n2"]),
        ("google", signal.SIGKILL, []),
    ],
)
def test_restart_polls_and_never_submits_twice(bench, server, provider, end, options):
    model = f"--chess-model={server.spec(provider)}"
    process = bench.toy(6).start("--chess-batch", model)
    server.wait_until(lambda: server.polls)
    process.send_signal(end)
    bench.finish(process)
    server.gate.set()
    session = bench.run(*options, model, "-k", "not q005")
    assert (session.code, len(session.results)) == (0, 5)
    assert (len(server.batches), server.requests, bench.stored()) == (1, [], 6)
    assert bench.summary()["spending"][0]["paid"]["replies"] == 6


def test_batch_that_cannot_be_polled_stays_stored(bench, server):
    server.gate.set()
    server.refuse_polls = web.HTTPNotFound
    options = ["--chess-batch", f"--chess-model={server.spec('openai')}"]
    session = bench.toy().run(*options)
    assert session.code == 1
    assert "cannot poll batch 0" in session.out
    server.refuse_polls = None
    assert (bench.run(*options).code, len(server.batches)) == (0, 1)


def test_budget_holds_for_batches(bench, server):
    server.gate.set()
    spec = server.spec("openai", "price_in=0", "price_out=10000", "max_tokens=20")
    session = bench.toy(9).run("--chess-batch", "--chess-budget=0.45", models=[spec])
    assert (session.code, len(server.entries)) == (1, 4)


def test_provider_without_batches_is_refused_and_a_free_one_runs(bench, server):
    session = bench.toy().run("--chess-batch", models=[server.spec()])
    assert (session.code, server.requests) == (4, [])
    assert bench.run("--chess-batch").code == 0


def test_batch_that_openais_queue_cannot_hold_is_split(bench, server):
    server.gate.set()
    server.queue_limit = 3
    session = bench.toy(9).run("--chess-batch", models=[server.spec("openai", "patience=0.1")])
    assert (session.code, len(server.entries), bench.stored()) == (0, 9, 9)


def test_budget_counts_the_batches_that_earlier_runs_left_waiting(bench, server):
    spec = server.spec("openai", "price_in=0", "price_out=10000", "max_tokens=20")
    options = ["--chess-batch", "--chess-budget=0.45", f"--chess-model={spec}"]
    for selection in ("mates", "forks"):  # The second run wants none of the waiting replies.
        polls = server.polls
        process = bench.toy(9).start(*options, "-k", selection)
        server.wait_until(lambda: server.polls > polls + 1)  # noqa: B023
        process.send_signal(signal.SIGINT)
        assert "4 calls in a batch" in bench.finish(process).out
    assert len(server.entries) == 4
    server.gate.set()
    assert (bench.run(*options).code, len(server.entries), bench.stored()) == (1, 4, 4)


@pytest.mark.parametrize("first", ["live", "batch"])
def test_batch_and_live_run_on_one_folder_buy_nothing_twice(bench, server, first):
    server.respond = lambda request: Say(hold=True)
    model = f"--chess-model={server.spec('anthropic')}"
    live, batch = [model], [model, "--chess-batch"]
    earlier, later = (live, batch) if first == "live" else (batch, live)
    processes = [bench.toy().start(*earlier)]
    server.wait_until(lambda: len(server.requests + server.entries) == 4)
    processes.append(bench.start(*later))
    server.wait_until(lambda: len(list(bench.folder.glob("results/runs/*"))) == 2)
    time.sleep(1)
    server.gate.set()
    assert [bench.finish(process).code for process in processes] == [0, 0]
    assert len(server.requests + server.entries) == 4


def test_geminis_batch_has_extra_body_in_each_entry(bench, server):
    server.gate.set()
    spec = server.spec("google", 'extra_body={"generationConfig": {"topK": 7}, "oddField": 1}')
    session = bench.toy(2).run("--chess-batch", models=[spec])
    assert [entry.body["generationConfig"]["topK"] for entry in server.entries] == [7, 7]
    assert "oddField was not sent" in session.out
