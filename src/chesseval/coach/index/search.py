"""Rank a position's legal moves by where they were played before."""

import chess
import numpy as np
from numpy.typing import NDArray

from chesseval.coach.index import boards
from chesseval.coach.index.embedding import FenEmbeddings
from chesseval.coach.index.lookup import Precedent
from chesseval.coach.index.table import Table

SURROUNDINGS = 2
"""A difference next to the move's squares counts this much more than one elsewhere."""
FADING = 2.0
"""A position's vote falls by a factor of e for each so many differences."""


class _Candidate:
    """A legal move, with the rows in which it was played."""

    def __init__(self, table: Table, board: chess.Board, move: chess.Move, player: int | None):
        code = boards.move_code(board, move)
        start, end = table.move.searchsorted(np.array([code, code + 1], np.uint32))
        here = np.array(boards.planes(board), np.uint64)[:, None]
        keep = slice(None) if player is None else table.player[start:end] == player
        self.move, self.rows = move, np.arange(start, end)[keep]
        self.changed = np.bitwise_or.reduce(table.planes[:, start:end][:, keep] ^ here)
        """For each row, a bitboard of the squares that differ from this position's."""
        self.distances = np.bitwise_count(self.changed)
        same_rights = table.rights[start:end][keep] == boards.rights(board)
        self.exact: NDArray[np.bool] = (self.distances == 0) & same_rights

    def votes(self) -> float:
        near = np.bitwise_count(self.changed & np.uint64(boards.surroundings(self.move)))
        differences = self.distances + SURROUNDINGS * near.astype(np.float64)
        return float(np.exp(-differences / FADING).sum())


class Search:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._embeddings = FenEmbeddings(table) if table.contents.method == "minilm" else None

    def precedents(self, board: chess.Board, player: int | None, limit: int) -> list[Precedent]:
        legal = (_Candidate(self._table, board, move, player) for move in board.legal_moves)
        played = [candidate for candidate in legal if len(candidate.rows)]
        found = [self._precedent(candidate) for candidate in played if candidate.exact.any()]
        found.sort(key=lambda precedent: -precedent.games)
        if len(found) < limit:
            others = [candidate for candidate in played if not candidate.exact.any()]
            found += map(self._precedent, self._ranked(others, board, player)[: limit - len(found)])
        return found[: max(limit, 0)]

    def _ranked(
        self, candidates: list[_Candidate], board: chess.Board, player: int | None
    ) -> list[_Candidate]:
        if self._embeddings is None:
            return sorted(candidates, key=_Candidate.votes, reverse=True)
        by_code = {boards.move_code(board, candidate.move): candidate for candidate in candidates}
        codes = self._table.move[self._embeddings.nearest(board, player)].tolist()
        return [by_code[code] for code in dict.fromkeys(codes) if code in by_code]

    def _precedent(self, candidate: _Candidate) -> Precedent:
        exact, distance = bool(candidate.exact.any()), int(candidate.distances.min())
        nearest = candidate.exact if exact else candidate.distances == distance
        games = np.unique(self._table.game[candidate.rows[nearest]])
        example = self._table.contents.games[games[-1]]
        return Precedent(candidate.move, len(games), exact, example, distance)
