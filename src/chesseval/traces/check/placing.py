"""Work out which position each run of moves, and so each passage, is about.

A run is tried from the positions that its passage may mean, the likeliest first: the end of the
line before it in its row, the line of the heading or bullet above, the question's position.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import chess

from chesseval.traces.check import cues
from chesseval.traces.check.mentions import MoveRun, shape
from chesseval.traces.check.numbering import Numbering
from chesseval.traces.check.outline import Outline, Row
from chesseval.traces.check.tree import Node, ReplayedRun, best_readings

NEAR = 10
"""How far back along a line the next one may branch off."""
RECENT = 40
"""How many earlier positions are tried before a move is called illegal."""

_EXAMPLES = ("e2e4", "e7e5", "g1f3", "e7e8q", "e1g1", "e5d6", "Nf3")
"""The moves with which prompts show a notation, and which replies repeat."""
_TARGETED = re.compile(r"\b(?:attack|defend|protect|pinn?|hitt?)(?:s|ing) (?:the |\w+'s )\Z")
_NOTATION = re.compile("uci|format|notation|example")


@dataclass(eq=False)
class Placed:
    """A run of moves, and what the text says of where it is played."""

    run: MoveRun
    lead: str
    """The words of its sentence before it."""
    expected: list[Node] = field(default_factory=list)
    """Where the text says that it begins. It is empty if that is not known."""
    readings: list[ReplayedRun] = field(default_factory=list)
    """Those that fit best, the likeliest first."""
    link: cues.Link | None = None
    """How it follows the run before it."""
    is_tied: bool = False
    """Whether a number or a word such as "after" says where it begins, and not only its place."""
    is_proposed: bool = False
    """Whether it is put forward as a try in the question's position."""
    is_guess: bool = False
    """Whether it goes on from a run whose own position is no more than likely."""
    is_sure: bool = False
    """Whether the text fixes the first reading."""
    is_aside: bool = False
    """Whether it is a threat, a plan, history or a name, and so no step of a line."""
    is_threat: bool = False
    """Whether it is said to be playable at once, were the other side to pass."""

    @property
    def start(self) -> int:
        return self.run[0].start

    @property
    def end(self) -> int:
        return self.run[-1].end

    @property
    def is_whole(self) -> bool:
        """Whether all its moves can be played."""
        return bool(self.readings) and len(self.readings[0].reached) == len(self.run)

    @property
    def is_fixed(self) -> bool:
        """Whether words or a number say where it begins."""
        return self.is_tied or self.is_proposed

    @property
    def is_as_expected(self) -> bool:
        """Whether its best reading begins where the text says, and that is more than a guess."""
        return bool(self.readings) and self.readings[0].start in self.expected and not self.is_guess

    @property
    def is_after_a_pass(self) -> bool:
        return self.is_as_expected and self.readings[0].start.has_pass

    @property
    def is_followed(self) -> bool:
        """Whether it is known in which position it ends."""
        return self.is_whole and (self.is_sure or self.is_as_expected)

    @property
    def tips(self) -> list[Node]:
        """The positions in which it may end."""
        return [reading.tip for reading in self.readings] if self.is_whole else []


class Placer:
    """Places the runs of a text in their order, and then says what any passage may be about."""

    def __init__(self, outline: Outline, board: chess.Board, given: Sequence[chess.Move]) -> None:
        self.outline = outline
        self.root = self.asked = Node(board)
        for move in given:
            self.asked = self.asked.child(move)
        self.given = list(self.asked.path())
        """The positions that the prompt sets, from the one that it asks about back to the first."""
        self.own_side = self.asked.board.turn
        self.visited: dict[Node, int] = dict.fromkeys(self.given, 0)
        """The positions reached, with where the text first came to each. The latest is last."""
        self.placed: list[Placed] = []
        self._offsets: list[int] = []
        self._in_row: dict[Row, list[Placed]] = {}
        self._steps: set[Row] = set()
        """The entries of lists that go on from the entry before them."""
        self._numbering = Numbering(self.given)

    def place(self, run: MoveRun) -> Placed:
        """Find the position of the text's next run, and play the run there."""
        placed = Placed(run, self.outline.lead_in(run[0].number_start))
        row = self.outline.row(placed.start)
        if self._is_history(placed) or self._is_name(placed) or self._is_example(placed):
            placed.is_aside = True
            return placed
        self._expect(placed, row)
        self._read(placed, row)
        if (placed.is_whole or not placed.is_aside) and not self._restates(placed):
            self.placed.append(placed)
            self._offsets.append(placed.start)
            self._note_step(placed, row)
            self._in_row.setdefault(row, []).append(placed)
            self._follow(placed)
        return placed

    def last_before(self, offset: int) -> Placed | None:
        """Return the last run that begins at this place or before it."""
        index = bisect_right(self._offsets, offset)
        return self.placed[index - 1] if index else None

    def in_scope(self, offset: int) -> list[Placed]:
        """Return the runs that a passage may be about, the nearest first."""
        row, end = self.outline.row(offset), self.outline.sentence(offset)[1]
        index = bisect_right(self._offsets, offset)
        own = [each for each in self.placed[max(index - 6, 0) : index] if each.start >= row.start]
        later = [each for each in self.placed[index : index + 2] if each.start < end]
        return [*reversed(own), *self._above(row), *later]

    def scene(self, offset: int) -> list[Node]:
        """Return the positions that a passage may be about."""
        return list(dict.fromkeys([*_along(self.in_scope(offset)), *self.given]))

    def is_lost(self, offset: int) -> bool:
        """Whether a passage may be about a position that is not known."""
        runs = (placed for placed in self.in_scope(offset) if not placed.run[0].in_words)
        is_known = all(placed.is_whole for placed in runs)
        return not is_known or cues.skips_a_move(self.outline.lead_in(offset))

    def recent(self) -> Iterator[Node]:
        """Yield the positions that the text has reached last, the latest first."""
        return islice(reversed(self.visited), RECENT)

    def _above(self, row: Row) -> list[Placed]:
        """Return the last run and the first of each row that this one is under, or goes on from."""
        goes_on = row.is_prose or cues.goes_on(self.outline.words[row.start : row.end][:40])
        rows = [row.before] if row.before and (goes_on or self._is_a_step(row)) else []
        runs = (self._in_row.get(each, []) for each in (*rows, *row.ancestors()))
        return list(dict.fromkeys(placed for own in runs for placed in (*own[-1:], *own[:1])))

    def _head_before(self, row: Row) -> list[Placed]:
        """Return the first run of the entry before this one in its list, if there is one."""
        return self._in_row.get(row.sibling, [])[:1] if row.sibling else []

    def _is_a_step(self, row: Row) -> bool:
        """Whether a row is in a list that gives one line, move by move."""
        return row.before in self._steps and row.before is row.sibling

    def _expect(self, placed: Placed, row: Row) -> None:
        """Find where the words say that a run begins."""
        first, lead = placed.run[0], placed.lead
        own = self._in_row.get(row, [])
        before = own[-1] if own else next(iter(self._above(row)), None)
        gap = self.outline.words[before.end : first.number_start][-300:] if before else lead
        is_proposed = cues.proposes(lead) and not self._is_a_step(row)
        placed.is_aside = cues.claims_nothing(lead) or (cues.is_plan(lead) and not is_proposed)
        if before and own:
            is_alias = "(" in gap[:3] and len(gap) < 20 and first.target == before.run[-1].target
            placed.link = "beside" if is_alias else cues.link(before.lead, gap)
        elif before and cues.announces_threats(self.outline.context(placed.start)):
            placed.link, placed.is_aside = "next", True
        same_move = (each for each in own if each.run[0].move == first.move)
        if depths := self._numbering.depths(placed.run):
            placed.expected, placed.is_tied = self._numbering.positions(depths), True
            placed.is_aside &= len(placed.run) == 1 or cues.is_plan(lead[-30:])
        elif first.is_numbered:
            pass  # Its number leads to no position that is known.
        elif threats := [each for each in same_move if each.is_after_a_pass]:
            placed.expected = [threats[-1].readings[0].start]  # It speaks of that threat again.
        elif before and placed.link == "beside" and not is_proposed:
            self._expect_beside(placed, before)
        elif is_proposed or not (cues.skips_a_move(gap) or (before and before.is_aside)):
            if before is None or is_proposed:
                placed.expected, placed.is_proposed = [self.asked], True
            elif not own and self._opens_a_paragraph(placed, row, before):
                placed.expected = [self.asked]
            else:
                placed.expected, placed.is_guess = before.tips, not before.is_followed
            self._expect_side(placed, before, is_near=len(gap) < 60)
        if not (placed.expected or placed.is_tied or own or any(map(str.isalpha, lead))):
            heads = self._head_before(row)
            placed.expected = [head.readings[0].start for head in heads if len(head.readings) == 1]

    def _expect_beside(self, placed: Placed, before: Placed) -> None:
        """Expect an alternative where the last move of the run before it was played."""
        placed.is_aside, placed.is_threat = before.is_aside, before.is_threat
        placed.is_tied, placed.is_guess = before.is_tied, before.is_guess
        if before.is_followed:
            placed.expected = [reading.start for reading in before.readings]
        elif len(before.run) == 1 and not before.run[0].is_numbered:
            placed.expected = before.expected

    def _expect_side(self, placed: Placed, before: Placed | None, *, is_near: bool) -> None:
        """Let the other side pass, if the words give the move to the side that has just moved."""
        side = chess.BLACK if placed.run[0].black else cues.mover(placed.lead, self.own_side)
        if before and not placed.is_proposed and placed.expected != [self.asked]:
            placed.is_tied = placed.link == "reply" or (side is not None and is_near)
        if side is None and placed.link != "next":
            return
        in_turn = [node for node in placed.expected if node.board.turn == side]
        placed.is_tied &= bool(in_turn) or not placed.expected
        is_next = placed.link == "next" and bool(before and before.is_sure)
        placed.is_threat = is_next and cues.is_threat(placed.lead)
        placed.expected = in_turn or [node.passed for node in placed.expected if not node.has_pass]

    def _opens_a_paragraph(self, placed: Placed, row: Row, before: Placed) -> bool:
        is_above = row.is_prose and self.outline.row(before.start) is row.before
        return is_above and cues.opens_a_line(placed.lead)

    def _read(self, placed: Placed, row: Row) -> None:
        """Replay a run where it fits best."""
        run, scene = placed.run, self.scene(placed.start)
        neighbours = _along(self._neighbours(placed, row))
        near = list(dict.fromkeys([*placed.expected, *scene, *neighbours]))
        readings = best_readings(run, placed.expected) if placed.is_fixed or len(run) > 1 else []
        if not _fit(readings, run):
            readings = best_readings(run, near)
        if not _fit(readings, run):
            starts = self._unlikely_starts(placed, near, is_legal=bool(readings))
            unlikely = best_readings(run, starts)
            if unlikely and (not readings or unlikely[0].merit > readings[0].merit):
                readings = unlikely
        if readings:
            self._settle(placed, row, readings, scene)
        elif any(node.allows(run[0].move) for node in near):
            placed.expected = []  # It is ambiguous, which is no mistake.

    def _settle(
        self, placed: Placed, row: Row, readings: list[ReplayedRun], scene: list[Node]
    ) -> None:
        """Give a run its readings, and decide whether the text fixes the first."""
        start = readings[0].start
        if start in placed.expected[:1]:
            likely = placed.expected if placed.is_fixed else scene
            readings = [each for each in readings if each.start is start or each.start in likely]
            is_sure = len(readings) == 1 or self._is_said_to_follow(placed)
        else:
            before = next(iter(self.in_scope(placed.start)), None)
            follows = before and before.is_whole and len(placed.run) > 1 and not placed.is_tied
            heads = (head for head in self._head_before(row) if head.is_sure)
            is_near = start in scene or any(start in head.tips for head in heads)
            is_sure = bool(placed.expected or follows) and is_near and len(readings) == 1
        placed.is_sure = is_sure and not (start.has_pass or placed.is_guess)
        placed.readings = readings

    def _is_said_to_follow(self, placed: Placed) -> bool:
        """Whether the words say that a run is played next, and do not only mention it."""
        is_played = cues.mover(placed.lead, self.own_side) is not None
        return placed.is_tied or bool(placed.link) or is_played or cues.is_in_sequence(placed.lead)

    def _neighbours(self, placed: Placed, row: Row) -> list[Placed]:
        """Return the runs of the row before, whose line this one may go on with."""
        if self._is_candidate(placed):
            return self._head_before(row)
        last_two = self._in_row.get(row.before, [])[-2:] if row.before else []
        return last_two[::-1]

    def _is_candidate(self, placed: Placed) -> bool:
        """Whether a move heads an entry in a list of tries in the question's position."""
        row, move = self.outline.row(placed.start), placed.run[0].move
        if not (placed.is_proposed and row.is_listed) or any(map(str.isalpha, placed.lead)):
            return False
        heads = self._head_before(row)
        is_own_piece = shape(move).piece is None and self.asked.has_mover(move)
        return is_own_piece or any(head.is_proposed and head.is_as_expected for head in heads)

    def _unlikely_starts(self, placed: Placed, near: list[Node], *, is_legal: bool) -> list[Node]:
        """Return the less likely positions that are tried before anything is called false."""
        free = (
            node for node in near[:6] if not node.parent or not (node.has_pass or node.is_check)
        )
        others = [node.passed for node in free]
        if not self._is_candidate(placed):
            others += self.recent()
        if not placed.expected:
            return others
        if placed.run[0].is_numbered:  # Its number may be out by one.
            close = (node for node in others if node.depth - placed.expected[0].depth in (-2, 0, 2))
            return [node for node in close if not node.has_pass or node.parent is self.asked]
        return [] if placed.is_tied or (placed.is_proposed and is_legal) else others

    def _note_step(self, placed: Placed, row: Row) -> None:
        """Note a row whose first run goes on from that of the entry before it."""
        if row in self._in_row:
            return
        heads, best = self._head_before(row), placed.readings[:1]
        goes_on = any(reading.start in head.tips for head in heads for reading in best)
        if goes_on or (self._is_a_step(row) and not placed.is_whole):
            self._steps.add(row)

    def _follow(self, placed: Placed) -> None:
        """Note the positions that a run reaches, and make its line the one that numbers go by."""
        reading = next(iter(placed.readings), None)
        for node in reading.reached if reading else ():
            self.visited[node] = self.visited.pop(node, placed.start)
        if placed.is_aside or placed.run[0].in_words:
            return
        if reading is None:
            tip = next(iter(placed.expected), None)
        else:
            is_a_line = len(reading.reached) > 1 and (placed.is_whole or not placed.is_tied)
            tip = reading.tip if placed.is_sure or is_a_line else None
        self._numbering.follow(placed.run, tip, is_whole=placed.is_whole)

    def _restates(self, placed: Placed) -> bool:
        """Whether a move in words only says again the move before it."""
        first = placed.run[0]
        before = self.in_scope(placed.start)[:2] if first.in_words else []
        return any(each.run[-1].target == first.target for each in before)

    def _is_history(self, placed: Placed) -> bool:
        is_headed = cues.announces_history(self.outline.context(placed.start))
        return is_headed or self._numbering.is_history(placed.run)

    def _is_example(self, placed: Placed) -> bool:
        """Whether it shows how a move is to be written."""
        move, near = placed.run[0].move, (max(placed.start - 150, 0), placed.end + 100)
        is_usual = move in _EXAMPLES and not self.asked.play(move)
        return is_usual and bool(_NOTATION.search(self.outline.words, *near))

    def _is_name(self, placed: Placed) -> bool:
        """Whether "Rd1" names the rook that stands on d1, or "Rxd1" the move that brought it."""
        first = placed.run[0]
        if first.in_words or first.is_numbered:
            return False
        if len(first.move) == 3 and _TARGETED.search(placed.lead[-30:]):
            return True
        if not self.root.is_already_there(first.move):
            return False
        if cues.mover(placed.lead, self.own_side) is not None and not placed.lead.endswith("has "):
            return False
        if len(first.move) != 3 or first.mark or first.target is None:
            owner = None if first.target is None else self.root.board.color_at(first.target)
            is_past = owner != self.own_side and not self.asked.allows(first.move)
            return is_past and not self.in_scope(placed.start)
        return not (len(placed.run) > 1 and best_readings(placed.run, self.scene(placed.start)))


def _fit(readings: list[ReplayedRun], run: MoveRun) -> bool:
    """Whether the best of some readings plays every move, and bears out every mark."""
    return bool(readings) and readings[0].fits(run)


def _along(runs: Iterable[Placed]) -> Iterator[Node]:
    """Yield the positions of these runs and of the lines that lead to them, each from its end."""
    for placed in runs:
        for tip in [reading.tip for reading in placed.readings] or placed.expected:
            yield from islice(tip.path(), NEAR)
