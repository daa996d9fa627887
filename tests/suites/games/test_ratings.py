"""Round robins in real pytest sessions, and `chesseval ratings`."""

import json
import re
from collections import Counter

import pytest
from scipy.stats import spearmanr

from chesseval.cli import main
from chesseval.suites.games.ladder import ladder
from tests.suites.games.test_sessions import first_legal_move
from tests.support.bench import BENCHMARKS
from tests.support.wire import Say

ROBIN = (BENCHMARKS / "test_games.py", "--chess-round-robin", "--chess-analysis-depth=0")


@pytest.fixture
def ratings(capsys):
    def ratings(*args):
        capsys.readouterr()
        assert main(["ratings", "--json", *map(str, args)]) == 0
        pool = json.loads(capsys.readouterr().out)
        return pool | {"players": {player["name"]: player for player in pool["players"]}}

    return ratings


def pgn(path, *games):
    lines = (
        f'[White "{w}"]\n[Black "{b}"]\n[Result "{result}"]\n{"".join(tags)}\n1. e4 {result}\n\n'
        for w, b, result, *tags in games
    )
    path.write_text("".join(lines))
    return path


def test_round_robin_plays_each_game_once_and_carries_on_after_a_kill(server, bench, ratings):
    def respond(request):
        if request.body["model"] == "mute":
            return Say("Hm.")
        return first_legal_move(request, hold=request.number >= 10)

    def model(name, price):
        return f"compat/{name},base_url={server.url}/v1,price_in=0,price_out={price}"

    server.respond = respond
    models = [model("cheap", 1), model("dear", 1000), model("mute", 0)]
    options = (*ROBIN, "--chess-games=2", "--chess-max-plies=6", "--chess-tries=1")
    options += ("--chess-on-illegal=forfeit", "--chess-concurrency=1")
    process = bench.start(*options, *(f"--chess-model={model}" for model in models))
    server.wait_until(lambda: len(server.requests) > 10 and server.in_flight)
    process.kill()
    process.communicate()
    in_doubt = bench.stored("sent")
    sent = len(server.requests) - bench.stored()
    server.gate.set()
    session = bench.run(*options, "-n2", models=models)
    assert sent <= in_doubt <= 3
    assert len(server.requests) == 2 * 6 + 2 * 3 + sent  # Mute forfeits at its first turn.
    assert len(session.results) == 12
    assert not [r for r in session.results if r["item"].endswith(r["model"])]
    calls = Counter(request.body["model"] for request in server.requests)
    costs = {
        m: sum(r["cost_usd"] for r in session.results if r["model"] == f"compat/{m}") for m in calls
    }
    assert costs["dear"] == pytest.approx(1000 * costs["cheap"])
    assert costs["mute"] == 0
    for out in (session.out, bench.cli("report").out):
        assert re.search(r"\d compat/mute +0/2 +0/2 +- +0/4", out)
    mute = ratings("--dir", bench.folder / "results")["players"]["compat/mute"]
    assert (mute["games"], mute["forfeits"], mute["rating"], mute["low"]) == (4, 4, None, None)

    asked = len(server.requests)
    bench.run(*options, models=[f"{models[0]},name=renamed", models[1], "random"])
    assert len(server.requests) == asked + 2 * 6  # Only the games against the newcomer.


def test_rungs_recover_their_ladder_ratings_from_one_anchor(stockfish, bench, ratings, capsys):
    models = [f"stockfish,rung={rung}" for rung in (8, 9, 10)]
    bench.run(*ROBIN, "--chess-games=2", models=models)
    folder, rungs = bench.folder / "results", ladder().rungs
    pool = ratings("--dir", folder, "--anchor", f"stockfish,rung=9={rungs[9].value}")
    for rung in (8, 10):
        player = pool["players"][f"stockfish,rung={rung}"]
        assert (player["low"] or 0) <= rungs[rung].value <= (player["high"] or 3000)
    on_the_ladder = ratings("--dir", folder)
    assert (on_the_ladder["games"], on_the_ladder["players"][models[2]]["rating"]) == (6, 1350)
    main(["games", "--dir", str(folder)])
    assert ratings(folder / "games" / "games.pgn") == on_the_ladder
    assert ratings(folder / "games" / "games.pgn", "games", "--dir", folder) == on_the_ladder
    main(["table", "--json", "--dir", str(folder)])
    [table] = json.loads(capsys.readouterr().out)["tables"]
    assert [(row["model"], row["rating"]["value"], row["rank_low"]) for row in table["rows"]] == [
        (name, player["rating"], None) for name, player in on_the_ladder["players"].items()
    ]


def test_limit_takes_whole_meetings(bench):
    models = [f"random,seed={seed}" for seed in range(3)]
    results = bench.run(*ROBIN, "--chess-limit=1", "--chess-max-plies=2", models=models).results
    assert (len(results), len({result["item"].split("-")[1] for result in results})) == (12, 1)


def test_rescues_and_rules_tell_players_apart(server, bench, ratings):
    server.respond = lambda request: Say("Hm.")
    options = (ROBIN[0], ROBIN[2], "--chess-games=1", "--chess-opponent=random", "--chess-tries=1")
    for rule in ("random", "forfeit"):
        bench.run(
            *options, f"--chess-on-illegal={rule}", models=[server.spec("compat", "name=toy")]
        )
    players = ratings("--dir", bench.folder / "results")["players"]
    rescued, forfeiter = players["toy@on_illegal=random"], players["toy@on_illegal=forfeit"]
    assert rescued["rescued_moves"] == rescued["moves"] > 0
    assert (forfeiter["forfeits"], players["random"]["wins_by_forfeit"]) == (1, 1)
    assert players["random"]["rating"] == pytest.approx(ladder().rungs[0].value, abs=2)


def test_blindfold_shows_the_moves_and_no_position(play):
    played = play(
        ["Final Answer: e4", "Ke3", "Final Answer: d4"], ["e7e5"], prompt="blindfold", max_plies=3
    )
    assert played.game.movetext() == "1. e4 e5 2. d4"
    text = played.requests[-1].as_text()
    assert "Moves so far: 1. e4 e5" in text
    assert "no legal move" in text
    assert "/" not in text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "needs two models"),
        (["--chess-model=random", "--chess-model=random,seed=1", "--chess-games=3"], "even number"),
    ],
)
def test_round_robin_that_cannot_be_fair_is_refused(bench, options, message):
    session = bench.run(*ROBIN, *options)
    assert (session.code, message in session.out) == (4, True)


def test_published_pool_has_its_published_order(data, ratings):
    players = ratings(data / "results" / "pool_games.pgn.gz")["players"]
    theirs = json.loads((data / "results" / "pool_ratings.json").read_text())
    both = [name for name in players if players[name]["rating"] is not None and name in theirs]
    assert len(both) > 60
    assert spearmanr(*([each[n]["rating"] for n in both] for each in (players, theirs)))[0] > 0.95
    assert sum(player["forfeits"] for player in players.values()) == 4942  # One more met itself.


def test_any_pgn_is_rated_with_what_was_left_out(tmp_path, ratings):
    path = pgn(
        tmp_path / "club.pgn",
        *(("Ann", "Bob", "1-0"), ("Bob", "Ann", "½-½"), ("Ann", "Bob", "*"), ("?", "Bob", "1-0")),
        *(("Cy", "Di", "0-1", '[Termination "Rules infraction"]\n'), ("Di", "Cy", "0-1")),
    )
    pool = ratings(path, path, "--anchor=Bob=1500")
    ann, cy = pool["players"]["Ann"], pool["players"]["Cy"]
    assert (ann["games"], ann["unfinished"], ann["rescued_moves"], ann["group"]) == (2, 1, None, 1)
    assert ann["rating"] == pytest.approx(1500 + 191, abs=2)
    assert (cy["rating"], cy["forfeits"], cy["group"]) == (0, 1, 2)
    assert "2 groups of players never met" in pool["warnings"][0]
    assert "Left out, because a player has no name: 1 game." in pool["notes"]


def test_a_json_line_without_a_result_is_an_unfinished_game(tmp_path, ratings):
    game = {"white": "Ann", "black": "Bob", "movetext": "1. e4"}
    (path := tmp_path / "club.jsonl").write_text(
        f"{json.dumps(game)}\n{json.dumps(game | {'result': '1-0'})}\n"
    )
    ann = ratings(path)["players"]["Ann"]
    assert (ann["wins"], ann["unfinished"]) == (1, 1)


@pytest.mark.parametrize(
    ("result", "args", "message"),
    [
        ("1-0", ["--anchor=Anne=1500"], "unknown player 'Anne'. Did you mean 'Ann'?"),
        ("*", [], "no game between two players has a result"),
        ("1-0", ["none.pgn"], "none.pgn: No such file"),
    ],
)
def test_bad_pool_is_named(tmp_path, capsys, result, args, message):
    assert main(["ratings", str(pgn(tmp_path / "a.pgn", ("Ann", "Bob", result))), *args]) == 4
    assert message in capsys.readouterr().err
