"""The positions that a trace reaches, and what each written move does in them."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import chess

from chesseval.board.moves import MoveError, parse_move
from chesseval.traces.check.mentions import Mention, shape

DEEPEST = 200
"""Plies that are followed. It bounds the work on a trace that repeats itself for ever."""


class Node:
    """A position that a trace reaches, in the tree of its lines."""

    def __init__(
        self, board: chess.Board, parent: "Node | None" = None, moves: tuple[str, ...] = ()
    ) -> None:
        self.board = board
        self.parent = parent
        self.moves = moves
        self.depth = len(moves)
        self.visited = False
        """Whether a line was placed through it, and not merely tried."""
        self.among_others = False
        """Whether its move was last written as one of several, so that any of them may be meant."""
        self._children: dict[chess.Move, Node] = {}
        self._tried: dict[str, Node | None] = {}

    @cached_property
    def fen(self) -> str:
        return self.board.fen()

    @cached_property
    def is_check(self) -> bool:
        return self.board.is_check()

    @cached_property
    def passed(self) -> "Node":
        """The same position with the other side to move."""
        return self.child(chess.Move.null())

    def path(self) -> Iterator["Node"]:
        """Yield this position and those before it, back to the first."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def child(self, move: chess.Move) -> "Node":
        if move not in self._children:
            board = self.board.copy(stack=False)
            board.push(move)
            board.clear_stack()
            self._children[move] = Node(board, self, (*self.moves, move.uci()))
        return self._children[move]

    def play(self, move: str) -> "Node | None":
        """Return the position after a written move, if it names one legal move."""
        if move not in self._tried:
            self._tried[move] = self._play(move) if self.may_reach(move) else None
        return self._tried[move]

    def may_reach(self, move: str) -> bool:
        """A quick test that every legal move passes. To explain an illegal one is slow."""
        piece, origins, target = shape(move)
        board = self.board
        if target is None:
            return bool(board.castling_rights)
        origins &= board.pieces_mask(piece, board.turn) if piece else board.occupied_co[board.turn]
        if not origins or board.occupied_co[board.turn] & chess.BB_SQUARES[target]:
            return False
        if piece in (None, chess.PAWN, chess.KING):  # These have moves that are not attacks.
            return True
        return bool(origins & board.attackers_mask(board.turn, target))

    def holds(self, move: str) -> bool:
        """Whether the piece already stands there, so that "Qd3" may be its name or its past."""
        piece, _, target = shape(move)
        return (
            target is not None and piece is not None and self.board.piece_type_at(target) == piece
        )

    def bears_out(self, mark: str) -> bool:
        return not mark or (self.is_check and (mark == "+" or self.board.is_checkmate()))

    def fits(self, mention: Mention) -> bool:
        """Whether the move that led here is the check and the capture that it is said to be."""
        assert self.parent
        captured = self.board.occupied.bit_count() < self.parent.board.occupied.bit_count()
        return (captured or "x" not in mention.move) and self.bears_out(mention.mark)

    def _play(self, move: str) -> "Node | None":
        try:
            return self.child(parse_move(move, self.board)) if self.depth < DEEPEST else None
        except MoveError:
            return None


class ReplayedRun(NamedTuple):
    """How far written moves can be played from one position."""

    start: Node
    reached: list[Node]
    misfits: int

    @property
    def tip(self) -> Node:
        return self.reached[-1] if self.reached else self.start

    @property
    def merit(self) -> tuple[int, int]:
        return len(self.reached), -self.misfits


def read(run: Sequence[Mention], start: Node) -> ReplayedRun:
    reached, misfits, node = [], 0, start
    for mention in run:
        following = node.play(mention.move)
        if not following:
            break
        node = following
        reached.append(node)
        misfits += not node.fits(mention)
    return ReplayedRun(start, reached, misfits)


def best_reading(run: Sequence[Mention], starts: Sequence[Node]) -> ReplayedRun:
    """Return the reading that goes furthest, and of equals the first."""
    best = read(run, starts[0])
    for start in starts[1:]:
        if best.merit == (len(run), 0):
            break
        if start.play(run[0].move) and (rival := read(run, start)).merit > best.merit:
            best = rival
    return best
