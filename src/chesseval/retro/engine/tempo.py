"""Refutation by tempo: one side runs out of moves before the other can release it.

The proof plays a looser game backward. The starved side and the locked men make their real moves.
The other side's free men are lifted off the board, and a move by any of them is a spare tempo. A
free man comes back only where it makes a difference: to screen a check, to un-capture, to
un-promote or to un-castle, and only if the spare tempi are enough to have brought it there.

Any real game, with its free men lifted, is a game by these rules. So if each of those comes to a
halt, there is no real one. Lifting a man only loosens the game, so the choice needs no proof.
"""

import operator
from collections.abc import Iterator
from functools import lru_cache
from itertools import product
from typing import NamedTuple

import chess
from chess import BB_ALL, BB_SQUARES, KING, PAWN, ROOK, Bitboard, Color, PieceType, Square

from chesseval.board.moves import side_name
from chesseval.core.text import count
from chesseval.retro.engine.budgets import Flaw, fixed_men, kings_range, overdrawn
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import OFFICERS, START, Position, attacks, rank
from chesseval.retro.engine.routes import region, steps
from chesseval.retro.engine.unmoves import CASTLING_ROOKS, loose_unmoves, retract
from chesseval.retro.engine.victims import victimless

MAX_RACES = 3000
"""Positions of the looser game, after which the rule gives up."""
FEWEST_MEN = 10
"""With fewer on a side, some un-capture nearly always helps, and trying them all takes seconds."""
MAX_OFFICER_MOVES = 2
"""A side whose king and officers can take back more moves than this is not starved."""

_AT_HOME = {color: START.only(START.side(color)).placement for color in chess.COLORS}


class FreeMan(NamedTuple):
    """A man that has been lifted off the board."""

    piece: PieceType
    within: tuple[Bitboard, ...]
    """Where it may stand if it has used none of the spare tempi, at most one, and so on."""

    def cost(self, squares: Bitboard = BB_ALL) -> int:
        """The fewest tempi that it has used, if it stands on one of *squares*."""
        for tempi, reach in enumerate(self.within):
            if reach & squares:
                return tempi
        return len(self.within)


class Race(NamedTuple):
    """A position of the looser game."""

    board: Position
    """The starved side, and the other side's locked men."""
    free_side: Color
    free: tuple[FreeMan, ...] = ()
    spare: int = 0
    """The tempi that the free men have had, all together."""


class _Released(Exception):
    """The starved side gets moves of its own, or the search is too large to tell."""


def starved(position: Position) -> Flaw | None:
    """A proof that one side runs out of moves, if one is found."""
    if min(position.white.bit_count(), position.black.bit_count()) < FEWEST_MEN:
        return None
    for color in chess.COLORS:
        if not is_short_of_moves(position, color):
            continue
        race = _lifted(Race(position, not color))
        try:
            tempi = _most_tempi(race, 0, {})
        except _Released:
            continue
        side, other = side_name(color), side_name(not color)
        when = f"after {count(tempi, 'retraction')} at most" if tempi else "at once"
        reason = f"{side} runs out of moves {when}"
        if free := sorted(man.piece for man in race.free):
            men = " and ".join(chess.piece_name(piece) for piece in dict.fromkeys(free))
            reason += f", too soon for {other}'s free {men} to help"
        return Flaw("tempo", reason)
    return None


def is_short_of_moves(position: Position, color: Color, most: int = MAX_OFFICER_MOVES) -> bool:
    """Whether a side's king and officers have at *most* so many un-moves that meet no check."""
    moves, king, occupied = 0, position.king(color), position.occupied
    for square in chess.scan_reversed(position.side(color) & ~position.pawns & ~position.unmoved):
        origins = attacks(position.piece_at(square), square, occupied) & ~occupied
        if square == king:
            moves += sum(_is_safe(position, color, each) for each in chess.scan_reversed(origins))
        elif origins and not _is_screen(position, square):
            moves += origins.bit_count()
        if moves > most:
            return False
    return True


def _is_safe(position: Position, color: Color, square: Square) -> bool:
    return not position.attackers(not color, square, position.occupied)


def _most_tempi(race: Race, officer_moves: int, known: dict[Race, int]) -> int:
    """The most moves that the starved side takes back before the game comes to a halt.

    Its king and officers have taken back *officer_moves* on the way here.
    """
    if race in known:
        return known[race]
    board, starved_side = race.board, not race.free_side
    may_be_the_start = board.only(board.side(starved_side)).placement == _AT_HOME[starved_side]
    if may_be_the_start or officer_moves > MAX_OFFICER_MOVES or len(known) > MAX_RACES:
        raise _Released
    tempi, most = (1 if board.mover == starved_side else 0), 0
    for event, earlier in _steps_back(race):
        moves = officer_moves + tempi if event and event.piece != PAWN else officer_moves
        for each in _possible(earlier):
            most = max(most, tempi + _most_tempi(_lifted(each), moves, known))
    known[race] = most
    return most


def _steps_back(race: Race) -> Iterator[tuple[Event | None, Race]]:
    """Each un-move, or None for a spare tempo. Those that are likely to release come first."""
    board = race.board
    has_free_move = board.mover == race.free_side and race.free and not board.double_step
    if has_free_move:
        for placed, square in _placed_to_help(race):
            for event in loose_unmoves(placed.board, BB_SQUARES[square]):
                if event.captured or event.promotion or event.is_castling:
                    yield event, _retracted(placed, event)
    for men in (BB_ALL,) if board.double_step else (~board.pawns, board.pawns):
        yield from ((event, _retracted(race, event)) for event in loose_unmoves(board, men))
    if has_free_move:
        yield None, _after_a_spare_tempo(race)


def _placed_to_help(race: Race) -> Iterator[tuple[Race, Square]]:
    """The free men put back on each square where one may un-capture, un-promote or un-castle."""
    color, board = race.free_side, race.board
    captures = _uncapture_squares(_stand_in(race), not color)
    promotions = rank(color, 8) if board.men(PAWN, color).bit_count() < 8 else 0
    for index, man in enumerate(race.free):
        for square in chess.scan_reversed(man.within[-1] & (captures | promotions)):
            yield from ((placed, square) for placed in _put_back(race, index, square))
    for king, (_, rook) in CASTLING_ROOKS.items():
        if BB_SQUARES[king] & rank(color, 1):
            for placed in _with_man_on(race, KING, king):
                yield from ((both, king) for both in _with_man_on(placed, ROOK, rook))


def _with_man_on(race: Race, piece: PieceType, square: Square) -> Iterator[Race]:
    """The ways for the free side to have a *piece* on a square: locked there, or put back."""
    if race.board.men(piece, race.free_side) & BB_SQUARES[square]:
        yield race
    for index, man in enumerate(race.free):
        if man.piece == piece:
            yield from _put_back(race, index, square)


def _put_back(race: Race, index: int, square: Square) -> Iterator[Race]:
    """The race with a free man on a square, if it can have got there."""
    man, others = race.free[index], race.free[:index] + race.free[index + 1 :]
    spare = race.spare - man.cost(BB_SQUARES[square])
    if spare < 0:
        return
    slower = (FreeMan(other.piece, other.within[: spare + 1]) for other in others)
    free = tuple(_kept_off(other, BB_SQUARES[square]) for other in slower)
    board = race.board.with_man(man.piece, race.free_side, square)
    placed = Race(board, race.free_side, free, spare)
    if _has_time(placed):
        yield placed


def _kept_off(man: FreeMan, squares: Bitboard) -> FreeMan:
    """The free man, known not to stand on *squares*."""
    if not man.within[-1] & squares:
        return man
    return FreeMan(man.piece, tuple(own & ~squares for own in man.within))


def _has_time(race: Race) -> bool:
    """Whether the spare tempi are enough to bring every free man to where it may stand."""
    return sum(man.cost() for man in race.free) <= race.spare


def _retracted(race: Race, event: Event) -> Race:
    """The race before *event*, in whose way no free man can have stood."""
    board = retract(race.board, event)
    way = board.occupied | chess.between(event.origin, event.target)
    return Race(board, race.free_side, tuple(_kept_off(man, way) for man in race.free), race.spare)


def _after_a_spare_tempo(race: Race) -> Race:
    """The race with one more move taken back, by any one of the free men."""

    def moved(man: FreeMan) -> FreeMan:
        stays = (*man.within[1:], man.within[-1])
        # Before its own move, a man cannot have been giving a check that nothing can screen.
        quiet = ~steps(man.piece, race.free_side, race.board.men(KING, not race.free_side))
        moves = (_origins(man.piece, own, race.board.occupied) & quiet for own in man.within)
        return FreeMan(man.piece, (man.within[0], *map(operator.or_, stays, moves)))

    board = race.board._replace(mover=not race.board.mover)
    return Race(board, race.free_side, tuple(map(moved, race.free)), race.spare + 1)


@lru_cache(maxsize=1 << 16)
def _origins(piece: PieceType, squares: Bitboard, occupied: Bitboard) -> Bitboard:
    origins = 0
    for square in chess.scan_reversed(squares):
        origins |= attacks(piece, square, occupied)
    return origins & ~occupied


def _possible(race: Race) -> Iterator[Race]:
    """The ways in which a race can be a real position: with no stray check, and within budget."""
    board = race.board
    if not _has_time(race):
        return
    if checkers := _checkers(board, board.mover):
        line = chess.between(board.king(board.mover), chess.msb(checkers))
        for index, square in product(range(len(race.free)), chess.scan_reversed(line)):
            for screened in _put_back(race, index, square):
                yield from _possible(screened)
    elif parted := _parted_by_walls(race):
        for each in parted:
            yield from _possible(each)
    elif not _is_over_budget(_stand_in(race)):
        yield race


def _parted_by_walls(race: Race) -> list[Race]:
    """The cases of a free man that may be on either side of a door that has shut, if any is.

    One that is shut in on a single square comes back to the board, where it may be a wall itself.
    """
    walls = fixed_men(race.board)
    for index, man in enumerate(race.free):
        area = _area(man, race.free_side, walls)
        if man.within[-1] & ~area:
            cases = [_kept_off(man, ~area)]
            if man.piece != KING:
                cases.append(_kept_off(man, area))
            before, after = race.free[:index], race.free[index + 1 :]
            return [race._replace(free=(*before, case, *after)) for case in cases]
        if area.bit_count() == 1:
            return list(_put_back(race, index, chess.msb(area)))
    return []


def _area(man: FreeMan, color: Color, walls: Bitboard) -> Bitboard:
    """Squares that are all alike to the budgets, for one of the places where a man may stand."""
    if man.piece == KING:
        return kings_range(color, walls)
    return region(man.piece, color, BB_SQUARES[chess.lsb(man.within[-1])], walls)


def _stand_in(race: Race) -> Position | None:
    """A whole position that the budgets cannot tell from the race's, if there is room for one."""
    board, walls = race.board._replace(mover=chess.WHITE, double_step=0), fixed_men(race.board)
    for man in race.free:
        room = _area(man, race.free_side, walls) & ~board.occupied
        if not room:
            return None
        nearest_home = chess.lsb(room) if race.free_side else chess.msb(room)
        board = board.with_man(man.piece, race.free_side, nearest_home)
    return board


@lru_cache(maxsize=1 << 17)
def _is_over_budget(position: Position | None) -> bool:
    return bool(position and (overdrawn(position) or victimless(position)))


@lru_cache(maxsize=1 << 12)
def _uncapture_squares(position: Position | None, color: Color) -> Bitboard:
    """The squares on which the budgets may let a missing man of *color* come back."""
    if position is None:
        return BB_ALL
    if not position.missing(color):
        return 0
    walls, empty = fixed_men(position), ~position.occupied
    # A man that comes back as a wall changes the free men's areas, so it is not judged here.
    squares = START.men(chess.BISHOP, color)
    if position.men(PAWN, color).bit_count() < 8:
        squares |= rank(color, 2) | position.side(not color)
        for square in chess.scan_reversed(BB_ALL & empty & ~chess.BB_BACKRANKS & ~squares):
            if not _is_over_budget(position.with_man(PAWN, color, square)):
                squares |= BB_SQUARES[square]
    for piece in OFFICERS:
        left = BB_ALL & ~walls & ~squares
        while left:
            area = region(piece, color, BB_SQUARES[chess.lsb(left)], walls)
            left &= ~area
            room = area & empty
            if not room or not _is_over_budget(position.with_man(piece, color, chess.lsb(room))):
                squares |= area
    return squares


def _lifted(race: Race) -> Race:
    """The race without each man that can have come from somewhere, and has no part in a check."""
    board, color = race.board, race.free_side
    busy = board.pawns | board.unmoved | _checkers(board, not color)
    lifted, free = 0, list(race.free)
    for square in chess.scan_reversed(board.side(color) & ~busy):
        piece = board.piece_at(square)
        origins = attacks(piece, square, board.occupied) & ~board.occupied
        if piece == KING:
            has_safe_origin = any(_is_safe(board, color, at) for at in chess.scan_reversed(origins))
            if not has_safe_origin or not _is_safe(board, color, square):
                continue
        if origins and not _is_screen(board, square):
            lifted |= BB_SQUARES[square]
            free.append(FreeMan(piece, (BB_SQUARES[square],) * (race.spare + 1)))
    return Race(board.only(~lifted), color, tuple(sorted(free)), race.spare) if lifted else race


def _is_screen(board: Position, square: Square) -> bool:
    """Whether a king would be in check, were the man on a square not there."""
    rest = board.only(~BB_SQUARES[square])
    return any(_checkers(rest, color) & ~_checkers(board, color) for color in chess.COLORS)


def _checkers(board: Position, color: Color) -> Bitboard:
    """The men that check the king of *color*. A king that has been lifted is in no check."""
    return board.checkers(color) if board.men(KING, color) else 0
