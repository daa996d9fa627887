"""Games in real pytest sessions, and the command that reads them."""

import json
import re
import sqlite3
from contextlib import closing

import chess
import chess.pgn
import pytest

from chesseval.cli import main
from chesseval.suites.games.ladder import ladder
from tests.support.bench import BENCHMARKS
from tests.support.wire import Fail, Say

GAMES = BENCHMARKS / "test_games.py"
QUICK = (GAMES, "--chess-games=2", "--chess-opponent=random", "--chess-analysis-depth=0")


def first_legal_move(request, **say):
    board = chess.Board()
    for word in request.body["messages"][-1]["content"].splitlines()[-1].split():
        if not word[0].isdigit():
            board.push_san(word)
    return Say(min(map(board.san, board.legal_moves)), **say)


def command(capsys, *args):
    capsys.readouterr()
    code = main(list(map(str, args)))
    return code, "".join(capsys.readouterr())


def test_rung_against_itself_repeats_and_is_written_out(stockfish, bench, capsys):
    options = (GAMES, "--chess-games=2", "--chess-colour=both", "--chess-analysis-depth=1")
    options += ("--chess-max-plies=12",)
    session = bench.run(*options, models=["stockfish,level=0"])
    assert [(r["data"]["moves"], len(r["data"]["curve"])) for r in session.results] == [(6, 7)] * 2
    assert session.results[0]["data"]["opponent"]["engine"].startswith("Stockfish ")
    bills = {s["model"]: s["paid"]["replies"] for s in bench.summary()["spending"]}
    assert bills["stockfish,level=0"] == bills["opponent stockfish level=0"] == 12
    afresh = bench.run(*options, "--chess-no-cache", models=["stockfish,rung=10"])
    assert [r["answer"] for r in afresh.results] == [r["answer"] for r in session.results]

    folder = bench.folder / "results"
    code, out = command(capsys, "games", "--dir", folder, "--json")
    stored = json.loads(out)["players"]["stockfish,rung=10"]
    assert (code, stored["unfinished"], len(stored["medians"])) == (0, 2, 7)
    with (folder / "games" / "games.pgn").open() as file:
        assert all(node.eval() for node in chess.pgn.read_game(file).mainline())
    out = command(capsys, "games", folder / "games" / "games.pgn", "--depth=1", "--json")[1]
    read_back = json.loads(out)["players"]["stockfish,rung=10"]
    assert read_back["centipawn_loss"] == stored["centipawn_loss"]
    assert read_back["retries"] is None


def test_rung_is_rated_within_its_interval(stockfish, bench):
    options = ("--chess-games=8", "--chess-colour=both", "--chess-opponent=stockfish,rung=8")
    bench.run(GAMES, *options, "--chess-analysis-depth=0", models=["stockfish,rung=9"])
    rating = bench.summary()["scores"][0]["sections"][0]["data"]["rating"]
    assert rating["low"] <= ladder().rungs[9].value <= (rating["high"] or 3000)


def test_killed_game_carries_on_without_paying_twice(server, bench):
    server.respond = lambda request: first_legal_move(request, hold=request.number >= 6)
    options = (*QUICK, "--chess-max-plies=12", f"--chess-model={server.spec()}")
    process = bench.start(*options)
    server.wait_until(lambda: len(server.requests) == 8)
    process.kill()
    process.communicate()
    server.gate.set()
    session = bench.run(*options)
    assert [result["data"]["moves"] for result in session.results] == [6, 6]
    assert len(server.requests) == 12 + 2  # Only the two that were in flight are asked again.


def test_model_plays_itself_and_each_side_is_billed_apart(server, bench):
    server.respond = lambda r: Say("Hm.") if r.number == 1 else first_legal_move(r)
    model = server.spec("compat", "name=toy")
    options = ("--chess-games=1", "--chess-max-plies=4", f"--chess-opponent={model}")
    session = bench.run(*QUICK, *options, models=[model])
    bills = {s["model"]: s["paid"]["replies"] for s in bench.summary()["spending"]}
    assert bills == {"toy": 2, "opponent toy": 3}
    assert session.results[0]["data"]["retries"] == 0
    assert "The opponent had 1 retry." in session.out


def test_failed_call_is_no_result(server, bench):
    server.respond = lambda r: Fail(400) if r.number == 3 else first_legal_move(r)
    session = bench.run(*QUICK, "--chess-max-plies=6", models=[server.spec()])
    assert (session.code, sorted(session.outcomes.values())) == (1, ["error", "wrong"])
    assert re.search(r"\+0 =0 -0\n.*unfinished +1/2\n.*failed call +1/2", session.out)


def test_budget_estimate_gate_and_comparison(server, bench, capsys):
    server.respond = first_legal_move
    model = server.spec("compat", "price_in=0", "price_out=1000", "max_tokens=20", "name=toy")
    options = (*QUICK, "--chess-max-plies=6")
    stopped = bench.run(*options, "--chess-budget=0.07", models=[model])
    assert "the budget of $0.0700 is reached" in stopped.out
    assert len(server.requests) == 3
    assert bench.run(*options, "--snapshot-update", models=[model, "random"]).code == 0
    assert len(server.requests) == 6
    estimate = bench.run(*options, "--chess-games=4", "--chess-estimate", models=[model])
    assert "2 attempts to ask, 2 stored" in estimate.out
    low, high = map(float, re.search(r"\$([\d.]+) to \$([\d.]+)", estimate.out).groups())
    assert low <= 0.12 <= high
    assert "0 lost, 0 gained" in bench.run(*options, "--chess-gate=strict", models=[model]).out
    folder = bench.folder / "results"
    _, out = command(capsys, "compare", "toy", "random", "--dir", folder, "--json")
    assert json.loads(out)["comparisons"][0]["suite"] == "games"


def test_without_stockfish_only_random_can_be_played(bench):
    bench.env["CHESSEVAL_STOCKFISH"] = "/no/such/engine"
    refused = bench.run(GAMES)
    assert (refused.code, "Stockfish was not found" in refused.out) == (4, True)
    session = bench.run(GAMES, "--chess-games=1", "--chess-opponent=random", "--chess-max-plies=4")
    assert (session.code, "1 game not evaluated: Stockfish was not" in session.out) == (0, True)


def test_any_pgn_is_analysed_and_a_bad_game_is_named(stockfish, tmp_path, capsys):
    path = tmp_path / "games.pgn"
    path.write_text('[White "Ann"]\n1. f3 e5 2. g4 Qh4# 0-1\n\n1. e4 e4 *\n')
    code, out = command(capsys, "games", path, "--depth=4", "--player=Ann")
    assert code == 0
    assert re.search(r"\+0 =0 -1\n.*\n  blunders \(300 or more\) +1/2", out)
    assert f"left out: {path}:4: 1...e4" in out


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--player=Anne"], "unknown player 'Anne'. Did you mean 'Ann'?"),
        (["--out=."], "would be overwritten"),
        (["none.pgn"], "none.pgn: No such file"),
    ],
)
def test_command_refuses(tmp_path, monkeypatch, capsys, args, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "games.pgn").write_text('[White "Ann"]\n1. e4 *\n')
    code, out = command(capsys, "games", "games.pgn", *args)
    assert (code, message in out) == (4, True)


def test_result_and_loss_are_scores_even_of_a_game_that_was_stored_without(bench, stockfish):
    options = "--games=1", "--analysis-depth=1", "--jsonl=out.jsonl"
    [game] = bench.cli("run", "games", *options).results
    loss = game["data"]["centipawns_lost"] / game["data"]["analysed"]
    assert game["scores"] == {"result": 0, "centipawn_loss": loss, "correct": 0}
    with closing(sqlite3.connect(bench.folder / "results" / "store.sqlite")) as db, db:
        without = "CAST(json_remove(CAST(result AS TEXT), '$.scores') AS BLOB)"
        db.execute(f"UPDATE attempts SET result = {without}")
    assert json.loads(bench.cli("export").out)["scores"] == game["scores"]
