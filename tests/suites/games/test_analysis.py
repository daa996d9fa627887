"""Centipawn loss, ratings, and what is written from them."""

import io
import random
from contextlib import closing
from xml.etree import ElementTree

import chess
import chess.pgn
import msgspec
import pytest
from msgspec.structs import replace

from chesseval import Settings
from chesseval.board.evaluation import Evaluation, Review
from chesseval.board.levels import RUNGS
from chesseval.core.attempt import Attempt, Item, Job
from chesseval.stats.rating import Encounter, performance_rating
from chesseval.suites.games.figure import figure, medians
from chesseval.suites.games.ladder import ladder
from chesseval.suites.games.performance import Performance
from chesseval.suites.games.pgn import from_pgn, to_pgn
from chesseval.suites.games.record import Game, MoveFault, Player, Rejection
from chesseval.suites.games.standing import Standing
from chesseval.suites.games.suite import Games


def game_of(movetext, *centipawns):
    game = from_pgn(chess.pgn.read_game(io.StringIO(movetext)))
    evaluations = [
        Evaluation(cp, best="a2a3" if n % 2 == 0 else "a7a6") for n, cp in enumerate(centipawns)
    ]
    return game.reviewed(Review("Toy", 1, evaluations))


def with_ply(game, index, **changes):
    plies = [replace(p, **changes) if n == index else p for n, p in enumerate(game.plies)]
    return replace(game, plies=plies)


FOOL = game_of("1. f3 e5 2. g4 Qh4#", 20, -80, -50, -1500, -1500)


def test_loss_is_from_the_movers_side():
    white, black = (Performance.of(FOOL, side) for side in (chess.WHITE, chess.BLACK))
    assert (white.centipawns_lost, white.blunders, white.curve) == (1550, 1, [20, -50, -1500])
    assert (black.centipawns_lost, black.blunders, black.curve) == (30, 0, [-20, 50, 1500])


def test_neither_a_fallback_nor_the_engines_own_move_is_a_loss():
    rescued = Performance.of(with_ply(FOOL, 2, fallback=True), chess.WHITE)
    assert (rescued.analysed, rescued.centipawns_lost, rescued.blunders) == (1, 100, 0)
    assert Performance.of(game_of("1. a3 *", 0, -400), chess.WHITE).centipawns_lost == 0


def test_median_keeps_finished_games_and_ends_with_unfinished_ones():
    lost = Performance.of(FOOL, chess.WHITE)
    long = Performance.of(game_of("1. e4 e5 2. d4 d5 3. c4 c5 *", *[100] * 7), chess.WHITE)
    short = Performance.of(game_of("1. e4 e5 *", 0, 0, 0), chess.WHITE)
    assert medians([lost, lost, long]) == [20, -50, -1500, -1500]
    assert medians([lost, long, short]) == [20, 0]


def analysed(game, kept, **settings):
    def recall(key, work):
        if key not in kept:
            kept[key] = msgspec.json.encode(work())
        return msgspec.json.decode(kept[key])

    attempt = Attempt(Job("games", "g", "toy", 1), Item("g"), data=msgspec.to_builtins(game))
    with closing(Games(Settings(**settings))) as suite:
        return msgspec.convert(suite.analyse(attempt, recall), Game)


UNSEEN = from_pgn(chess.pgn.read_game(io.StringIO("1. f3 e5 2. g4 Qh4#")))


def test_review_is_kept_by_engine_depth_and_moves(stockfish):
    kept = {}
    game = analysed(UNSEEN, kept, analysis_depth=2)
    assert game.plies[2].evaluation.best == "d8h4"
    [key] = kept
    assert game.analyst == f"{key[1]} at depth 2"
    kept[key] = kept[key].replace(b"d8h4", b"a7a6")
    assert analysed(UNSEEN, kept, analysis_depth=2).plies[2].evaluation.best == "a7a6"
    assert analysed(UNSEEN, kept, analysis_depth=3).plies[2].evaluation.best == "d8h4"


@pytest.mark.parametrize(
    ("on_go", "reason"),
    [("exit 1", "Stockfish failed: engine process died"), ("echo bestmove e2e4", "no evaluation")],
)
def test_result_stands_when_the_engine_fails(tmp_path, monkeypatch, on_go, reason):
    cases = f"uci) echo uciok;; isready) echo readyok;; go*) {on_go};;"
    engine = tmp_path / "engine"
    engine.write_text(f"#!/bin/sh\nwhile read -r line; do case $line in {cases} esac; done\n")
    engine.chmod(0o755)
    monkeypatch.setenv("CHESSEVAL_STOCKFISH", str(engine))
    kept = {}
    game = analysed(UNSEEN, kept)
    assert (game.result, game.start, kept) == ("0-1", None, {})
    assert reason in game.analyst


def test_rating_follows_elos_curve():
    assert performance_rating([Encounter(1000, 1)] * 10 + [Encounter(1000, 0)]).value == 1400
    even, doubted = (performance_rating([Encounter(1000, 0.5)] * 50, doubt) for doubt in (0, 100))
    assert doubted.low < even.low < even.value == 1000 < even.high < doubted.high


def test_a_whitewash_gives_only_a_bound():
    lost, won = (performance_rating([Encounter(1350, points)] * 50) for points in (0, 1))
    assert (str(lost), str(won)) == ("below 866", "above 1834")
    assert (1 - 1 / (1 + 10 ** ((1350 - lost.high) / 400))) ** 50 == pytest.approx(0.05, abs=0.001)


def test_games_without_a_result_could_go_either_way():
    played = [Encounter(1000, 1), Encounter(1000, 0)] * 10
    rating = performance_rating(played + [Encounter(1000, None)] * 5)
    assert rating.value is None
    assert rating.low == performance_rating(played + [Encounter(1000, 0)] * 5).low
    assert str(performance_rating([Encounter(1000, None)])) == "unknown"


def test_interval_covers_the_truth():
    rng, chance = random.Random(0), 1 / (1 + 10 ** (-150 / 400))
    ratings = [
        performance_rating([Encounter(0, rng.random() < chance) for _ in range(30)])
        for _ in range(200)
    ]
    assert sum(rating.low <= 150 <= (rating.high or 150) for rating in ratings) >= 182


def test_every_rung_is_rated_above_the_one_before():
    values = [rung.value for rung in ladder().rungs]
    assert values == sorted(values)
    assert len(values) == len(RUNGS)


def test_only_a_rung_rates_its_opponent():
    rated = Performance.of(replace(FOOL, black=Player("level 0", rung=10)), chess.WHITE)
    distinct = [replace(rated, fingerprint=str(number)) for number in range(50)]
    assert Standing.of(distinct).rating.high == 866
    assert Standing.of(distinct, errors=5).rating.high > 866
    copies = Standing.of([rated] * 50)
    assert copies.rating == Standing.of([rated]).rating
    assert "Copies of another game, move for move: 49/50." in " ".join(copies.notes)
    assert Standing.of([Performance.of(FOOL, chess.WHITE)]).rating is None


def test_a_server_that_ignores_the_legal_moves_is_not_said_to_hold_to_them():
    held = Performance.of(replace(FOOL, white=Player("held", constrained=True)), chess.WHITE)
    assert "could make no illegal one" in Standing.of([held]).notes[0]
    assert (
        "and did not" in Standing.of([held, replace(held, faults={MoveFault.ILLEGAL: 1})]).notes[0]
    )


def test_text_stays_text_in_pgn_and_svg():
    name, reason = '<b>"x"]\n\x1b\uffff', "'} 9. Qh8 {[%eval 9]' is not a move"
    game = with_ply(FOOL, 0, fallback=True, rejections=[Rejection(0, MoveFault.UNREADABLE, reason)])
    read = chess.pgn.read_game(io.StringIO(to_pgn(replace(game, white=Player(name, rung=3)))))
    assert not read.errors
    assert [node.eval().white().score() for node in read.mainline()][:3] == [-80, -50, -1500]
    assert [node.nags for node in read.mainline()] == [set(), set(), {chess.pgn.NAG_BLUNDER}, set()]
    assert (from_pgn(read).plies[0].fallback, from_pgn(read).white.rung) == (True, 3)
    games = [Performance.of(game, chess.WHITE)]
    svg = ElementTree.fromstring(figure({name: games, "other": games}))
    assert len(svg.findall(".//{*}polyline")) == 2 * 2 + 2
    assert not svg.findall(".//{*}b")
