"""The positions that a trace reaches, and what each written move does in them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import chess

from chesseval.board.moves import AmbiguousMoveError, MoveError, parse_move
from chesseval.traces.check.mentions import Mention, shape

DEEPEST = 200
"""Plies that are followed. It bounds the work on a trace that repeats itself for ever."""
MOST_READINGS = 3
"""Positions in which one run may be meant."""

_CASTLED = {1: (chess.G1, chess.G8), 2: (chess.C1, chess.C8)}
"""Where the king stands after castling, by the hyphens in O-O and O-O-O."""


class Node:
    """A position that a trace reaches, in the tree of its lines."""

    def __init__(
        self, board: chess.Board, parent: "Node | None" = None, move: chess.Move | None = None
    ) -> None:
        self.board = board
        self.parent = parent
        self.move = move or chess.Move.null()
        """The move that led here."""
        self.moves: tuple[str, ...] = (*parent.moves, self.move.uci()) if parent else ()
        self.depth = len(self.moves)
        self.has_pass: bool = bool(parent and (parent.has_pass or not move))
        """Whether a side has passed on the way, as it does before a threat is carried out."""
        self._children: dict[chess.Move, Node] = {}
        self._tried: dict[str, Node | None] = {}
        self._ambiguous: set[str] = set()

    @cached_property
    def fen(self) -> str:
        return self.board.fen()

    @property
    def before(self) -> "Node":
        """The position before the move that led here."""
        assert self.parent
        return self.parent

    @cached_property
    def san(self) -> str:
        """The move that led here, without its check mark."""
        return self.before.board.san(self.move).rstrip("+#")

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
            self._children[move] = Node(board, self, move)
        return self._children[move]

    def play(self, move: str) -> "Node | None":
        """Return the position after a written move, if it names one legal move."""
        if move not in self._tried:
            self._tried[move] = self._play(move) if self.may_reach(move) else None
        return self._tried[move]

    def allows(self, move: str) -> bool:
        """Whether a written move names a legal one, or several."""
        return bool(self.play(move)) or move in self._ambiguous

    def has_mover(self, move: str) -> bool:
        """Whether the side to move has such a piece as a written move names."""
        return bool(self._movers(move))

    def may_reach(self, move: str) -> bool:
        """Whether a move passes a quick test that every legal one does. Parsing one is slow."""
        piece, _, target = shape(move)
        board, origins = self.board, self._movers(move)
        if target is None:
            return bool(board.castling_rights)
        if not origins or board.occupied_co[board.turn] & chess.BB_SQUARES[target]:
            return False
        if piece in (None, chess.PAWN, chess.KING):  # These have moves that are not attacks.
            return True
        return bool(origins & board.attackers_mask(board.turn, target))

    def is_already_there(self, move: str) -> bool:
        """Whether the piece already stands there, so that "Qd3" may be its name or its past."""
        piece, origins, target = shape(move)
        if target is None:
            return self.board.king(not self.board.turn) in _CASTLED[move.count("-")]
        if piece is None:
            return bool(self.board.piece_at(target)) and not origins & self.board.occupied
        promotion = chess.PIECE_SYMBOLS.index(move[-1].lower()) if move[-1].isalpha() else None
        return self.board.piece_type_at(target) == (promotion or piece)

    def bears_out(self, mark: str) -> bool:
        """Whether the move that led here is the check or the mate that a mark says, if any."""
        return not mark or (self.is_check and (mark == "+" or self.board.is_checkmate()))

    @property
    def victim(self) -> chess.PieceType | None:
        """What the move that led here has captured."""
        board, move = self.before.board, self.move
        return chess.PAWN if board.is_en_passant(move) else board.piece_type_at(move.to_square)

    def fits(self, mention: Mention) -> bool:
        """Whether the move that led here is the check and the capture that it is said to be."""
        return bool("x" not in mention.move or self.victim) and self.bears_out(mention.mark)

    def _movers(self, move: str) -> chess.Bitboard:
        piece, origins, _ = shape(move)
        board = self.board
        own = board.pieces_mask(piece, board.turn) if piece else board.occupied_co[board.turn]
        return origins & own

    def _play(self, move: str) -> "Node | None":
        try:
            return self.child(parse_move(move, self.board)) if self.depth < DEEPEST else None
        except AmbiguousMoveError:
            self._ambiguous.add(move)
        except MoveError:
            pass
        return None


class ReplayedRun(NamedTuple):
    """How far written moves can be played from one position."""

    start: Node
    reached: list[Node]
    misfits: int
    """How many of the moves are not the check or the capture that they are said to be."""

    @property
    def tip(self) -> Node:
        return self.reached[-1] if self.reached else self.start

    @property
    def merit(self) -> tuple[int, int]:
        return len(self.reached), -self.misfits

    def fits(self, run: Sequence[Mention]) -> bool:
        """Whether it plays every move of the run, and bears out every mark."""
        return len(self.reached) == len(run) and not self.misfits


def replay(run: Sequence[Mention], start: Node) -> ReplayedRun:
    """Play a run from a position, up to its first move that cannot be played."""
    reached, misfits, node = [], 0, start
    for mention in run:
        following = node.play(mention.move)
        if not following:
            break
        node = following
        reached.append(node)
        if not node.fits(mention):
            misfits += 1
    return ReplayedRun(start, reached, misfits)


def best_readings(run: Sequence[Mention], starts: Iterable[Node]) -> list[ReplayedRun]:
    """Return the readings that go furthest and fit best, in the order of their starts."""
    best: list[ReplayedRun] = []
    for reading in (replay(run, start) for start in starts if start.play(run[0].move)):
        if not best or reading.merit > best[0].merit:
            best = [reading]
        elif reading.merit == best[0].merit:
            best.append(reading)
        # Three moves in a row seldom fit by chance.
        if best[0].fits(run) and (len(best) == MOST_READINGS or len(run) > 2):
            break
    return best[:MOST_READINGS]
