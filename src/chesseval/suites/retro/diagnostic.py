"""The diagnostic: supply an ending, true or false, and ask whether it is forced.

Each task gives one true claim and one false one, so a constant answer gets half of the claims and
none of the pairs. A false claim is false because it leaves out an ending that the key has.
"""

import random
import re
from collections.abc import Iterator
from operator import eq
from typing import NamedTuple

import chess

from chesseval.core.answers import final_answer, unwrap
from chesseval.retro.certificates.tasks import RetroTask
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.lines import RetroLine
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.unmoves import unmoves
from chesseval.retro.grading.expected import EndingKey

YES, NO = OPTIONS = ("yes", "no")

_MOST_UNMOVES = 500
"""Moves that are taken back in the search for a decoy, from each ply of the key."""
_WORDS = {"yes": YES, "true": YES, "forced": YES, "no": NO, "false": NO, "not forced": NO}
_YES_OR_NO = re.compile(rf"({'|'.join(_WORDS)})(?:$|\s?[.,:;!(–—-](?!\s*or\b))")


class EndingClaim(NamedTuple):
    """Endings that the diagnostic says are forced, and whether that is true."""

    endings: tuple[str, ...]
    truth: str


def claims(task: RetroTask) -> list[EndingClaim]:
    """Return a true and a false claim, in an order that does not tell which, or else none.

    A proof game has none: its key is one game of perhaps many.
    """
    if task.contract == "game" or not task.placement:
        return []
    rng = random.Random(f"{task.placement} {task.plies}")
    left_out = rng.choice(task.answers)
    decoy = _decoy(task, left_out, rng)
    if decoy is None:
        return []
    false = [decoy if answer == left_out else answer for answer in task.answers]
    pair = [EndingClaim(tuple(sorted(task.answers)), YES), EndingClaim(tuple(sorted(false)), NO)]
    return rng.sample(pair, 2)


def read_yes_or_no(submission: str) -> str | None:
    """Return yes, no, or None for a submission that says neither, or both."""
    answer = final_answer(submission) or unwrap(submission[:200].strip().partition("\n")[0])
    said = _YES_OR_NO.match(answer.casefold())
    return _WORDS[said[1]] if said else None


def _decoy(task: RetroTask, answer: str, rng: random.Random) -> str | None:
    """Return a playable ending that leaves the answer as far back as any does."""
    key = EndingKey.read(answer, task.placement)
    if key.after[-1].mover not in task.movers:
        return None
    for fork in range(task.plies):
        shared = RetroLine(key.after[fork], key.events[fork + 1 :])
        rivals = [
            line
            for line in _extensions(shared, task.plies, iter(range(_MOST_UNMOVES)))
            if " ".join(line.spelled()) not in task.answers
        ]
        if rivals:
            rng.shuffle(rivals)
            return " ".join(max(rivals, key=lambda line: _likeness(line, key)).spelled())
    return None


def _extensions(line: RetroLine, plies: int, allowance: Iterator[int]) -> Iterator[RetroLine]:
    """Yield the line, taken back to so many plies in every way that ``allowance`` lasts for."""
    if len(line.events) == plies:
        yield line
        return
    for event, _ in zip(unmoves(line.start), allowance, strict=False):
        yield from _extensions(line.back(event), plies, allowance)


def _likeness(line: RetroLine, key: EndingKey) -> tuple[int, bool]:
    """Rank a decoy by how like the key it looks, and then by having a move before it."""
    pairs = zip(map(_looks, line.events), map(_looks, key.events), strict=True)
    alike = sum(sum(map(eq, ours, theirs)) for ours, theirs in pairs)
    return alike, _has_past(line.start)


def _looks(event: Event) -> tuple[bool, ...]:
    special = event.en_passant, event.is_castling, bool(event.promotion)
    return bool(event.captured), event.piece == chess.PAWN, *special


def _has_past(position: Position) -> bool:
    return next(unmoves(position), None) is not None
