"""The published benchmark is reproduced exactly."""

import hashlib
import json

import pytest

from chesseval.suites.chessqa.questions import load
from tests.support.bench import BENCHMARKS

CHESSQA = BENCHMARKS / "test_chessqa.py"
UPSTREAM = {
    "correct": ("correct", None),
    "wrong_answer": ("wrong", None),
    "format_error": ("format_error", None),
    "max_token_reached": ("truncated", None),
    "multi_extra_items": ("wrong", "extra_items"),
    "multi_missing_items": ("wrong", "missing_items"),
    "multi_false_items": ("wrong", "extra_and_missing_items"),
}


def rows(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


@pytest.mark.parametrize("context", [False, True])
@pytest.mark.parametrize("example", [1, 2])
def test_prompts_match_the_published_hashes(data, context, example):
    prompts = [item.prompt for item in load(context=context, example=example)]
    hashes = json.loads((data / "chessqa" / "prompt_hashes.json").read_bytes())
    assert len(prompts) == 3500
    digest = hashlib.sha256("\0".join(prompts).encode()).hexdigest()
    assert digest == hashes[f"context={context},example={example}"]


@pytest.mark.parametrize("selection", ["-ksmoke", "--chess-sample=1"])
def test_sample_is_the_campaigns(data, bench, selection):
    session = bench.run(CHESSQA, selection)
    assert session.code == 0
    assert set(session.outcomes) == set((data / "chessqa" / "smoke_ids.txt").read_text().split())
    assert "50 of 3,500 items" in session.out


def test_variant_reaches_the_model(data, bench, server):
    options = ["-k", "motifs_pin_0000", "--chess-context", "--chess-format-example=2"]
    session = bench.run(CHESSQA, *options, models=[server.spec()])
    [item] = (item for item in load(context=True, example=2) if item.id == "motifs_pin_0000")
    assert server.requests[0].body["messages"] == [{"role": "user", "content": item.prompt}]
    assert "context, format example 2" in session.out


def test_paper_scoring_agrees_with_every_upstream_verdict(data, bench):
    folder = data / "replies"
    cases = [row | {"cap": 8192} for row in rows(folder / "chessqa_paper_verdicts.jsonl")]
    for row in rows(folder / "chessqa_audited_cases.jsonl"):
        cases.append(row | {"error_type": row["paper"], "cap": 8192})
    for row in rows(folder / "chessqa_endings.jsonl"):
        line = {"item": row["task_id"], "response": row["ending"]}
        line |= {"output_tokens": row["completion_tokens"]}
        cases.append(row | line | {"cap": 32_768 if "thinking" in row["model"] else 8192})
    # A file holds one reply to an item, so each goes into the first file that has room.
    files = {}
    for case in cases:
        names = (f"cap{case['cap']}-{number}" for number in range(len(cases)))
        name = next(name for name in names if case["item"] not in files.setdefault(name, {}))
        files[name][case["item"]] = case
    results = {}
    for name, lines in files.items():
        path = bench.write(f"{name}.jsonl", "\n".join(map(json.dumps, lines.values())))
        results[name] = grade(path, next(iter(lines.values()))["cap"], lines)
    for name, lines in files.items():
        for item, case in lines.items():
            verdict = results[name][item]
            outcome = "wrong" if verdict.outcome == "illegal" else verdict.outcome
            assert (outcome, verdict.detail or None) == UPSTREAM[case["error_type"]], case
            assert (verdict.answer or "") == case.get("extracted", verdict.answer or ""), case
    assert len(cases) == 557


def grade(path, cap, items):
    from chesseval import Settings
    from chesseval.core.attempt import Job
    from chesseval.core.registry import Registry
    from chesseval.runner.broker import Broker
    from chesseval.runner.plan import Plan

    spec = f"replay/{path},name=m,max_tokens={cap}"
    registry = Registry(Settings(model=(spec,), dir=path.parent / "results"))
    with Broker(registry) as broker:
        broker.listing("chessqa")
        jobs = [Job("chessqa", item, "m", 1) for item in items]
        broker.plan(Plan({"test": jobs}, ["m"]))
        attempts = {job.item: broker.attempt(job, "test") for job in jobs}
    return {item: registry.suite("chessqa").grade(attempt) for item, attempt in attempts.items()}


def test_illegal_move_is_told_apart_with_its_reason(data, bench):
    line = {"item": "short_tactics_rating_beginner_0030", "response": "FINAL ANSWER: d1d8"}
    bench.write("lines.jsonl", json.dumps(line))
    [result] = bench.run(CHESSQA, models=["replay/lines.jsonl"]).results
    assert result["outcome"] == "illegal"
    assert result["message"] == "d1d8: blocked by the bishop on d3; expected d3b5"


def test_harness_result_file_is_replayed(data, bench):
    session = bench.run(CHESSQA, models=[f"replay/{data}/replies/chessqa_fork_records.jsonl"])
    assert session.outcomes == {
        "motifs_battery_0042": "error",  # Upstream scored this 503 as a format error.
        "short_tactics_rating_beginner_0030": "illegal",
        "short_tactics_theme_advancedPawn_0001": "wrong",
    }
    assert "3497 deselected" in session.out
    assert "paid now  nothing" in session.out
    assert "reused    $0.0032 for 2 replies (reported)" in session.out
    assert "meta/llama-4-maverick at deepinfra" in session.out
