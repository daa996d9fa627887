"""A quick cut of perf/faults.py: many faults in turn, on one folder."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from chesseval.runner.session import Session
from tests.support.bench import TOY_SUITE
from tests.support.faults import scenarios
from tests.support.faults.drill import Clean, Drill
from tests.support.faults.server import MALFORMED, FaultyServer, cut
from tests.support.wire import Say

pytestmark = pytest.mark.slow


def test_verdicts_equal_a_clean_runs_and_each_call_is_accounted_for(tmp_path):
    games = ["--chess-games=1", "--chess-max-plies=8", "--chess-prompt=arena"]
    size = {"items": 16, "games": [*games, "--chess-opponent=random", "--chess-analysis-depth=0"]}
    with FaultyServer() as server:
        first = Drill(tmp_path / "clean", server, ["openai", "compat"], **size)
        first.until_finished()
        clean = Clean(first.verdicts(), first.requests())
        drill = Drill(tmp_path / "faulty", server, ["openai", "compat"], 1, clean, **size)
        faults = [*scenarios.SERVER_ERRORS, cut("clean"), cut("reset"), *MALFORMED.values()]
        scenarios.at_random(faults, 0.25, drill)
        drill.kill(drill.start_and_wait(20))
        row = drill.settle()
    assert all(row)


def test_two_runs_that_ask_the_same_thing_at_once_pay_once(tmp_path, server):
    server.script(Say(delay=0.5))
    with Session(tmp_path) as one, Session(tmp_path) as other, ThreadPoolExecutor() as pool:
        attempts = list(pool.map(lambda run: run.ask(server.spec(), "Your move."), [one, other]))
    assert sorted(attempt.calls[0].cached for attempt in attempts) == [False, True]
    assert len(server.requests) == 1


def test_run_takes_over_the_calls_of_one_that_is_killed_meanwhile(bench, server):
    server.script(*[Say(hold=True)] * 2, Say())
    model = f"--chess-model={server.spec()}"
    doomed = bench.toy(3).start(model, "-k", "not q002")
    server.wait_until(lambda: server.in_flight == 2)
    survivor = bench.start(model)
    server.wait_until(lambda: server.answered == 1)
    assert len(server.requests) == 3
    doomed.kill()
    session = bench.finish(survivor)
    assert (session.code, len(server.requests)) == (0, 5)
    assert "2 calls in doubt" in session.out


SECOND_CTRL_C = """
import signal

def pytest_keyboard_interrupt():
    signal.raise_signal(signal.SIGINT)
"""


def test_second_ctrl_c_on_the_heels_of_the_first_still_records_the_run(bench, server):
    server.script(Say(), Say(hold=True))
    bench.toy().write("conftest.py", TOY_SUITE + SECOND_CTRL_C)
    process = bench.start(f"--chess-model={server.spec()}")
    server.wait_until(lambda: server.in_flight == 3 and bench.stored() == 1)
    process.send_signal(signal.SIGINT)
    session = bench.finish(process)
    assert (session.code, "Traceback" in session.out) == (2, False)
    assert "3 calls in doubt" in session.out
