"""Many calls in flight, rate limits, and failures that end a run."""

import resource
import socket

import pytest

from tests.support.wire import Fail, Say


@pytest.mark.parametrize("provider", ["anthropic", "openai", "google"])
def test_hundreds_of_calls_in_flight_from_one_process(bench, server, provider):
    server.script(Say(hold=True))
    process = bench.toy(320).start(
        f"--chess-model={server.spec(provider)}", "--chess-concurrency=300"
    )
    server.wait_until(lambda: server.in_flight == 300)
    server.gate.set()
    assert "320/320 correct" in bench.finish(process).out
    assert server.most_in_flight == 300


def test_backs_off_under_429s_and_grows_again(bench, server):
    def respond(request):
        if server.answered < 40 and server.in_flight >= 4:
            return Fail(429, headers={})
        return Say(delay=0.05 if server.answered < 40 else 0.4)

    server.respond = respond
    session = bench.toy(160).run("--chess-concurrency=32", models=[server.spec()])
    assert set(session.outcomes.values()) == {"correct"}
    assert 0 < bench.stored("failed") < 80
    assert server.most_in_flight > 12


def test_low_limit_on_open_files_loses_no_reply(bench, server):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128))

    server.script(Say(delay=0.5))
    process = bench.toy(200).start(f"--chess-model={server.spec('anthropic')}", preexec_fn=limit)
    assert (bench.finish(process).code, len(server.requests), bench.stored()) == (0, 200, 200)
    assert bench.summary()["spending"][0]["paid"]["sources"] == {"computed": 200}


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (Fail(404), "unknown model"),
        (Fail(400), "the first 10 calls all failed"),
        (Fail(503), "100 calls in a row failed"),
    ],
)
def test_hopeless_run_stops_early_with_one_line(bench, server, failure, cause):
    server.script(failure)
    spec = server.spec("compat", "retries=0")
    session = bench.toy(1000).run("--chess-concurrency=4", models=[spec])
    assert (session.code, session.out.count(cause)) == (1, 1)
    assert len(server.requests) < 110
    assert "not run" in session.out


def test_server_that_is_not_there_stops_the_run(bench):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}/v1"
        session = bench.toy(1000).run(models=[f"ollama/x,base_url={url},retries=0"])
    assert session.code == 1
    assert f"calls all failed: cannot reach {url}" in session.out
    assert "may have been billed" not in session.out


def test_quick_rejections_of_some_items_do_not_stop_the_rest(bench, server):
    server.respond = lambda request: Fail(400) if request.number % 2 else Say(delay=0.5)
    assert len(bench.toy(60).run(models=[server.spec()]).results) == 60


def test_spent_quota_stops_and_the_same_command_resumes(bench, server):
    quota = Fail(429, {"error": {"code": "insufficient_quota", "message": "No credit."}})
    server.script(*[Say()] * 10, quota)
    options = ["--chess-concurrency=2", f"--chess-model={server.spec('openai')}"]
    session = bench.toy(100).run(*options)
    assert (session.code, session.out.count("No credit.")) == (1, 1)
    assert "the same command carries on" in session.out
    refused = len(server.requests) - 10
    assert refused <= 2
    server.script(Say())
    assert bench.run(*options).code == 0
    assert len(server.requests) == 100 + refused
