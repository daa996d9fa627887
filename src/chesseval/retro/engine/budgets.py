"""Refutations by counting: promotions, pawn captures, and men shut in at home.

Every count is a lower bound on what any game needs, so an overdrawn budget is a proof.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import chess
from chess import BB_SQUARES, PAWN, Bitboard, Color, PieceType

from chesseval.board.moves import side_name
from chesseval.core.text import count
from chesseval.retro.engine.position import OFFICERS, START, Position, rank
from chesseval.retro.engine.routes import (
    NEVER,
    advance,
    cheapest_assignment,
    pawn_attacks,
    pawn_captures,
    region,
    steps,
)

# Each pair doubles the work, and leaving some out only weakens the bound.
_MAX_PASSED_PAIRS = 4


class Flaw(NamedTuple):
    """Why a position cannot be reached."""

    rule: str
    reason: str


class Census(NamedTuple):
    """What one side's officers say about its past."""

    promoted: Bitboard
    """Officers that must be promoted pawns. Of two twins, it is the one further from home."""
    promotions: tuple[Bitboard, ...]
    """For each of them, the squares where it can have promoted."""
    lost: tuple[Bitboard, ...]
    """For each original officer that is missing, the squares where it can have been captured."""
    lost_at_home: int
    """How many of those no pawn can have captured."""


def overdrawn(position: Position) -> Flaw | None:
    """The first count that proves *position* illegal, if any."""
    walls = fixed_men(position)
    sides = {color: census(position, color, walls) for color in chess.COLORS}
    for color in chess.COLORS:
        if flaw := _too_many_men(position, color, sides[color]):
            return flaw
        if flaw := _stranded_king(position, color, walls):
            return flaw
    return _too_many_captures(position, sides)


def fixed_men(position: Position) -> Bitboard:
    """The men that have stood where they are since the game began."""
    walls = position.home_pawns | position.unmoved
    for color in chess.COLORS:
        at_home = position.men(chess.BISHOP, color) & START.men(chess.BISHOP, color)
        for square in chess.scan_reversed(at_home):
            if not chess.BB_PAWN_ATTACKS[color][square] & ~walls:
                walls |= BB_SQUARES[square]
    return walls


def census(position: Position, color: Color, walls: Bitboard) -> Census:
    """Match a side's officers with its original ones. The *walls* are the fixed men."""
    promotions: list[Bitboard] = []
    lost: list[Bitboard] = []
    promoted = lost_at_home = 0
    for piece in OFFICERS:
        unmatched = position.men(piece, color) & ~walls
        for squares, sheltered in _ranges(piece, color, walls):
            if here := unmatched & squares:
                unmatched ^= BB_SQUARES[chess.lsb(here) if color else chess.msb(here)]
            else:
                lost.append(squares)
                if sheltered:
                    lost_at_home += 1
        promoted |= unmatched
        for square in chess.scan_reversed(unmatched):
            promotions.append(region(piece, color, BB_SQUARES[square], walls) & rank(color, 8))
    return Census(promoted, tuple(promotions), tuple(lost), lost_at_home)


@lru_cache(maxsize=1 << 14)
def _ranges(piece: PieceType, color: Color, walls: Bitboard) -> list[tuple[Bitboard, bool]]:
    """For each original officer that can move: its range, and whether that is safe from pawns.

    Two ranges are equal or disjoint, so it does not matter which officer is matched with which.
    """
    exposed = pawn_attacks(chess.BB_ALL & ~walls & ~chess.BB_BACKRANKS, not color)
    homes = chess.scan_reversed(START.men(piece, color) & ~walls)
    regions = (region(piece, color, BB_SQUARES[home], walls) for home in homes)
    return [(squares, not squares & exposed) for squares in regions]


def _too_many_men(position: Position, color: Color, side: Census) -> Flaw | None:
    pawns, promoted = position.men(PAWN, color).bit_count(), len(side.promotions)
    if pawns + promoted <= 8:
        return None
    reason = f"{side_name(color)} has {pawns} pawns and {promoted} promoted: more than eight"
    return Flaw("promotions", reason)


def _stranded_king(position: Position, color: Color, walls: Bitboard) -> Flaw | None:
    if position.men(chess.KING, color) & kings_range(color, walls):
        return None
    square = chess.square_name(position.king(color))
    return Flaw("king", f"the king cannot have got to {square} past men that never moved")


@lru_cache(maxsize=1 << 14)
def kings_range(color: Color, walls: Bitboard) -> Bitboard:
    """The squares to which a king can have got, past the men that never moved."""
    guarded = pawn_attacks(walls & START.men(PAWN, not color), not color)
    guarded |= steps(chess.KING, color, walls & START.men(chess.KING, not color))
    return region(chess.KING, color, START.men(chess.KING, color), walls | guarded)


def _too_many_captures(position: Position, sides: dict[Color, Census]) -> Flaw | None:
    """A flaw if a side's pawns need more captures than there are men for them to have taken."""
    capturable = {
        color: position.missing(not color) - sides[not color].lost_at_home for color in chess.COLORS
    }

    def needed(color: Color, strayed: Bitboard = 0, oncoming: Bitboard = 0) -> int:
        pawns, promotions = position.men(PAWN, color), sides[color].promotions
        walls = position.home_pawns
        return fewest_captures(color, pawns, strayed & pawns, promotions, walls, oncoming)

    def straight(color: Color) -> Bitboard:
        """The advanced pawns that cannot afford to have left their files."""
        advanced = chess.scan_reversed(position.men(PAWN, color) & ~position.home_pawns)
        pawns = (BB_SQUARES[square] for square in advanced)
        return sum(pawn for pawn in pawns if needed(color, pawn) > capturable[color])

    for color in chess.COLORS:
        captures = needed(color)
        if captures > capturable[color]:
            return Flaw("captures", _shortfall(color, captures, capturable[color]))
    oncoming = {color: straight(not color) if sides[color].promotions else 0 for color in sides}
    for strayed in ways_to_pass(position.men(PAWN, chess.WHITE), position.men(PAWN, chess.BLACK)):
        if all(needed(color, strayed, oncoming[color]) <= capturable[color] for color in sides):
            return None
    return Flaw("captures", "too few men are missing for the pawns to have passed each other")


def _shortfall(color: Color, captures: int, capturable: int) -> str:
    if captures >= NEVER:
        return f"{side_name(color)}'s pawns cannot all have come from files of their own"
    return (
        f"{side_name(color)}'s pawns need {count(captures, 'capture')}, "
        f"but can have made only {capturable}"
    )


@lru_cache(maxsize=1 << 14)
def ways_to_pass(white: Bitboard, black: Bitboard) -> list[Bitboard]:
    """Choices of one pawn from each pair that stands back to back: one of them has captured."""
    pairs = list(_passed_pairs(white, black))[:_MAX_PASSED_PAIRS]
    return [sum(set(choice)) for choice in product(*pairs)]


def _passed_pairs(white: Bitboard, black: Bitboard) -> Iterator[tuple[Bitboard, Bitboard]]:
    for square in chess.scan_reversed(white):
        below = chess.BB_FILES[chess.square_file(square)] & (BB_SQUARES[square] - 1)
        for other in chess.scan_reversed(black & below):
            yield BB_SQUARES[square], BB_SQUARES[other]


@lru_cache(maxsize=1 << 16)
def fewest_captures(
    color: Color,
    pawns: Bitboard,
    strayed: Bitboard,
    promotions: tuple[Bitboard, ...],
    walls: Bitboard,
    oncoming: Bitboard = 0,
) -> int:
    """The fewest captures behind *pawns* and *promotions*.

    Each pawn in *strayed* has captured. The enemy pawns in *oncoming* never have.
    """
    rows: list[Sequence[int]] = []
    for square in chess.scan_reversed(pawns & ~walls):
        row = pawn_captures(color, BB_SQUARES[square], walls)
        if strayed & BB_SQUARES[square]:
            # On its own file it has left and come back, which takes two ranks.
            there_and_back = 2 if advance(color, square) > 1 else NEVER
            row = [cost or there_and_back for cost in row]
        rows.append(row)
    rows += (_captures_to_promote(color, squares, walls, oncoming) for squares in promotions)
    return cheapest_assignment(rows)


def _captures_to_promote(
    color: Color, squares: Bitboard, walls: Bitboard, oncoming: Bitboard
) -> Sequence[int]:
    row = list(pawn_captures(color, squares, walls))
    for file in map(chess.square_file, chess.scan_reversed(oncoming)):
        # This file's pawn avoids its seventh rank, or gets there by going round the enemy's.
        seventh = chess.BB_FILES[file] & rank(color, 7)
        row[file] = min(pawn_captures(color, squares, walls | seventh)[file], row[file] + 2)
    return row
