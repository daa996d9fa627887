import json

import pytest

from chesseval.cli import main

SMULLYAN = "8/8/8/1r1b4/B7/2K5/8/3k4"


@pytest.fixture
def retro(capsys):
    def run(*args):
        try:
            status = main(["retro", *map(str, args)])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def test_solve_as_json(retro):
    status, out, _ = retro("solve", SMULLYAN, "--last", 3, "--mover", "white", "--json")
    assert status == 0
    assert json.loads(out) == {"complete": True, "endings": [["c2-c4", "b4xPc3ep+", "Kb3xPc3+"]]}


def test_solve_gives_the_ending_a_game_and_the_false_tries(retro):
    _, out, _ = retro("solve", SMULLYAN, "--last", 3)
    assert "-1.Kb3xPc3+ b4xPc3ep+ -2.c2-c4" in out
    assert "Legal, by the game 1." in out
    assert "Kb3-c3, Kb3x(N,B)c3: Black cannot have given the check from b5, d5" in out
    assert "Black cannot have moved and be in check" in out


def test_solve_begins_with_the_balance_and_goes_back_ply_by_ply(retro):
    race = "2bqkb2/ppppppp1/8/2B2N2/6N1/1NP4p/P1PPP1PP/R2QKB1R w"
    out = " ".join(retro("solve", race, "--last", 2, "--depth", 4)[1].split())
    assert "Black has lost 4 men. No pawn can have taken the 1 that never left home." in out
    assert "Before -1.h4-h3, White did not play:" in out
    assert "other un-captures: the balance cannot spare the victim" in out
    assert "3 plies more can have been played in one way only" in out


def test_a_fens_side_to_move_settles_who_moved_last(retro):
    for side, endings in (("w", []), ("b", [["Kb3xPc3+"]])):
        _, out, _ = retro("solve", f"{SMULLYAN} {side} - - 0 1", "--last", 1, "--json")
        assert json.loads(out)["endings"] == endings


def test_solve_an_illegal_position(retro):
    _, out, _ = retro("solve", "Kbn5/Ppp5/kp6/8/8/8/8/8", "--mover", "black")
    assert "a cage" in out
    assert "No game ends in this position" in out


def test_a_cut_search_is_incomplete(retro):
    args = "solve", "k7/8/8/8/8/8/8/7K", "--last", 2, "--endings", 30
    assert json.loads(retro(*args, "--json")[1])["complete"] is False
    out = retro(*args)[1]
    assert "Incomplete" in out
    assert "10 more; --all" in out


def test_generate_then_verify(retro, tmp_path):
    options = "--seed", 7, "--count", 3, "--contract", "game", "--tier", 1
    for folder in ("one", "two"):
        assert retro("generate", tmp_path / folder, *options)[0] == 0
    path = tmp_path / "one" / "tasks.jsonl"
    assert path.read_text() == (tmp_path / "two" / "tasks.jsonl").read_text()
    status, out, _ = retro("verify", tmp_path / "one")
    assert (status, out.splitlines()[0]) == (0, "3/3 certificates hold")

    assert retro("generate", tmp_path / "one", *options)[0] == 4

    path.write_text(path.read_text().replace('"plies":', '"plies":1', 1))
    status, out, _ = retro("verify", tmp_path / "one", "--json")
    assert (status, len(json.loads(out)["failures"])) == (1, 1)


@pytest.mark.parametrize("kind", [("game", 1), ("set", 1), ("suffix", 4)])
def test_a_task_that_runs_out_of_time_is_left_out(retro, tmp_path, kind):
    options = "--seed", 1, "--count", 1, "--contract", kind[0], "--tier", kind[1]
    status, out, err = retro("generate", tmp_path, *options, "--time-limit", 0)
    assert (status, out.split()[:2], list(tmp_path.iterdir())) == (1, ["Wrote", "0/1"], [])
    assert "within --time-limit" in err


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (("solve", "8/8/8"), "bad placement"),
        (("solve", SMULLYAN, "--last", "0"), "--last"),
        (("verify", "no-such-folder"), "no-such-folder"),
        (("generate", "out", "--seed", "1", "--contract", "set", "--tier", "4"), "--tier 4"),
    ],
)
def test_bad_input_is_one_line(retro, args, words):
    status, _, err = retro(*args)
    assert (status, len(err.splitlines())) == (4, 1)
    assert words in err
