"""The shipped tasks, and the generator that made them."""

import hashlib
import json
import random
from collections import Counter
from dataclasses import asdict

import chess
import pytest

from chesseval import assert_event_set, assert_events, assert_replay
from chesseval.retro.certificates.checker import verify
from chesseval.retro.certificates.rubrics import rubric
from chesseval.retro.certificates.tasks import BENCHMARK, load_certificates, load_tasks
from chesseval.retro.compose import generate
from chesseval.retro.compose.proofgames import fewest_moves, order_is_easy, spare_moves
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.search import solve
from chesseval.suites.retro.problems import inventory
from tests.support.soundness import random_game

SHIPPED_SEED = 1
FIRST_RELEASE = 304
"""How many of the tasks the first release shipped."""


@pytest.fixture(scope="module")
def shipped():
    certificates = load_certificates()
    return [(task, certificates[task.id]) for task in load_tasks()]


@pytest.mark.slow
def test_every_certificate_holds(shipped):
    assert len(shipped) >= 300
    for task, certificate in shipped:
        verify(task, certificate)


@pytest.mark.slow
def test_the_benchmarks_certificates_hold():
    certificates = load_certificates(BENCHMARK)
    for task in load_tasks(BENCHMARK):
        published = inventory()[task.id]
        assert (task.placement, task.answers) == (published.placement, published.answers)
        verify(task, certificates[task.id])
    assert list(certificates) == ["R02", "R0176"]


def test_the_first_releases_tasks_and_rubrics_stand(shipped):
    rows = [
        (asdict(task), [(o.id, o.text, o.weight) for o in rubric(task, certificate)])
        for task, certificate in shipped[:FIRST_RELEASE]
    ]
    assert hashlib.sha256(json.dumps(rows).encode()).hexdigest()[:12] == "be40dfb0f82a"


def test_the_hard_tiers_are_long_and_varied(shipped):
    hard = [task for task, _ in shipped if task.tier in generate.HARD_TIERS]
    games, suffixes = ([t for t in hard if t.contract == kind] for kind in ("game", "suffix"))
    assert len(games) >= 30
    assert all(41 <= task.plies <= 60 for task in games)
    assert len({task.answers for task in suffixes if task.plies >= 5}) == len(suffixes) >= 40
    assert sum(task.plies >= 10 for task in suffixes) >= 3
    devices = Counter(theme for t in suffixes for theme in t.themes if theme in generate.DEVICES)
    assert len(devices) == 4
    assert max(devices.values()) * 3 <= len(suffixes)


def test_the_set_covers_its_ground(shipped):
    tasks = [task for task, _ in shipped]
    assert len({task.id for task in tasks}) == len({task.placement for task in tasks}) == len(tasks)
    assert {task.plies for task in tasks if task.contract == "suffix"} >= set(range(1, 7))
    assert {8, 40} <= {task.plies for task in tasks if task.contract == "game"}
    assert {theme for task in tasks for theme in task.themes} == {
        recipe.theme for recipe in generate.RECIPES
    }


def test_every_key_scores_as_right(shipped):
    for task, certificate in shipped:
        if task.contract == "game":
            grade = assert_replay(certificate.games[0], task.placement, task.plies)
        elif task.contract == "suffix":
            grade = assert_events(task.answers[0], task.answers[0], task.placement)
        else:
            grade = assert_event_set(task.answers, task.answers, task.placement)
        assert (grade.notes, grade.review) == ((), False), task.id


@pytest.mark.slow
def test_rubrics_are_well_formed(shipped):
    for task, certificate in shipped[:FIRST_RELEASE] + shipped[FIRST_RELEASE::6]:
        weights = [obligation.weight for obligation in rubric(task, certificate)]
        assert sum(weights) == 100, task.id
        assert len(weights) <= 10, task.id
        assert min(weights) > 0, task.id


@pytest.mark.slow
def test_the_generator_makes_the_shipped_tasks_again(shipped):
    orders = generate.orders(tiers=generate.USUAL_TIERS + generate.HARD_TIERS)
    assert len(orders) == len(shipped)
    for index, (recipe, serial) in enumerate(orders):
        quick = recipe.contract == "game" or recipe.theme in ("un-capture", generate.CROSS_CHECKS)
        if serial == 0 and quick:
            assert generate.make(recipe, serial, SHIPPED_SEED) == shipped[index]


def test_another_seed_gives_other_tasks(shipped):
    task, _ = generate.make(generate.RECIPES[0], 0, SHIPPED_SEED + 1)
    assert task.placement not in {other.placement for other, _ in shipped}


@pytest.mark.parametrize(
    ("placement", "glance"),
    [("6KR/6p1/7k/8/8/8/8/8", True), ("8/8/8/1r1b4/B7/2K5/8/3k4", False)],
)
def test_one_glance(placement, glance):
    board = chess.BaseBoard(placement)
    endings = solve(board, 1, chess.WHITE).endings
    assert generate.one_glance_solves(Position.of(board, chess.WHITE), endings) == glance


@pytest.mark.parametrize("game", ["a3 a6 h3 h6", "e4 e5 Ke2 Ke7"])
def test_an_order_that_finds_itself_is_easy(game):
    board = chess.Board()
    moves = [board.push_san(san) for san in game.split()]
    assert order_is_easy(moves, random.Random(0))
    assert spare_moves(board) == 0


@pytest.mark.parametrize("seed", range(4))
def test_the_move_count_is_a_lower_bound(seed):
    board = random_game(seed)
    while board.move_stack:
        assert fewest_moves(board, not board.turn) <= (board.ply() + 1) // 2
        board.pop()
