"""Work out where a run of moves may begin, from its numbers and from the lines before it."""

from collections.abc import Sequence
from itertools import islice

import chess

from chesseval.traces.check.mentions import MoveRun
from chesseval.traces.check.tree import Node, ReplayedRun, read

RECENT = 60
"""How many earlier positions are tried as a line's start."""
NEAR = 12
"""How far back along the current line an unnumbered move may branch off."""


class Starts:
    """The reader's memory of the positions that the trace has been through."""

    def __init__(self, board: chess.Board, given: Sequence[chess.Move]) -> None:
        self.root = self.tip = Node(board)
        self._opening = Node(chess.Board())
        self._recent: dict[Node, None] = {}
        self._by_depth: dict[int, dict[Node, None]] = {}
        self.visit(self.root)
        for move in given:
            self.visit(self.tip.child(move))
        self.given = list(self.tip.path())
        """The positions that the prompt sets, the last first."""
        self.bases = [board.ply()]
        """What the trace's move numbers may count from."""

    def visit(self, node: Node) -> None:
        node.visited = True
        for nodes in self._recent, self._by_depth.setdefault(node.depth, {}):
            nodes.pop(node, None)
            nodes[node] = None
        self.tip = node

    def follow(self, reading: ReplayedRun, *, beside: bool) -> None:
        """``beside``: only a comma or an "or" parts the line from the one before."""
        sibling = beside and reading.start is self.tip.parent
        self.visit(reading.start)
        for node in reading.reached:
            node.among_others = sibling and len(reading.reached) == 1
            self.visit(node)

    def is_history(self, run: MoveRun) -> bool:
        """Whether the run tells how the game came to the position."""
        ply, now = run[0].ply, self.root.board.ply()
        if ply is None or (ply >= now and self.root.board.fullmove_number > 1):
            return False
        if ply == 0 and self.root.fen != self._opening.fen:
            from_start = len(read(run, self._opening).reached)
            return from_start > len(read(run, self.root).reached)
        return not run[0].listed and ply > 1 and all(base > ply for base in self.bases)

    def depths(self, run: MoveRun) -> list[int]:
        """Return the depths at which its number would have the run begin."""
        ply = run[0].ply
        if ply is None:
            return []
        for start in {self.root, self.given[0]} if ply <= 1 else ():
            # Many traces number from 1, and some do so even for Black.
            base = ply - start.depth
            if base not in self.bases and start.play(run[0].move) and not run[0].listed:
                self.bases.append(base)
        depths = [ply - base for base in self.bases if ply >= base]
        if not depths and ply == (self.root.board.turn == chess.BLACK):
            return [0]
        return depths

    def at(self, depths: list[int]) -> list[Node]:
        """Return the positions at these depths, the latest first."""
        on_line = [node for node in islice(self.tip.path(), RECENT) if node.depth in depths]
        others = (islice(reversed(self._by_depth.get(depth, {})), RECENT) for depth in depths)
        return [*on_line, *(node for nodes in others for node in nodes)]

    def near(self, run: MoveRun, *, afresh: bool) -> list[Node]:
        """Return the likely starts of an unnumbered run, the likeliest first."""
        line = list(islice(self.tip.path(), NEAR))
        nodes = [*self.given, *line] if afresh else [*line, *self.given]
        if run[0].black:
            return [node for node in nodes if node.board.turn == chess.BLACK]
        return nodes

    def anywhere(self) -> list[Node]:
        return [*islice(reversed(self._recent), RECENT), *self.given]
