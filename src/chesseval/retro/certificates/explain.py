"""Refutations in a problemist's words."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from chesseval.board.moves import side_name
from chesseval.retro.certificates.certify import leaves
from chesseval.retro.engine.events import Event, letter
from chesseval.retro.engine.lines import REPEATED, Refutation, RetroLine
from chesseval.retro.engine.position import Position, square_names
from chesseval.retro.engine.search import flaw
from chesseval.retro.engine.unmoves import retract, unmoves

_RULES = {
    "captures": "too many pawn captures",
    "promotions": "too many promotions",
    "king": "a king that cannot have got there",
    "cage": "a cage",
    "victims": "a pawn's capture without a victim",
    "tempo": "a side that runs out of moves",
    REPEATED: "a circle with no way out",
}
_BUDGETS = ("captures", "promotions", "victims")
_MOST_NAMED = 6
"""Un-captures that are listed one by one."""


class Step(NamedTuple):
    """One ply of a proof: why nothing else can have come before the later moves."""

    later: RetroLine
    refuted: dict[str, str]
    """For each reason, the moves that it rules out."""


def why_not(position: Position, refutation: Refutation) -> str:
    """One line on why *position* cannot be reached."""
    side = side_name(position.mover)
    if isinstance(refutation, str):
        found = flaw(position)
        return found.reason if found else _RULES[refutation]
    if not refutation:
        if checkers := position.checkers(not position.mover):
            return f"{side} cannot have given the check from {square_names(checkers)}"
        return f"{side} has no move to take back"
    if len(refutation) == 1:
        (event,) = unmoves(position)
        because = why_not(retract(position, event), refutation[str(event)])
        return f"only {event} can precede it, and then {because}"
    ends = list(leaves(refutation))
    kinds = dict.fromkeys(
        _RULES[leaf] if isinstance(leaf, str) else "no move to take back" for leaf, _ in ends
    )
    depth = max(depth for _, depth in ends)
    within = "at once" if depth == 1 else f"within {depth} plies"
    return f"all {len(refutation)} of {side}'s earlier moves fail {within} ({'; '.join(kinds)})"


def tries(refuted: Iterable[tuple[RetroLine, Refutation]]) -> Iterator[tuple[str, str, str]]:
    """The false tries as (where, which moves, why not). Those that fail alike are listed as one."""
    groups: dict[tuple[str, str], list[Event]] = {}
    for line, refutation in sorted(refuted, key=lambda branch: len(branch[0].events)):
        later = " ".join(map(str, line.events[1:]))
        where = f"before {later}" if later else f"as {side_name(line.last_mover)}'s last move"
        groups.setdefault((where, why_not(line.start, refutation)), []).extend(line.events[:1])
    for (where, reason), events in groups.items():
        yield where, _merge_victims(events) or "anything", reason


def ply_by_ply(refuted: Iterable[tuple[RetroLine, Refutation]]) -> Iterator[Step]:
    """The false tries ply by ply, with all the un-captures that the balance forbids as one."""
    plies: dict[RetroLine, list[tuple[RetroLine, Refutation]]] = {}
    for line, refutation in sorted(refuted, key=lambda branch: len(branch[0].events)):
        plies.setdefault(line.forward(), []).append((line, refutation))
    for later, lines in plies.items():
        costly = [
            line
            for line, rule in lines
            if rule in _BUDGETS and line.events and line.events[0].captured
        ]
        merged = set(costly) if len(costly) > _MOST_NAMED else set()
        groups: dict[str, list[Event]] = {}
        for line, refutation in lines:
            if line not in merged:
                groups.setdefault(why_not(line.start, refutation), []).extend(line.events[:1])
        reasons = {why: _merge_victims(events) or "anything" for why, events in groups.items()}
        if merged:
            reasons["the balance cannot spare the victim"] = f"{len(merged)} other un-captures"
        yield Step(later, reasons)


def as_retractions(line: RetroLine) -> str:
    """The line newest first, as ``-1.Rf2xNf3+ b2-b1=B -2.Ba4-c2``."""
    newest_first = enumerate(reversed(line.spelled()))
    return " ".join(move if ply % 2 else f"-{ply // 2 + 1}.{move}" for ply, move in newest_first)


def _merge_victims(events: list[Event]) -> str:
    """List the events, with ``Rf2xNf3, Rf2xQf3`` as ``Rf2x(N,Q)f3``."""
    victims: dict[tuple[str, str], list[str]] = {}
    for event in events:
        head, _, tail = str(event).partition("x")
        if event.captured:
            victims.setdefault((f"{head}x", tail[1:]), []).append(letter(event.captured))
        else:
            victims[head, ""] = [""]
    return ", ".join(
        head + (letters[0] if len(letters) == 1 else f"({','.join(letters)})") + tail
        for (head, tail), letters in victims.items()
    )
