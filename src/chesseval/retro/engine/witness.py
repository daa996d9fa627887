"""Finding a whole game for a position, by taking moves back until every man is home.

The plan has three stages. Pawn captures and promotions are undone. The officers walk home. Then
the knights, whom no wall stops, bring back the missing men at home while the pawns close ranks.

Nothing here needs to be sound: a game proves itself when it is replayed. The games are long and
aimless, and for some legal positions none is found.
"""

import random
from collections.abc import Iterator
from itertools import product

import chess
from chess import BB_SQUARES, BISHOP, KING, KNIGHT, PAWN, QUEEN, ROOK, Bitboard, Color, PieceType

from chesseval.retro.engine import budgets
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import OFFICERS, START, Position, rank
from chesseval.retro.engine.routes import NEVER, advance, distances, pawn_attacks, region, steps
from chesseval.retro.engine.search import Limits, Search
from chesseval.retro.engine.unmoves import retract, unmoves

_PATIENCE = 40
"""Plies without a pawn move or a man brought back, after which an earlier choice is tried again."""
_MEAN_BACKTRACK = 40
"""Plies that are then undone besides."""
_PROMOTION_DEBT = 3
"""How many pawn captures a promotion counts as."""

_HOMECOMING = (ROOK, KING, QUEEN, BISHOP)
_EASIEST_VICTIMS = (None, KNIGHT, PAWN, QUEEN, BISHOP, ROOK)
_HARDEST_VICTIMS = (None, ROOK, BISHOP, QUEEN, KNIGHT, PAWN)

Trail = list[tuple[Position, Event]]


def find_game(
    position: Position, rng: random.Random, effort: int, *, careful: bool = False
) -> list[Event] | None:
    """A game from the start to *position*, or None after *effort* retractions.

    Pawns un-capture knights first, or if *careful* the men that only they can bring home. That
    is slower, and suits a position whose budgets are tight.
    """
    trail: Trail = []
    idle, patience = 0, 3 * _PATIENCE if careful else _PATIENCE
    for _ in range(effort):
        if position.is_start():
            return _without_loops(trail)
        event = _choose(position, rng, careful) if idle < patience else None
        if event:
            trail.append((position, event))
            position = retract(position, event)
            idle = 0 if event.captured or event.piece == PAWN else idle + 1
        elif trail:
            # A dead end, or the wrong side to move with no way left to lose a tempo.
            keep = max(0, len(trail) - idle - 1 - int(rng.expovariate(1 / _MEAN_BACKTRACK)))
            position, idle = trail[keep][0], 0
            del trail[keep:]
        else:
            return None
    return None


def _without_loops(trail: Trail) -> list[Event]:
    """The trail's events in forward order, less those between two visits to one position."""
    last_seen = {position: index for index, (position, _) in enumerate(trail)}
    events, index = [], 0
    while index < len(trail):
        index = last_seen[trail[index][0]]
        events.append(trail[index][1])
        index += 1
    return events[::-1]


def _choose(position: Position, rng: random.Random, careful: bool) -> Event | None:
    """The un-move that serves the plan best, of those that a short lookahead cannot refute."""
    events = list(unmoves(position))
    rng.shuffle(events)
    lookahead = Search(Limits(depth=2), budgets.overdrawn)
    # Going back into check binds the other side's next retraction, so it is a last resort.
    for into_check in (False, True) if rng.random() < 0.95 else (True,):
        for event in _by_preference(position, events, rng, careful, last_resort=into_check):
            earlier = retract(position, event)
            if not into_check and earlier.checkers(position.mover):
                continue
            if lookahead.refute(earlier) is None:
                return event
    return None


def _by_preference(
    position: Position, events: list[Event], rng: random.Random, careful: bool, *, last_resort: bool
) -> Iterator[Event]:
    """The un-moves in the order in which they serve the plan."""
    debt = debt_of(position)
    walks = [event for event in events if event.piece != PAWN and not event.captured]
    retreats = [event for event in events if event.piece == PAWN and not event.captured]
    if debt or any(_away(position, color) for color in chess.COLORS):
        yield from _untangle(position, events, debt, careful)
        yield from _make_way(position, retreats, debt, eager=rng.random() < 0.15)
        if careful and _away(position, position.mover) & rank(position.mover, 8):
            # An un-promoted pawn might shut it in.
            yield from _homeward(position, walks)
        yield from _to_promotion(position, walks, careful)
        if rng.random() < 0.85:
            yield from _homeward(position, walks)
        yield from (event for event in walks if event.piece == KNIGHT and rng.random() < 0.3)
    else:
        yield from _bring_back(position, events, walks)
        yield from retreats
        yield from _toward(position, walks, KNIGHT, START.men(KNIGHT, position.mover))
        yield from (event for event in walks if event.piece == KNIGHT)
    yield from (event for event in walks if not _is_home(event.piece, position.mover, event.target))
    yield from walks
    if last_resort:
        yield from sorted(events, key=lambda event: debt_of(retract(position, event)))


def debt_of(position: Position) -> int:
    """The pawn captures and promotions that are still to be undone."""
    walls = budgets.fixed_men(position)
    sides = {color: budgets.census(position, color, walls).promotions for color in chess.COLORS}

    def captures(color: Color, strayed: Bitboard) -> int:
        pawns, home = position.men(PAWN, color), position.home_pawns
        return budgets.fewest_captures(color, pawns, strayed & pawns, sides[color], home)

    ways = budgets.ways_to_pass(position.men(PAWN, chess.WHITE), position.men(PAWN, chess.BLACK))
    fewest = min(sum(captures(color, strayed) for color in sides) for strayed in ways)
    return fewest + _PROMOTION_DEBT * sum(map(len, sides.values()))


def _away(position: Position, color: Color) -> Bitboard:
    """The men of *color* that have still to walk home, which the knights need not."""
    return sum(position.men(piece, color) & ~START.men(piece, color) for piece in _HOMECOMING)


def _is_home(piece: PieceType, color: Color, square: chess.Square) -> bool:
    return bool(START.men(piece, color) & BB_SQUARES[square])


def _untangle(position: Position, events: list[Event], debt: int, careful: bool) -> Iterator[Event]:
    """The un-captures and un-promotions by pawns that lower the *debt*."""
    if not debt:
        return
    undoings = [
        event for event in events if event.piece == PAWN and (event.captured or event.promotion)
    ]
    victims = _HARDEST_VICTIMS if careful else _EASIEST_VICTIMS
    for event in sorted(undoings, key=lambda event: victims.index(event.captured)):
        earlier = retract(position, event)
        if debt_of(earlier) < debt and not (careful and _shut_out(earlier) > _shut_out(position)):
            yield event


def _make_way(
    position: Position, retreats: list[Event], debt: int, *, eager: bool
) -> Iterator[Event]:
    """The pawn *retreats* to their own half, and further if that may open a way. None shuts one."""
    shut_out = _shut_out(position) if retreats else 0
    lowest = 2  # The least advance that a pawn may go back to.
    if eager:
        lowest = 1 if debt and not shut_out else 0
    for event in retreats:
        if event.promotion or (not shut_out and advance(position.mover, event.origin) < lowest):
            continue
        earlier = retract(position, event)
        gain = shut_out - _shut_out(earlier)
        allowed = gain > 0 or (not gain and advance(position.mover, event.origin) >= lowest)
        if allowed and debt_of(earlier) <= debt:
            yield event


def _shut_out(position: Position) -> int:
    """How many men the pawns keep from their homes."""
    count = 0
    for color, piece in product(chess.COLORS, (*_HOMECOMING, KNIGHT)):
        men, homes, walls = position.men(piece, color), START.men(piece, color), position.pawns
        if men & ~homes:
            if piece == KING:
                walls |= pawn_attacks(position.men(PAWN, not color), not color) & ~men
            count += (men & ~homes & ~region(piece, color, homes & ~men, walls)).bit_count()
    return count


def _to_promotion(position: Position, walks: list[Event], careful: bool) -> Iterator[Event]:
    """The walks that take each promoted man toward where its un-promotion leaves least debt."""
    color = position.mover
    promoted = budgets.census(position, color, budgets.fixed_men(position)).promoted
    for square in chess.scan_reversed(promoted):
        piece = position.piece_at(square)
        route = distances(piece, BB_SQUARES[square], position.occupied)
        debts = {
            goal: _debt_after_unpromotion(position, Event(piece, goal, square), careful)
            for goal in chess.scan_reversed(rank(color, 8))
            if 0 < route[goal] < NEVER
        }
        least = min(debts.values(), default=NEVER)
        goals = sum(BB_SQUARES[goal] for goal, debt in debts.items() if debt == least)
        own_walks = [event for event in walks if event.target == square]
        yield from _toward(position, own_walks, piece, goals)


def _debt_after_unpromotion(position: Position, journey: Event, careful: bool) -> int:
    """The least debt once a man has taken back its whole *journey*, and has un-promoted."""
    there = retract(position, journey)._replace(mover=position.mover)
    undoings = (
        event
        for event in unmoves(there)
        if event.promotion and event.target == journey.origin and event.captured in (None, KNIGHT)
        if not (careful and budgets.overdrawn(retract(there, event)))
    )
    # A knight stands in for any victim, so it must not be counted as promoted.
    debts = (debt_of(retract(there, event)._replace(knights=0)) for event in undoings)
    return min(debts, default=NEVER)


def _homeward(position: Position, walks: list[Event]) -> Iterator[Event]:
    """The walks home, for one type of piece at a time, so that the rest stay out of its way."""
    color = position.mover
    promoted = budgets.census(position, color, budgets.fixed_men(position)).promoted
    for piece in _HOMECOMING:
        if position.men(piece, color) & _away(position, color) & ~promoted:
            yield from _toward(position, walks, piece, START.men(piece, color))
            yield from _clear_way(position, walks, piece)
            return


def _clear_way(position: Position, walks: list[Event], piece: PieceType) -> Iterator[Event]:
    """The walks that take other men out of the way of a *piece* that cannot get home."""
    color = position.mover
    men, homes = position.men(piece, color), START.men(piece, color)
    layers, seen = [men & ~homes], position.pawns | men
    while layers[-1] and not layers[-1] & homes & ~men:
        layers.append(steps(piece, color, layers[-1]) & ~seen)
        seen |= layers[-1]
    way = end = layers.pop() & homes
    for layer in reversed(layers[1:]):
        end = layer & steps(piece, color, end)
        way |= end
    blockers = [event for event in walks if BB_SQUARES[event.target] & way]
    yield from sorted(blockers, key=lambda event: bool(BB_SQUARES[event.origin] & way))
    # The blocker may itself be hemmed in, or the enemy's.
    yield from (event for event in walks if event.piece != ROOK)


def _toward(
    position: Position,
    walks: list[Event],
    piece: PieceType,
    goals: Bitboard,
    *,
    anyone: bool = False,
) -> Iterator[Event]:
    """The walks that bring a *piece* nearer to one of *goals*, the nearest first.

    A man that stands on a goal stays there, unless *anyone* may go.
    """
    men = position.men(piece, position.mover)
    movers = men if anyone else men & ~goals
    walls = position.occupied & ~movers
    if piece == KING:
        walls |= _guarded(position)
    route = distances(piece, goals & ~position.occupied, walls)
    nearer = [
        event
        for event in walks
        if BB_SQUARES[event.target] & movers and route[event.origin] < route[event.target]
    ]
    return iter(sorted(nearer, key=lambda event: route[event.origin]))


def _guarded(position: Position) -> Bitboard:
    """The empty squares on which the mover's king would be in a check that cannot be blocked."""
    enemy = not position.mover
    near = (position.attackers(enemy, square, chess.BB_ALL) for square in chess.SQUARES)
    return sum(BB_SQUARES[square] for square, men in enumerate(near) if men) & ~position.occupied


def _bring_back(position: Position, events: list[Event], walks: list[Event]) -> Iterator[Event]:
    """The un-captures that put a missing man in place, then the knights' walks toward more."""
    enemy = not position.mover
    places = {piece: _places(position, piece, enemy) for piece in (PAWN, *OFFICERS)}
    for event in events:
        wanted = event.captured and places[event.captured] & BB_SQUARES[event.target]
        # Any man may fetch the first knight: after that the knights do the fetching.
        if wanted and event.piece != PAWN and (event.piece == KNIGHT or event.captured == KNIGHT):
            yield event
    if goals := sum(squares for piece, squares in places.items() if piece != KNIGHT):
        # A knight cannot arrive on a square from which it checks a king that stands still.
        goals &= ~chess.BB_KNIGHT_ATTACKS[position.king(enemy)]
        yield from _toward(position, walks, KNIGHT, goals, anyone=True)


def _places(position: Position, piece: PieceType, color: Color) -> Bitboard:
    """Where a missing man can come back without adding to the debt."""
    men = position.men(piece, color)
    if piece == KNIGHT:
        return chess.BB_ALL if men.bit_count() < 2 else 0
    if piece != PAWN:
        return START.men(piece, color) & ~men
    empty_files = sum(file for file in chess.BB_FILES if not file & men)
    return empty_files & (rank(color, 2) | rank(color, 3) | rank(color, 4))
