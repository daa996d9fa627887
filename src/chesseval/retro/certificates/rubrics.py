"""A judge's rubric, from the branches of a certificate."""

from collections.abc import Iterator
from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from chesseval.board.moves import side_name
from chesseval.retro.certificates.certify import branches
from chesseval.retro.certificates.explain import ply_by_ply, tries
from chesseval.retro.certificates.tasks import Certificate, RetroTask

MAX_OBLIGATIONS = 10
HISTORIES = "histories"
"""The id of the obligation to give a game for each ending."""
_ANSWER_WEIGHT = 25
_HISTORY_WEIGHT = 20
_FIRST_LONG_TIER = 5


class Obligation(NamedTuple):
    """One thing that a proof must show, with its weight."""

    id: str
    text: str
    weight: int
    by_board: bool = False
    """The board scores it, not the judge."""


def rubric(task: RetroTask, certificate: Certificate) -> list[Obligation]:
    """At most ten obligations, whose weights sum to 100. The first is the answer itself."""
    if task.contract == "game":
        text = f"Gives a legal game of exactly {task.plies} plies that ends in the diagram."
        return [Obligation("answer", text, 100, by_board=True)]
    text = f"Gives exactly: {'; '.join(task.answers)}."
    fixed = [Obligation("answer", text, _ANSWER_WEIGHT, by_board=True)]
    if task.contract == "set":
        text = "Shows for each possible last move a legal game that ends with it."
        fixed.append(Obligation(HISTORIES, text, _HISTORY_WEIGHT, by_board=True))
    claims = [
        "Shows that no other move leads to the diagram, or to a position in the answer, "
        "without leaving an impossible check.",
        *_exclusions(task, certificate),
    ]
    parts = _split(claims, MAX_OBLIGATIONS - len(fixed))
    weight_left = 100 - sum(obligation.weight for obligation in fixed)
    weights = _share(weight_left, [sqrt(len(part)) for part in parts])
    return fixed + [
        Obligation(f"proof-{number}", " ".join(part), weight)
        for number, (part, weight) in enumerate(zip(parts, weights, strict=True), start=1)
    ]


def _exclusions(task: RetroTask, certificate: Certificate) -> Iterator[str]:
    """A sentence for each group of false tries, or in a long proof for each ply.

    A rubric is part of a judge's request, so other wording would have every proof judged again.
    """
    if task.tier < _FIRST_LONG_TIER:
        for where, moves, reason in tries(branches(task, certificate)):
            yield f"Rules out {moves} {where}, for instance because {reason}."
        return
    for later, refuted in ply_by_ply(branches(task, certificate)):
        where = f"before {later.events[0]}" if later.events else "as the last move"
        reasons = "; ".join(f"{moves} ({reason})" for reason, moves in refuted.items())
        yield f"Rules out {side_name(later.start.mover)}'s other moves {where}: {reasons}."


def _split(claims: list[str], most: int) -> list[list[str]]:
    """The claims in at *most* so many parts of nearly equal length, in order."""
    count = min(most, len(claims))
    cuts = (len(claims) * index // count for index in range(count + 1))
    return [claims[start:stop] for start, stop in pairwise(cuts)]


def _share(total: int, sizes: list[float]) -> list[int]:
    """Whole numbers in proportion to *sizes* that sum to *total*."""
    marks = [round(total * sum(sizes[:index]) / sum(sizes)) for index in range(len(sizes) + 1)]
    return [stop - start for start, stop in pairwise(marks)]
