import json
import random
from collections import Counter

import pytest
from msgspec.structs import replace

from chesseval import Settings
from chesseval.core.attempt import Attempt, Call, Job
from chesseval.core.files import read_json_lines
from chesseval.core.messages import Form, Reply, Request, Usage
from chesseval.suites.chessqa.audit import FAULTY, Flag, KeyFault, fault, flags, right_answers
from chesseval.suites.chessqa.questions import DATA, load
from chesseval.suites.chessqa.suite import ChessQA


@pytest.fixture(scope="module")
def items(data):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHESSEVAL_DATA", str(data))
        return {item.id: item for item in load()}


def audited(item, text, tokens=100):
    reply = Reply(text, usage=Usage(output=tokens))
    call = Call(1, "model", Request.of("?", max_tokens=8192), reply, cached=False)
    attempt = Attempt(Job("chessqa", item.id, "model", 1), item, (call,))
    return ChessQA(Settings()).audit(attempt).outcome


def rows(path):
    return [row for _, row in read_json_lines(path)]


def test_the_rules_find_72_faults_and_reproduce_every_other_key(items):
    assert Counter(found.kind for found in map(fault, items.values()) if found) == {
        KeyFault.PROMOTION: 28,
        KeyFault.BATTERY_ORDER: 19,
        KeyFault.PINNED_PIECE: 4,
        KeyFault.OTHER_MATE: 7,
        KeyFault.EN_PASSANT: 14,
    }
    assert {item.id for item in items.values() if fault(item)} == FAULTY


def test_no_structural_or_motif_key_is_taken_on_trust(items):
    by_type = {i.task_type: i for i in items.values() if i.category in ("Structural", "Motifs")}
    assert len(by_type) == 17
    assert all(
        fault(replace(i, expected="z9")).kind is KeyFault.WRONG_KEY for i in by_type.values()
    )


def test_audited_cases(items, data):
    cases = rows(data / "replies" / "chessqa_audited_cases.jsonl")
    got = {c["case"]: audited(items[c["item"]], c["response"], c["output_tokens"]) for c in cases}
    assert got == {case["case"]: case["audited"] for case in cases}


def test_real_replies_that_were_right_stay_right(items, data):
    endings = rows(data / "replies" / "chessqa_endings.jsonl")
    right = [ending for ending in endings if ending["error_type"] == "correct"]
    assert {audited(items[row["task_id"]], row["ending"]) for row in right} == {"correct"}


def test_keys_pass_and_hedges_and_nonsense_do_not(items):
    rng = random.Random(0)
    for item in rng.sample(list(items.values()), 200):
        key, *_ = answers = right_answers(item)
        assert {audited(item, f"**FINAL ANSWER:** `{a}`.") for a in answers} == {"correct"}
        alike = (other.expected for other in items.values() if other.form is item.form)
        other = next(a for a in alike if not set(a.split(", ")) & set(key.split(", ")))
        for wrong in (f"{key} or {other}", f"{other} or {key}", f"not {key}", "Don't know"):
            assert audited(item, f"FINAL ANSWER: {wrong}") != "correct", wrong


def test_no_colour_swapped_fen_passes(items):
    outcomes = Counter()
    for item in items.values():
        if item.form is Form.FEN:
            placement, rest = item.expected.split(" ", 1)
            outcomes[audited(item, f"FINAL ANSWER: {placement.swapcase()} {rest}")] += 1
    assert outcomes == {"wrong": 300}


@pytest.mark.parametrize("example", [1, 2])
def test_flags_agree_with_the_published_rows(data, example):
    published = [row for path in DATA.paths() for row in rows(path)]
    for item, row in zip(load(example=example), published, strict=True):
        kinds = {finding.kind for finding in flags(item)}
        is_key = row["format_examples"][example - 1] == row["correct_answer"]
        assert (Flag.EXAMPLE_IS_KEY in kinds) == is_key
        assert (Flag.CONTEXT_UNUSED in kinds) == ("CONTEXT_PLACEHOLDER" not in row["question"])


def test_the_command_lists_findings_with_reasons(bench, data):
    report = json.loads(bench.cli("audit", "--json").out)
    assert (report["items"], report["positions"], len(report["faults"])) == (3500, 2803, 72)
    assert (report["counts"]["castling_rights"], report["counts"]["context_tells"]) == (6, 300)
    assert "the rook on e5 is pinned" in bench.cli("audit", "capture_squares_0035").out
    assert bench.cli("audit", "no_such_item").code == 4
