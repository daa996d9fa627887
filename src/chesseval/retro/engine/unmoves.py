"""Un-moves: every move that can have led to a position."""

from collections.abc import Iterator
from functools import partial

import chess
from chess import BB_SQUARES, PAWN, Bitboard, Color, PieceType, Square

from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import OFFICERS, Position, attacks, behind, rank

_VICTIMS = (*OFFICERS, PAWN)

# Pawns last: a search that looks for any way back should spend their few moves last.
_ORDER = (chess.KNIGHT, chess.QUEEN, chess.BISHOP, chess.ROOK, chess.KING, PAWN)

# By the square that the king reaches: the rook's origin and target.
CASTLING_ROOKS = {
    chess.G1: (chess.H1, chess.F1),
    chess.C1: (chess.A1, chess.D1),
    chess.G8: (chess.H8, chess.F8),
    chess.C8: (chess.A8, chess.D8),
}


def unmoves(position: Position, *, captures: bool = True) -> Iterator[Event]:
    """Every event that is a legal move in some position and leads to this one, quiet ones first.

    The mover may have been in check before it; the other side cannot have been. Whether the
    earlier position can itself be reached is not asked.
    """
    if position.checkers(position.mover):
        return
    if position.double_step:
        yield from _double_step(position)
        return
    yield from _moves(position, capture=False)
    yield from filter(partial(_was_playable, position), castlings(position, position.mover))
    if captures:
        yield from _moves(position, capture=True)
        yield from filter(partial(_was_playable, position), _en_passant(position))


def loose_unmoves(position: Position, men: Bitboard) -> Iterator[Event]:
    """Every un-move of some of the mover's *men*, whatever it does to either king."""
    color, occupied = position.mover, position.occupied
    if position.double_step:
        target = chess.msb(position.double_step)
        origins = pawn_origins(color, target, ~occupied, capture=False) & rank(color, 2)
        yield from (Event(PAWN, origin, target) for origin in chess.scan_reversed(origins))
        return
    for target in chess.scan_reversed(men & position.side(color) & ~position.unmoved):
        piece, mask = position.piece_at(target), BB_SQUARES[target]
        victims = _victims_on(mask)
        if piece != PAWN:
            for origin in chess.scan_reversed(attacks(piece, target, occupied) & ~occupied):
                yield from (Event(piece, origin, target, victim) for victim in (None, *victims))
        if piece == PAWN or (piece != chess.KING and mask & rank(color, 8)):
            for victim in (None, *victims):
                origins = pawn_origins(color, target, ~occupied, capture=bool(victim))
                for origin in chess.scan_reversed(origins):
                    yield Event(PAWN, origin, target, victim, None if piece == PAWN else piece)
    special = (*castlings(position, color), *_en_passant(position))
    yield from (event for event in special if BB_SQUARES[event.target] & men)


def retract(position: Position, event: Event) -> Position:
    """The position before *event*, which the mover has just played."""
    color, unmoved, double_step = position.mover, position.unmoved, 0
    origin, target = BB_SQUARES[event.origin], BB_SQUARES[event.target]
    men = list(position[:6])
    ours, theirs = position.side(color) ^ origin ^ target, position.side(not color)
    men[(event.promotion or event.piece) - 1] ^= target
    men[event.piece - 1] ^= origin
    if event.en_passant:
        target = double_step = behind(target, color)
    if event.captured:
        men[event.captured - 1] |= target
        theirs |= target
    elif event.is_castling:
        corner, beside = (BB_SQUARES[square] for square in CASTLING_ROOKS[event.target])
        men[chess.ROOK - 1] ^= corner | beside
        ours ^= corner | beside
        unmoved |= origin | corner
    men += (ours, theirs) if color else (theirs, ours)
    return Position._make((*men, not color, unmoved, double_step))


def pawn_origins(color: Color, target: Square, empty: Bitboard, *, capture: bool) -> Bitboard:
    """The *empty* squares from which a pawn can have reached *target*."""
    empty &= ~chess.BB_BACKRANKS
    if capture:
        return chess.BB_PAWN_ATTACKS[not color][target] & empty
    step = behind(BB_SQUARES[target], color) & empty
    return step | behind(step, color) & empty & rank(color, 2)


def castlings(position: Position, color: Color) -> Iterator[Event]:
    """Castling, if king and rook stand as it leaves them. Checks are not looked at."""
    home = chess.E1 if color else chess.E8
    for target in (home + 2, home - 2):
        corner, beside = CASTLING_ROOKS[target]
        king = position.men(chess.KING, color) & BB_SQUARES[target]
        rook = position.men(chess.ROOK, color) & BB_SQUARES[beside]
        span = chess.between(home, corner) | BB_SQUARES[home] | BB_SQUARES[corner]
        if king and rook and position.occupied & span == king | rook:
            yield Event(chess.KING, home, target)


def _victims_on(mask: Bitboard) -> tuple[PieceType, ...]:
    """The types of piece that can have been captured on a square."""
    return OFFICERS if mask & chess.BB_BACKRANKS else _VICTIMS


def _moves(position: Position, *, capture: bool) -> Iterator[Event]:
    """The legal un-captures, or else the quiet un-moves, without castling and en passant."""
    color, last_rank = position.mover, rank(position.mover, 8)
    # Most men have no bearing on any check, and share one answer.
    king = position.king(not color)
    involved = attacks(chess.QUEEN, king, position.occupied) | chess.BB_KNIGHT_ATTACKS[king]
    common_room = _shielding_squares(position, king, capture=True)
    movable = ~position.unmoved & (chess.BB_ALL if common_room else involved)
    for piece in _ORDER:
        for target in chess.scan_reversed(position.men(piece, color) & movable):
            is_involved = BB_SQUARES[target] & involved
            room = _shielding_squares(position, target, capture) if is_involved else common_room
            if not room:
                continue
            yield from _arrivals(position, piece, target, None, room, capture)
            if BB_SQUARES[target] & last_rank and piece != chess.KING:
                yield from _arrivals(position, PAWN, target, piece, room, capture)


def _shielding_squares(position: Position, target: Square, capture: bool) -> Bitboard:
    """Where the man on *target* can go back to, leaving no check by another man."""
    king, mask = position.king(not position.mover), BB_SQUARES[target]
    occupied = position.occupied if capture else position.occupied ^ mask
    room = chess.BB_ALL
    for checker in chess.scan_reversed(position.attackers(position.mover, king, occupied) & ~mask):
        room &= chess.between(king, checker)
    return room


def _arrivals(
    position: Position,
    piece: PieceType,
    target: Square,
    promotion: PieceType | None,
    room: Bitboard,
    capture: bool,
) -> Iterator[Event]:
    """The moves of a *piece* from *room* to *target*, if it gave no check before them."""
    color, occupied, mask = position.mover, position.occupied, BB_SQUARES[target]
    king = position.king(not color)
    if piece == PAWN:
        origins = pawn_origins(color, target, ~occupied, capture=capture)
        checks = chess.BB_PAWN_ATTACKS[not color][king]
    else:
        origins = attacks(piece, target, occupied) & ~occupied
        checks = attacks(piece, king, occupied if capture else occupied ^ mask)
    victims = _victims_on(mask) if capture else (None,)
    for origin in chess.scan_reversed(origins & room & ~checks):
        for victim in victims:
            yield Event(piece, origin, target, victim, promotion)


def _double_step(position: Position) -> Iterator[Event]:
    color, target = position.mover, chess.msb(position.double_step)
    room = _shielding_squares(position, target, capture=False) & rank(color, 2)
    return _arrivals(position, PAWN, target, None, room, capture=False)


def _en_passant(position: Position) -> Iterator[Event]:
    color, occupied = position.mover, position.occupied
    for target in chess.scan_reversed(position.men(PAWN, color) & rank(color, 6)):
        if not occupied & (BB_SQUARES[target - 8] | BB_SQUARES[target + 8]):
            for origin in chess.scan_reversed(pawn_origins(color, target, ~occupied, capture=True)):
                yield Event(PAWN, origin, target, PAWN, en_passant=True)


def _was_playable(position: Position, event: Event) -> bool:
    """Whether the rules on check allowed this castling or capture en passant."""
    color, before = position.mover, retract(position, event)
    if before.checkers(not color):
        return False
    crossed = (event.origin, (event.origin + event.target) // 2) if event.is_castling else ()
    return not any(before.attackers(not color, square, before.occupied) for square in crossed)
