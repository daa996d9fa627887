import asyncio
import os
import signal
import threading
from contextlib import closing
from functools import partial

import chess
import pytest
from chess.engine import EngineError

from chesseval import read_move
from chesseval.board.engine import Pool, Supervisor
from chesseval.board.evaluation import review
from chesseval.board.referee import position_command, read_position_command
from chesseval.core.errors import UsageError
from chesseval.core.messages import Form, Hint, Request
from chesseval.core.spec import parse_spec
from chesseval.providers.stockfish import Stockfish


def after(moves, fen=chess.STARTING_FEN):
    board = chess.Board(fen)
    for move in moves.split():
        board.push_san(move)
    return board


def pid(engine):
    return engine._uci.transport.get_pid()


def best_move(engine):
    return engine.analyse(after("f3 e5 g4"), depth=2)[0].move.uci()


@pytest.mark.parametrize("mishap", [signal.SIGKILL, signal.SIGSTOP], ids=["crash", "hang"])
def test_engine_is_replaced(stockfish, mishap):
    with closing(Supervisor(timeout=1)) as supervisor:
        os.kill(first := supervisor.run(pid), mishap)
        assert supervisor.run(best_move) == "d8h4"
        assert supervisor.run(pid) != first


@pytest.mark.parametrize(
    ("mishap", "cause"),
    [(signal.SIGKILL, "process|engine"), (signal.SIGSTOP, "took over 0.2 s")],
    ids=["crash", "hang"],
)
def test_engine_that_always_fails_is_given_up(stockfish, mishap, cause):
    def fail(engine):
        os.kill(pid(engine), mishap)
        return best_move(engine)

    with pytest.raises(EngineError, match=cause):
        Supervisor(timeout=0.2).run(fail)


def test_search_that_is_cancelled_while_its_engine_starts_leaves_no_thread(stockfish):
    async def cancel():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(Pool().run(partial(review, after("e4"), 30)), 0.01)

    before = set(threading.enumerate())
    asyncio.run(cancel())
    for thread in set(threading.enumerate()) - before:
        thread.join(30)
        assert not thread.is_alive()


def test_review_is_from_whites_side(stockfish):
    with closing(Supervisor()) as supervisor:
        reviewed = review(after("f3 e5 g4 Qh4"), 3, supervisor)
    *_, threatened, mated = reviewed.evaluations
    assert (threatened.cp, threatened.mate, threatened.best) == (-1500, -1, "d8h4")
    assert (mated.cp, mated.best, len(reviewed.evaluations)) == (-1500, None, 5)


def test_position_line_keeps_the_history():
    board = after("O-O Kd7 Kh1", "4k3/8/8/8/8/8/8/4K2R w K - 3 40")
    read = read_position_command(position_command(board))
    assert (read.fen(), read.move_stack) == (board.fen(), board.move_stack)
    assert read_position_command("position startpos moves e2e5") is None


@pytest.mark.parametrize("strength", ["skill=0", "elo=1400,movetime=0.02", "level=3", "depth=2"])
def test_each_kind_of_strength_plays(stockfish, ask, strength):
    board = after("e4 e5")
    request = Request.of(position_command(board), hint=Hint(form=Form.MOVE))
    assert read_move(ask(f"stockfish,{strength}", request).text, board) in board.legal_moves


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("rung=99", "rung must be from 0 to 12"),
        ("level=0,depth=3", "depth and level each set its strength"),
        ("elo=900", "UCI_Elo.* at least 13"),
        ("level=0,movetime=1", "movetime goes with skill or elo"),
    ],
)
def test_bad_strength_is_refused(stockfish, keys, message):
    with pytest.raises(UsageError, match=message):
        Stockfish(parse_spec(f"stockfish,{keys}")).check()
