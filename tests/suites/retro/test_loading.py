from dataclasses import replace

import pytest

from chesseval import Settings
from chesseval.core.errors import DataUnavailable, UsageError
from chesseval.retro.certificates.tasks import load_certificates, load_tasks, save
from chesseval.suites.retro.answers import terminal_reward
from chesseval.suites.retro.loading import read_problems
from chesseval.suites.retro.problems import inventory
from chesseval.suites.retro.suite import RetroChessBench, RetroGen

AFTER_E4 = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR"
MATE = "2R4k/8/7K/8/8/8/8/8"
GAME = {"id": "mine", "kind": "game", "placement": AFTER_E4, "plies": 1}
SUFFIX = {"id": "mine", "kind": "suffix", "placement": MATE, "solution": ["c7-c8=R#"]}


def items(*paths, suite=RetroChessBench, **settings):
    return {item.id: item for item in suite(Settings(tasks=paths, **settings)).items()}


def test_a_placement_is_enough_for_a_task_that_lacks_its_diagram(write, attempt, report):
    path = write({"id": "P0283", "placement": AFTER_E4}, {"id": "r0171", "fen": f"{MATE} b - -"})
    found = items(path)
    assert (len(found), sum(bool(item.skip) for item in found.values())) == (12, 6)
    assert "exactly 35 plies" in found["P0283"].prompt
    assert found["R0171"].expected == "b7xRc8=R#, b7xNc8=R#"
    results = attempt("random", "P0283", "R02", tasks=(path,))
    assert "The diagrams of P0283 are yours" in report(results)


def test_own_problems_are_reported_apart(write, attempt, report):
    text = report(attempt("random", "P0292", "mine", tasks=(write(GAME),)))
    assert "\ngame, no-tools | 1 | 0/1" in text
    assert "\nown game, no-tools | 1 | " in text
    assert "1 of RetroChessBench's 12 tasks" in text


def test_a_task_with_another_key_is_not_the_benchmarks(write):
    path = write({"id": "R0171", "placement": MATE, "solution": "c7-c8=R#"})
    assert items(path)["R0171"].task_type == "own_set"


def test_a_spreadsheet_and_problems_that_share_a_diagram(tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text(
        "ID;Kind;Placement;Plies;Last mover;Solution\n"
        f"a;Set;{MATE};1,0;W;b7xRc8=R, b7xNc8=R\nb;suffix;{MATE};;;c7-c8=R\n"
    )
    found = items(path)
    assert found["a"].expected == "b7xRc8=R#, b7xNc8=R#"
    assert (found["a"].group, found["b"].group) == ("a", "a")


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (GAME | {"placement": "8/8/8/8/8/8/8/8"}, "White has 0 kings"),
        (GAME | {"placement": None}, "no placement"),
        (GAME | {"kind": "helpmate"}, "game, suffix or set"),
        (GAME | {"kind": None}, "needs a kind"),
        (GAME | {"plies": 1.5}, "whole number"),
        (GAME | {"plies": None}, "length in plies"),
        (GAME | {"solution": ["d4"]}, "ends elsewhere"),
        (GAME | {"id": "a+code"}, "cannot hold"),
        (GAME | {"id": "first"}, "came before"),
        (GAME | {"id": "P0283"}, "with 35 plies"),
        ({"id": "P0292", "placement": AFTER_E4}, "another diagram"),
        ({"id": "R01", "placement": MATE}, "cannot lead to"),
        (SUFFIX | {"solution": None}, "needs a solution"),
        (SUFFIX | {"solution": {"a": 1}}, "must be text"),
        (SUFFIX | {"solution": "c8=R#"}, "not an annotated event"),
        (SUFFIX | {"plies": 2}, "an ending has 2"),
        (SUFFIX | {"last_mover": "b"}, "is not black's"),
        ({"format": "chesseval-retro-tasks", "version": 99}, "version 1"),
    ],
)
def test_a_bad_row_is_named(write, row, reason):
    with pytest.raises(UsageError, match=rf"mine.jsonl:2: .*{reason}"):
        items(write(GAME | {"id": "first"}, row))


def test_a_bad_row_ends_the_session_before_any_call(session, server, write):
    path = write(GAME, GAME | {"id": "other", "plies": "many"})
    run = session("retrochessbench", f"--chess-tasks={path}", models=[server.spec()])
    assert (run.code, server.requests) == (4, [])
    assert "mine.jsonl:2: plies must be a whole number" in run.out


def test_a_file_for_another_suite_is_not_passed_over_in_silence(write):
    path = write({"fen": f"{MATE} b - - 0 1", "question": "Mate?", "answer": "yes"})
    assert any("mine.jsonl has no retrograde rows" in item.skip for item in items(path).values())
    with pytest.raises(DataUnavailable, match="retro generate"):
        items(path, suite=RetroGen)


def test_a_private_set_replaces_the_shipped_one(tmp_path):
    tasks, certificates = load_tasks()[::40], load_certificates()
    save(tmp_path, [(task, certificates[task.id]) for task in tasks], seed=1)
    shipped = items(suite=RetroGen)
    for path in (tmp_path, tmp_path / "tasks.jsonl"):
        found = items(path, suite=RetroGen, judge="random")
        assert [item.prompt for item in found.values()] == [shipped[t.id].prompt for t in tasks]
    save(tmp_path, [(tasks[0], replace(certificates[tasks[0].id], games=("e4",)))], seed=1)
    with pytest.raises(UsageError, match=r"tasks\.jsonl:2: its certificate fails"):
        items(tmp_path, suite=RetroGen, judge="random")


def test_published_problems_load_and_their_solutions_are_right(data):
    problems = read_problems(sorted((data / "retro").glob("*.jsonl"))).problems
    assert len(problems) == 4 + 116 + 126
    assert all(terminal_reward(problem.answers[0], problem) for problem in problems.values())
    assert problems["R02"] == inventory()["R02"]
