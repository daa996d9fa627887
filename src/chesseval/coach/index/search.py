"""Rank a position's legal moves by what was played in it, and in its neighbours."""

import chess
import numpy as np
from numpy.typing import NDArray

from chesseval.coach.index import boards
from chesseval.coach.index.embedding import FenEmbeddings
from chesseval.coach.index.lookup import GamesByMove, Precedent
from chesseval.coach.index.table import MoveTable

NEIGHBOURS = 5000
FADING = 3
"""A neighbour's weight falls by a factor of e for each so many squares that differ."""


class IndexSearch:
    """Finds what was played in a position, and in positions like it."""

    def __init__(self, table: MoveTable) -> None:
        self._table = table
        self._embeddings = FenEmbeddings(table) if table.contents.method == "minilm" else None

    def precedents(self, board: chess.Board, player: int | None, limit: int) -> list[Precedent]:
        legal = {boards.move_code(board, move): move for move in board.legal_moves}
        near = _Neighbours(self._table, board, self._nearest(board, player))
        played_here = sorted(near.exact_codes() & legal.keys())
        exact = [near.precedent(code, legal.pop(code)) for code in played_here]
        exact.sort(key=lambda precedent: -precedent.games)
        if self._embeddings:
            near = _Neighbours(self._table, board, self._embeddings.nearest(board, player))
        others = [code for code in dict.fromkeys(near.codes.tolist()) if code in legal]
        if not self._embeddings:
            others.sort(key=lambda code: -near.share(code, legal[code]))
        found = exact + [near.precedent(code, legal[code]) for code in others[:limit]]
        return found[: max(limit, 0)]

    def games_with(self, board: chess.Board, player: int | None) -> GamesByMove:
        near = _Neighbours(self._table, board, self._nearest(board, player))
        games = {
            move: near.exact_games(boards.move_code(board, move)) for move in board.legal_moves
        }
        played = sorted(filter(games.get, games), key=lambda move: -len(games[move]))
        return {move: games[move] for move in played}

    def _nearest(self, board: chess.Board, player: int | None) -> NDArray[np.intp]:
        """Return the rows, with this side to move, that differ on the fewest squares, and ties."""
        table = self._table
        first_white = int(table.move.searchsorted(np.uint32(boards.WHITE_MOVES)))
        start, end = (first_white, len(table.move)) if board.turn else (0, first_white)
        distances = np.bitwise_count(_changed(table.planes[:, start:end], board))
        allowed = slice(None) if player is None else table.player[start:end] == player
        furthest = np.bincount(distances[allowed]).cumsum().searchsorted(NEIGHBOURS)
        rows = start + np.flatnonzero(distances <= furthest)
        return rows if player is None else rows[table.player[rows] == player]


class _Neighbours:
    """Some rows of the table, as seen from one position."""

    def __init__(self, table: MoveTable, board: chess.Board, rows: NDArray[np.intp]) -> None:
        self.codes = table.move[rows]
        self._titles, self._games = table.contents.games, table.game[rows]
        self._changed = _changed(table.planes[:, rows], board)
        self._distances = np.bitwise_count(self._changed)
        self._exact = (self._distances == 0) & (table.rights[rows] == boards.rights(board))
        self._weights = np.exp(self._distances / -FADING)

    def exact_codes(self) -> set[int]:
        return set(self.codes[self._exact].tolist())

    def exact_games(self, code: int) -> dict[int, str]:
        numbers = np.unique(self._games[self._exact & (self.codes == code)]).tolist()
        return {number: self._titles[number] for number in reversed(numbers)}

    def share(self, code: int, move: chess.Move) -> float:
        """Return how often the move was played where its way was as clear as it is here.

        A plain count would bury a capture, which is seldom on offer but is then mostly made.
        """
        played = self.codes == code
        on_offer = played | (self._changed & np.uint64(boards.path(move)) == 0)
        return float(self._weights[played].sum() / self._weights[on_offer].sum())

    def precedent(self, code: int, move: chess.Move) -> Precedent:
        played = self.codes == code
        exact, distance = bool(self._exact[played].any()), int(self._distances[played].min())
        nearest = self._exact if exact else self._distances == distance
        games = np.unique(self._games[played & nearest])
        return Precedent(move, len(games), exact, self._titles[games[-1]], distance)


def _changed(planes: NDArray[np.uint64], board: chess.Board) -> NDArray[np.uint64]:
    """Return, for each position, a bitboard of the squares on which it differs from the board."""
    changed = np.zeros(planes.shape[1], np.uint64)
    for plane, ours in zip(planes, boards.planes(board), strict=True):
        changed |= plane ^ np.uint64(ours)
    return changed
