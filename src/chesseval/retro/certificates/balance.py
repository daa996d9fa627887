"""The balance of material, with which a problemist's solution begins."""

from collections.abc import Iterator

import chess

from chesseval.board.moves import side_name
from chesseval.core.text import count
from chesseval.retro.engine.budgets import census, fixed_men, overdrawn
from chesseval.retro.engine.position import Position, square_names
from chesseval.retro.engine.victims import captures_by_pawns


def balance(diagram: Position) -> Iterator[str]:
    """For each side, what it has lost and how much of that the other side's pawns account for."""
    if overdrawn(diagram):
        return
    captures = captures_by_pawns(diagram)
    for color in chess.COLORS:
        side, other = side_name(color), side_name(not color)
        missing, taken = diagram.missing(color), captures[not color]
        men = census(diagram, color, fixed_men(diagram))
        text = f"{side} has lost {missing or 'no'} {'man' if missing == 1 else 'men'}."
        if men.lost_at_home:
            text += f" No pawn can have taken the {men.lost_at_home} that never left home."
        if taken:
            text += f" {other}'s pawns have made at least {count(taken, 'capture')}"
            text += ", so no other was made." if taken == missing else "."
        if men.promoted:
            text += f" {side} has promoted: {square_names(men.promoted)}, or a twin."
        yield text
