import sqlite3
from contextlib import closing

from chesseval.coach.advice.items import shipped_items
from tests.support.bench import BENCHMARKS
from tests.support.wire import Say

ADVICE = BENCHMARKS / "test_advice.py"


def test_shipped_positions_need_no_engine_and_keep_the_key(bench, server):
    item = next(shipped_items())
    bench.env["CHESSEVAL_STOCKFISH"] = "/no/such/engine"
    server.script(Say(f"It helps your pieces.\nFINAL ANSWER: {item.expected}"))
    session = bench.run(ADVICE, "-k", item.id, models=[server.spec()])
    assert (session.code, session.outcomes) == (0, {item.id: "correct"})
    [request] = server.requests
    assert item.fen in request.text
    assert item.expected not in request.text
    assert "Advice against Stockfish" in session.out


def test_own_positions_are_analysed_once_on_a_worker(stockfish, bench):
    bench.write("mine.txt", "8/8/8/3k4/8/8/3Q4/K7 b - - 0 1\n7k/8/8/8/8/2q5/1P6/K7 w - - 0 1\n")
    options = ("--chess-tasks=mine.txt", "--dist=load", "--tx=popen")
    session = bench.run(ADVICE, *options, models=["stockfish", "random"])
    assert session.code == 0
    [capture] = [r for r in session.results if (r["model"], r["expected"]) == ("stockfish", "b2c3")]
    assert (capture["outcome"], capture["data"]["loss_cp"]) == ("correct", 0)
    assert sum(result["data"]["best_cp"] < -500 for result in session.results) == 2
    with closing(sqlite3.connect(bench.folder / "results" / "store.sqlite")) as db:
        assert db.execute("SELECT count(*) FROM analyses").fetchone() == (3,)  # And the selection.
