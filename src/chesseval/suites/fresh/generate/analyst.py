"""Stockfish's searches for the keys of questions, and the games that it plays against itself."""

import random
from collections.abc import Callable
from math import exp
from typing import Any

import chess
import chess.pgn

from chesseval.board.engine import Engine, ScoredMove

GLANCE_DEPTH = 5
OPENING_PLIES = 4
MAX_PLIES = 120
SLIP = 0.3
"""How often a player who is ahead moves carelessly. Tactics need mistakes, and close games."""
WON = 600
"""From this many centipawns up, a player takes care and finishes the game."""
CARELESSNESS = 40
"""A move that is this many centipawns worse than the best is e times less likely."""


class Analyst:
    """Searches positions with an engine, always with the same result.

    Every search depends on the position alone, and is limited by work and not by time.
    """

    def __init__(self, engine: Engine, nodes: int) -> None:
        self._engine, self._nodes = engine, nodes
        self._glances: dict[str, list[ScoredMove]] = {}

    @property
    def provenance(self) -> dict[str, Any]:
        """What a question's metadata says of the search that settled its key."""
        return {"engine": self._engine.name, "nodes": self._nodes}

    def glance(self, fen: str) -> list[ScoredMove]:
        """Return the three best lines of a shallow search, to find what deserves a deep one."""
        if fen not in self._glances:
            self._glances[fen] = self._engine.analyse(chess.Board(fen), depth=GLANCE_DEPTH, lines=3)
        return self._glances[fen]

    def confirm(
        self, fen: str, holds: Callable[[list[ScoredMove]], bool], lines: int
    ) -> list[ScoredMove]:
        """Return the full search's lines if three ever deeper searches all agree, or else none."""
        found = self.glance(fen)
        for nodes in (self._nodes // 10, self._nodes):
            if not holds(found):
                return []
            found = self._engine.analyse(chess.Board(fen), nodes=nodes, lines=lines)
        return found if holds(found) else []

    def self_play(self, rng: random.Random) -> chess.pgn.Game:
        """Return a game between two careless players, from a random opening."""
        board = chess.Board()
        while board.ply() < MAX_PLIES and not (board.is_game_over() or board.is_repetition(2)):
            board.push(self._careless_move(board, rng))
        return chess.pgn.Game.from_board(board)

    def _careless_move(self, board: chess.Board, rng: random.Random) -> chess.Move:
        moves = sorted(board.legal_moves, key=chess.Move.uci)
        if board.ply() < OPENING_PLIES:
            return rng.choice(moves)
        lines = self.glance(board.fen())
        best = max(line.centipawns for line in lines)
        if 0 < best < WON and rng.random() < SLIP:
            # Onto an unguarded square, or the only tactic would be to take the piece.
            safe = [move for move in moves if not board.attackers(not board.turn, move.to_square)]
            return rng.choice(safe or moves)
        weights = [exp((line.centipawns - best) / CARELESSNESS) for line in lines]
        return rng.choices(lines, weights)[0].move
