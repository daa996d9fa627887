import re
import shutil
from xml.etree import ElementTree

import pytest

from tests.support.server import Server
from tests.support.wire import Fail, Say

STRICT, PAIRED = "--chess-gate=strict", "--chess-gate=paired"


SEQUENTIAL = "--chess-gate=sequential"
both_ways = pytest.mark.parametrize("workers", ["-n0", "-n2"])


def knows(server, right, failing=(), served="m1", slow=()):
    """Make the model right on these questions only."""

    def respond(request):
        number = int(re.search(r"Question (\d+)", request.text)[1])
        return (
            Fail(400)
            if number in failing
            else Say(
                f"FINAL ANSWER: e1e{8 if number in right else 2}",
                delay=1.5 * (number in slow),
                chunk={"model": served},
            )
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
    assert session.out.count("%]") == 1
    knows(server, range(4, 21))
    assert run(STRICT).code == 1
    session = run(PAIRED)
    assert session.code == 0
    assert "4 lost, 1 gained, 30 of 30 baselines compared; -10.0 points, p = 0.19" in session.out
    assert run(PAIRED, "--chess-gate-level=0.2").code == 1
    assert run(PAIRED, "--chess-gate-level=0.2", "--chess-gate-drop=11").code == 0


def test_update_keeps_what_was_not_asked(run, bench, server):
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
    *_, of_the_gate, of_pytest = filter(None, second.out.splitlines())
    assert "wholly from the store: 30 of 30 attempts came from the cache" in of_the_gate
    assert re.search("1 passed, .*1 gate answered wholly from the store", of_pytest)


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


def asked_since(server, start):
    return sorted(int(re.search(r"Question (\d+)", r.text)[1]) for r in server.requests[start:])


@both_ways
def test_a_gate_is_a_test_in_junit_and_lf_reruns_what_it_lost(run, bench, server, workers):
    knows(server, range(3, 21))
    session = run(STRICT, workers, "--junitxml=j.xml")
    suite = ElementTree.parse(bench.folder / "j.xml").find("testsuite")
    assert (session.code, suite.get("tests"), suite.get("failures")) == (1, "31", "4")
    assert " 4 failed, " in session.out.splitlines()[-1]
    gate = suite.find("testcase[@name='gate[m-toy]']/failure")
    assert gate.get("message").startswith("strict: 3 lost, 1 gained")
    assert "lost q002: was correct (e1e8), now wrong (e1e2)" in gate.text
    knows(server, range(20))
    start = len(server.requests)
    session = run(STRICT, workers, "--lf")
    assert (session.code, asked_since(server, start)) == (0, [0, 1, 2])
    assert "0 lost, 1 gained, 30 of 30 baselines compared" in session.out


@both_ways
def test_strict_gate_honours_x_and_lf_asks_what_it_never_reached(run, server, workers):
    knows(server, [])
    start = len(server.requests)
    assert run(STRICT, "-x", workers).code != 0
    assert len(server.requests) - start < 20
    knows(server, range(20))
    session = run(STRICT, "--lf")
    assert (session.code, "30 of 30 baselines compared" in session.out) == (0, True)


def test_a_retry_does_not_clear_a_real_drop(run, server):
    knows(server, range(8), failing=[29])
    assert "incomplete: 29 of 30 attempts answered; 12 lost" in run(PAIRED).out
    knows(server, range(18))  # Most of the lost come right by luck.
    session = run(PAIRED, "--lf")
    assert session.code == 1
    assert "12 lost, 0 gained, 30 of 30" in session.out
    assert "so the first answers count" in session.out
    knows(server, range(20))
    assert run(PAIRED, "--lf").code == 0


def test_a_gate_that_cannot_fail_is_no_pass(run):
    for options, reason in [
        ([PAIRED, "-k", "q000 or q001 or q02"], "only 2 groups that can lose"),
        ([SEQUENTIAL, "-k", "q000 or q001 or q002 or q003 or q004"], "only 5 groups"),
        ([PAIRED, "--chess-gate-drop=70"], "less than the least drop to lose"),
    ]:
        session = run(*options)
        assert (session.code, reason in session.out) == (1, True)
    session = run(STRICT, "-k", "q02")
    assert "SKIPPED m on toy" in session.out
    assert "passed" not in session.out.splitlines()[-1]


def test_items_that_vanish_fail_the_gate_until_the_baseline_is_updated(run, bench):
    bench.toy(12)
    session = run(STRICT, "-k", "q00")
    assert session.code == 1
    assert "the suite has no item for 18 of 30 baselines" in session.out
    assert "and removed 18 whose items are gone" in run("--snapshot-update", "-k", "q00").out
    assert "12 of 12 baselines compared" in run(STRICT).out


@both_ways
def test_a_recording_that_lacks_replies_fails_the_gate(bench, workers):
    def record(name, ids):
        lines = (f'{{"item": "{item}", "response": "FINAL ANSWER: e1e8"}}\n' for item in ids)
        bench.write(name, "".join(lines))

    models, ids = ["replay/a.jsonl,name=a", "replay/b.jsonl,name=b"], ["q000", "q001", "q002"]
    bench.toy(3)
    record("a.jsonl", ids)
    record("b.jsonl", ids)
    bench.run("--snapshot-update", models=models)
    record("a.jsonl", ids[:1])
    record("b.jsonl", ["other"])
    out = bench.run(STRICT, workers, models=models).out
    assert "FAILED a on toy: strict: 2 of 3 baselines could not be asked" in out
    assert "FAILED b on toy: strict: 3 of 3 baselines could not be asked" in out
    assert bench.run(STRICT, "-k", "q000", models=models[:1]).code == 0


def test_an_edit_of_the_accepted_answers_is_a_change_of_the_key(bench, server):
    command = ["run", "--tasks=t.csv", "--model", server.spec(), "--no-cache"]
    bench.write("t.csv", "id,question,answer,form\nq,Say it,e1e8,text\n")
    bench.cli(*command, "--snapshot-update")
    first = bench.summary()["run"]["id"]
    bench.write("t.csv", "id,question,answer,form,accepted\nq,Say it,e1e8,text,maybe\n")
    server.respond = lambda request: Say("FINAL ANSWER: maybe")
    session = bench.cli(*command, "--gate=strict")
    assert (session.code, "its prompt or its key has changed" in session.out) == (1, True)
    assert bench.cli("compare", f"@{first}", f"@{bench.summary()['run']['id']}").code == 4


def test_no_baseline_is_of_two_models(run, bench, server):
    before, model = run.path.read_text(), server.spec("compat", "name=m")
    knows(server, range(30), served="m2")
    session = run("--snapshot-update", "-k", "q00")
    assert "this run is of m2, and would leave 20 outcomes of m1" in session.out
    assert "m was served as m1 in its last run, and as m2 now" in session.out
    for option in ("--snapshot-update", STRICT):  # The store now has replies of both.
        session = bench.run(option, models=[model])
        assert (session.code, run.path.read_text()) == (1, before)
        assert "the replies are of 2 served models (m1, m2)" in session.out
    session = bench.run(STRICT, models=[f"{model},revision=2"])
    assert session.code == 0
    assert "the baseline is of m1, and this run of m2, revision=2" in session.out
    assert bench.run("--snapshot-update", models=[f"{model},revision=2"]).code == 0


def test_a_run_says_when_its_baselines_go_unused(run):
    session = run("--chess-gate-drop=5")
    assert "There are baselines for this run, but no gate" in session.out
    assert "--chess-gate-drop has no effect without a paired or sequential gate" in session.out


@both_ways
def test_floor_needs_no_baseline(bench, server, workers):
    bench.toy(10)
    knows(server, range(7))
    session = bench.run("--chess-gate-floor=71%", workers, models=[server.spec()])
    assert (session.code, "floor: 7/10 correct (70%) misses 71%" in session.out) == (1, True)
    assert bench.run("--chess-gate-floor=70", models=[server.spec()]).code == 0


def test_gate_goes_by_any_score(bench, server):
    """No answer is ever right here. The score is the distance from the eighth rank."""
    bench.toy(12)
    conftest = bench.folder / "conftest.py"
    scored = """
    score_types = {"distance": chesseval.Score("lower", "ranks", optional=True)}

    def grade(self, attempt):
        scores = {"distance": 8.5 - int(attempt.answer[-1])} if attempt.answer else {}
        return Verdict(Outcome.WRONG, attempt.answer, scores=scores)


@chesseval"""
    conftest.write_text(conftest.read_text().replace("\n\n@chesseval", scored))

    def run(text, *options):
        server.respond = lambda request: Say(text)
        options = ("--chess-no-cache", "--chess-metric=distance", *options)
        return bench.run(*options, models=[server.spec()])

    run("FINAL ANSWER: e1e5", "--snapshot-update")
    assert run("FINAL ANSWER: e1e6", STRICT, "--chess-gate-floor=2.5").code == 0
    session = run("FINAL ANSWER: e1e4", PAIRED, "--chess-gate-floor=4", "-n2")
    assert session.code == 1
    assert "+1.0 ranks of distance, p = 0.00024" in session.out
    assert "a mean distance of 4.5 ranks, on 12 of 12 attempts, misses 4 ranks" in session.out
    assert "was wrong (e1e5) with distance 3.5, now wrong (e1e4) with distance 4.5" in session.out
    assert run("FINAL ANSWER: e1e4", PAIRED, "--chess-gate-drop=2").code == 0
    session = run("I resign.", SEQUENTIAL, "--chess-gate-drop=500")
    assert (session.code, "with no distance" in session.out) == (1, True)
    asked = len(server.requests)
    session = run("", STRICT, "--chess-metric=distanse")
    assert (session.code, len(server.requests)) == (4, asked)
    assert "Did you mean 'distance'?" in session.out


def test_sequential_gate_stops_paying_once_it_knows(bench, server):
    def run(*options):
        start = len(server.requests)
        spec = server.spec("compat", "name=m", "concurrency=64")
        session = bench.run("--chess-no-cache", "-q", *options, models=[spec])
        return session, asked_since(server, start)

    bench.toy(200)
    knows(server, range(200))
    run("--snapshot-update")
    knows(server, range(0, 200, 2))
    alone, asked = run(SEQUENTIAL)
    [verdict] = re.findall(r"FAILED m on toy: .* a drop was shown after \d+ of 200 .*", alone.out)
    assert (alone.code, len(asked) < 30, len(alone.results)) == (1, True, len(asked))
    # One slow reply holds up the decision, and must hold up the other workers' calls too.
    first = int(re.search(r"Question (\d+)", server.requests[200].text)[1])
    knows(server, range(0, 200, 2), slow=[first])
    spread, asked = run(SEQUENTIAL, "-n2")
    assert (verdict in spread.out, len(asked) < 40) == (True, True)
    knows(server, range(200))
    session, asked = run(SEQUENTIAL, "--chess-gate-drop=20")
    assert (session.code, len(asked) < 50) == (0, True)
    assert "the least drop was excluded after" in session.out
    session, asked = run(SEQUENTIAL, "--chess-snapshots=elsewhere")
    assert (session.code, len(asked) < 15) == (1, True)
    knows(server, range(200), failing=[first])
    session, _ = run(SEQUENTIAL, "--chess-gate-drop=20")
    assert "FAILED m on toy: sequential: incomplete" in session.out


def test_lf_never_judges_only_the_last_failures(run, bench, server):
    knows(server, range(3, 20))
    assert run(STRICT).code == 1
    knows(server, range(3))  # The next weights mend those three, and break all the others.
    session = bench.run(STRICT, "--lf", models=[server.spec("compat", "name=m", "revision=2")])
    assert (session.code, "--lf left 3 of 30 attempts" in session.out) == (1, True)
    knows(server, range(20))
    bench.write("test_flaky.py", "import sys\n\ndef test_flaky():\n    assert '--lf' in sys.argv\n")
    assert "PASSED m on toy" in run(STRICT).out
    assert run(STRICT, "--lf").code == 0
    knows(server, [0], failing=[0])
    run()
    knows(server, [0])
    assert "--lf left 1 of 30 attempts" in run(STRICT, "--lf").out
