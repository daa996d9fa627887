"""The positions of games, each with what came before and after."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import chess
import chess.pgn

from chesseval.suites.fresh.generate.comments import prose

MAX_SEQUEL = 15
MAX_PLIES = 1000
"""Of one game. Every position that is drawn is held in memory."""


class Moment(NamedTuple):
    fen: str
    sequel: tuple[str, ...]
    """The next moves of the game, in UCI."""
    captured_on: chess.Square | None
    """Where the move before took a piece, if it did."""
    comment: str
    """What an annotator wrote about the next move."""
    source: str

    @property
    def position(self) -> str:
        """The FEN without its counters."""
        return self.fen.rsplit(" ", 2)[0]

    def board(self) -> chess.Board:
        return chess.Board(self.fen)


def moments_of(game: chess.pgn.Game, source: str) -> Iterator[Moment]:
    """Yield the position before each move of the main line.

    A Chess960 game counts once neither side may castle: from then on it is ordinary chess.
    """
    board, nodes = game.board(), list(islice(game.mainline(), MAX_PLIES))
    moves = tuple(node.move.uci() for node in nodes)
    captured_on = None
    for ply, node in enumerate(nodes):
        if not (board.chess960 and board.clean_castling_rights()):
            comment = prose(node.comments, board, node.move, game.headers)
            yield Moment(board.fen(), moves[ply : ply + MAX_SEQUEL], captured_on, comment, source)
        captured_on = node.move.to_square if board.is_capture(node.move) else None
        board.push(node.move)
