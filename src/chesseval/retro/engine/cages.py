"""Cages: groups of men that cannot have got into place, whatever the rest of the board did.

The proof plays a looser game backward. Only some men are followed. Either side may retract at any
time, captured men do not come back, and only checks that cannot be blocked count. Any real game,
cut down to those men, is a game by these rules that ends with all of them at home. So if the
looser game never gets them home, there is no real one.

Forgetting a man only loosens the game further, so the choice of whom to follow needs no proof.
"""

import heapq
from collections.abc import Iterator
from functools import lru_cache

import chess
from chess import BB_ALL, BB_SQUARES, KING, PAWN, Bitboard, Color, PieceType

from chesseval.retro.engine.budgets import Flaw
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import OFFICERS, START, Position, attacks, rank, square_names
from chesseval.retro.engine.routes import advance, pawn_attacks, steps
from chesseval.retro.engine.unmoves import castlings, pawn_origins, retract

MAX_ARRANGEMENTS = 3000
"""A group whose men can stand in more ways than this is taken to be no cage."""

# The five ranks at each end of the board. Each end is tried alone, so that the moves at one do not
# multiply those at the other.
_ENDS = (BB_ALL >> 24, BB_ALL << 24 & BB_ALL)


def caged(position: Position) -> Flaw | None:
    """A cage in *position*, if one is found."""
    locked = _without_free_men(position._replace(mover=chess.WHITE, double_step=0))
    for end in _ENDS:
        group = _without_free_men(locked.only(end))
        if _is_cage(group):
            men = square_names(_astray(group))
            return Flaw("cage", f"a cage: nothing can be taken back that frees {men}")
    return None


@lru_cache(maxsize=1 << 14)
def _is_cage(group: Position) -> bool:
    """Whether no retractions get the group home. Those that leave fewest astray come first."""
    seen = {group}
    queue = [(_astray(group).bit_count(), 0, group)]
    while queue:
        astray, _, current = heapq.heappop(queue)
        if not astray or len(seen) > MAX_ARRANGEMENTS:
            return False
        for earlier in map(_without_free_men, _retractions(current)):
            if earlier not in seen:
                seen.add(earlier)
                heapq.heappush(queue, (_astray(earlier).bit_count(), -len(seen), earlier))
    return True


def _retractions(group: Position) -> Iterator[Position]:
    """The groups before each un-move of the looser game, by either side."""
    for color in chess.COLORS:
        if _contact_checkers(group, color):
            continue
        # A check that cannot be blocked was not discovered: the man who gives it has just moved.
        movers = _contact_checkers(group, not color) or group.side(color)
        turn = group._replace(mover=color)
        for event in (*_quiet_unmoves(turn, movers & ~group.unmoved), *castlings(group, color)):
            earlier = retract(turn, event)
            if not _contact_checkers(earlier, not color):
                yield earlier._replace(mover=chess.WHITE)


def _quiet_unmoves(group: Position, movers: Bitboard) -> Iterator[Event]:
    color, empty = group.mover, ~group.occupied
    for target in chess.scan_reversed(movers):
        piece = group.piece_at(target)
        if piece != PAWN:
            for origin in chess.scan_reversed(attacks(piece, target, group.occupied) & empty):
                yield Event(piece, origin, target)
        if piece == PAWN or (piece != KING and BB_SQUARES[target] & rank(color, 8)):
            origins = pawn_origins(color, target, empty, capture=False)
            origins |= pawn_origins(color, target, empty, capture=True)
            for origin in chess.scan_reversed(origins):
                yield Event(PAWN, origin, target, promotion=None if piece == PAWN else piece)


def _contact_checkers(group: Position, color: Color) -> Bitboard:
    """The men that give the king of *color* a check which cannot be blocked."""
    if not group.men(KING, color):
        return 0
    return group.attackers(not color, group.king(color), BB_ALL)


def _astray(group: Position) -> Bitboard:
    """The officers and kings away from home, and the pawns whose way home is blocked."""
    astray = 0
    for color in chess.COLORS:
        for piece in (*OFFICERS, KING):
            astray |= group.men(piece, color) & ~START.men(piece, color)
        reachable = home = rank(color, 2)
        for _ in range(5):
            reachable |= steps(PAWN, not color, reachable & ~group.occupied)
        astray |= group.men(PAWN, color) & ~reachable & ~home
    return astray


@lru_cache(maxsize=1 << 16)
def _without_free_men(group: Position) -> Position:
    """What is left of *group* once every man that can walk away has gone."""
    if any(_contact_checkers(group, color) for color in chess.COLORS):
        return group
    while free := _free_men(group):
        group = group.only(~free)
    return group


def _free_men(group: Position) -> Bitboard:
    """The men that can walk away. Each one that goes makes room for the next."""
    free, movable = 0, ~group.home_pawns & ~group.unmoved
    for piece in chess.PIECE_TYPES:
        for color in chess.COLORS:
            men = group.men(piece, color) & movable
            barred = _barred(group, piece, color) if men else 0
            for square in chess.scan_reversed(men):
                if _walks_away(piece, color, square, group.occupied & ~free | barred):
                    free |= BB_SQUARES[square]
    return free


def _barred(group: Position, piece: PieceType, color: Color) -> Bitboard:
    """Where a man would give a contact check or, if it is a king, stand in one."""
    if piece != KING:
        return _checking_squares(group, piece, color)
    guarded = pawn_attacks(group.men(PAWN, not color), not color)
    for enemy in (*OFFICERS, KING):
        if men := group.men(enemy, not color):
            guarded |= steps(enemy, not color, men)
    return guarded


def _checking_squares(group: Position, piece: PieceType, color: Color) -> Bitboard:
    king = group.men(KING, not color)
    return pawn_attacks(king, not color) if piece == PAWN else steps(piece, color, king)


def _walks_away(piece: PieceType, color: Color, square: chess.Square, walls: Bitboard) -> bool:
    """Whether a man can cross the middle of the board while the others stand still."""
    if piece == PAWN and advance(color, square) < 3:
        return False
    reached = BB_SQUARES[square]
    while not (reached & chess.BB_RANK_4 and reached & chess.BB_RANK_5):
        fresh = steps(piece, color, reached) & ~walls & ~reached
        if not fresh:
            return False
        reached |= fresh
    return True
