"""Any UCI engine as a player: a second real one, and scripts that misbehave."""

import sys

import pytest
from filelock import FileLock

from chesseval import Request
from chesseval.core.errors import ChessevalError
from tests.support.bench import BENCHMARKS

MATE_IN_ONE = Request.of("position fen 6k1/5ppp/8/8/8/8/8/4R1K1 w - - 0 1")
ENGINE = """#!{python}
import fcntl, pathlib, sys, time, chess
here = pathlib.Path(__file__).parent
fcntl.flock(lock := (here / "lock").open("a"), fcntl.LOCK_SH)
for line in sys.stdin:
    with (here / "heard").open("a") as heard:
        heard.write(line)
    word, *rest = line.split()
    if word == "uci":
        print("id name Toy\\noption name Play Nice type check default true\\nuciok", flush=True)
    elif word == "isready":
        print("readyok", flush=True)
    elif word == "position":
        board = chess.Board()
        for move in rest[2:]:
            board.push_uci(move)
    elif word == "go":
        if board.ply() > 2 and (here / "fault").exists():
            exec((here / "fault").read_text())
        print("bestmove", min(map(str, board.legal_moves)), flush=True)
"""


def test_real_engine_plays_with_its_own_options(toga, ask):
    reply = ask(f"uci/{toga},depth=2,hash=8,OwnBook=off,NullMove_Pruning=Never", MATE_IN_ONE).reply
    assert (reply.text, reply.served_model[:7]) == ("FINAL ANSWER: e1e8", "Toga II")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("uci/no-such-engine", "there is no program no-such-engine"),
        ("uci/true", "does not start as a UCI engine"),
        ("uci/toga2,Hsah=8", "unknown key 'Hsah'. Did you mean 'Hash'?"),
        ("uci/toga2,Hash=lots", "Hash"),
        ("uci", "name the engine's program"),
    ],
)
def test_engine_that_cannot_play_is_named(toga, ask, spec, message):
    with pytest.raises(ChessevalError) as raised:
        ask(spec, MATE_IN_ONE)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("fault", "cause"), [("sys.exit(3)", "exit code: 3"), ("time.sleep(60)", "took over 1 s")]
)
def test_engine_that_fails_loses_no_game(bench, fault, cause):
    bench.write("engine", ENGINE.format(python=sys.executable)).chmod(0o755)
    bench.write("toy", "#!/bin/sh\n./engine\nexit $?\n").chmod(0o755)
    bench.write("fault", fault)
    options = (BENCHMARKS / "test_games.py", "--chess-games=1", "--chess-max-plies=6")
    options += ("--chess-analysis-depth=0",)
    options += ("--chess-opponent=uci/./toy,nodes=1,search_timeout=1,play_nice=off",)
    failed = bench.run(*options)
    assert (failed.code, set(failed.outcomes.values()) <= {"error"}) == (1, True)
    assert cause in failed.out
    assert "Traceback" not in failed.out
    with FileLock(bench.folder / "lock", timeout=10):  # No engine has outlived the run.
        (bench.folder / "fault").unlink()
    [result] = bench.run(*options).results
    assert (result["detail"], result["data"]["opponent"]["engine"]) == ("unfinished", "Toy")
    assert bench.stored() == 6
    heard = (bench.folder / "heard").read_text()
    assert "setoption name Play Nice value false\n" in heard
    assert "go nodes 1\n" in heard
