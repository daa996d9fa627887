"""Tell which position a move number means. Traces count from the game's move, or from 1."""

import chess

from chesseval.traces.check.mentions import MoveRun
from chesseval.traces.check.tree import Node, replay

FIRST_PLIES = 10
"""A number within so many plies of "1.", and further from the game's, counts from the position."""


class Numbering:
    """Keeps the line that the text is in, so that "24... Kg8" can branch off it."""

    def __init__(self, given: list[Node]) -> None:
        self._given, self._root = given, given[-1]
        self._line: list[Node] = [*reversed(given)]
        """By ply, as far as its positions are known."""
        self._bases = [self._root.board.ply()]
        """The plies that the text's numbers may count from."""
        self._first_ply = 1 if self._root.board.turn == chess.BLACK else 0
        """The ply of the position's own move, if the text counts from 1."""
        self._opening = Node(chess.Board())
        self._is_in_a_score = self._has_told_the_opening = False

    def depths(self, run: MoveRun) -> list[int]:
        """Return after how many plies its number would have a run begin, if it has one."""
        first, ply = run[0], run[0].ply
        if ply is None or (first.listed and (len(run) == 1 or ply > 1) and not self._is_due(ply)):
            return []
        for start in self._given if ply <= 1 else ():
            may_begin = start.play(first.move) or (start is self._given[0] and not first.listed)
            if may_begin and ply - start.depth not in self._bases:
                self._bases.append(ply - start.depth)
        depths = [ply - base for base in self._bases if ply >= base]
        if not depths and ply == self._first_ply:
            return [0]
        return depths

    def positions(self, depths: list[int]) -> list[Node]:
        """Return the positions of the current line after so many plies, where they are known."""
        return [node for depth in depths for node in self._line[depth : depth + 1]]

    def is_history(self, run: MoveRun) -> bool:
        """Whether a run's number is that of a move before the position."""
        ply, board = run[0].ply, self._root.board
        if ply is None or (ply >= board.ply() and board.fullmove_number > 1):
            return False
        if ply == 0 and board.board_fen() != chess.STARTING_BOARD_FEN:
            from_start, from_here = replay(run, self._opening), replay(run, self._root)
            is_opening = len(from_start.reached) > len(from_here.reached)
            is_opening &= len(run) > 1 or not run[0].listed
            self._has_told_the_opening |= is_opening
            return is_opening
        if not run[0].is_numbered or ply <= 1 or any(base <= ply for base in self._bases):
            return False
        if ply < FIRST_PLIES < board.ply() - ply and not self._has_told_the_opening:
            self._bases.append(self._first_ply)  # It counts from an unwritten "1."
            return False
        return True

    def follow(self, run: MoveRun, tip: Node | None, *, is_whole: bool) -> None:
        """Go on in the line of a run, which is known as far as ``tip``."""
        self._is_in_a_score = run[0].ply is not None and (len(run) > 1 or run[0].black)
        if tip is None:
            del self._line[max(self.depths(run), default=0) + 1 :]
            return
        line = [*tip.path()][::-1]
        if not (is_whole and self._line[: len(line)] == line):  # Else it only names a move again.
            self._line = line

    def _is_due(self, ply: int) -> bool:
        """Whether a number at the head of a row is that of the next move, and not of a list."""
        plies = len(self._line) - 1
        goes_on = self._is_in_a_score and plies > 1 and ply - plies in self._bases
        return goes_on or ply == self._root.board.ply()
