"""Make new questions of ChessQA's five categories (CSSLab, arXiv:2510.23948)."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain, islice

from chesseval.board.engine import Engine
from chesseval.core.errors import DataUnavailable, UsageError, unknown
from chesseval.core.text import count
from chesseval.reading.tasks import Task
from chesseval.suites.fresh.generate import judgement, puzzles, rules, semantic, tactics
from chesseval.suites.fresh.generate.analyst import Analyst
from chesseval.suites.fresh.generate.moments import Moment, moments_of
from chesseval.suites.fresh.generate.recipe import QuestionRecipe, with_id
from chesseval.suites.fresh.generate.sources import Sources

__all__ = ["TASK_TYPES", "QuestionRecipe", "generate"]

GAMES_PLAYED = 150
MAX_SEARCHED = 20_000
"""Positions that the engine looks at, which takes a few minutes."""

_ENGINE_TYPES = (*tactics.TASK_TYPES, *judgement.TASK_TYPES)
TASK_TYPES = (*rules.TASK_TYPES, *puzzles.TASK_TYPES, *_ENGINE_TYPES, *semantic.TASK_TYPES)

Tell = Callable[[str], None]


def generate(recipe: QuestionRecipe, tell: Tell = lambda note: None) -> list[Task]:
    """Return the recipe's questions, always the same. ``tell`` hears of progress and shortfalls."""
    for part in recipe.only:
        if not any(part in task_type for task_type in TASK_TYPES):
            raise unknown("task type", part, TASK_TYPES)
    with ExitStack() as stack:
        analyst = None
        if recipe.engine or not recipe.sources:
            analyst = Analyst(stack.enter_context(Engine()), recipe.nodes)
        sources = Sources(recipe, tell)
        played = _self_play(recipe, analyst, tell) if analyst and not recipe.sources else ()
        moments = _distinct([*sources.moments(), *played])
        streams = _streams(recipe, moments, analyst, tell) if moments else {}
        tasks = _draw(recipe, [sources.streams(), streams], tell)
    if sources.skips.total:
        tell(f"skipped {sources.skips.total:,} in all")
    if not tasks:
        raise UsageError(f"no question could be made: {_why_none(recipe, moments, sources)}")
    return tasks


def _self_play(recipe: QuestionRecipe, analyst: Analyst, tell: Tell) -> Iterator[Moment]:
    """Yield the positions of games that the engine plays against itself."""
    games = recipe.games or GAMES_PLAYED
    tell(f"playing {count(games, 'game')}, which may take a second each")
    for number in range(1, games + 1):
        yield from moments_of(analyst.self_play(recipe.rng(f"game {number}")), f"game {number}")


def _distinct(moments: Iterable[Moment]) -> list[Moment]:
    """Keep each position once, with a comment if it has one, whatever the order of the games."""
    ranked = sorted(
        moments,
        key=lambda moment: (moment.position, bool(moment.comment), moment.fen, moment.sequel),
    )
    return list({moment.position: moment for moment in ranked}.values())


def _streams(
    recipe: QuestionRecipe, moments: list[Moment], analyst: Analyst | None, tell: Tell
) -> dict[str, Iterator[Task]]:
    """Return the questions that games can give, by task type. Each is made when it is drawn."""
    streams = {}
    for name in recipe.wanted(rules.TASK_TYPES):
        streams[name] = rules.search(name, recipe.shuffled(moments, name), recipe.rng(name))
    if analyst:
        searched = recipe.shuffled(moments, "engine")[:MAX_SEARCHED]
        for name in recipe.wanted(_ENGINE_TYPES):
            search = tactics.search if name in tactics.TASK_TYPES else judgement.search
            streams[name] = search(name, recipe.shuffled(searched, name), analyst)
    if names := recipe.wanted(semantic.TASK_TYPES):
        pool = semantic.gather(moments, recipe)
        if len(pool) < semantic.OPTIONS:
            tell(
                f"no semantic questions: they need {semantic.OPTIONS} comments in prose, "
                f"and found {len(pool)}"
            )
        else:
            streams |= {name: semantic.search(name, pool, recipe) for name in names}
    return streams


def _draw(
    recipe: QuestionRecipe, offers: list[dict[str, Iterator[Task]]], tell: Tell
) -> list[Task]:
    """Take each task type's questions from the first offer, and then from the next."""
    tasks: dict[str, Task] = {}
    for name in TASK_TYPES:
        if streams := [offer[name] for offer in offers if name in offer]:
            try:
                drawn = list(map(with_id, islice(chain(*streams), recipe.per_type)))
            except DataUnavailable as error:
                tell(f"{name}: none, for {error}")
                continue
            tasks |= {task.id: task for task in drawn}
            shortfall = f" of {recipe.per_type}" if len(drawn) < recipe.per_type else ""
            tell(f"{name}: {len(drawn)}{shortfall}")
    return list(tasks.values())


def _why_none(recipe: QuestionRecipe, moments: list[Moment], sources: Sources) -> str:
    if not moments and not sources.has_rows:
        return "the files hold no game with moves that can be played, and no puzzle or evaluation"
    if moments and recipe.sources and not recipe.engine and recipe.wanted(_ENGINE_TYPES):
        return "tactics and judgement from PGN need --engine"
    return "the sources have nothing that fits the task types"
