"""The lines that an answer quotes, for the page to play on its board."""

from collections.abc import Iterable
from contextlib import suppress

import chess

from chesseval.coach.notes import QuotedLine

MOST_LINES = 20
MOST_PLIES = 40


class ShownLine(QuotedLine, frozen=True):
    """A quoted line with the position after each of its moves."""

    fens: list[str]


def shown_lines(lines: Iterable[QuotedLine], *, chess960: bool) -> list[ShownLine]:
    """Return the lines that can be played, with their positions. Any agent may quote one."""
    shown = []
    for line in filter(lambda line: line.text and line.moves, lines):
        with suppress(ValueError):
            board, moves, fens = chess.Board(line.fen, chess960=chess960), [], []
            start = board.fen()
            for move in line.moves[:MOST_PLIES]:
                moves.append(board.push_uci(move).uci())
                fens.append(board.fen())
            shown.append(ShownLine(line.text, start, moves, fens))
    return shown[:MOST_LINES]
