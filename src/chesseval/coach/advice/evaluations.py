"""Stockfish's evaluation of every legal move, and what each gives away."""

from typing import Self

import chess
from msgspec import Struct

from chesseval.toolkit import Engine

DEPTH = 10
CAP = 1000
"""Centipawns. No evaluation counts for more, a mate included, and neither does a loss."""
CLOSE = 50
"""Centipawns. A move that loses no more is close to the best."""


class Evaluations(Struct, frozen=True):
    engine: str
    depth: int
    moves: dict[str, int]
    """Centipawns from the mover's side, by UCI. A mate in n is 100,000 less n."""

    @classmethod
    def of(cls, board: chess.Board, engine: Engine, depth: int = DEPTH) -> Self:
        """One search rates all the moves, so none can come out better than the best."""
        lines = engine.analyse(board, depth=depth, lines=board.legal_moves.count())
        return cls(engine.name, depth, {line.move.uci(): line.centipawns for line in lines})

    @property
    def best(self) -> str:
        return min(self.moves, key=lambda move: (-self.moves[move], move))

    def agrees(self, move: str) -> bool:
        return self.moves[move] == self.moves[self.best]

    def counted(self, move: str) -> int:
        return max(-CAP, min(CAP, self.moves[move]))

    def loss(self, move: str) -> int:
        return min(CAP, self.counted(self.best) - self.counted(move))
