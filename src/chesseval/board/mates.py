"""Find forced mates by trying every line."""

import chess


def mating_moves(board: chess.Board, moves: int) -> list[chess.Move]:
    """Return each move that forces mate within so many of the mover's own moves."""
    search = _MateSearch(board.copy(stack=False))
    return [move for move in board.legal_moves if search.mates(move, moves)]


def only_mating_line(board: chess.Board, moves: int) -> list[chess.Move]:
    """Return a mate in exactly so many moves, against the longest defence, or else nothing.

    As at Lichess, each move before the mate itself must be the only one that mates in time.
    """
    keys = sorted(mating_moves(board, moves), key=str)
    if moves == 1:
        return keys[:1]
    if len(keys) != 1 or mating_moves(board, moves - 1):
        return []
    board = board.copy(stack=False)
    board.push(keys[0])
    for defence in sorted(board.legal_moves, key=str):
        board.push(defence)
        if rest := only_mating_line(board, moves - 1):
            return [keys[0], defence, *rest]
        board.pop()
    return []


class _MateSearch:
    """A search for mates on one board, which it leaves as it found it.

    It tries first the move that last succeeded at the same depth, for that often does again.
    """

    def __init__(self, board: chess.Board) -> None:
        self._board = board
        self._last_success: dict[int, chess.Move] = {}

    def mates(self, move: chess.Move, moves: int) -> bool:
        """Whether a move forces mate within so many moves, itself included."""
        self._board.push(move)
        mates = self._board.is_checkmate() or (moves > 1 and not self._can_escape(moves - 1))
        self._board.pop()
        return mates

    def _can_escape(self, moves: int) -> bool:
        """Whether the side to move has a reply that is not mated within so many moves."""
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
