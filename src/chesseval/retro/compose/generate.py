"""Generate a set of tasks: choose each one's recipe, have it composed, and certify it."""

import math
import random
from collections.abc import Collection, Iterator
from itertools import islice
from time import process_time
from typing import NamedTuple

import chess

from chesseval.retro.certificates.certify import game_ending_with, leaves, tree_of
from chesseval.retro.certificates.checker import verify
from chesseval.retro.certificates.tasks import Certificate, Contract, RetroTask
from chesseval.retro.compose.chains import chains
from chesseval.retro.compose.endings import (
    CASTLING,
    EN_PASSANT,
    THEMES,
    UN_CAPTURE,
    UN_PROMOTION,
    proposals,
)
from chesseval.retro.compose.hunts import RUN_OF_CHECKS, UN_PROMOTIONS, hunts
from chesseval.retro.compose.proofgames import (
    CAPTURED_PROMOTION,
    NO_SPARE_MOVES,
    SHUT_DOOR,
    SWITCHBACK,
    order_is_easy,
    proof_games,
)
from chesseval.retro.compose.races import CAGE_RELEASE, CLOSING_DOOR, races
from chesseval.retro.engine.events import Event, spell_events
from chesseval.retro.engine.lines import RetroLine
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.search import LeafRules, Limits, Solution, flaw, plain_flaw, solve
from chesseval.retro.engine.unmoves import retract, unmoves

CROSS_CHECKS = "cross-checks"
VICTIM_ONLY = "victim only"

DEVICES = {RUN_OF_CHECKS: hunts, UN_PROMOTIONS: hunts, CAGE_RELEASE: races, CLOSING_DOOR: races}
"""What forces the endings of the hard tiers, each with its composer."""

USUAL_TIERS = (1, 2, 3, 4)
HARD_TIERS = (5, 6)
"""They take far longer to compose, and are made only when asked for."""

TIME_LIMIT = 300
"""CPU seconds for one task."""

_GAME_THEMES = (NO_SPARE_MOVES, SWITCHBACK, CAPTURED_PROMOTION)
_MAX_ANSWERS = 5
_WITNESS_RETRACTIONS = 700


class _Effort(NamedTuple):
    """How much work may go into certifying a proposal."""

    rules: LeafRules
    limits: Limits
    leaves: int
    """The most that a certificate may have, which keeps it quick to check."""
    witness_tries: int


_USUAL_EFFORT = _Effort(
    plain_flaw, Limits(depth=8, nodes=3000, endings=6), leaves=600, witness_tries=1
)
_HARD_EFFORT = _Effort(
    flaw, Limits(depth=4, nodes=4000, endings=2, grace=0), leaves=1500, witness_tries=10
)

Certified = tuple[RetroTask, Certificate]


class TaskRecipe(NamedTuple):
    """One kind of task to generate, and its share of a set."""

    contract: Contract
    tier: int
    theme: str
    plies: range
    share: int
    """How many tasks of this kind the shipped set has."""


# By contract and tier: each theme with its fewest plies, its most, and its share. The order is that
# of the tasks in a set.
_MIX: dict[tuple[Contract, int], list[tuple[str, int, int, int]]] = {
    # To open a line, capture and go home, a switchback takes five moves or more.
    ("game", 1): [(NO_SPARE_MOVES, 8, 12, 20), (SWITCHBACK, 11, 12, 20)],
    ("game", 2): [
        (NO_SPARE_MOVES, 13, 20, 16),
        (SWITCHBACK, 13, 20, 16),
        (CAPTURED_PROMOTION, 15, 20, 16),
    ],
    ("game", 3): [(theme, 21, 30, 16) for theme in _GAME_THEMES],
    ("game", 4): [(theme, 31, 40, 16) for theme in _GAME_THEMES],
    ("set", 1): [(UN_CAPTURE, 1, 1, 8), (UN_PROMOTION, 1, 1, 3)],
    ("set", 2): [
        (UN_CAPTURE, 1, 1, 6),
        (UN_PROMOTION, 1, 1, 2),
        (EN_PASSANT, 1, 1, 3),
        (CASTLING, 1, 1, 3),
    ],
    ("set", 3): [(VICTIM_ONLY, 1, 1, 6)],
    ("suffix", 1): [(UN_PROMOTION, 1, 1, 3), (CASTLING, 1, 1, 3)],
    ("suffix", 2): [(UN_CAPTURE, 1, 1, 4), (EN_PASSANT, 2, 2, 2), (CROSS_CHECKS, 2, 2, 16)],
    ("suffix", 3): [
        (EN_PASSANT, 3, 3, 8),
        (EN_PASSANT, 4, 4, 8),
        (CROSS_CHECKS, 3, 3, 16),
        (CROSS_CHECKS, 4, 4, 11),
    ],
    ("suffix", 4): [(CROSS_CHECKS, 5, 5, 12), (CROSS_CHECKS, 6, 6, 6)],
    ("game", 5): [(theme, 41, 60, 12) for theme in (CAPTURED_PROMOTION, SWITCHBACK, SHUT_DOOR)],
    ("suffix", 5): [
        (RUN_OF_CHECKS, 5, 6, 12),
        (UN_PROMOTIONS, 5, 8, 12),
        (CAGE_RELEASE, 5, 7, 7),
        (CLOSING_DOOR, 5, 6, 8),
    ],
    ("suffix", 6): [(CAGE_RELEASE, 10, 10, 3)],
}

RECIPES = tuple(
    TaskRecipe(contract, tier, theme, range(fewest, most + 1), share)
    for (contract, tier), themes in _MIX.items()
    for theme, fewest, most, share in themes
)


def orders(
    count: int | None = None, contract: Contract | None = None, tiers: Collection[int] = USUAL_TIERS
) -> list[tuple[TaskRecipe, int]]:
    """The recipe and serial number of each task: the shipped mix, scaled to *count*."""
    recipes = [each for each in RECIPES if contract in (None, each.contract) and each.tier in tiers]
    total = sum(recipe.share for recipe in recipes)
    count = total if count is None else count
    rounds = math.ceil(count / total) if total else 0
    wanted = [(recipe, serial) for recipe in recipes for serial in range(recipe.share * rounds)]
    # Each recipe's tasks are spread evenly, so that the first so many are in proportion.
    wanted.sort(key=lambda order: (order[1] + 0.5) / order[0].share)
    return sorted(wanted[:count], key=lambda order: (RECIPES.index(order[0]), order[1]))


def make(
    recipe: TaskRecipe,
    serial: int,
    seed: int,
    seconds: float = TIME_LIMIT,
    earlier: Collection[RetroTask] = (),
) -> Certified | None:
    """One verified task, or None if about so many CPU *seconds* find none.

    Which task it is depends on the other arguments alone. In the hard tiers, where a device has
    few forms, its answer is none of the *earlier* tasks'.
    """
    deadline = process_time() + seconds
    name = f"{recipe.contract}-t{recipe.tier}-{recipe.theme.replace(' ', '-')}"
    rng = random.Random(f"{seed}/{name}/{recipe.plies.start}/{serial}")
    plies = rng.choice(recipe.plies)
    identifier = f"{name}-{plies}p-{rng.getrandbits(24):06x}"
    compose = _games if recipe.contract == "game" else _endings
    taken = {task.answers for task in earlier} if recipe.tier in HARD_TIERS else set()
    for task, certificate in compose(identifier, recipe, plies, rng, deadline):
        if task.answers not in taken:
            verify(task, certificate)
            return task, certificate
    return None


def _games(
    identifier: str, recipe: TaskRecipe, plies: int, rng: random.Random, deadline: float
) -> Iterator[Certified]:
    """The proof games of a recipe, as tasks."""
    for board in proof_games(recipe.theme, plies, rng, deadline):
        if recipe.tier > 1 and order_is_easy(board.move_stack, rng):
            continue
        replay = chess.Board()
        game = " ".join(replay.san_and_push(move) for move in board.move_stack)
        answer = " ".join(spell_events(chess.Board(), board.move_stack))
        placement, themes = board.board_fen(), (recipe.theme,)
        task = RetroTask(identifier, "game", recipe.tier, placement, plies, None, (answer,), themes)
        yield task, Certificate(identifier, (game,), {})


def _endings(
    identifier: str, recipe: TaskRecipe, plies: int, rng: random.Random, deadline: float
) -> Iterator[Certified]:
    """The proposals of a recipe whose endings the search settles, and a game proves, as tasks."""
    effort = _HARD_EFFORT if recipe.tier in HARD_TIERS else _USUAL_EFFORT
    for position in _positions(recipe, plies, rng, deadline):
        board = position.board()
        # A check shows who moved last. Without one the task says so.
        mover = None if board.is_check() else position.mover
        solution = solve(board, plies, mover, effort.limits, effort.rules)
        fits = _fits(solution, recipe, position, effort.leaves)
        if not fits or not (games := _games_for(solution, rng, effort.witness_tries)):
            continue
        answers = tuple(" ".join(ending.spelled()) for ending in solution.endings)
        side = None if mover is None else chess.COLOR_NAMES[mover]
        themes = _themes(solution.endings, recipe)
        placement = board.board_fen()
        task = RetroTask(
            identifier, recipe.contract, recipe.tier, placement, plies, side, answers, themes
        )
        yield task, Certificate(identifier, games, tree_of(solution))


def _positions(
    recipe: TaskRecipe, plies: int, rng: random.Random, deadline: float
) -> Iterator[Position]:
    """The proposals of the composer that serves a recipe."""
    if recipe.theme in DEVICES:
        return DEVICES[recipe.theme](recipe.theme, plies, rng, deadline)
    if recipe.theme == CROSS_CHECKS:
        return chains(plies, rng, deadline)
    if recipe.theme == EN_PASSANT and plies > 2:
        return chains(plies, rng, deadline, en_passant=True)
    if recipe.theme == VICTIM_ONLY:
        # Fewer endings than there are kinds of victim, so that some must be ruled out.
        return proposals(UN_CAPTURE, plies, 3, rng, deadline)
    most = _MAX_ANSWERS if recipe.contract == "set" else 1
    return proposals(recipe.theme, plies, most, rng, deadline)


def _fits(solution: Solution, recipe: TaskRecipe, position: Position, most_leaves: int) -> bool:
    """Whether a solution makes a task of the recipe, with a certificate that is small enough."""
    wanted = range(2, _MAX_ANSWERS + 1) if recipe.contract == "set" else (1,)
    return (
        solution.complete
        and len(solution.endings) in wanted
        and recipe.theme in _themes(solution.endings, recipe)
        and sum(1 for _ in leaves(tree_of(solution))) <= most_leaves
        and (recipe.tier == 1 or not one_glance_solves(position, solution.endings))
    )


def _games_for(solution: Solution, rng: random.Random, tries: int) -> tuple[str, ...]:
    """A game for each ending, or none at all if one is not found."""
    games = []
    for ending in solution.endings:
        game = game_ending_with(ending, rng, _WITNESS_RETRACTIONS, tries)
        if not game:
            return ()
        games.append(game)
    return tuple(games)


def _themes(endings: list[RetroLine], recipe: TaskRecipe) -> tuple[str, ...]:
    """The themes that *endings* show, and the recipe's own if it is a way of composing."""
    events = [event for ending in endings for event in ending.events]
    themes = [name for name, shows in THEMES.items() if any(map(shows, events))]
    one_move = len({event.move for event in events}) == 1 and all(
        event.captured for event in events
    )
    if one_move and len(endings) > 1:
        themes.append(VICTIM_ONLY)
    if recipe.theme in (CROSS_CHECKS, *DEVICES):
        themes.append(recipe.theme)
    return tuple(themes)


def one_glance_solves(diagram: Position, endings: list[RetroLine]) -> bool:
    """Whether a solver who never looks further back gets the answer.

    It takes back whatever leaves neither king in check. It may also assume that nothing was
    captured, unless that leaves it with no move.
    """
    answers = {ending.events for ending in endings}
    plies = len(endings[0].events)
    guesses = (islice(_glance(diagram, plies, quiet), len(answers) + 1) for quiet in (False, True))
    return any(set(guess) == answers for guess in guesses)


def _glance(position: Position, plies: int, prefer_quiet: bool) -> Iterator[tuple[Event, ...]]:
    """The endings that leave neither king in check on the way back."""
    if not plies:
        yield ()
        return
    mover = position.mover
    events = [event for event in unmoves(position) if not retract(position, event).checkers(mover)]
    quiet = [event for event in events if prefer_quiet and not event.captured]
    for event in quiet or events:
        for earlier in _glance(retract(position, event), plies - 1, prefer_quiet):
            yield (*earlier, event)
