"""A released version's results of every suite still open whole, and are not bought again.

A folder is never edited. Each was written with that version installed, by
``python -m tests.formats.record tests/formats/N-every-suite``, where N counts the releases.
That runs the commands in the folder's commands.json through the real providers, against a loopback
server with made-up replies, and keeps the store, the snapshots and each run's ``report --json``.

Here no server listens and no API key is set, so a request that the store cannot answer fails.
"""

import json
import shutil
from pathlib import Path

import pytest

from chesseval.cli import main
from tests.formats.record import TRACE

HERE = Path(__file__).parent
FOLDERS = sorted(folder.name for folder in HERE.glob("*-every-suite"))
RUNS = [
    (folder, path.stem) for folder in FOLDERS for path in sorted(HERE.glob(f"{folder}/reports/*"))
]
_FIRST = {run for folder, run in RUNS if folder == FOLDERS[0]} - {"chessqa", "retro"}
RERUNS = [(folder, run) for folder, run in RUNS if folder == FOLDERS[0] or run not in _FIRST]
"""A rerun is slow, and most would repeat the first release's, request for request."""


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def cut_down(new, old):
    """Return ``new`` without the fields that ``old`` lacks, since later versions may add some."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: cut_down(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(cut_down, new, old))
    return new


def assert_same_scores(report, recorded):
    """Compare every figure. A suite's sections may be reworded, and joined by others."""
    for new, old in zip(report["scores"], recorded["scores"], strict=True):
        counts = {key: value for key, value in old.items() if key != "sections"}
        assert cut_down(new, counts) == counts
        for data in filter(None, (section.get("data") for section in old["sections"])):
            assert data in [cut_down(section.get("data"), data) for section in new["sections"]]


def replies(report, *kinds):
    return {
        bill["model"]: sum(bill[kind]["replies"] for kind in kinds) for bill in report["spending"]
    }


@pytest.fixture
def old(folder, tmp_path):
    """A copy of the folder, which is also the folder of the ``bench``."""
    shutil.copytree(HERE / folder, tmp_path, dirs_exist_ok=True)
    shutil.copy(HERE / "own_chessqa.py", tmp_path / "conftest.py")
    return tmp_path


@pytest.fixture
def command(old, capsys):
    """Run a command on the store, in this process, and return what it printed."""

    def command(*args):
        capsys.readouterr()
        assert main([*args, "--dir", str(old / "store")]) == 0
        return capsys.readouterr().out

    return command


@pytest.mark.parametrize(("folder", "run"), RUNS)
def test_report_has_the_same_figures(old, command, run):
    recorded = read_json(old / "reports" / f"{run}.json")
    for bill in recorded["spending"]:
        if "claude-haiku-4" in bill["model"] and "full_text" in bill["fidelity"]:
            # The first release took Claude 4's summaries for its whole reasoning.
            bill["fidelity"] = {"summary": bill["fidelity"]["full_text"]}
    report = json.loads(command("report", "--run", recorded["run"]["id"], "--json"))
    for part in ("run", "spending"):
        assert cut_down(report[part], recorded[part]) == recorded[part]
    assert_same_scores(report, recorded)


@pytest.mark.parametrize(("folder", "run"), RUNS)
def test_grading_again_gives_the_same_scores(old, command, run):
    recorded = read_json(old / "reports" / f"{run}.json")
    report = json.loads(command("report", "--run", recorded["run"]["id"], "--regrade", "--json"))
    assert_same_scores(report, recorded)


@pytest.mark.parametrize("folder", FOLDERS)
def test_export_has_every_attempt(old, command):
    rows = [json.loads(line) for line in command("export", "--all").splitlines()]
    scores = [score for path in old.glob("reports/*") for score in read_json(path)["scores"]]
    assert sorted((row["model"], row["suite"]) for row in rows) == sorted(
        (score["model"], score["suite"])
        for score in scores
        for _ in range(score["total"]["attempts"])
    )
    claudes = [row for row in rows if "claude-haiku-4" in row["model"]]
    assert {(row["thinking"], row["fidelity"]) for row in claudes} == {(TRACE, "summary")}


@pytest.mark.parametrize("folder", FOLDERS)
def test_site_shows_every_item(old, command):
    command("site", str(old / "site"))
    items = {json.loads(line)["item"] for line in command("export", "--all").splitlines()}
    pages = "".join(page.read_text("utf-8") for page in (old / "site").glob("data/**/*.js"))
    assert [item for item in items if item not in pages] == []
    assert "no piece can come between" in pages


@pytest.mark.parametrize(("folder", "run"), RERUNS)
def test_rerun_buys_nothing_and_passes_the_old_gate(old, bench, command, run, request):
    if run == "tutor":
        request.getfixturevalue("local_models")  # Its passages are found by their embeddings.
    recorded = read_json(old / "reports" / f"{run}.json")
    arguments = read_json(old / "commands.json")[run]
    gate = ["--gate=strict"] if recorded["run"]["gates"] else []  # One's own tests have none.
    session = bench.cli(*arguments, *gate, "--jsonl=out.jsonl")
    assert session.code == 0
    assert {result["cached"] for result in session.results} == {True}

    report = json.loads(command("report", "--json"))
    assert report["run"]["id"] != recorded["run"]["id"]
    passed = [gate for gate in report["run"]["gates"] if gate["passed"]]
    assert len(passed) == len(recorded["run"]["gates"])
    # A judge's failed call fails no test, so each model's replies are counted too.
    assert set(replies(report, "paid").values()) == {0}
    assert replies(report, "reused") == replies(recorded, "paid", "reused")
    assert_same_scores(report, recorded)


@pytest.mark.parametrize("folder", FOLDERS)
def test_scores_come_from_what_was_stored(old, command):
    rows = [json.loads(line) for line in command("export", "--all").splitlines()]
    names = {(row["suite"], name) for row in rows for name in row["scores"]}
    assert ("advice", "centipawn_loss") in names  # Its games were neither finished nor analysed.
    assert {("retrochessbench", "reward"), ("tutor", "faithfulness")} <= names
    for row in rows:
        assert row["scores"]["correct"] == (row["outcome"] == "correct")
        assert row["scores"].get("reward") == row["data"].get("reward")
        if row["suite"] == "advice":
            assert row["scores"].get("centipawn_loss") == row["data"]["loss_cp"]
    stored, regraded = (
        [score["means"] for report in json.loads(out) for score in report["scores"]]
        for out in (command("report", "--all", "--json", *more) for more in ([], ["--regrade"]))
    )
    assert stored == regraded
