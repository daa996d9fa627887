import csv
import json
from contextlib import closing

import pytest

from chesseval.core.errors import UsageError
from tests.report.command import command, question
from tests.support.bench import BENCHMARKS, Bench
from tests.support.server import Server
from tests.support.wire import Fail, Say

CHESSQA = BENCHMARKS / "test_chessqa.py"
ANSWERS = ["=1+1", "+1.5", "-400", "@SUM(A1)", "'twas", '♞f3, "e4"']
TURNS = [
    *(Say(f"\t=2\r\nFINAL ANSWER: {answer}", thinking="hm") for answer in ANSWERS),
    Say("😀" * 20_000 + "\nFINAL ANSWER: e1e8"),
    Say("FINAL ANSWER: e1e8", stop="truncated"),
    Fail(400),
]
VERDICT = ("item", "trial", "outcome", "detail", "answer", "paper", "audited", "stop")


def verdicts(results, fields=VERDICT):
    return sorted([result[field] for field in fields] for result in results)


@pytest.fixture(scope="module")
def toy(tmp_path_factory):
    with Server() as server, closing(Bench(tmp_path_factory.mktemp("export"))) as bench:
        server.respond, bench.env["TOY_KEY"] = lambda r: TURNS[question(r)], "sk-toy-0123456789"
        session = bench.toy(len(TURNS)).run(models=[server.spec("compat", "name=m")])
    return bench.folder / "results", session.results


def test_jsonl_has_each_result_with_its_text_and_is_replayed(toy, bench):
    folder, results = toy
    output = command(folder, "export")
    assert [{key: row[key] for key in results[0]} for row in output.rows] == results
    said = {"format": 1, "prompt": "Question 0.", "response": TURNS[0].text, "thinking": "hm"}
    assert said.items() <= output.rows[0].items()
    assert "m on toy: INCOMPLETE" in output.err
    bench.toy(len(TURNS)).write("r.jsonl", output.out)
    assert verdicts(bench.run(models=["replay/r.jsonl"]).results) == verdicts(results)


def test_csv_runs_no_formula_and_loses_nothing_unsaid(toy, tmp_path):
    output = command(toy[0], "export", "m", "-o", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_bytes().startswith(b"\xef\xbb\xbfformat,run,")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for r in rows for cell in r.values())
    assert [row["answer"].removeprefix("'") for row in rows[:6]] == ANSWERS
    assert rows[5]["response"].removeprefix("'") == TURNS[5].text
    assert (rows[0]["cost_usd"], rows[0]["output_tokens"], rows[0]["cut"]) == ("", "20", "")
    assert (rows[6]["response"], rows[6]["cut"]) == ("😀" * 16_383, "response")
    assert "1 cell cut" in output.err


def test_markdown_of_an_incomplete_run_has_no_rate(toy):
    page = command(toy[0], "export", "--format=markdown").out
    assert "**INCOMPLETE: 1/9 correct, but only 8 answered (1 in error)**" in page
    assert "| `q003` | 1 | wrong | `@SUM(A1)` | `e1e8` |" in page
    assert "%" not in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o {}/out.xlsx", "give --format"),
        ("--format csv -o {}", "is a folder"),
        ("--format chessqa", "name a folder"),
        ("--format chessqa -o {}/out", "these have none"),
        ("nobody -o {}/out.csv", "unknown model or run"),
    ],
)
def test_mistakes_get_one_line_and_write_nothing(toy, tmp_path, arguments, message):
    output = command(toy[0], "export", *(word.format(tmp_path) for word in arguments.split()))
    assert (output.code, len(output.err.splitlines())) == (4, 1)
    assert message in output.err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"model": "other"}, "several models or variants"),
        ({"max_tokens": 5, "stop": "truncated"}, "several token caps"),
        ({"format": 2}, "r.jsonl:2: .*format"),
    ],
)
def test_export_that_is_not_of_one_recording_is_not_replayed(toy, ask, tmp_path, change, message):
    first, second, *_ = command(toy[0], "export").rows
    (tmp_path / "r.jsonl").write_text(f"{json.dumps(first)}\n{json.dumps(second | change)}\n")
    with pytest.raises(UsageError, match=message):
        ask(f"replay/{tmp_path}/r.jsonl")


def test_upstream_files_are_replayed_to_the_same_verdicts(data, bench, server):
    key = "FINAL ANSWER: b3>e3"
    turns = {
        "correct": Say(key, thinking="♛", reasoning_tokens=1),
        "near the cap": Say(key, output_tokens=495),
        "cut short": Say("So", stop="truncated"),
        "refused": Say(key, stop="refused"),
        "extra": Say(f"{key}, a1>a2"),
        "no answer": Say("ERROR: I see no board", output_tokens=0),
        "failed": Fail(400),
    }
    server.script(*turns.values())
    spec = server.spec("compat", "name=a/b:c", "max_tokens=500", "effort=low")
    selection = (CHESSQA, "-k", "battery_0042", f"--chess-trials={len(turns)}", "--chess-context")
    original = bench.run(*selection, "--chess-concurrency=1", models=[spec]).results
    out = bench.folder / "out"
    assert command(bench.folder / "results", "export", "--format=chessqa", "-o", out).code == 0

    paths = [out / f"a_b_c-thinking-piecearr-trial{n}.jsonl" for n in range(1, len(turns) + 1)]
    lines = [json.loads(path.read_bytes()) for path in paths]
    assert [line["inference"]["error_type"] for line in lines] == [
        *("correct", "max_token_reached", "max_token_reached", "format_error"),
        *("multi_extra_items", "format_error", "error"),
    ]
    theirs = (data / "replies" / "chessqa_fork_records.jsonl").read_text("utf-8").split("\n")[0]
    blank = {"inference": None, "_source": None}
    assert lines[0] | blank == json.loads(theirs) | blank
    assert "cost" not in lines[0]["inference"]["usage"]
    first, *_, failed = (json.loads(p.read_bytes()) for p in sorted(out.glob("*_stats.json")))
    assert (first["accuracy"], first["usage"]["total_cost"]) == (1, None)
    assert first["task_category_stats"]["Motifs"]["tokens"] == 120
    assert (failed["accuracy"], failed["total"], failed["usage"]["error_count"]) == (None, 1, 1)

    bench.write("all-thinking.jsonl", "".join(path.read_text("utf-8") for path in paths))
    models = ["replay/all-thinking.jsonl,name=all", f"replay/{paths[1]},name=second"]
    replayed = bench.run(*selection, models=models)
    assert verdicts(r for r in replayed.results if r["model"] == "all") == verdicts(original)
    assert [r["outcome"] for r in replayed.results if r["model"] == "second"] == ["truncated"]
    assert "another prompt variant" not in replayed.out


def test_recording_without_trials_says_that_its_trials_are_copies(bench):
    bench.toy().write("r.jsonl", json.dumps({"item": "q000", "response": "FINAL ANSWER: e1e8"}))
    session = bench.run("--chess-trials=3", models=["replay/r.jsonl"])
    assert "a copy of trial 1, not a new trial (2 replies)" in session.out
