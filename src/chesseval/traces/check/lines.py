"""Place each run of moves on a board, and replay it.

A move is accused only if the text fixes where its line begins, no other position that the trace
has visited makes sense of it, and the trace does not itself reject it.
"""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from chesseval.traces.check import cues
from chesseval.traces.check.findings import (
    Break,
    CalculatedLine,
    FaultKind,
    LineStep,
    Mistake,
    TraceFault,
)
from chesseval.traces.check.illegal import illegality
from chesseval.traces.check.mentions import Mention, MoveRun
from chesseval.traces.check.starts import Starts
from chesseval.traces.check.tree import Node, ReplayedRun, best_reading, read

MEMORY = 1200
"""For so many characters, a move that could not be placed may be what another one follows."""


class Placed(NamedTuple):
    """A run of moves, replayed from the position that fits it best."""

    reading: ReplayedRun
    sure: bool
    """Whether the text fixes the start."""
    numbered: bool


class Previous(NamedTuple):
    """What the replayer remembers of the last run of moves."""

    end: int = 0
    lead: str = ""
    sure: bool = False
    """Whether it was played out to the end, from a sure start."""


class LineReplayer:
    """Places each run of moves of a text on a board, and replays it."""

    def __init__(
        self, text: str, sentences: cues.Sentences, starts: Starts, quoted: set[str]
    ) -> None:
        self.starts = starts
        self.unplaced = self.set_aside = 0
        self._text = text
        self._sentences = sentences
        self._quoted = quoted
        self._illegality = cache(illegality)
        self._lines: list[tuple[CalculatedLine, str]] = []
        self._faults: list[TraceFault] = []
        self._withdrawn: set[str] = set()
        self._previous = Previous()
        self._lost: dict[int | None, int] = {}
        """Where the trace last reached a position that is not known: by ply, and under None any."""
        self._runs: list[MoveRun] = []
        self._index = 0

    def play(self, runs: list[MoveRun]) -> tuple[list[CalculatedLine], list[TraceFault]]:
        """Return the lines and their faults, less those that the trace takes back at any point."""
        self._runs = runs
        for index, run in enumerate(runs):
            self._index = index
            lead = self._sentences.lead_in(run[0].lead)
            self._previous = Previous(run[-1].end, lead, self._take(run, lead))
        lines = (self._mended(line) if c in self._withdrawn else line for line, c in self._lines)
        faults = [fault for fault in self._faults if fault.claim not in self._withdrawn]
        return [line for line in lines if line.steps], faults

    def _take(self, run: MoveRun, lead: str) -> bool:
        if self.starts.is_history(run) or self._is_name(run):
            self.set_aside += len(run)
            return False
        if run[-1].mark != "#" and (mark := cues.said_mark(self._text, run[-1].end)):
            run = [*run[:-1], run[-1]._replace(mark=mark)]
        placed = self._place(run, lead)
        played = len(placed.reading.reached) if placed else 0
        intended = cues.is_intention(lead, numbered=bool(placed and placed.numbered))
        if intended or cues.is_past(lead) or run[0].move in self._quoted:
            if not placed or not placed.numbered or played < len(run):
                self.set_aside += len(run)
                self._lose(run, 0)
                return False
            placed = placed._replace(sure=False)
        if placed and placed.sure and placed.reading.merit != (len(run), 0):
            placed = self._most_charitable(run, placed)
        return self._record(run, placed, lead)

    def _is_name(self, run: MoveRun) -> bool:
        first, root = run[0], self.starts.root
        if first.ply is not None and not first.listed:
            return False
        plain = len(run) == 1 and "x" not in first.move and not first.mark
        return root.holds(first.move) and (plain or not best_reading(run, self._near()).reached)

    def _near(self) -> list[Node]:
        return [self.starts.tip, *self.starts.given]

    def _place(self, run: MoveRun, lead: str) -> Placed | None:
        depths = self.starts.depths(run)
        numbered = self.starts.at(depths)
        if numbered and not run[0].listed:
            reading = best_reading(run, numbered)
            return Placed(reading, self._number_fixes(run, reading), numbered=True)
        previous, tip = self._previous, self.starts.tip
        gap = self._gap(run)
        if previous.sure and not depths and cues.answers(previous.lead, gap, tip.board.turn):
            return Placed(read(run, tip), sure=True, numbered=False)
        afresh = cues.opens_a_line(lead)
        nodes = [*self.starts.near(run, afresh=afresh), *numbered]
        if not nodes:
            return None
        reading = best_reading(run, nodes)
        if run[0].ply is not None and not run[0].listed:  # Its number leads nowhere.
            return Placed(reading, sure=False, numbered=False) if len(run) > 1 else None
        if afresh and not reading.reached and self._is_first_try(run[0], lead):
            return Placed(read(run, self.starts.root), sure=True, numbered=False)
        return Placed(reading, afresh and self._begins_afresh(run, reading), numbered=False)

    def _is_first_try(self, mention: Mention, lead: str) -> bool:
        """Whether a move that is legal nowhere must be meant for the position itself."""
        root = self.starts.root
        if mention.vague or mention.black or not (mention.mark or cues.proposes(lead)):
            return False
        if self._runs[0][0].move != mention.move or len(self.starts.given) > 1:
            return False
        # It may answer a move that was told in words.
        return not any(root.child(move).play(mention.move) for move in root.board.legal_moves)

    def _number_fixes(self, run: MoveRun, reading: ReplayedRun) -> bool:
        if reading.start in (self.starts.root, self.starts.given[0]):
            return True
        if self._is_lost(run[0], run[0].ply) or any(n.among_others for n in reading.start.path()):
            return False
        if reading.reached and reading.reached[0].fits(run[0]) and len(run) > 1:
            return True
        goes_on = self._previous.sure and reading.start is self.starts.tip
        return goes_on and cues.is_direct(self._gap(run))

    def _gap(self, run: MoveRun) -> str:
        return self._text[self._previous.end : run[0].lead]

    def _begins_afresh(self, run: MoveRun, reading: ReplayedRun) -> bool:
        if reading.start not in self.starts.given or not reading.reached:
            return False
        first = reading.reached[0]
        if first.fits(run[0]) and first.visited:
            return True
        alone = self.starts.tip.depth <= reading.start.depth + 1
        return (first.fits(run[0]) or alone) and not self._is_lost(run[0], None)

    def _is_lost(self, mention: Mention, ply: int | None) -> bool:
        return ply in self._lost and mention.start - self._lost[ply] < MEMORY

    def _lose(self, run: MoveRun, played: int) -> None:
        self._lost[None] = run[-1].end
        ply = run[0].ply
        if ply is not None:
            for index in range(played, len(run)):
                self._lost[ply + index + 1] = run[-1].end

    def _most_charitable(self, run: MoveRun, placed: Placed) -> Placed:
        """Before a fault is found, look for any more charitable reading."""
        reading, others = placed.reading, self.starts.anywhere()
        if placed.numbered:  # A number is often one move out.
            others = [node for node in others if abs(node.depth - reading.start.depth) in (0, 2)]
        rival = best_reading(run, [reading.start, *others])
        if rival.merit > reading.merit:
            return Placed(rival, sure=False, numbered=False)
        played = len(reading.reached)
        out_of_turn = read(run, reading.start.passed).merit > reading.merit
        if out_of_turn or (played < len(run) and _is_no_reply(run, reading, placed.numbered)):
            return placed._replace(sure=False)
        return placed

    def _record(self, run: MoveRun, placed: Placed | None, lead: str) -> bool:
        reached = placed.reading.reached if placed else []
        played = len(reached)
        if played < len(run):
            self._lose(run, played)
        if placed is None:
            self.unplaced += len(run)
            return False
        reading = placed.reading
        if placed.sure:
            self._faults += self._false_marks(run, reading, lead)
        broken, claim = self._break(run, reading, lead) if placed.sure else (None, "")
        if not broken and played < len(run):
            # Half of a line that fits is no evidence of where it began.
            kept = played if placed.sure else 0
            self.unplaced += len(run) - kept
            self._lose(run, kept)
            if not kept:
                return False
        steps = [LineStep(m.start, m.end, n.moves[-1]) for m, n in zip(run, reached, strict=False)]
        steps += [LineStep(m.start, m.end) for m in run[played:] if broken]
        start = reading.start
        self._lines.append(
            (CalculatedLine(start.fen, start.moves, tuple(steps), placed.sure, broken), claim)
        )
        self.starts.follow(reading, beside=cues.offers_both(self._gap(run)))
        return placed.sure and played == len(run)

    def _break(self, run: MoveRun, reading: ReplayedRun, lead: str) -> tuple[Break | None, str]:
        step, node = len(reading.reached), reading.tip
        if step == len(run) or not (illegal := self._illegality(run[step].move, node)):
            return None, ""
        mention = run[step]
        claim = " ".join([*node.moves, mention.move.replace("x", "")])
        if cues.rejects_move(self._after(mention, whole_sentence=False)):
            self._withdrawn.add(claim)
        elif cues.is_denied(lead) or cues.doubts_move(self._after(mention, whole_sentence=True)):
            return None, ""
        reason = f"{mention.move} is illegal: {illegal.reason}"
        self._faults.append(
            TraceFault(
                FaultKind.ILLEGAL_MOVE, mention.start, mention.end, reason, claim, illegal.mistake
            )
        )
        return Break(node.depth + 1, step, illegal.cause, illegal.reason), claim

    def _false_marks(self, run: MoveRun, reading: ReplayedRun, lead: str) -> Iterator[TraceFault]:
        for mention, node in zip(run, reading.reached, strict=False):
            if node.bears_out(mention.mark):
                continue
            claim = " ".join(node.moves) + mention.mark
            after = self._after(mention, whole_sentence=True)
            if cues.is_denied(lead) or cues.doubts_mark(after, mention.mark):
                self._withdrawn.add(claim)
            yield _false_mark(mention, node, claim)

    def _after(self, mention: Mention, *, whole_sentence: bool) -> str:
        """Return what is said of a move: the words up to the next line that does not hold it."""
        end = self._runs[self._index][-1].end + cues.REACH
        for run in self._runs[self._index + 1 : self._index + 12]:
            if run[0].lead > end:
                break
            goes_on = whole_sentence and self._sentences.start(run[0].lead) <= mention.end
            if not goes_on and all(other.move != mention.move for other in run):
                return self._text[mention.end : run[0].lead]
        return self._text[mention.end : end]

    def _mended(self, line: CalculatedLine) -> CalculatedLine:
        """Return the legal part of a line whose illegal move the trace rejects."""
        assert line.broken
        self.set_aside += len(line.steps) - line.broken.step
        return replace(line, steps=line.steps[: line.broken.step], broken=None)


def _is_no_reply(run: MoveRun, reading: ReplayedRun, numbered: bool) -> bool:
    """Whether the move that fails may be an alternative, the same side's next move, or a name."""
    mention, node = run[len(reading.reached)], reading.tip
    if numbered:
        return not reading.reached and node.holds(mention.move) and "x" not in mention.move
    beside = node.parent and node.parent.play(mention.move)
    return bool(beside or node.passed.play(mention.move) or node.holds(mention.move))


def _false_mark(mention: Mention, node: Node, claim: str) -> TraceFault:
    kind = FaultKind.FALSE_MATE if mention.mark == "#" else FaultKind.FALSE_CHECK
    if node.is_check:
        escape = node.board.san(next(iter(node.board.legal_moves)))
        reason, mistake = f"{mention.move} is not mate: {escape} answers it", None
    else:
        reason, mistake = f"{mention.move} gives no check", Mistake.IMPOSSIBLE_GEOMETRY
    return TraceFault(kind, mention.start, mention.end, reason, claim, mistake)
