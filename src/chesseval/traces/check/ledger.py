"""The account of a trace's claims: which the board bears out, and which the trace takes back."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import takewhile

import chess

from chesseval.traces.check import cues
from chesseval.traces.check.findings import FaultKind, Mistake, TraceFault
from chesseval.traces.check.outline import Outline, Span
from chesseval.traces.check.placing import Placer
from chesseval.traces.check.tree import Node

CORRECTION_REACH = 400
"""How many characters after a claim a correction may still be about it."""

_PASS = chess.Move.null().uci()


class Ledger:
    """Collects the claims that were checked. A claim has one name, wherever it is repeated."""

    def __init__(self, outline: Outline) -> None:
        self.claims: set[str] = set()
        self._faults: list[TraceFault] = []
        self._outline = outline
        self._denied: dict[str, int] = {}

    def holds(self, claim: str) -> None:
        """Enter a claim that the board bears out."""
        self.claims.add(claim)

    def fails(
        self,
        claim: str,
        kind: FaultKind,
        span: Span,
        node: Node,
        reason: str,
        mistake: Mistake | None = None,
    ) -> None:
        """Enter a claim that the position ``node`` shows to be false."""
        self.claims.add(claim)
        moves = tuple(takewhile(lambda move: move != _PASS, node.moves))
        self._faults.append(TraceFault(kind, *span, reason, claim, mistake, moves))

    def enter(
        self, claim: str, kind: FaultKind, span: Span, node: Node, objection: str | None
    ) -> None:
        """Enter a claim that fails if there is an objection to it, and else holds."""
        if objection:
            self.fails(claim, kind, span, node, objection)
        else:
            self.holds(claim)

    def denies(self, claim: str, offset: int) -> None:
        """Note that the trace itself says here that a claim is false."""
        self._denied[claim] = offset

    def settled(self) -> tuple[list[TraceFault], list[TraceFault]]:
        """Return the faults that stand, and those that the trace takes back."""
        faults = list(_without_overlaps(self._faults))
        last = {fault.claim: fault for fault in faults}
        undone = {claim for claim, fault in last.items() if self._is_taken_back(fault)}
        standing = [fault for fault in faults if fault.claim not in undone]
        return standing, [fault for fault in faults if fault.claim in undone]

    def _is_taken_back(self, last: TraceFault) -> bool:
        """Whether it is denied later, or a correction follows at once or names its square."""
        if self._denied.get(last.claim, -1) > last.start:
            return True
        if cues.contradicts(self._outline.rest(last.end)):
            return True
        words = self._outline.words
        correction = cues.find_correction(words[last.end : last.end + CORRECTION_REACH])
        if not correction:
            return False
        at = last.end + correction.start()
        squares = cues.SQUARE_PATTERN.findall(words, last.start, last.end)[-1:]
        is_at_once = at <= self._outline.sentence(last.end - 1)[1] + 8
        return is_at_once or any(square in words[at : at + 100] for square in squares)


class Checker:
    """Finds one family of claims in a text whose moves are placed, and enters each in a ledger."""

    def __init__(self, placer: Placer, ledger: Ledger) -> None:
        self.placer, self.ledger = placer, ledger
        self.outline, self.words = placer.outline, placer.outline.words

    def check_each(self, pattern: re.Pattern[str], check: Callable[[re.Match[str]], None]) -> None:
        """Check the words that match a pattern, wherever they are said plainly."""
        for found in filter(self._is_asserted, pattern.finditer(self.words)):
            check(found)

    def _is_asserted(self, found: re.Match[str]) -> bool:
        """Whether the words are said plainly, with no hedge since the last move.

        A hedge before that move is about the move, as in "If Nf5, attacking the queen".
        """
        lead, last = self.outline.lead_in(found.start()), self.placer.last_before(found.start())
        if last and last.end <= found.start():
            lead = lead[max(len(lead) - (found.start() - last.end), 0) :]
        return cues.is_asserted(lead, self.outline.rest(found.end()))


def _without_overlaps(faults: Iterable[TraceFault]) -> Iterator[TraceFault]:
    """Yield the faults in the order of the text. Of two that overlap, the first is kept."""
    end = 0
    for fault in sorted(faults, key=lambda fault: fault.start):
        if fault.start >= end:
            end = fault.end
            yield fault
