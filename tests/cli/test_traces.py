import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from chesseval.cli import main
from chesseval.core.attempt import Job
from chesseval.core.errors import StoreError
from chesseval.site import builder
from chesseval.site.earlier import EarlierSite
from chesseval.store.store import Store
from chesseval.traces.check import text as check
from chesseval.traces.judge import stored_judgements
from tests.support.bench import Bench
from tests.support.wire import Fail, Say

# The position is 6k1/5ppp/8/8/8/8/8/4R1K1 w, and the key e1e8.
REPLIES = [
    {"response": "FINAL ANSWER: e1e8", "thinking": "After Re8+ Kh8, I win."},
    {"response": "FINAL ANSWER: e1e7", "thinking": "The knight on f6 guards. Checks are good."},
    {"response": "I see 1. Re7 h6 2. Ra7 and I am better.\nFINAL ANSWER: e1e7"},
    {"response": "FINAL ANSWER: e1e8"},
]
VERDICT = json.dumps({"mistakes": [{"mistake": "chasing_checks", "quote": "Checks are good."}]})


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    with closing(Bench(tmp_path_factory.mktemp("traces"))) as bench:
        lines = (json.dumps({"item": f"q{n:03}", **reply}) for n, reply in enumerate(REPLIES))
        bench.toy().write("replies.jsonl", "\n".join(lines))
        assert bench.run("--chess-check-traces", models=["replay/replies.jsonl,name=toy"]).code == 0
    return bench.folder / "results"


@pytest.fixture
def traces(recorded, tmp_path, monkeypatch, capsys):
    shutil.copytree(recorded, tmp_path / "results")
    monkeypatch.chdir(tmp_path)

    def traces(*args, code=0):
        assert main(["traces", *args]) == code
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in args else " ".join((out + err).split())

    return traces


def test_each_fidelity_is_counted_apart(traces):
    full, plain = traces().split("fidelity plain: 1 trace")
    assert "4 attempts 1 not checked" in full
    assert "illegal lines 1/1" in full
    assert (
        "false claims 2/4 illegal move 1 found, in 1/2 traces phantom piece 1 found, in 1/2 traces"
        in full
    )
    assert "rest on an illegal line: 1/1 q000: Kh8 at ply 2" in full
    assert "illegal lines 0/1" in plain


@pytest.mark.parametrize("command", [["traces"], ["site", "out"]], ids=["traces", "site"])
def test_only_missing_checks_are_worked_out_and_each_once(traces, monkeypatch, command):
    checked, real = [], check.check_trace
    monkeypatch.setattr(check, "check_trace", lambda *read: checked.append(read) or real(*read))
    monkeypatch.setattr(builder, "EarlierSite", lambda folder: EarlierSite(folder / "none"))
    assert (main(command), checked) == (0, [])  # The run made them all.
    with closing(sqlite3.connect("results/store.sqlite")) as db, db:
        db.execute("DELETE FROM analyses WHERE rowid = 2")
    assert (main(command), len(checked)) == (0, 1)
    assert (main(command), len(checked)) == (0, 1)
    monkeypatch.setattr(check, "_version", lambda: "later")
    assert (main(command), len(checked)) == (0, 4)


def test_checks_need_not_be_kept(traces, monkeypatch):
    def refuse(*_):
        raise StoreError("read-only")

    report = traces("--json")
    monkeypatch.setattr(check, "_version", lambda: "later")
    monkeypatch.setattr(Store, "save_analyses", refuse)
    assert traces("--json") == report


def test_merge_carries_the_checks_and_the_judges_replies(traces, server, tmp_path, capsys):
    server.script(Say(VERDICT))
    traces("--judge", server.spec())
    assert main(["merge", "results", "--dir=all"]) == main(["merge", "results", "--dir=all"]) == 0
    out = capsys.readouterr().out
    assert "4 replies, 3 pieces of analysis, 2 replies of a trace judge" in out
    assert "results: nothing new" in out
    assert traces("--dir=all", "--json") == traces("--json")
    traces("--dir=all", "--judge", server.spec())
    assert len(server.requests) == 2


def test_json_has_no_judges_count_until_one_is_asked(traces):
    taxonomy = traces("--json")["models"][0]["tiers"][0]["taxonomy"]
    assert (taxonomy["by_rule"]["phantom_piece"], taxonomy["by_judge"]) == (1, {})


def test_a_judge_is_paid_once_and_only_for_misses(traces, server, tmp_path):
    server.script(Say(VERDICT))
    judge = server.spec("compat", "name=sage", "price_in=1", "price_out=1")
    first, again = traces("--judge", judge, "--json"), traces("--judge", judge, "--json")
    assert len(server.requests) == 2
    assert first["judge_run"]["spending"]["paid"]["known_usd"] > 0
    assert again["judge_run"]["spending"]["reused"]["replies"] == 2
    full, plain = (tier["taxonomy"] for tier in traces("--json")["models"][0]["tiers"])
    assert (full["by_judge"]["chasing_checks"], plain["misquoted"]) == (1, 1)
    with closing(Store(tmp_path / "results")) as store:
        [run] = store.runs()  # The benchmark's is still the latest.
        attempt = store.attempt(run.id, Job("toy", "q001", "toy", 1))
        [label] = stored_judgements(store).of(attempt).labels
    assert attempt.reply.trace[label.start : label.end] == "Checks are good."


def test_a_budget_stops_the_judge(traces, server):
    judge = server.spec("compat", "price_in=100", "price_out=100")
    out = traces("--judge", judge, "--budget", "0.01", code=1)
    assert "stopped:" in out
    assert "no judge has labelled 1/1" in out
    assert not server.requests


def test_a_judges_failure_is_no_label(traces, server):
    server.script(Fail(400), Say("I would rather not."))
    out = traces("--judge", server.spec(), code=1)
    assert "1/2 calls failed" in out
    assert "1/2 of its replies gave no readable labels" in out
    assert "by judge" not in out


@pytest.mark.parametrize(
    "text",
    [
        "item,labels\nq000,none\nq001,phantom_piece\nq002,state_drift\n",
        "Notes\r\n\r\nTask ID;Label\r\nq000;None\r\nq001;Phantom piece\r\nq002;State drift\r\n",
        '{"item": "q000", "labels": "none"}\n{"item": "q001", "labels": ["phantom_piece"]}\n'
        '{"item": "q002", "trial": 1, "model": "toy", "labels": ["state_drift"]}\n',
    ],
)
def test_kappa_against_an_experts_labels(traces, tmp_path, text):
    (tmp_path / "labels").write_text(text)
    expert = traces("--labels", "labels", "--json")["expert"]
    assert (expert["labelled"], expert["compared"]) == (3, 2)
    kappas = {row["mistake"]: row["kappa"] for row in expert["classes"]}
    assert kappas == {"state_drift": 0, "phantom_piece": 1, "impossible_geometry": None}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("item,labels\nq001,phantom peice", "labels:2: unknown label 'phantom peice'. Did you"),
        ("item,labels\nq001,", "write none"),
        ("item,labels\nq001,none\nq001,orientation", "both a label and none"),
        ("item,model,labels\nq001,other,none", "no attempt at 'q001', model 'other'"),
        ("a,b\n1,2", "the columns item and labels"),
        ("item,labels\n", "holds no labels"),
    ],
)
def test_bad_labels_are_refused_before_any_call(traces, server, tmp_path, text, cause):
    (tmp_path / "labels").write_text(text)
    assert cause in traces("--labels", "labels", "--judge", server.spec(), code=4)
    assert not server.requests


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--judge", "antropic/x"], "Did you mean 'anthropic'?"),
        (["--budget", "1"], "give --judge too"),
        (["--labels", "absent.csv"], "absent.csv"),
    ],
)
def test_bad_options(traces, args, cause):
    assert cause in traces(*args, code=4)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Two models that are always right, of which one imagines a knight; and one that only talks."""
    thoughts = {
        "sound": "The rook on e1 is strong.",
        "dreamer": "The rook on e1 hits a knight. The knight on f6 is weak.",
    }
    answer = "FINAL ANSWER: e1e8"
    replies = {name: {"response": answer, "thinking": text} for name, text in thoughts.items()}
    replies["talker"] = {"response": f"The queen on d1 is strong.\n{answer}"}
    replies["mute"] = {"response": answer}
    with closing(Bench(tmp_path_factory.mktemp("fleet"))) as bench:
        bench.toy(12)
        for name, reply in replies.items():
            rows = (json.dumps({"item": f"q{n:03}", **reply}) for n in range(12))
            bench.write(f"{name}.jsonl", "\n".join(rows))
        assert bench.run(models=[f"replay/{n}.jsonl,name={n}" for n in replies]).code == 0
    return ["--dir", str(bench.folder / "results"), "--metric", "mistakes_per_claim"]


def test_a_table_ranks_models_by_their_reasoning_tier_by_tier(fleet, capsys):
    assert main(["table", *fleet, "--json"]) == 0
    tables = json.loads(capsys.readouterr().out)["tables"]
    assert {
        table["variant"]["fidelity"]: [
            (r["model"], r["estimate"], r["rank_low"]) for r in table["rows"]
        ]
        for table in tables
    } == {"full_text": [("sound", 0, 1), ("dreamer", 0.5, 2)], "plain": [("talker", 1, 1)]}


def test_reasoning_is_compared_only_within_a_tier(fleet, capsys):
    assert main(["compare", "sound", "dreamer", *fleet]) == 0
    out = capsys.readouterr().out
    assert "mistakes_per_claim, fidelity full_text, lower is better" in out
    assert "B: mean 50.0%;" in out
    assert main(["compare", "sound", "talker", *fleet]) == 4
    assert "talker on toy (fidelity plain)" in capsys.readouterr().err
    assert main(["compare", "sound", "mute", *fleet]) == 4
    assert "no reasoning of mute has a claim" in capsys.readouterr().err
