from tests.support.bench import TOY_TEST
from tests.support.wire import Fail, Say


def verdicts(session):
    return sorted(
        (r["item"], r["model"], r["trial"], r["outcome"], r["answer"]) for r in session.results
    )


def test_workers_give_the_same_results_in_one_run_each_exactly_once(bench, server):
    server.respond = lambda request: Say(
        f"FINAL ANSWER: e1e{8 if '1' in request.text[-200:] else 7}"
    )
    models = [server.spec(), "random"]
    options = ["--chess-sample=10", "--chess-trials=2"]
    bench.toy(60).env["PYTHONHASHSEED"] = "random"
    spread = bench.run("-n3", *options, models=models)
    assert (spread.code, len(spread.results), len(server.requests)) == (0, 80, 40)
    assert len(list((bench.folder / "results" / "runs").iterdir())) == 1
    assert [score["total"]["attempts"] for score in bench.summary()["scores"]] == [40, 40]
    bench.env["PYTHONHASHSEED"] = "1"
    assert verdicts(bench.run("--chess-dir=other", *options, models=models)) == verdicts(spread)


def test_crashed_workers_item_is_requeued_and_not_bought_again(bench, server):
    crash = """
    if chess_item.id == "q003" and not Path("crashed").exists():
        Path("crashed").touch()
        os._exit(1)
"""
    bench.toy(8).write("test_toy.py", f"import os\nfrom pathlib import Path\n{TOY_TEST}{crash}")
    session = bench.run("-n2", models=[server.spec()])
    assert "replacing crashed worker" in session.out
    assert (session.code, len(session.results), len(server.requests)) == (0, 8, 8)


def test_bad_option_and_spent_quota_are_one_line_under_xdist(bench, server):
    session = bench.toy(50).run("-n2", models=[f"openai/gpt-6-sol,base_url={server.url}"])
    assert (session.code, session.out.count("OPENAI_API_KEY")) == (4, 1)
    server.script(Fail(402))
    session = bench.run("-n2", models=[server.spec()])
    assert (session.code, session.out.count("the quota is spent")) == (1, 1)
