"""Generate plain records from a seed. None shows a position of the shipped evaluation items."""

import json
import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import count, islice
from typing import Any, Literal, get_args

import chess
import msgspec
from msgspec.structs import replace

from chesseval.board.engine import Engine
from chesseval.board.fen import FEN_PATTERN
from chesseval.coach.advice.grading import Evaluations
from chesseval.coach.tutor_suite.suite import shipped_questions
from chesseval.core.attempt import Item
from chesseval.core.errors import UsageError
from chesseval.core.messages import Form, digest
from chesseval.reading.prompts import as_item
from chesseval.reading.tasks import BEST_MOVE, Task
from chesseval.retro.certificates.tasks import Contract
from chesseval.retro.compose import generate as retro
from chesseval.runner.offline import ORIGIN, load, marked, origin_of
from chesseval.suites.fresh.generate import QuestionRecipe, generate
from chesseval.suites.fresh.generate.analyst import Analyst
from chesseval.suites.fresh.generate.moments import moments_of
from chesseval.suites.fresh.generate.recipe import with_id
from chesseval.suites.retro.items import task_item
from chesseval.suites.retro.problems import Problem

Record = dict[str, Any]
BoardForm = Literal["fen", "diagram", "words"]

PER_GAME = 6
"""Positions that are drawn from one game."""
LEAST_SPREAD = 100
"""Centipawns between a position's best move and its worst. With less, there is little to learn."""


def records(items: Iterable[Item], *, chat: bool = True) -> list[Record]:
    """Return the records of items from :func:`chesseval.load`, such as those of your own tasks.

    Any that shows a position of the shipped evaluation items is left out.

    :param chat: whether a prompt is a list of messages, or else plain text.
    :raises UsageError: if that leaves none.
    """
    items = list(items)
    if strays := [item.id for item in items if ORIGIN not in item.metadata]:
        raise UsageError(f"{strays[0]} is not from chesseval.load, so no suite would grade it")
    kept = [_record(item, chat) for item in items if not _is_shipped(item)]
    if items and not kept:
        raise UsageError(
            "these are the evaluation items: a model trained on them cannot be tested. "
            "Make new ones with questions() or best_moves()"
        )
    return kept


def best_moves(
    size: int, seed: int = 0, *, depth: int = 8, board: BoardForm = "fen", chat: bool = True
) -> list[Record]:
    """Return positions of new engine games, each with what Stockfish says that every move loses.

    With one version of Stockfish, a seed always gives the same records in the same order.
    """
    with Engine() as engine:
        found = (
            _record(item, chat) | {"losses": json.dumps(losses)}
            for item, losses in _analysed_positions(engine, seed, depth, _checked(board))
        )
        return list(islice(found, max(size, 0)))


def questions(
    per_type: int,
    seed: int = 0,
    *,
    only: Sequence[str] = (),
    games: int | None = None,
    board: BoardForm = "fen",
    chat: bool = True,
) -> list[Record]:
    """Return up to so many new questions of each task type of ``fresh``.

    :param only: parts of the names of the task types to make; by default, all.
    :param games: how many engine games to draw them from, at about a second each. By default there
        are four for each question of a type, and ten at least.
    """
    parts = (only,) if isinstance(only, str) else tuple(only)
    games = games or max(10, 4 * per_type)
    recipe = QuestionRecipe(seed=_own_seed(seed), per_type=per_type, only=parts, games=games)
    origin = origin_of("fresh", {"board": _checked(board)})
    return records((marked(as_item(task, board), origin) for task in generate(recipe)), chat=chat)


def retro_problems(
    size: int,
    seed: int = 0,
    *,
    contract: Contract | None = None,
    tier: int | None = None,
    chat: bool = True,
) -> list[Record]:
    """Return up to so many new, certified retrograde problems, by default of tiers 1 to 4."""
    orders = retro.orders(size, contract, retro.USUAL_TIERS if tier is None else (tier,))
    if size and not orders:
        kinds = ", ".join(sorted({f"{each.contract} {each.tier}" for each in retro.RECIPES}))
        raise UsageError(f"no problem has this contract and tier; there are {kinds}")
    made = (retro.make(recipe, serial, _own_seed(seed)) for recipe, serial in orders)
    problems = (Problem(**vars(certified[0])) for certified in made if certified)
    items = (task_item(problem, problem.id, code=False) for problem in problems)
    return records((marked(item, origin_of("retrogen", {})) for item in items), chat=chat)


def _own_seed(seed: int) -> int:
    """Return a seed of its own for a user's, so that none replays the shipped items' games."""
    return int(digest("training", seed)[:12], 16)


def _checked(board: BoardForm) -> BoardForm:
    if board not in get_args(BoardForm):
        raise UsageError(f"board takes fen, diagram or words, not {board!r}")
    return board


def _analysed_positions(
    engine: Engine, seed: int, depth: int, board_form: BoardForm
) -> Iterator[tuple[Item, dict[str, int]]]:
    """Yield new positions without end, each with what every legal move loses."""
    analyst, origin = Analyst(engine, nodes=0), origin_of("fresh", {"board": board_form})
    seen = set(_shipped_positions())
    for number in count():
        rng = random.Random(f"{_own_seed(seed)}:{number}")
        moments = list(moments_of(analyst.self_play(rng), f"game {number}"))
        for moment in rng.sample(moments, min(PER_GAME, len(moments))):
            board = moment.board()
            if board.board_fen() in seen:
                continue
            seen.add(board.board_fen())
            evaluations = Evaluations.of(board, engine, depth)
            losses = {move: evaluations.loss(move) for move in sorted(evaluations.moves)}
            if max(losses.values()) >= LEAST_SPREAD:
                yield marked(as_item(_task(board, evaluations), board_form), origin), losses


def _task(board: chess.Board, evaluations: Evaluations) -> Task:
    best, *as_good = sorted(filter(evaluations.agrees, evaluations.moves))
    task = Task(id="", fen=board.fen(), question=BEST_MOVE, answer=best, form=Form.MOVE)
    return with_id(replace(task, accepted=tuple(as_good), task_type="best_move"))


def _record(item: Item, chat: bool) -> Record:
    """Return an item's record. Every column is text, so that any mixture fits one table."""
    if "picture" in item.data:
        raise UsageError(f"{item.id} shows its position as an image, and a record holds only text")
    return {
        "prompt": [{"role": "user", "content": item.prompt}] if chat else item.prompt,
        "id": item.id,
        "task_type": item.task_type,
        "form": item.form.value,
        "fen": item.fen or "",
        "answer": item.expected,
        "losses": "",
        "item": msgspec.json.encode(item).decode(),
    }


def _is_shipped(item: Item) -> bool:
    return not _shipped_positions().isdisjoint(_positions_in(item))


def _positions_in(item: Item) -> set[str]:
    """Return each placement of pieces that an item shows or asks for, whoever is to move."""
    text = f"{item.fen} {item.data.get('shown')} {item.prompt} {item.expected}"
    return {fen["placement"] for fen in FEN_PATTERN.finditer(text)}


@cache
def _shipped_positions() -> frozenset[str]:
    items = [question.item for question in shipped_questions()]
    for suite in ("fresh", "advice", "retrogen", "retrochessbench"):
        items += load(suite)
    return frozenset(position for item in items for position in _positions_in(item))
