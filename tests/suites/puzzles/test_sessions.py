"""Puzzles in real pytest sessions."""

import csv
import gzip
import json
import re

import chess
import pytest

from chesseval.board.fen import FEN_PATTERN
from tests.support.bench import BENCHMARKS
from tests.support.wire import Fail, Say

PUZZLES = BENCHMARKS / "test_puzzles.py"
HEADER = "PuzzleId,FEN,Moves,Rating,Themes\n"
LONG = (
    "r6k/pp2r2p/4Rp1Q/3p4/8/1N1P2R1/PqP2bPP/7K b - - 0 24,f2g3 e6e7 b2b1 b3c1 b1c1 h6c1,1807,fork"
)
# The line takes two moves, though Qb8 mates at once.
QUICK_MATE = "6k1/5ppp/7p/8/8/8/1Q6/R5K1 b - - 0 1,h6h5 b2b7 h5h4 a1a8,900,mateIn2"


def position(request):
    return chess.Board(FEN_PATTERN.search(request.body["messages"][-1]["content"])[0]).epd()


@pytest.fixture
def real(data, bench):
    """Write some real puzzles to a file, and return each position's rating and key."""
    with gzip.open(data / "lichess" / "puzzles_sample.csv.gz", "rt") as file:
        lines = file.readlines()
    bench.write("real.csv", "".join([lines[0], *lines[1::40]]))
    keys = {}
    for row in csv.DictReader([lines[0], *lines[1::40]]):
        board = chess.Board(row["FEN"])
        for move in row["Moves"].split():
            keys[board.epd()] = int(row["Rating"]), move
            board.push_uci(move)
    return keys


def test_only_the_whole_line_counts_and_any_mate_is_right(server, bench):
    scripts = {
        "whole": ["Rxe7", "I block.\nFINAL ANSWER: Nc1", "h6c1", "Qb8#"],
        "half": ["Rxe7", "Qc1", "", "Ra9"],
        "illegal": ["Rxe7", "Nc1", "Qh8", "Qb7"],
    }

    def respond(request):
        board = chess.Board(FEN_PATTERN.search(request.body["messages"][-1]["content"])[0])
        script = scripts[request.body["model"]]
        if board.fullmove_number == 3:
            return Say("Qb8#")
        return Say(script[board.fullmove_number - 25 if board.fullmove_number > 3 else 3])

    server.respond = respond
    bench.write("two.csv", f"{HEADER}long,{LONG}\nmate,{QUICK_MATE}\n")
    models = [f"compat/{name},base_url={server.url}/v1,name={name}" for name in scripts]
    session = bench.run(PUZZLES, "--chess-tasks=two.csv", models=models)
    assert {
        (r["model"], r["item"]): (r["outcome"], r["scores"]["first_move"], r["scores"]["progress"])
        for r in session.results
    } == {
        ("whole", "long"): ("correct", 1, 1),
        ("whole", "mate"): ("correct", 1, 1),
        ("half", "long"): ("wrong", 1, 1 / 3),
        ("half", "mate"): ("format_error", 0, 0),
        ("illegal", "long"): ("illegal", 1, 2 / 3),
        ("illegal", "mate"): ("correct", 1, 1),
    }
    assert len(server.requests) == 3 + 1 + 2 + 1 + 3 + 2
    assert re.search(r"fork +1/1 +0/1 +0/1", session.out)
    reports = [json.loads(bench.cli("report", "--json", *more).out) for more in ([], ["--regrade"])]
    assert reports[0] == reports[1]


def test_killed_puzzle_carries_on_at_its_turn(server, bench):
    moves = ["Rxe7", "Nc1", "Nc1", "Qxc1"]
    server.respond = lambda request: Say(moves[request.number], hold=request.number == 1)
    bench.write("one.csv", f"{HEADER}long,{LONG}\n")
    options = (PUZZLES, "--chess-tasks=one.csv", f"--chess-model={server.spec()}")
    process = bench.start(*options)
    server.wait_until(lambda: len(server.requests) == 2)
    process.kill()
    process.communicate()
    server.gate.set()
    assert bench.run(*options).outcomes == {"long": "correct"}
    assert len(server.requests) == 4  # Only the one in flight is asked again.


def test_stockfish_is_rated_in_order_of_depth(stockfish, real, bench):
    models = ["stockfish,depth=1", "stockfish,depth=6", "random"]
    out = bench.run(PUZZLES, "--chess-tasks=real.csv", "--chess-limit=60", models=models).out
    [table] = json.loads(bench.cli("table", "--json").out)["tables"]
    weak, strong, random = ({r["model"]: r["rating"] for r in table["rows"]}[m] for m in models)
    assert random["high"] < weak["value"] < (strong["value"] or strong["low"] + 1000)
    assert random["value"] is None
    assert "random: The puzzles were too hard for a rating" in out
    assert bench.cli("plot", "--kind=ratings").code == 0
    figure = (bench.folder / "results" / "figures" / "puzzles-ratings.svg").read_text()
    assert f"below {random['high']}" in figure


def test_rounds_close_in_on_the_rating_and_repeat(server, real, bench):
    def respond(request):
        rating, key = real[position(request)]
        return Fail(400) if request.number == 25 else Say(key if rating < 1500 else "a1a1")

    server.respond = respond
    options = (PUZZLES, "--chess-tasks=real.csv", "--chess-adaptive=40")
    failed = bench.run(*options, "--chess-concurrency=1", "-n2", models=[server.spec()])
    assert {failed.outcomes[f"round004-{place:02}"] for place in range(1, 11)} == {"error"}
    assert "No rating, because" in failed.out
    session = bench.run(*options, models=[server.spec()])
    asked = [position(request) for request in server.requests]
    assert len(asked) - 1 == len(set(asked)) == bench.stored()  # None was bought in vain or twice.
    assert len({result["data"]["puzzle"] for result in session.results}) == 40
    assert all(abs(result["data"]["rating"] - 1500) < 500 for result in session.results[30:])
    rating = bench.summary()["scores"][0]["sections"][0]["data"]["rating"]
    assert rating["low"] < 1500 < rating["high"] < rating["low"] + 300
    assert (
        "0 attempts to ask" in bench.run(*options, "--chess-estimate", models=[server.spec()]).out
    )
    for refused in (["-k", "round003"], ["--snapshot-update"], ["--chess-trials=2"]):
        assert bench.run(*options, *refused, models=[server.spec()]).code == 4
    bench.run(*options[:2], "-k", session.results[35]["data"]["puzzle"], models=[server.spec()])
    assert len(server.requests) == len(asked)  # A fixed run shares the replies.


def test_offline_puzzles_give_no_rating_and_take_prompt_keys(server, bench):
    session = bench.run(
        PUZZLES, "-k", "smoke", models=[server.spec("compat", "shots=1", "board=words")]
    )
    assert {result["task_type"] for result in session.results} == {"mateIn2", "mateIn3"}
    assert "`chesseval data fetch puzzles` draws rated ones" in " ".join(session.out.split())
    shown, answer, asked = (m["content"] for m in server.requests[0].body["messages"])
    assert re.fullmatch(r"FINAL ANSWER: \w{4,5}", answer)
    assert all("piece by piece" in text for text in (shown, asked))
    refused = bench.run(PUZZLES, "--chess-adaptive=10")
    assert (refused.code, "the pool has 0 rated puzzles" in refused.out) == (4, True)
