import json
from contextlib import closing

import pytest
from scipy.stats import binomtest

from tests.report.command import command, question
from tests.support.bench import BENCHMARKS, Bench
from tests.support.server import Server
from tests.support.wire import Fail, Say


def respond(request):
    """Of 60 questions, only the weak model has 0 and 1, and only the strong one 30 to 49."""
    number, model = question(request), request.body["model"]
    if model == "flaky" and number < 3:
        return Fail(400)
    right = number < 30 if model == "weak" else 2 <= number < 50
    return Say() if right else Say(f"FINAL ANSWER: \x1b[2J{model}")


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    """Two runs: weak and flaky on part of the suite, and then weak and strong on all of it."""
    with Server() as server, closing(Bench(tmp_path_factory.mktemp("compare"))) as bench:
        server.respond, bench.env["TOY_KEY"] = respond, "sk-toy-0123456789"
        weak = server.spec("compat", "name=weak", "price_in=1", "price_out=10", model="weak")
        flaky = server.spec("compat", "name=lab/flaky@2026", model="flaky")
        bench.toy(60).run("-k", "not q05", models=[weak, flaky])
        bench.run(models=[weak, server.spec("compat", "name=strong", model="strong")])
    return bench.folder / "results"


def test_paired_difference_flips_and_cost(results):
    [found] = command(results, "compare", "weak", "strong", "--json").json["comparisons"]
    total = found["total"]
    assert [total[key] for key in ("pairs", "a", "b", "only_a", "only_b")] == [60, 30, 48, 2, 20]
    assert total["p_value"] == pytest.approx(binomtest(2, 22).pvalue)
    assert total["difference"]["value"] == pytest.approx(0.3)
    assert found["categories"]["Mates"]["adjusted_p_value"] == pytest.approx(
        2 * binomtest(1, 11).pvalue
    )
    assert found["a"]["usd_per_correct"] == pytest.approx(60 * 0.0003 / 30)
    assert (found["b"]["cost_usd"], found["b"]["usd_per_correct"]) == (None, None)
    assert (len(found["flips"]), found["left_out"]) == (22, {})


def test_text_says_who_is_ahead_and_keeps_answers_harmless(results):
    text = command(results, "compare", "weak", "strong").out
    assert "B - A in percentage points: +30.0 (+15.3 to +42.7)" in text
    assert "B is ahead by more than chance explains (exact two-sided p = 0.0001)" in text
    assert "A: 30/60 correct, 50.0% (37.7-62.3); $0.0180, $0.0006 a right answer" in text
    assert "B: 48/60 correct, 80.0% (68.2-88.2); cost unknown" in text
    assert r'q000: A "e1e8"; B "\x1b[2Jstrong"' in text
    assert "and 10 more" in text
    assert max(map(len, text.splitlines())) <= 80
    assert "q049" in command(results, "compare", "weak", "strong", "--detailed").out


def test_what_has_no_pair_is_counted_aloud(results):
    text = command(results, "compare", "lab/flaky@2026", "strong").prose
    assert "47 attempts answered by both" in text
    assert "left out: 3 in error in A, 10 only in B" in text
    assert "INCOMPLETE: A lacks answers" in text
    assert "A: 47/47 correct;" in text
    assert "too close to call" in text


def test_runs_are_matched_by_model_and_a_cached_rerun_is_no_evidence(results):
    runs = command(results, "report", "--list", "--json").json["runs"]
    first, second = (run["id"] for run in runs)
    text = command(results, "compare", first, second).prose
    assert "in 50 pairs both sides are one stored reply" in text
    assert "not compared: A's lab/flaky@2026 on toy not compared: B's strong on toy" in text
    assert "50 attempts answered" in command(results, "compare", f"weak@{first}", "strong").out


@pytest.mark.parametrize(
    ("a", "message"),
    [
        ("waek", "Did you mean 'weak'?"),
        ("strong", "A and B are the same results"),
        ("weak@tyo", "Did you mean 'toy'?"),
        ("weak@effort=high", "no results match 'weak@effort=high'. Their settings are model=weak"),
        ("weak@20", "2 runs match '20'"),
    ],
)
def test_bad_selector_gets_one_line(results, a, message):
    output = command(results, "compare", a, "strong")
    assert (output.code, output.out, len(output.err.splitlines())) == (4, "", 1)
    assert message in output.err


def test_variants_and_scorings(data, bench):
    line = {"item": "short_tactics_theme_backRankMate_0022", "response": "FINAL ANSWER: Re8+"}
    bench.write("r.jsonl", json.dumps(line))
    run = (BENCHMARKS / "test_chessqa.py", "--chess-model=replay/r.jsonl,name=m")
    bench.run(*run)
    bench.run(*run, "--chess-context", "--chess-scoring=audited")
    results, sides = bench.folder / "results", ("m", "m@context=on")
    refused = command(results, "compare", *sides)
    assert refused.code == 4
    assert "A has the paper scoring and B the audited: choose one with --scoring" in refused.err
    text = command(results, "compare", *sides, "--scoring=audited").out
    assert "note: context is off in A and on in B" in text
    assert "A: 1/1 correct" in text
    assert "%" not in text
    assert "B: 0/1 correct" in command(results, "compare", *sides, "--scoring=paper").out
    apart = command(results, "report", "m").prose
    assert "as m@context=off@scoring=paper" in apart
    assert "as m@context=on@scoring=audited" in apart


def test_same_id_with_another_key_is_not_paired(bench):
    bench.toy().run(models=["random,name=before"])
    suite = (bench.folder / "conftest.py").read_text("utf-8")
    edited = suite.replace('.", "e1e8"', '!", "e1e8" if number else "e1e7"')
    bench.write("conftest.py", edited)
    bench.run(models=["random,name=after"])
    text = command(bench.folder / "results", "compare", "before", "after").prose
    assert "left out: 1 with the same id but another position or key" in text
    assert "the prompt differs in 3 pairs" in text
