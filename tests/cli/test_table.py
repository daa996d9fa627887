"""Estimates, budgets, pooling and tables, through real sessions."""

import json
import re
from collections import Counter

import pytest

from chesseval import read_results
from chesseval.suites.chessqa.questions import load
from tests.support.wire import Fail, Say

PRICE = ("price_in=0", "price_out=1000", "max_tokens=20")
"""Two cents a reply."""


def tables(bench, *args):
    session = bench.cli("table", "--json", *args)
    assert session.code == 0
    return json.loads(session.out)["tables"]


def tasks(bench, name, sizes):
    rows = [
        f"{kind}{n},Say {kind} {n} of {name},e1e8,{kind}"
        for kind, size in sizes.items()
        for n in range(size)
    ]
    bench.write(
        name, "\n".join(["id,question,answer,task_type,form", *(f"{row},text" for row in rows)])
    )
    return ["run", "--tasks", name, "-q"]


def test_a_sample_is_weighted_and_says_when_it_is_only_a_part(bench, server):
    server.respond = lambda request: Say() if "rare" in request.text else Say("FINAL ANSWER: no")
    run = [*tasks(bench, "t.csv", {"usual": 180, "rare": 20}), "--model", server.spec()]
    assert "20/40 correct (weighted 10.0%, 95% interval" in bench.cli(*run, "--sample", 20).out
    assert "1 of its 2 task types, with 180 of" in " ".join(
        bench.cli(*run, "-k", "usual", "--limit", 30).out.split()
    )
    assert "are no random sample" in bench.cli(*run, "-k", "usual1").out
    assert "5/50 correct (10.0%, 95% interval" in bench.cli(*run, "--limit", 50).out
    rows = read_results(bench.folder / "results", bench.summary()["run"]["id"])
    assert {row["weight"] for row in rows} == {4}


def test_the_table_of_the_campaign_matches_its_counts(bench, data):
    rows = [
        json.loads(line)
        for line in (data / "results/chessqa_smoke_16x50.jsonl").read_text().splitlines()
    ]
    items, models = {item.id: item for item in load()}, []
    sizes = Counter(item.task_type for item in items.values())
    for number, model in enumerate(rows[0]["outcomes"]):
        said = {
            r["task_id"]: items[r["task_id"]].expected
            if r["outcomes"][model] == "correct"
            else "z9"
            for r in rows
        }
        lines = (
            json.dumps({"item": item, "response": f"FINAL ANSWER: {a}"}) for item, a in said.items()
        )
        bench.write(f"{number}.jsonl", "\n".join(lines))
        models += ["--model", f"replay/{number}.jsonl,name={model}"]
    assert bench.cli("run", "chessqa", *models, "-q").code == 0
    [table] = tables(bench)
    for row in table["rows"]:
        right = [items[r["task_id"]] for r in rows if r["outcomes"][row["model"]] == "correct"]
        assert (row["correct"], row["n"]) == (len(right), 50)
        assert row["estimate"] == pytest.approx(sum(sizes[item.task_type] for item in right) / 3500)
        by_category = {name: cell["correct"] for name, cell in row["categories"].items()}
        assert Counter(by_category) == Counter(item.category for item in right)
    first, *_, last = table["rows"]
    assert (len(table["rows"]), first["rank_low"], last["rank_high"]) == (16, 1, 16)
    assert last["rank_low"] > 1


def test_a_report_during_a_run_grades_what_is_stored_and_estimates_from_before_the_gap(
    bench, server
):
    server.respond = lambda request: Say(hold=request.number == 35)
    process = bench.start(
        *tasks(bench, "t.csv", {"a": 60}), "--model", server.spec(), module="chesseval"
    )
    server.wait_until(lambda: server.answered == 59)
    server.wait_until(lambda: "only 59 answered" in bench.cli("report").out)
    [[row]] = [table["rows"] for table in tables(bench)]
    server.gate.set()
    assert (bench.finish(process).code, row["n"] < 59) == (0, True)


def test_a_budget_finishes_games_before_it_starts_more(bench, server):
    server.respond = lambda request: Say(
        "a3" if "1. a3" not in request.text else "h3" if "2. h3" not in request.text else "b3"
    )
    options = "--opponent random --games 30 --max-plies 6 --analysis-depth 0 --tries 1 --budget 0.5"
    model = f"--model={server.spec('compat', *PRICE)}"
    session = bench.cli("run", "games", model, *options.split(), "--jsonl=out.jsonl")
    assert session.code == 1
    finished = sum(outcome != "error" for outcome in session.outcomes.values())
    assert finished == len(server.requests) // 3 == 8


def test_a_failed_call_is_left_out_with_a_note_and_unknown_names_list_what_would_work(
    bench, server
):
    server.respond = lambda r: Fail(400) if r.body["model"] == "b" and "a 7 " in r.text else Say()
    models = [word for name in "ab" for word in ("--model", server.spec(model=name))]
    out = bench.cli(*tasks(bench, "t.csv", {"a": 12}), *models).out
    assert "compat/b: INCOMPLETE: the items of 1 failed call are left out." in out
    assert [(row["n"], row["cost_usd"]) for row in tables(bench)[0]["rows"]] == [(11, None)] * 2
    for arguments, known in [
        ("table --metric luck", "correct"),
        ("plot nobody", "compat/a"),
        ("compare --by board", "They differ in model"),
        ("plot -o one.jpg", ".svg, .pdf or .png"),
    ]:
        session = bench.cli(*arguments.split())
        assert (session.code, len(session.out.splitlines())) == (4, 1)
        assert known in session.out.rpartition(". ")[2]


def test_a_salvaged_folder_says_that_its_verdicts_are_gone(bench):
    bench.cli(*tasks(bench, "t.csv", {"a": 2}), "--model=random", "--sweep=tag.step=1,2")
    bench.cli("salvage", "results", "new")
    [table] = tables(bench, "--dir=new")
    [note] = table["notes"]
    assert "its run has no graded attempt (salvaged, without its verdicts)" in note
    assert table["curves"] == []


def test_names_stay_text_in_every_format(bench):
    name = "=1+1 & $x_y$ \\input{a} | <b>"
    bench.cli("run", "fresh", "--limit", 2, "--model", f"random,name={name}", "--model", "random")
    assert (
        r"=1+1 \& \$x\_y\$ \textbackslash{}input\{a\} \textbar{}"
        in bench.cli("table", "--format", "latex").out
    )
    assert f"'{name}" in bench.cli("table", "--format", "csv").out
    assert r"\| \<b\>" in bench.cli("table", "--format", "markdown").out


def test_identical_games_are_one_observation_and_colours_are_not_pooled(bench, server):
    server.respond = lambda request: Say("Nf3" if request.text.count("1-0") else "Nf6")
    run = ["run", "games", f"--model={server.spec()}", f"--opponent={server.spec()}"]
    run += ["--max-plies=2", "--analysis-depth=0"]
    assert "a rate needs 30 groups, not 1" in bench.cli(*run, "--games", 31).out
    for colour in ("white", "black"):
        bench.cli(*run, "--games", 2, "--colour", colour)
    out = bench.cli("report", "--all").out
    assert "runs as one" not in out
    assert "the suite's items differ" in " ".join(out.split())


AGENT = """
import chesseval

class Nudge(chesseval.Agent):
    async def respond(self, request, model):
        return await model.ask(chesseval.Request.of("%s " + request.messages[-1].text))

@chesseval.hookimpl
def chesseval_providers():
    return {"nudge": Nudge}
"""


@pytest.mark.parametrize("selections", [("a", "a"), ("a1", "a2")])
def test_an_edited_agent_is_not_pooled_with_itself(bench, server, selections):
    run = [*tasks(bench, "t.csv", {"a": 30}), "--model", f"nudge/{server.spec()}"]
    for words, selection in zip(("Think.", "Think very hard."), selections, strict=True):
        bench.write("conftest.py", AGENT % words)
        bench.cli(*run, "-k", selection)
    out = " ".join(bench.cli("report", "--all").out.split())
    assert ("runs as one" in out, "the requests differ" in out) == (False, True)


def test_what_is_pooled_and_what_is_not(bench, server):
    def is_one():
        out = bench.cli("report", "--all").out
        return "kept apart" not in out and "different samples" not in out

    run = [*tasks(bench, "t.csv", {"a": 9, "b": 3}), "--model", server.spec()]
    server.script(Say(chunk={"model": "step-1000"}))
    bench.cli(*run, "-k", "smoke")
    bench.cli(*run, "--sample", 2)
    assert is_one()
    server.script(Say(chunk={"model": "step-2000"}))
    assert "the served model changed" in bench.cli(*run).out
    assert not is_one()
    record = bench.summary()["run"]
    assert "--chess-tasks=t.csv" in record["command"]
    assert "chess" in record["versions"]


def test_judges_that_differ_in_a_setting_are_not_pooled(bench, server):
    server.script(Say('{"obligations": [], "status": "unresolved"}'))
    for effort in ("temperature=0", "temperature=1"):
        judge = server.spec("compat", effort, "name=judge", model="judge")
        bench.cli("run", "retrogen", "--limit", 3, "--model", server.spec(), "--judge", judge)
    assert "the judge or the opponent has other settings" in " ".join(
        bench.cli("report", "--all").out.split()
    )


def test_a_sweep_is_compared_as_a_factor_and_drawn(bench, server):
    def model(request):
        knows = "side. Capital" in request.text
        return Say() if knows else Say("FINAL ANSWER: Kh1")

    server.respond = model
    rows = (f"6k1/5ppp/8/8/8/8/{n}P{7 - n}/4R1K1 w - -".replace("0", "") for n in range(8))
    bench.write("t.epd", "".join(f"{fen} bm Re8#;\n" for fen in rows if "4P" not in fen))
    models = [word for name in "ab" for word in ("--model", server.spec(model=name))]
    out = bench.cli("run", "--tasks", "t.epd", *models, "--sweep", "board=fen,diagram", "-v").out
    assert (out.count("board fen"), out.count("board diagram")) == (2, 2)
    [effect] = json.loads(bench.cli("compare", "--by", "board", "--json").out)["effects"]
    assert (effect["value"], list(effect["models"])) == ("diagram", ["compat/a", "compat/b"])
    assert [effect["total"][name] for name in ("pairs", "groups", "lead")] == [14, 7, 1]
    assert effect["total"]["p_value"] == 2 / 2**7
    three = bench.cli(
        "compare", "compat/a,board=fen", "compat/a,board=diagram", "compat/b,board=fen"
    ).out
    assert re.findall(r"B is ahead|too close", three) == ["B is ahead", "too close"]
    assert bench.cli("plot", "--by", "board", "-o", "board.pdf").code == 0
    assert (bench.folder / "board.pdf").read_bytes().startswith(b"%PDF")


def test_an_estimate_borrows_other_models_tokens(bench, server):
    server.script(Say(output_tokens=700))
    run = tasks(bench, "t.csv", {"a": 10})
    bench.cli(*run, "--limit", 2, "--model", server.spec())
    out = bench.cli(
        *run, "--estimate", "--model", server.spec("compat", *PRICE[:2], model="new")
    ).out
    assert ("about $7.00" in out, "borrows the token counts" in out) == (True, True)


def test_a_model_with_another_seed_is_placed_and_the_others_keep_their_items(bench, server):
    run = tasks(bench, "t.csv", {"a": 300})
    bench.cli(*run, "--model", server.spec(model="a"), "--model", server.spec(), "--limit", 30)
    bench.cli(*run, "--model", server.spec(model="odd"), "--limit", 60, "--seed", 7)
    [table] = tables(bench)
    assert (table["items"], [row["placed"] for row in table["rows"]]) == (30, [False, False, True])
    assert any("drawn with seed 7, are left out" in note for note in table["notes"])


def test_no_estimate_stands_for_a_task_type_whose_calls_all_failed(bench, server):
    server.respond = lambda request: Fail(400) if "lost" in request.text else Say()
    run = tasks(bench, "t.csv", {"a": 50, "b": 30, "lost": 20})
    bench.cli(*run, "--model", server.spec(), "--sample", 1)
    assert "2 of its 3 task types, with 80 of its 100" in tables(bench)[0]["notes"][0]
    rows = read_results(bench.folder / "results", ["compat/toy"])
    assert {row["task_type"]: row["weight"] for row in rows} == {"a": 50, "b": 30, "lost": 0}


def test_the_mean_of_a_score_that_some_attempts_lack_is_not_weighted(bench, server):
    server.respond = lambda request: Say("FINAL ANSWER: h2h3")
    bench.cli("run", "advice", "--limit=40", f"--model={server.spec()}")
    losses = bench.summary()["scores"][0]["means"]["centipawn_loss"]
    [table] = tables(bench, "--metric=centipawn_loss")
    assert 0 < table["rows"][0]["n"] < 20
    assert table["rows"][0]["estimate"] == pytest.approx(losses["mean"], rel=0.02)


def test_a_model_that_lacks_task_types_has_no_total_rate(bench, server):
    run = tasks(bench, "t.csv", {"easy": 30, "hard": 30})
    bench.cli(*run, "--model", server.spec(model="a"), "--model", server.spec(model="b"))
    bench.cli(*run, "--model", server.spec(model="part"), "-k", "easy")
    rows = re.findall(r"^  compat/(\w+) .*?(%|$)", bench.cli("table").out, re.M)
    assert rows[:3] == [("a", "%"), ("b", "%"), ("part", "")]


def test_tables_and_selectors_name_the_option_that_keeps_runs_apart(bench):
    games = "run games --model random --opponent random --games 2 --max-plies 4 --analysis-depth 0"
    for colour in ("white", "black"):
        bench.cli(*games.split(), "--colour", colour)
    assert {table["variant"]["colour"] for table in tables(bench)} == {"white", "black"}
    [table] = tables(bench, "random@colour=white")
    assert list(table["rows"][0]["task_types"]) == ["white"]


def test_checkpoints_are_a_curve_that_names_its_first_fall(bench, server):
    known = dict(zip(range(0, 5000, 500), (10, 20, 30, 38, 36, 39, 34, 28, 20, 40), strict=True))

    def respond(request):
        number = int(re.search(r"Say usual (\d+)", request.text)[1])
        return Say() if number < known[int(request.body["model"])] else Say("FINAL ANSWER: no")

    server.respond = respond
    models = [server.spec("compat", f"tag.step={n}", model=str(n)) for n in sorted(known, key=str)]
    bench.cli(*tasks(bench, "t.csv", {"usual": 40}), *(f"--model={model}" for model in models))
    [table] = tables(bench)
    assert [row["correct"] for row in table["rows"]] == list(known.values())
    fall = table["curves"][0]["first_fall"]
    assert (fall["step"], fall["since"]) == ("3500", "2500")
    out = bench.cli("table").out
    assert re.search(r"\n  3500 +-+o-+ +first fall\n", out)
    assert "first fell at step 3500, where it is 27.5 points worse" in " ".join(out.split())
    assert bench.cli("plot", "--by", "tag.step", "-o", "curve.svg").code == 0
    assert "first fell at step 3500" in (bench.folder / "curve.svg").read_text()


def test_a_step_that_reused_the_replies_of_another_is_named(bench, server):
    command = [*tasks(bench, "t.csv", {"usual": 3}), "--model", server.spec()]
    out = " ".join(bench.cli(*command, "--sweep", "tag.step=1,2").out.split())
    assert "at step 2, the stored replies of the step before were reused" in out
