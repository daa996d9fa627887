"""A judge's rubric, from the branches of a certificate."""

from itertools import pairwise
from math import sqrt
from typing import NamedTuple

from chesseval.retro.certificates.certify import branches
from chesseval.retro.certificates.explain import tries
from chesseval.retro.certificates.tasks import Certificate, RetroTask

MAX_OBLIGATIONS = 10
HISTORIES = "histories"
"""The id of the obligation to give a game for each ending."""
_ANSWER_WEIGHT = 25
_HISTORY_WEIGHT = 20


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
        *(
            f"Rules out {moves} {where}, for instance because {reason}."
            for where, moves, reason in tries(branches(task, certificate))
        ),
    ]
    parts = _split(claims, MAX_OBLIGATIONS - len(fixed))
    weights = _share(100 - sum(o.weight for o in fixed), [sqrt(len(part)) for part in parts])
    return fixed + [
        Obligation(f"proof-{number}", " ".join(part), weight)
        for number, (part, weight) in enumerate(zip(parts, weights, strict=True), start=1)
    ]


def _split(claims: list[str], most: int) -> list[list[str]]:
    count = min(most, len(claims))
    cuts = (len(claims) * index // count for index in range(count + 1))
    return [claims[start:stop] for start, stop in pairwise(cuts)]


def _share(total: int, sizes: list[float]) -> list[int]:
    """Whole numbers in proportion to *sizes* that sum to *total*."""
    marks = [round(total * sum(sizes[:index]) / sum(sizes)) for index in range(len(sizes) + 1)]
    return [stop - start for start, stop in pairwise(marks)]
