"""Add up the checks of many traces. What a trace repeats counts once."""

from collections import Counter
from collections.abc import Hashable

from msgspec import Struct

from chesseval.stats.intervals import Estimate, rate
from chesseval.traces.check.findings import CalculatedLine, Cause, FaultKind, TraceCheck


class Share(Struct, frozen=True):
    """A count out of a total, with its rate."""

    count: int
    of: int
    rate: Estimate | None = None
    """None where there are too few positions for an interval."""

    def __str__(self) -> str:
        return f"{self.count:,}/{self.of:,}" + (f", {self.rate}" if self.rate else "")


class TraceTally(Struct, frozen=True):
    """The checks of many traces, added up."""

    traces: int
    illegal_lines: Share
    traces_with_illegal_lines: Share
    """Of those that calculate a line."""
    breaks_by_ply: dict[int, Share]
    """Of the lines that reach that ply."""
    breaks_by_cause: dict[Cause, int]
    faults: dict[FaultKind, int]
    traces_with: dict[FaultKind, int]
    piece_statements: int
    moves_checked: int
    moves_guessed: int
    """Legal from a start that the text does not fix. No rate counts them."""
    moves_unplaced: int
    """With those that follow an illegal move, and so have no position."""
    moves_set_aside: int
    false_claims: Share
    """Of all the claims that were checked. Those that a trace takes back are not among them."""
    corrections: int
    traces_cut_short: int
    """Those that are longer than the checks read."""

    @property
    def moves_unclear(self) -> int:
        return self.moves_guessed + self.moves_unplaced

    @property
    def moves_written(self) -> int:
        return self.moves_checked + self.moves_unclear + self.moves_set_aside


def calculated_lines(check: TraceCheck) -> list[CalculatedLine]:
    """Return the lines that the illegal-line rate counts: each variation once, at its full length.

    A lone move is no line. One that is legal is easily placed and one that is not seldom can be,
    so to count them would flatter. Nor are the prompt's own moves a calculation.
    """
    sure = [line for line in check.lines if line.sure and len(line.before) + len(line.steps) > 1]
    broken = {(line.moves, line.broken.reason): line for line in sure if line.broken}
    legal = {line.moves: line for line in sure if not line.broken and len(line.moves) > 1}
    inner = {moves[:plies] for moves in [*legal, check.given] for plies in range(len(moves))}
    inner |= {moves[:plies] for moves, _ in broken for plies in range(len(moves) + 1)}
    whole = (line for moves, line in legal.items() if moves not in inner and moves != check.given)
    return [*broken.values(), *whole]


class Tallier:
    """Adds up checks one by one. It keeps only counts, so a run's traces need not fit in memory."""

    def __init__(self) -> None:
        self._lines: Counter[tuple[Hashable, bool]] = Counter()
        """By group, and by whether they break."""
        self._endings: Counter[tuple[int, Cause | None]] = Counter()
        """By the lines' last ply, and by why they break there."""
        self._calculating: list[tuple[Hashable, bool]] = []
        """For each trace that calculates, its group and whether one of its lines breaks."""
        self._claims: Counter[tuple[Hashable, bool]] = Counter()
        """By group, and by whether they are false."""
        self._faults: Counter[FaultKind] = Counter()
        self._traces_with: Counter[FaultKind] = Counter()
        self._counts: Counter[str] = Counter()

    def add(self, check: TraceCheck, group: Hashable) -> None:
        """Count one trace. Those of one group, such as a game, are not independent evidence."""
        if lines := calculated_lines(check):
            self._calculating.append((group, any(line.broken for line in lines)))
        for line in lines:
            cause = line.broken.cause if line.broken else None
            self._lines[group, bool(cause)] += 1
            plies = len(line.moves) + 1 if cause else len(line.moves)
            self._endings[plies, cause] += 1
        kinds = list({fault.claim: fault.kind for fault in check.faults}.values())
        self._claims[group, True] += check.mistakes
        self._claims[group, False] += check.claims - check.mistakes
        self._faults.update(kinds)
        self._traces_with.update(set(kinds))
        self._counts.update(
            traces=1,
            pieces=check.pieces,
            unplaced=check.unplaced,
            set_aside=check.set_aside,
            corrections=len({fault.claim for fault in check.corrections}),
            cut_short=1 if check.unread else 0,
        )
        for line in check.lines:
            played = line.broken.step + 1 if line.broken else len(line.steps)
            self._counts["checked" if line.sure else "guessed"] += played
            self._counts["unplaced"] += len(line.steps) - played

    def total(self) -> TraceTally:
        counts, lengths = self._counts, Counter[int]()
        broken, causes = Counter[int](), Counter[Cause]()
        for (plies, cause), lines in self._endings.items():
            lengths[plies] += lines
            if cause:
                broken[plies] += lines
                causes[cause] += lines
        return TraceTally(
            traces=counts["traces"],
            illegal_lines=share(list(self._lines.elements())),
            traces_with_illegal_lines=share(self._calculating),
            breaks_by_ply={
                ply: Share(broken[ply], sum(n for plies, n in lengths.items() if plies >= ply))
                for ply in range(1, max(broken, default=0) + 1)
            },
            breaks_by_cause=dict(causes.most_common()),
            faults={kind: self._faults[kind] for kind in FaultKind},
            traces_with={kind: self._traces_with[kind] for kind in FaultKind},
            piece_statements=counts["pieces"],
            moves_checked=counts["checked"],
            moves_guessed=counts["guessed"],
            moves_unplaced=counts["unplaced"],
            moves_set_aside=counts["set_aside"],
            false_claims=share(list(self._claims.elements())),
            corrections=counts["corrections"],
            traces_cut_short=counts["cut_short"],
        )


def share(observations: list[tuple[Hashable, bool]]) -> Share:
    """Return how many of the observations are true. Each comes with its group."""
    return Share(sum(hit for _, hit in observations), len(observations), rate(observations))
