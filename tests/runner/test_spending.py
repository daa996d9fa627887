"""The budget and the estimate."""

import random
import re

import pytest

from tests.support.wire import Fail, Say

# A reply at the cap costs $0.01.
PRICED = ("price_in=0", "price_out=100", "max_tokens=100")


def paid(bench):
    return sum(spending["paid"]["usd"] for spending in bench.summary()["spending"])


@pytest.mark.parametrize("workers", ["-n0", "-n2"])
def test_budget_is_never_passed_with_hundreds_in_flight_and_resumes(bench, server, workers):
    rng = random.Random(0)
    server.respond = lambda request: Say(output_tokens=rng.randint(60, 100), hold=True)
    models = [f"--chess-model={server.spec('compat', *PRICED, model=name)}" for name in "ab"]
    process = bench.toy(200).start(*models, "--chess-budget=2.505", workers)
    server.wait_until(lambda: server.in_flight == 250)
    server.gate.set()
    session = bench.finish(process)
    assert (session.code, server.most_in_flight) == (1, 250)
    assert 2.495 < paid(bench) <= 2.505
    asked = len(server.requests)
    assert "is left, and the next call could cost $0.0100" in session.out
    assert sum(map(int, re.findall(r"(\d+) attempts? to ask", session.out))) == 400 - asked
    assert bench.run(*models, "--chess-budget=2.505").code == 0
    assert len(server.requests) == 400


def test_call_that_may_have_been_billed_counts_at_its_worst(bench, server):
    server.script(Fail(429), Fail(503), Say(cut="clean"))
    session = bench.toy(20).run("--chess-budget=0.055", models=[server.spec("compat", *PRICED)])
    assert (session.code, bench.stored("lost")) == (1, 5)


def test_listed_prices_bound_the_prompt_too(bench, server):
    server.script(Say(input_tokens=300, output_tokens=50))
    spec = server.spec("anthropic", "max_tokens=50")
    assert bench.toy(100).run("--chess-budget=0.01", models=[spec]).code == 1
    assert 0.005 < paid(bench) <= 0.01


def test_unknown_price_refuses_to_start_and_free_needs_none(bench, server):
    session = bench.toy().run("--chess-budget=5", models=[server.spec()])
    assert (session.code, server.requests) == (4, [])
    assert "price is unknown" in session.out
    assert bench.run("--chess-budget=0").code == 0


def estimate(bench, *options, **keywords):
    session = bench.run("--chess-estimate", *options, **keywords)
    assert session.code == 0
    return [float(usd) for usd in re.search(r"from \$([\d.]+) to \$([\d.]+)", session.out).groups()]


def test_estimate_goes_by_the_cap_and_then_by_task_type(bench, server):
    def respond(request):
        forks = int(re.search(r"Question (\d+)", request.text)[1]) % 2
        return Say(output_tokens=(2, 20)[forks])

    server.respond = respond
    models = [server.spec("openai", *PRICED)]
    bench.toy(100).env["TOY_KEY"] = ""
    assert estimate(bench, models=models) == [0, 1]
    assert not (bench.folder / "results").exists()
    del bench.env["TOY_KEY"]
    bench.run("--chess-sample=5", models=models)
    cheap, dear = (estimate(bench, "-k", kind, "-n1", models=models) for kind in ("mates", "forks"))
    assert cheap[0] < 45 * 0.0002 < cheap[1] < dear[0] < 45 * 0.002 < dear[1] < 0.45
    batched = estimate(bench, "-k", "forks", "--chess-batch", models=models)
    assert batched == pytest.approx([usd / 2 for usd in dear], abs=1e-4)
    assert len(server.requests) == 10


def test_borrowed_tokens_are_fitted_to_the_models_own_cap(bench, server):
    server.script(Say(stop="truncated"), Say(output_tokens=20))
    bench.toy(2).run(models=[server.spec("compat", "max_tokens=100")])
    keys = ("price_in=0", "price_out=10000")  # A cent a token.
    models = [server.spec("compat", *keys, f"max_tokens={cap}", model="new") for cap in (500, 50)]
    out = bench.run("--chess-estimate", models=models).out
    assert "max_tokens=500 on toy: about $2.20" in out  # 20, and 100 with a quarter of 400 more.
    assert "max_tokens=50 on toy: about $0.7000" in out  # 20, and 50.


def test_estimate_never_calls_an_unknown_price_zero(bench, server):
    out = bench.toy().run("--chess-estimate", models=[server.spec(), "random"]).out
    assert "compat/toy on toy: unknown" in out
    assert "random on toy: $0.00" in out
    assert "total: unknown" in out


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 0, "completion_tokens": 0},
        {"completion_tokens": 2, "total_tokens": 200},
        {"completion_tokens": 2, "completion_tokens_details": {"reasoning_tokens": 98}},
    ],
)
def test_budget_holds_whatever_way_the_tokens_are_counted(bench, server, usage):
    server.script(Say(usage=usage))
    session = bench.toy(20).run("--chess-budget=0.055", models=[server.spec("compat", *PRICED)])
    assert (session.code, len(server.requests)) == (1, 5)
