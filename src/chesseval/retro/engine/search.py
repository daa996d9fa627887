"""The backward search: which endings survive, and why the others do not."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import chess

from chesseval.board.moves import side_name
from chesseval.retro.engine.budgets import Flaw, overdrawn
from chesseval.retro.engine.cages import caged
from chesseval.retro.engine.lines import REPEATED, Refutation, RetroLine
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.tempo import starved
from chesseval.retro.engine.unmoves import retract, unmoves
from chesseval.retro.engine.victims import victimless


@dataclass(frozen=True)
class Limits:
    """How far a search may go."""

    depth: int = 12
    """A line that goes back this many plies beyond an ending lets the ending stand."""
    nodes: int = 200_000
    """Positions examined, after which no more lookahead is done."""
    endings: int = 1000
    """Endings listed."""
    grace: int = 50_000
    """Further positions for listing endings, once the nodes for refuting them are spent."""


DEFAULT_LIMITS = Limits()


@dataclass
class Solution:
    """The endings that a search left standing, and the refutations of the others."""

    endings: list[RetroLine] = field(default_factory=list)
    """What could not be refuted. Only a game proves one of them possible."""
    refuted: list[tuple[RetroLine, Refutation]] = field(default_factory=list)
    complete: bool = True
    """False if the limit on nodes or endings cut the search."""
    nodes: int = 0


LeafRules = Callable[[Position], Flaw | None]


def flaw(position: Position) -> Flaw | None:
    """The first of all the rules that *position* breaks, if any."""
    return plain_flaw(position) or victimless(position) or starved(position)


def plain_flaw(position: Position) -> Flaw | None:
    """The first rule that *position* breaks, without the slow rules of victims and of tempo."""
    if position.checkers(position.mover):
        return Flaw("check", f"{side_name(position.mover)} cannot have moved and be in check")
    return overdrawn(position) or caged(position)


def solve(
    board: chess.BaseBoard,
    plies: int,
    mover: chess.Color | None = None,
    limits: Limits = DEFAULT_LIMITS,
    rules: LeafRules = flaw,
) -> Solution:
    """Every sequence of last *plies* that cannot be refuted, by *mover* or by either side."""
    search, solution = Search(limits, rules), Solution()
    for color in chess.COLORS if mover is None else (mover,):
        for ending in search.endings(RetroLine(Position.of(board, color)), plies, solution.refuted):
            if len(solution.endings) == limits.endings:
                search.cut = True
                break
            solution.endings.append(ending)
    solution.complete, solution.nodes = not search.cut, search.nodes
    return solution


class Search:
    """A backward search. Once its nodes are spent, it tries the rules but looks no further back."""

    def __init__(self, limits: Limits, rules: LeafRules = flaw) -> None:
        self.limits = limits
        self.rules = rules
        self.nodes = 0
        self.cut = False
        self._standing: set[Position] = set()

    def endings(
        self, line: RetroLine, plies: int, refuted: list[tuple[RetroLine, Refutation]]
    ) -> Iterator[RetroLine]:
        """The extensions of *line* to *plies* that stand. Those that fall go into *refuted*."""
        refutation = self.refute(line.start)
        if refutation is not None:
            refuted.append((line, refutation))
        elif len(line.events) == plies:
            yield line
        elif self.nodes > self.limits.nodes + self.limits.grace:
            self.cut = True
        else:
            for event in unmoves(line.start):
                yield from self.endings(line.back(event), plies, refuted)

    def refute(self, position: Position) -> Refutation | None:
        """A proof that *position* is illegal, or None: legal or unknown."""
        if position in self._standing:
            return None
        refutation = self._refute(position, self.limits.depth, set())
        if refutation is None:
            self._standing.add(position)
        return refutation

    def _refute(self, position: Position, depth: int, opened: set[Position]) -> Refutation | None:
        """Refute *position* within *depth* plies. Those in *opened* are taken apart already."""
        # One line that stands fails the whole proof, so REPEATED never rests on an open case.
        if position in opened:
            return REPEATED
        self.nodes += 1
        if position.is_start():
            return None
        if next(unmoves(position), None) is None and not position.checkers(position.mover):
            return {}
        if found := self.rules(position):
            return found.rule
        if self.nodes > self.limits.nodes:
            self.cut = True
            return None
        if not depth:
            return None
        opened.add(position)
        branches = {}
        for event in unmoves(position):
            branch = self._refute(retract(position, event), depth - 1, opened)
            if branch is None:
                return None
            branches[str(event)] = branch
        return branches
