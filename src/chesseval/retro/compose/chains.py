"""Composing long forced endings: chains in which every move answers a check with a check.

A chain is built backward from two bare kings. For each ply a man is added that gives check, and
blockers are added until that check can have been given in only one way. At the end the rest of the
men are put where they disturb nothing, so that none is missing and can have been captured.
"""

import random
from collections.abc import Iterator
from itertools import islice
from time import process_time

import chess
from chess import BB_SQUARES, KING, PAWN, Bitboard, Piece, Square

from chesseval.retro.compose.endings import likely_unmoves
from chesseval.retro.engine.budgets import overdrawn
from chesseval.retro.engine.cages import caged
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import OFFICERS, START, Position, attacks, rank
from chesseval.retro.engine.unmoves import retract, unmoves
from chesseval.retro.engine.witness import debt_of

_LONGEST_PLAIN_CHAIN = 4
"""Longer ones are too rare to wait for, so a double step and en passant add two plies."""
_FILLINGS = 4
"""Tries at adding the missing men to one chain."""
_CHECKERS = (PAWN, chess.BISHOP, chess.ROOK, chess.QUEEN)
_BLOCKERS = (PAWN, chess.KNIGHT, chess.BISHOP, chess.ROOK)

Finale = tuple[chess.Move, ...]
"""Moves that are played on after the chain."""


def chains(
    plies: int, rng: random.Random, deadline: float, *, en_passant: bool = False
) -> Iterator[Position]:
    """Positions whose last *plies* seem forced, until the *deadline* in CPU time."""
    if plies > _LONGEST_PLAIN_CHAIN + 1:
        for shorter in chains(plies - 1, rng, deadline):
            yield from islice(sequels(shorter, plies - 1), 2)
    checks = plies - 2 if en_passant or plies > _LONGEST_PLAIN_CHAIN else plies
    while process_time() < deadline:
        seed, finale = (_kings(rng), ()) if checks == plies else _before_en_passant(rng)
        if seed is None:
            continue
        for skeleton in islice(_extend(seed, 1 if finale else 0, checks, finale, rng), checks):
            fillings = (_fill(skeleton, checks, rng) for _ in range(_FILLINGS))
            endings = (_play(full, finale) for full in fillings if full)
            yield from islice(filter(None, endings), 2)


def _kings(rng: random.Random) -> Position | None:
    """Two bare kings at random, if they happen to stand near each other."""
    board = chess.BaseBoard(None)
    white, black = rng.randrange(chess.A2, chess.A6), rng.randrange(chess.A4, chess.A8)
    if not 2 <= chess.square_distance(white, black) <= 4:
        return None
    board.set_piece_map({white: Piece(KING, chess.WHITE), black: Piece(KING, chess.BLACK)})
    return Position.of(board, rng.random() < 0.5)


def _before_en_passant(rng: random.Random) -> tuple[Position | None, Finale]:
    """A position at random in which a pawn's step has discovered check, and its finale.

    A double step blocks that check, and en passant renews it. None if the men do not fit.
    """
    left, side = rng.randrange(chess.B4, chess.H4), rng.choice((-1, 1))
    pawn, block, slope = left + 8, left + 8 + side, 8 + side
    black, checker = block + slope * rng.randint(1, 3), left - slope * rng.randint(1, 3)
    # The step itself blocks a check, so the pawn is pinned and must capture along the pin.
    white = pawn - slope * rng.randint(1, 4)
    if min(checker, white) < 0 or black > chess.H8 or chess.square_distance(white, black) < 2:
        return None, ()
    is_discovery = chess.between(black, checker) & BB_SQUARES[left]
    is_pinned = chess.between(white, block + 8) & BB_SQUARES[pawn]
    if not (is_discovery and is_pinned):
        return None, ()
    men = {pawn: "P", block + 16: "p", black: "k", checker: rng.choice("BBQ"), white: "K"}
    # Without a pawn of its own on that file, the captor need not have captured.
    men.setdefault(block - 8 * rng.randint(1, 3), "P")
    board = chess.BaseBoard(None)
    board.set_piece_map({square: Piece.from_symbol(man) for square, man in men.items()})
    color = rng.random() < 0.5
    flip = 0 if color else chess.A8  # A square XOR this is its mirror image.
    position = Position.of(board if color else board.mirror(), color)
    step = Event(PAWN, left ^ flip, pawn ^ flip)
    moves = ((block + 16, block), (pawn, block + 8))
    finale = tuple(chess.Move(origin ^ flip, target ^ flip) for origin, target in moves)
    return _block_all_but(step, position, 0, rng), finale


def _play(position: Position, moves: Finale) -> Position | None:
    """The position after *moves*, or None if one is illegal."""
    board = position.board()
    for move in moves:
        if not board.is_legal(move):
            return None
        board.push(move)
    return Position.after_move(board)


def _extend(
    diagram: Position, forced: int, plies: int, finale: Finale, rng: random.Random
) -> Iterator[Position]:
    """Diagrams that force *plies*, made by adding men to one that has *forced* of them."""
    if forced == plies:
        yield diagram
        return
    checks = _checks(diagram, forced, rng, last=forced + 1 == plies)
    checks = ((checked, event) for checked, event in checks if _play(checked, finale))
    # The longer a chain, the rarer it is, and the more tries it deserves.
    for checked, event in islice(checks, 3 + 4 * forced):
        blocked = _block_all_but(event, checked, forced, rng)
        if blocked and _play(blocked, finale) and not caged(blocked):
            yield from _extend(blocked, forced + 1, plies, finale, rng)


def _fork(diagram: Position, forced: int) -> Position | None:
    """The position before the last plies, if that many are still forced."""
    for _ in range(forced):
        choices = list(islice(_choices(diagram), 2))
        if len(choices) != 1 or not diagram.checkers(not diagram.mover):
            return None
        diagram = retract(diagram, choices[0])
    return diagram


def _choices(position: Position) -> Iterator[Event]:
    """The quiet un-moves that leave no check which cannot itself have been given quietly."""
    for event in unmoves(position, captures=False):
        earlier = retract(position, event)
        explained = not earlier.checkers(position.mover) or any(unmoves(earlier, captures=False))
        if explained and not event.promotion:
            yield event


def _with_extra_man(diagram: Position, man: Piece, square: Square) -> Position | None:
    """The diagram with one more man, if the box holds it and no pawn need have captured."""
    mask = BB_SQUARES[square]
    if man.piece_type == PAWN:
        closed = chess.BB_BACKRANKS | rank(man.color, 7) | rank(man.color, 6)
    else:
        # Men deep in the enemy's camp can seldom all have got there past sixteen pawns.
        closed = rank(man.color, 8) | rank(man.color, 7)
    if mask & (diagram.occupied | closed):
        return None
    bigger = diagram.with_man(man.piece_type, man.color, square)
    return None if debt_of(bigger) else bigger


def _checks(
    diagram: Position, forced: int, rng: random.Random, *, last: bool
) -> Iterator[tuple[Position, Event]]:
    """Diagrams with a check at the fork and a way to have given it, the easiest to force first."""
    options = []
    for checked in islice(_with_check(diagram, forced, rng), 10 + 20 * forced):
        if fork := _fork(checked, forced):
            choices = list(_choices(fork))
            work = len({_nearest_block(event) for event in choices})
            usable = (event for event in choices if last or _can_parry(fork, event))
            options += [(work, checked, event) for event in usable]
    options.sort(key=lambda option: option[0] + 4 * rng.random())
    return ((checked, event) for _, checked, event in options)


def _with_check(diagram: Position, forced: int, rng: random.Random) -> Iterator[Position]:
    """The diagram with each man added that gives check at the fork, unless one does already."""
    fork = _fork(diagram, forced)
    assert fork is not None
    color, king = fork.mover, fork.king(not fork.mover)
    if fork.checkers(not color):
        yield diagram
        return
    placings: list[tuple[Piece, Square]] = []
    for piece in _CHECKERS:
        pawn_squares = chess.BB_PAWN_ATTACKS[not color][king]
        squares = pawn_squares if piece == PAWN else attacks(piece, king, fork.occupied)
        placings += ((Piece(piece, color), at) for at in chess.scan_reversed(squares))
    rng.shuffle(placings)
    yield from filter(None, (_with_extra_man(diagram, man, at) for man, at in placings))


def _can_parry(position: Position, event: Event) -> bool:
    """Whether *event* could have answered a check, as a flight or a block."""
    king, occupied = position.king(position.mover), position.occupied
    before = occupied ^ BB_SQUARES[event.target] ^ BB_SQUARES[event.origin]
    opened = attacks(chess.QUEEN, king, before) & ~attacks(chess.QUEEN, king, occupied)
    return event.piece == KING or bool(opened & ~before)


def _nearest_block(event: Event) -> Square:
    """The square next to an event's target on which a man would stand in its way."""
    return chess.lsb(event.path) if event.origin > event.target else chess.msb(event.path)


def _block_all_but(
    wanted: Event, diagram: Position, forced: int, rng: random.Random
) -> Position | None:
    """The diagram with men added until *wanted* is the only choice at the fork, if they can be."""
    choices = _choices_at(diagram, forced)
    while rivals := [event for event in choices if event != wanted]:
        squares = chess.scan_reversed(rivals[0].path & ~wanted.path)
        nearest = sorted(squares, key=lambda at: chess.square_distance(at, rivals[0].target))
        men = [Piece(piece, color) for piece in _BLOCKERS for color in rng.sample(chess.COLORS, 2)]
        for blocked in filter(
            None, (_with_extra_man(diagram, man, at) for at in nearest for man in men)
        ):
            left = _choices_at(blocked, forced)
            if wanted in left and len(left) < len(choices):
                diagram, choices = blocked, left
                break
        else:
            return None
    return diagram if _fork(diagram, forced + 1) else None


def _choices_at(diagram: Position, forced: int) -> list[Event]:
    fork = _fork(diagram, forced)
    return list(_choices(fork)) if fork and fork.checkers(not fork.mover) else []


def _fill(diagram: Position, plies: int, rng: random.Random) -> Position | None:
    """Add the missing men, at home where that does no harm, and the pawns last."""
    for piece in (*reversed(OFFICERS), PAWN):
        for color in chess.COLORS:
            while diagram.men(piece, color).bit_count() < START.men(piece, color).bit_count():
                man = Piece(piece, color)
                bigger = (_with_extra_man(diagram, man, at) for at in _quiet_squares(man, rng))
                fitting = next((each for each in bigger if each and _is_intact(each, plies)), None)
                if fitting is None and piece != PAWN:
                    return None
                if fitting is None:
                    break  # A missing pawn can have been captured only on its own file.
                diagram = fitting
    return diagram


def _quiet_squares(man: Piece, rng: random.Random) -> list[Square]:
    """The squares on which a man that takes no part may stand, the least harmful first."""
    if man.piece_type == PAWN:
        # Pawns on the second and fourth ranks leave a way through for every officer.
        numbers = (*rng.sample((2, 4), 2), 3, 5)
        areas = [rank(man.color, number) for number in numbers]
    else:
        areas = [START.men(man.piece_type, man.color), *(rank(man.color, n) for n in (1, 3, 2))]
    squares = [list(chess.scan_reversed(area)) for area in areas]
    return [square for area in squares for square in rng.sample(area, len(area))]


def _is_intact(diagram: Position, plies: int) -> bool:
    """Whether the *plies* are still forced, and no pawn need have captured or promoted."""
    fork = _fork(diagram, plies)
    return fork is not None and not overdrawn(fork) and not debt_of(fork)


def sequels(diagram: Position, plies: int) -> Iterator[Position]:
    """Positions that seem to force one more than the *plies* that *diagram* forces."""
    defenders = diagram.side(not diagram.mover)
    for before in _shifts(diagram, defenders, chess.BB_ALL):
        board = before.board()
        for move in [move for move in board.legal_moves if board.gives_check(move)]:
            if _forces(before, plies):
                after = board.copy()
                after.push(move)
                reply = Event.of(board, move)
                if sequel := _leave_only(reply, Position.after_move(after), plies):
                    yield sequel


def _shifts(diagram: Position, men: Bitboard, squares: Bitboard) -> Iterator[Position]:
    """The diagram with one of *men* on one of *squares*. Kings stay, and pawns keep their files."""
    for origin in chess.scan_reversed(men & ~diagram.kings):
        targets = squares & ~diagram.occupied
        if diagram.pawns & BB_SQUARES[origin]:
            targets &= chess.BB_FILES[chess.square_file(origin)] & ~chess.BB_BACKRANKS
        for target in chess.scan_reversed(targets):
            yield diagram.shifted(origin, target)


def _forces(position: Position, plies: int) -> bool:
    """Whether the last *plies* seem forced, and the budgets hold before and after them."""
    if overdrawn(position):
        return False
    for _ in range(plies):
        choices = list(islice(likely_unmoves(position), 2))
        if len(choices) != 1:
            return False
        position = retract(position, choices[0])
    return not overdrawn(position)


def _leave_only(reply: Event, diagram: Position, plies: int) -> Position | None:
    """Shift men into the way of every other last move."""
    choices = list(likely_unmoves(diagram))
    while rivals := [event for event in choices if event != reply]:
        movable = diagram.occupied & ~BB_SQUARES[reply.target]
        for shifted in _shifts(diagram, movable, rivals[0].path):
            left = list(likely_unmoves(shifted))
            if (
                reply in left
                and len(left) < len(choices)
                and _forces(retract(shifted, reply), plies)
            ):
                diagram, choices = shifted, left
                break
        else:
            return None
    return diagram if choices else None
