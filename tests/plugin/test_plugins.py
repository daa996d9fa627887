"""A suite in a conftest has all that a built-in one has, and mistakes in a plugin are named."""

import dataclasses
import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import pytest

import chesseval
from chesseval import Settings
from chesseval.core.plugins import Plugins
from tests.support.bench import BENCHMARKS

CONFTEST = """
import types

from chesseval import *
from chesseval.toolkit import Presenter, add_selection, selected_series


class Page(Presenter):
    success = "counted"


class Count(Suite):
    takes_options = ("up_to",)
    score_types = {"distance": Score("lower", "steps")}
    presenter = Page

    def items(self):
        return [Item(f"n{n}", f"Say {n}.", str(n)) for n in range(self.settings.up_to)]

    def grade(self, attempt):
        distance = self.settings.up_to - int(attempt.item.expected)
        return Verdict(Outcome.WRONG, scores={"distance": distance, "undeclared": float("nan")})

    def sections(self, results):
        return [Section("Counting", notes=[f"up to {self.settings.up_to}"])]


def write_ids(selected, output):
    output.write_text(" ".join(s.attempt(r).item.id for s in selected for r in s.results))
    yield output


def how_many(args):
    with selected_series(args) as selected:
        print(sum(len(series.results) for series in selected))
    return 0


@hookimpl
def chesseval_suites():
    return {"count": Count}


@hookimpl
def chesseval_options():
    return {"up_to": Option(2, "count: how far")}


@hookimpl
def chesseval_exports():
    return {"ids": write_ids}


@hookimpl
def chesseval_datasets():
    return {"numbers": DataSet("numbers", "http://127.0.0.1:9", {"n.txt": "0"})}


@hookimpl
def chesseval_commands():
    command = types.SimpleNamespace(__doc__="Count.", configure=add_selection, main=how_many)
    return {"how-many": command}
"""


@pytest.fixture
def project(bench):
    bench.write("conftest.py", CONFTEST)
    return bench


def warnings_of(session):
    return re.findall(r"chesseval: warning: (.*)", session.out)


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_suite_runs_by_name_with_its_own_option(project, workers):
    session = project.cli("run", "count", "--up-to", "3", "--jsonl=out.jsonl", workers, "-v")
    assert (session.code, warnings_of(session)) == (0, [])
    assert "::test_count[n0-random]" in session.out
    assert [r["scores"] for r in session.results] == [
        {"distance": d, "correct": 0} for d in (3, 2, 1)
    ]


def test_option_has_an_ini_twin_a_default_and_help(project):
    assert len(project.cli("run", "count", "--jsonl=out.jsonl").results) == 2
    project.write("pytest.toml", "[pytest]\nchess_up_to = 4\n")
    assert len(project.cli("run", "count", "--jsonl=out.jsonl").results) == 4
    assert "count: how far (default: 2)" in project.cli("run", "--help").out
    refused = project.cli("run", "count", "--up-to", "many")
    assert (refused.code, "--chess-up-to cannot take 'many'" in refused.out) == (4, True)


def test_commands_keep_its_sections_and_the_options_of_the_run(project):
    project.cli("run", "count", "--up-to", "3")
    [report] = json.loads(project.cli("report", "--regrade", "--json").out)["scores"]
    assert (report["sections"][0]["notes"], report["notes"]) == (["up to 3"], [])
    assert report["means"]["distance"]["mean"] == 2
    assert "#### Counting" in project.cli("export", "--format=markdown").out
    assert project.cli("site", "site").code == 0
    assert "counted" in (project.folder / "site" / "data" / "index.js").read_text("utf-8")


def test_it_adds_an_export_a_command_and_a_data_set(project):
    project.cli("run", "count")
    assert project.cli("export", "--format=ids", "-o", "ids.txt").code == 0
    assert (project.folder / "ids.txt").read_text() == "n0 n1"
    assert project.cli("how-many").out == "2\n"
    listed = json.loads(project.cli("data", "list", "--json").out)
    assert {"chessqa", "numbers", "puzzles"} == {dataset["name"] for dataset in listed}


@pytest.mark.parametrize("conftest", ["", "raise RuntimeError('broken')"])
def test_without_its_code_what_was_stored_is_shown_even_after_a_merge(project, conftest):
    project.cli("run", "count", "-k", "n0")
    project.cli("run", "count", "-k", "n1")
    project.write("conftest.py", conftest)
    assert project.cli("merge", "results", "--dir=merged").code == 0
    session = project.cli("report", "--all", "--regrade", "--dir=merged")
    assert (session.code, len(re.findall(r"Counting: run \S+ alone", session.out))) == (0, 2)
    assert re.search(r"distance +2/2 +1.5 steps +lower", session.out)
    assert "cannot be found" in session.out
    assert ("broken" in session.out) == bool(conftest)


@pytest.mark.parametrize(
    ("mistake", "warning"),
    [
        ("@hookimpl\ndef chesseval_provider(): ...", "Did you mean 'chesseval_providers'"),
        ("@hookimpl\ndef chess_providers(): ...", "unknown hook 'chess_providers'"),
        ("def chesseval_providers(): ...", "lacks @chesseval.hookimpl"),
    ],
)
def test_hook_that_would_be_ignored_is_named(project, mistake, warning):
    project.write("conftest.py", f"{CONFTEST}\n{mistake}")
    [said] = warnings_of(project.cli("run", "count"))
    assert "conftest.py:" in said
    assert warning in said


def test_unknown_suite_comes_with_the_misspelt_hook(project):
    project.write("conftest.py", CONFTEST.replace("chesseval_suites", "chesseval_suite"))
    session = project.cli("run", "count")
    assert (session.code, "Did you mean 'chesseval_suites'" in session.out) == (4, True)


@pytest.mark.parametrize("workers", ["-n0", "-n1"])
def test_option_that_changes_nothing_draws_a_warning(bench, workers):
    bench.write(
        "pytest.ini", "[pytest]\nchess_games = 3\naddopts = --chess-seed=1 --chess-context\n"
    )
    options = [
        "--legal-moves",
        "--board=words",
        "--sample=2",
        "--sample=1",
        "--seed=2",
        "-k",
        "pin",
        workers,
    ]
    session = bench.cli("run", "fresh", *options)
    assert session.code == 0
    assert warnings_of(session) == [
        "--chess-legal-moves is not an option of any selected suite (fresh)",
        "--chess-sample takes one value and is given 2 times: only the last counts",
    ]
    [said] = warnings_of(bench.cli("report", "--dir=elsewhere", "--dir=results"))
    assert said.startswith("--dir takes one value")


def test_settings_keep_the_suites_options_as_fields():
    settings = dataclasses.replace(Settings(games=3, trials=2), colour="black")
    assert (settings.games, settings.colour, settings.trials, settings.board) == (
        3,
        "black",
        2,
        "fen",
    )
    assert (Settings.analysis_depth, Settings(("a",)).model) == (10, ("a",))
    assert len({settings, Settings(trials=2, colour="black", games=3), Settings(trials=2)}) == 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        settings.games = 4
    assert dataclasses.asdict(settings)["games"] == vars(settings)["games"] == 3
    assert pickle.loads(pickle.dumps(settings)) == settings
    with pytest.raises(TypeError):
        Settings(gmaes=3)


def test_regrading_has_every_option_of_the_run_and_the_conftests_own_fresh(project):
    own = CONFTEST.replace('{"count": Count}', '{"fresh": Count}').replace(
        "    presenter = Page", "    variant = {}"
    )
    project.write("conftest.py", own)
    project.cli("run", "fresh", "--chess-up-to=5")
    [report] = json.loads(project.cli("report", "--regrade", "--json").out)["scores"]
    assert report["means"]["distance"]["mean"] == 3


def test_runs_with_other_judges_are_not_added_up(project):
    project.write("conftest.py", CONFTEST.replace("presenter = Page", "takes_judge = True"))
    for judge in ("random", 'compat/j,base_url=http://127.0.0.1:9,headers={"x-a":"made-up-value"}'):
        project.cli("run", "count", f"--judge={judge}")
    out = project.cli("report", "--all", "--json").out
    assert (len(json.loads(out)), "made-up-value" in out) == (2, False)


@pytest.mark.parametrize(
    ("right", "wrong", "code", "said"),
    [
        ('Score("lower"', 'Score("low"', 4, "bad entry in score_types"),
        ('("up_to",)', '("upto",)', 4, "Did you mean 'up_to'"),
        ('Option(2, "count: how far")', "Option(2)", 4, "conftest is faulty: TypeError"),
        ('{"up_to": ', '{"games": Option(1, "mine"), "up_to": ', 0, "declared twice"),
        ("return [Section(", "return 1 / 0 or [Section(", 0, "sections failed: ZeroDivisionError"),
    ],
)
def test_mistake_in_a_plugin_is_one_line(project, right, wrong, code, said):
    project.write("conftest.py", CONFTEST.replace(right, wrong))
    session = project.cli("run", "count")
    assert (session.code, "Traceback" in session.out) == (code, False)
    assert said in " ".join(session.out.split())


def test_shared_code_names_no_suite_and_no_provider():
    plugins = Plugins()
    # `random` is the default model, and `uci` a notation too.
    names = "|".join({*plugins.table("suite"), *plugins.table("provider")} - {"random", "uci"})
    root = Path(chesseval.__file__).parent
    for package in ("core", "store", "runner", "plugin", "site", "report"):
        for path in [*(root / package).glob("*.py"), *(root / package).glob("static/*.js")]:
            assert not re.search(f"[\"'](?:{names})[\"'./]", path.read_text("utf-8")), path


@pytest.mark.slow
@pytest.mark.parametrize(("path", "collects"), [(".", False), ("benchmarks", True)])
def test_a_clone_collects_the_benchmarks_only_when_they_are_named(path, collects):
    words = ["-m", "pytest", "--co", "-q", "--ignore=tests", "-k", "smoke", path]
    listed = subprocess.run([sys.executable, *words], cwd=BENCHMARKS.parent, capture_output=True)
    assert (b"test_fresh[" in listed.stdout) == collects
