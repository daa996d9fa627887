from collections import Counter

import pytest

from tests.report.command import command, question
from tests.support.wire import Say


def test_trials_give_pass_at_k_and_do_not_narrow_the_interval(monkeypatch, bench, server):
    asked = Counter()

    def respond(request):
        number = question(request)
        asked[number] += 1
        return Say() if asked[number] <= number % 4 else Say("FINAL ANSWER: e1e2")

    server.respond = respond
    session = bench.toy(40).run("--chess-trials=3", models=[server.spec("compat", "name=m")])
    # Wilson's interval for 20 of 40, not for 60 of 120.
    assert "60/120 correct (50.0%, 95% interval 35.2-64.8, from 40 groups)" in session.out
    assert "of 40 items, 10 right in all 3 trials, 20 in some, 10 in none" in session.out
    assert "always or never right on 20/40 (50.0%, 95% interval 35.2-64.8)" in session.out
    assert "pass@3: 75.0%, 95% interval 59.8-85.8" in session.out
    [score] = bench.summary()["scores"]
    assert score["trials"]["pass_at"]["2"]["value"] == pytest.approx(2 / 3)
    assert score["categories"]["Mates"]["rate"] is None

    monkeypatch.chdir(bench.folder)  # Where the suite's conftest is.
    results, run = bench.folder / "results", bench.summary()["run"]["id"]
    for selector in (run, run[:11], run[-6:]):
        assert command(results, "report", selector, "--json").json["scores"] == [score]
    [by_name] = command(results, "report", "m@toy@trials=3", "--json").json
    assert (by_name["scores"], by_name["spending"]) == ([score], bench.summary()["spending"])
    assert "- pass@3: 75.0%" in command(results, "export", "--format=markdown").out
