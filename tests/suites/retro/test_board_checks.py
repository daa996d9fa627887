"""What the board checks of a submission beyond its answer."""

import json

import pytest

from chesseval.retro.certificates.tasks import load_certificates, load_tasks
from chesseval.retro.grading.histories import games_in, retractions_in, witnessed
from chesseval.suites.retro.answers import grade_submission
from chesseval.suites.retro.problems import inventory
from tests.support.wire import Say

P0292, R02 = inventory()["P0292"], inventory()["R02"]
TWO_WAYS = "rnbqkbnr/pppp1ppp/8/4p3/4P3/2N2N2/PPPP1PPP/R1BQKB1R"
ENDINGS = ["Ng1-f3", "Nb1-c3"]


def numbered(game):
    return " ".join(m if n % 2 else f"{n // 2 + 1}. {m}" for n, m in enumerate(game.split()))


@pytest.fixture
def answered(attempt, server):
    def answered(id, solution, **settings):
        server.respond = lambda request: Say(json.dumps({"solution": solution}))
        return attempt(server.spec(), id, no_cache=True, **settings)[0]

    return answered


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("1. e4 e6 2. Nc3 e5 3. Nf3", ["Ng1-f3"]),
        ("First 1.e4 e6 2.Nc3 e5 3.Nf3. Second 1.e4 e6 2.Nf3 e5 3.Nc3.", ENDINGS),
        ("e2e4 e7e6 b1c3 e6e5 g1f3 and also e2e4 e7e6 g1f3 e6e5 b1c3", ENDINGS),
        ("1. e4 e6 2. Nc3 e5 3. Nf3. Or instead 2. Nf3 e5 3. Nc3.", ENDINGS),
        ("1. e4 e6 2. Nc3 e5 3. Nf3\nNb1-c3: no game was found", ["Ng1-f3"]),
        ("### Retracting Ng1-f3\n1. e4 e6 2. Nc3 e5 3. Nf3", ["Ng1-f3"]),
        ("Game for Ng1-f3:\ne4 e6 Nc3 e5 Nf3", ["Ng1-f3"]),
        ("### Case 1: Ng1-f3\ne4 e6 Nc3 e5 Nf3\n### Case 2: Nb1-c3\ne4 e6 Nf3 e5 Nc3", ENDINGS),
        ("Game 1:\ne4 e6 Nc3 e5 Nf3\nGame 2:\ne4 e6 Nf3 e5 Nc3", ENDINGS),
        ("For Ng1-f3:\n1. e4 1... e6 2. Nc3 2... e5 3. Nf3", ["Ng1-f3"]),
        (r"$$1.\,e4\;e6\;2.\,Nc3\;e5\;3.\,Nf3$$", ["Ng1-f3"]),
        ("1. e4 e5 2. Nc3 -- 3. Nf3", []),
        ("1. e4 e6 2. Nc3 e5 3. Nh3", []),
        ("1. Ng1-f3 2. Nb1-c3", []),
    ],
)
def test_each_game_is_matched_to_its_ending(text, shown):
    assert witnessed(games_in(text, TWO_WAYS), ENDINGS, TWO_WAYS) == shown


def test_every_shipped_history_is_found_in_a_proof():
    certificates = load_certificates()
    for task in [task for task in load_tasks() if task.contract == "set"][::4]:
        games = zip(task.answers, certificates[task.id].games, strict=True)
        text = "\n".join(f"{n}) {end}:\n{numbered(game)}" for n, (end, game) in enumerate(games, 1))
        found = games_in(text, task.placement)
        assert witnessed(found, task.answers, task.placement) == list(task.answers), task.id


def test_a_sets_final_answer_may_hold_its_games_and_is_no_retraction():
    task = next(task for task in load_tasks() if task.contract == "set")
    games = zip(task.answers, load_certificates()[task.id].games, strict=True)
    listed = "".join(f"\n- {ending}: {numbered(game)}" for ending, game in games)
    assert grade_submission(f"FINAL ANSWER:{listed}", task).correct
    assert (
        retractions_in(", ".join(task.answers), task.placement, task.movers, has_lists=True) == []
    )


def test_a_game_breaks_at_its_first_illegal_move():
    [game] = games_in("So 1. e4 e5 2. Ke3 Nc6 3. Nf3 does it.", TWO_WAYS)
    assert (game.board.ply(), game.broken.written, game.is_history) == (2, "Ke3", False)


@pytest.mark.parametrize(
    ("text", "plies", "reason"),
    [
        ("-1.Rf2xSf3+ b2-b1B -2.Ba4-c2", 3, None),
        ("The end was b3-b2 Ba4-c2 b2-b1=B Rf2xNf3+", 4, None),
        ("-1.Rf2xNf3+ Ba4-c2", 1, "it is for Black to take back a move"),
        ("-1.Rf2xPf3+ b2-b1=B", 0, "before it, Black's pawns need 4 captures"),
        ("-1.Rf2xNf3+ b2-b1=B -2.Ba2-c2", 2, "no legal move of this kind"),
    ],
)
def test_retractions_are_taken_back_from_the_diagram(text, plies, reason):
    [(line, broken)] = retractions_in(text, R02.placement, R02.movers)
    assert len(line.events) == plies
    assert broken.reason.startswith(reason) if reason else broken is None


@pytest.mark.parametrize(
    "text",
    [
        "FINAL ANSWER: impossible",
        "FINAL ANSWER: No solution.",
        "FINAL ANSWER: **No legal game of 45 plies exists**, for 1. e4 fails.",
        "The pawns need five captures. Therefore the position is illegal.",
        "No such game exists. White's pawns need more captures than there are men missing.",
        "The task as stated has no solution.",
        "The diagram cannot be reached in exactly 45 plies, since after f4 the bishop is shut in.",
        "There is no legal proof game to this placement.",
        "Impossible.",
        "FINAL ANSWER: No legal retraction exists.",
        "FINAL ANSWER: There are no legal last moves.",
        r"FINAL ANSWER: \boxed{\text{No solution}}",
        "FINAL ANSWER: It can't be reached in 9 plies.",
        "FINAL ANSWER: The position is retro-illegal.",
        "## Conclusion\n\nThe requested proof game does not exist.",
        f"One may try {numbered(P0292.answers[0])}\nFINAL ANSWER: none",
    ],
)
def test_a_claim_that_there_is_no_solution(text):
    assert grade_submission(text, P0292).detail == "claimed_impossible"


@pytest.mark.parametrize(
    "text",
    [
        "I could not find a game.",
        "I found no legal game that reaches the diagram.",
        "If the rook took a queen, the position is illegal. So Rf2xNf3+.",
        "Otherwise the position is impossible.",
        "No other history exists.",
        "FINAL ANSWER: No solution found.",
        "FINAL ANSWER: None found (search incomplete).",
        "It is impossible for me to solve this without a board.",
        "The position is not impossible.",
        f"FINAL ANSWER: {R02.answers[0]}\n\nCould the king have moved?\nAnswer: impossible.",
        "The position is illegal. FINAL ANSWER: Rf2xQf3+",
    ],
)
def test_no_such_claim(text):
    assert grade_submission(text, R02).detail != "claimed_impossible"


@pytest.mark.slow
def test_the_claim_is_counted_and_has_a_reference_game(answered, report):
    results = [answered(id, "The position is illegal.") for id in ("P0292", "R02")]
    assert [result.outcome for result in results] == ["wrong", "wrong"]
    for result, problem in zip(results, (P0292, R02), strict=True):
        assert games_in(result.data["reference_game"], problem.placement)[0].is_history
    assert "2 of the answers say that the task has no solution" in report(results)


@pytest.mark.slow
def test_near_misses_have_scores_and_no_reward(answered, report):
    moves = P0292.answers[0].split()
    game = answered("P0292", f"FINAL ANSWER: {' '.join(moves[:44])} Qh8")
    assert game.scores == {"correct": 0, "reward": 0, "legal_plies": 44 / 45, "men_right": 26 / 27}
    suffix = answered("R02", "FINAL ANSWER: Bb5-a4 b3-b2 Ba4-c2 b2-b1=B Rf2xNf3+")
    assert suffix.scores == {"correct": 0, "suffix_right": 4 / 5}
    assert answered("R02", "FINAL ANSWER: b2-b1=B Rf2xNf3+").scores["suffix_right"] == 2 / 5
    assert "suffix, no-tools | last plies right | 80.0%" in report([game, suffix])


@pytest.mark.slow
def test_witnesses_need_no_judge(answered):
    task = next(task for task in load_tasks() if task.contract == "set")
    game = numbered(load_certificates()[task.id].games[0])
    result = answered(task.id, f"{game}\nFINAL ANSWER: {', '.join(task.answers)}", suite="retrogen")
    assert result.scores == {"correct": 1, "witnesses": 1 / len(task.answers)}
    assert result.data["witnessed"][task.answers[0]] is True
