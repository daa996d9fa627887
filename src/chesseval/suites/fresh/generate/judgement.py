"""Position judgement: which of five evaluations is the engine's?"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import msgspec

from chesseval.board.engine import ScoredMove
from chesseval.board.fen import read_fen
from chesseval.core.errors import BadValue
from chesseval.core.messages import Form
from chesseval.reading.cells import Row, text_of
from chesseval.reading.tasks import Task
from chesseval.suites.fresh.generate.analyst import Analyst
from chesseval.suites.fresh.generate.moments import Moment

MARGIN = 50
"""Centipawns between a position's evaluation and its key, at most."""

_LEVELS = {
    "position_judgement_losing": -400,
    "position_judgement_disadvantage": -200,
    "position_judgement_neutral": 0,
    "position_judgement_advantage": 200,
    "position_judgement_winning": 400,
}
TASK_TYPES = tuple(_LEVELS)
_QUESTION = (
    "How does Stockfish evaluate this position after searching it? Evaluations are in centipawns "
    "from White's side: 100 is about a pawn in White's favour, and -100 in Black's. One of the "
    f"options is within {MARGIN} of its figure."
)


class _Variation(msgspec.Struct):
    """One line of a Lichess evaluation."""

    cp: int | None = None


class _LichessSearch(msgspec.Struct):
    """One search of a Lichess evaluation."""

    pvs: list[_Variation]
    depth: int


def of_row(row: Row) -> dict[str, Callable[[], Task]]:
    """Return a way to make a Lichess evaluation's task, if its deepest search is near a level."""
    try:
        searches = msgspec.convert(row.get("evals"), list[_LichessSearch], strict=False)
    except msgspec.ValidationError as error:
        raise BadValue(f"evals is not as Lichess writes it: {error}") from None
    deepest = max(searches, key=lambda search: search.depth)
    score = deepest.pvs[0].cp if deepest.pvs else None
    metadata = {"centipawns": score, "depth": deepest.depth}
    fitting = (task_type for task_type in _LEVELS if _fits(score, task_type))
    return {name: partial(_task, text_of(row, "fen"), name, metadata) for name in fitting}


def search(task_type: str, moments: list[Moment], analyst: Analyst) -> Iterator[Task]:
    """Yield the positions on whose level shallow searches and a deep one agree."""

    def holds(lines: list[ScoredMove]) -> bool:
        return _fits(_score(lines), task_type)

    for moment in moments:
        if lines := analyst.confirm(moment.fen, holds, lines=1):
            metadata = {"source": moment.source, "centipawns": _score(lines)} | analyst.provenance
            yield _task(moment.fen, task_type, metadata)


def _score(lines: list[ScoredMove]) -> int | None:
    return lines[0].score.white().score()


def _fits(score: int | None, task_type: str) -> bool:
    return score is not None and abs(score - _LEVELS[task_type]) <= MARGIN


def _task(fen: str, task_type: str, metadata: dict[str, Any]) -> Task:
    return Task(
        id="",
        fen=read_fen(fen).fen(),
        question=_QUESTION,
        answer=str(_LEVELS[task_type]),
        form=Form.CHOICE,
        options=tuple(map(str, _LEVELS.values())),
        task_type=task_type,
        category="Position Judgement",
        metadata=metadata,
    )
