"""ChessMate's method: neighbours by all-MiniLM-L6-v2's embedding of the FEN, found with FAISS."""

from collections.abc import Callable
from types import ModuleType

import chess
import numpy as np
from numpy.typing import NDArray

from chesseval import DataUnavailable
from chesseval.coach.index.table import MoveTable
from chesseval.toolkit import Embedder

NEIGHBOURS = 100
CHUNK = 2048


def load_embedder() -> Embedder:
    _faiss()  # Find out now, not after hours of embedding.
    return Embedder()


def embed(embedder: Embedder, fens: list[str], say: Callable[[str], None]) -> NDArray[np.float32]:
    """Return a vector for each FEN. Openings repeat, and are embedded once."""
    distinct = sorted(set(fens), key=lambda fen: (len(fen), fen))  # Like lengths need less padding.
    chunks = []
    for start in range(0, len(distinct), CHUNK):
        say(f"embedding: {start:,} of {len(distinct):,} positions")
        chunks.append(embedder.embed(distinct[start : start + CHUNK]))
    row = {fen: number for number, fen in enumerate(distinct)}
    vectors: NDArray[np.float32] = np.concatenate(chunks)[[row[fen] for fen in fens]]
    return vectors


class FenEmbeddings:
    """Finds the indexed positions whose FENs have the nearest embeddings."""

    def __init__(self, table: MoveTable) -> None:
        self._embedder, self._player = load_embedder(), table.player
        self._index = _faiss().IndexFlatIP(table.vectors.shape[1])
        self._index.add(table.vectors)

    def nearest(self, board: chess.Board, player: int | None) -> NDArray[np.intp]:
        """Return the rows whose FEN reads most like the board's, nearest first."""
        faiss = _faiss()
        only = None
        if player is not None:
            only = faiss.IDSelectorBatch(np.flatnonzero(self._player == player))
        vector = self._embedder.embed([board.fen()])
        _, rows = self._index.search(vector, NEIGHBOURS, params=faiss.SearchParameters(sel=only))
        return np.asarray(rows[rows >= 0], np.intp)


def _faiss() -> ModuleType:
    try:
        import faiss
    except ImportError:
        raise DataUnavailable('minilm needs FAISS: pip install ".[coach]" in a clone') from None
    module: ModuleType = faiss
    return module
