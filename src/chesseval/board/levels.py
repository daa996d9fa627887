"""Weak players whose games repeat: Stockfish's skill levels under a seed, and a ladder of them."""

import random
from typing import NamedTuple

import chess

from chesseval.board.engine import Engine, ScoredMove

HASH_MB = 1
"""Clearing the usual 16 MB takes longer than a shallow search."""
CANDIDATES = 4
"""The best moves among which a weakened Stockfish picks."""
MOST_NOISE = 35
"""Centipawns that chance may add to a candidate's score."""


class Level(NamedTuple):
    """A weakened Stockfish. It errs as its own skill levels do, but from a seed."""

    skill: int
    random_percent: int = 0
    """How many of its moves in a hundred are any legal move."""

    def move(self, board: chess.Board, engine: Engine, rng: random.Random) -> chess.Move:
        """Return its move, which depends only on the position, the engine and ``rng``."""
        if rng.randrange(100) < self.random_percent:
            return random_move(board, rng)
        return self._pick(engine.analyse(board, depth=self.skill + 1, lines=CANDIDATES), rng)

    def _pick(self, lines: list[ScoredMove], rng: random.Random) -> chess.Move:
        """Pick a candidate by the formula of Stockfish's own ``Skill::pick_best``."""
        weakness, best = 120 - 2 * self.skill, lines[0].centipawns
        noise = min(best - lines[-1].centipawns, MOST_NOISE)

        def appeal(line: ScoredMove) -> float:
            push = weakness * (best - line.centipawns) + noise * rng.randrange(weakness)
            return line.centipawns + push / 128

        return max(lines, key=appeal).move


RUNGS = (*(Level(0, percent) for percent in range(100, -1, -10)), Level(2), Level(4))
"""From random moves up. Changing one means calibrating the ladder again."""


def random_move(board: chess.Board, rng: random.Random) -> chess.Move:
    """Return any legal move."""
    # Sorted, so that a change in python-chess's order of moves changes no game.
    return rng.choice(sorted(board.legal_moves, key=chess.Move.uci))
