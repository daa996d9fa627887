"""Find forced mates by trying every line."""

import chess


def mating_moves(board: chess.Board, moves: int) -> list[chess.Move]:
    """Return each move that forces mate within so many of the mover's own moves."""
    search = _MateSearch(board.copy(stack=False))
    return [move for move in board.legal_moves if search.mates(move, moves)]


class _MateSearch:
    """Tries first the move that last succeeded at the same depth, for it often does again."""

    def __init__(self, board: chess.Board) -> None:
        self._board = board
        self._last_success: dict[int, chess.Move] = {}

    def mates(self, move: chess.Move, moves: int) -> bool:
        self._board.push(move)
        mates = self._board.is_checkmate() or (moves > 1 and not self._can_escape(moves - 1))
        self._board.pop()
        return mates

    def _can_escape(self, moves: int) -> bool:
        replies = self._ordered()
        for reply in replies:
            self._board.push(reply)
            mate = next((move for move in self._ordered() if self.mates(move, moves)), None)
            if mate:
                self._last_success[len(self._board.move_stack)] = mate
            self._board.pop()
            if not mate:
                self._last_success[len(self._board.move_stack)] = reply
                return True
        return not replies  # Stalemate.

    def _ordered(self) -> list[chess.Move]:
        favourite = self._last_success.get(len(self._board.move_stack))
        return sorted(self._board.legal_moves, key=lambda move: move != favourite)
