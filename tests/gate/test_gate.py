import re
import shutil

import pytest

from tests.support.server import Server
from tests.support.wire import Fail, Say

STRICT, PAIRED = "--chess-gate=strict", "--chess-gate=paired"


def knows(server, right, failing=()):
    """Make the model right on these questions only."""

    def respond(request):
        number = int(re.search(r"Question (\d+)", request.text)[1])
        return (
            Fail(400)
            if number in failing
            else Say(f"FINAL ANSWER: e1e{8 if number in right else 2}")
        )

    server.respond = respond


@pytest.fixture
def run(bench, server):
    """Run a model called m afresh, whose baseline is right on 20 of 30 questions."""

    def run(*options):
        return bench.run("--chess-no-cache", *options, models=[server.spec("compat", "name=m")])

    bench.toy(30)
    knows(server, range(20))
    assert "UPDATED m on toy: recorded 30 outcomes" in run("--snapshot-update").out
    run.path = bench.folder / "snapshots" / "m" / "toy.ambr"
    return run


@pytest.mark.parametrize("options", [[STRICT], [PAIRED, "-n2"]])
def test_model_that_is_made_worse_fails_both_gates(run, server, options):
    assert run(*options).code == 0
    knows(server, range(10))
    session = run(*options)
    assert session.code == 1
    assert "lost q012: was correct (e1e8), now wrong (e1e2)" in session.out
    assert run(*options, "-k", "q00").code == 0


def test_gains_are_reported_and_noise_fails_only_the_strict_gate(run, server):
    knows(server, range(22))
    session = run(STRICT, "--chess-sample=15")
    assert session.code == 0
    assert "gained q021: was wrong (e1e2), now correct (e1e8)" in session.out
    knows(server, range(4, 21))
    assert run(STRICT).code == 1
    session = run(PAIRED)
    assert session.code == 0
    assert "4 lost, 1 gained, 30 of 30 baselines compared; -10.0 points, p = 0.19" in session.out
    assert run(PAIRED, "--chess-gate-level=0.2").code == 1
    assert run(PAIRED, "--chess-gate-level=0.2", "--chess-gate-drop=11").code == 0


def test_update_removes_nothing(run, bench, server):
    before = run.path.read_text()
    bench.run("--snapshot-update", "-n2", "--chess-sample=2")
    assert run.path.read_text() == before
    assert list(run.path.parent.iterdir()) == [run.path]
    assert (bench.folder / "snapshots" / "random" / "toy.ambr").read_text().count("# name: q") == 4
    knows(server, [], failing=[1])
    assert run("--snapshot-update", "-k", "q000 or q001").code == 1
    was, now = '"correct", "answer": "e1e8"', '"wrong", "answer": "e1e2"'
    assert run.path.read_text() == before.replace(was, now, 1)


def test_missing_baseline_or_incomplete_run_never_passes(run, bench, server):
    for options, reason in [
        (["--chess-trials=2"], "q000 trial 2: none was recorded"),
        (["--chess-snapshots=elsewhere"], "no baseline at"),
        (["--chess-scoring=audited"], "recorded with scoring=paper; this run has scoring=audited"),
        (["-k", "nothing"], "no benchmark item was graded"),
    ]:
        session = run(PAIRED, *options)
        assert session.code == 1
        assert reason in session.out
    knows(server, range(20), failing=[25])
    assert "incomplete: 29 of 30 attempts answered" in run(STRICT).out
    knows(server, range(20))
    suite = bench.folder / "conftest.py"
    suite.write_text(suite.read_text().replace('{number}."', '{number}?"'))
    assert "its prompt or its key has changed" in run(STRICT).out
    suite.unlink()
    bench.write("test_toy.py", "def test_unrelated(): pass")
    assert run(STRICT).code == 1


def test_baseline_is_independent_of_base_url_and_the_cache_is_named(run, bench):
    shutil.rmtree(bench.folder / "results")
    with Server() as other:
        knows(other, range(20))
        first, second = (
            bench.run(STRICT, models=[other.spec("compat", "name=m")]) for _ in range(2)
        )
    assert (first.code, second.code) == (0, 0)
    assert "from the cache" not in first.out
    assert "30 of 30 attempts came from the cache; --chess-no-cache asks" in second.out


def test_damaged_baseline_is_named_before_any_call(run, server):
    text = run.path.read_text()
    run.path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    assert run(STRICT).code == 0
    asked = len(server.requests)
    for damaged in (text[:-20], text + text.partition("\n")[2], text.replace("chesseval-1", "9")):
        run.path.write_text(damaged)
        session = run("--snapshot-update")
        assert (session.code, len(server.requests), run.path.read_text()) == (4, asked, damaged)
        assert "toy.ambr" in session.out
