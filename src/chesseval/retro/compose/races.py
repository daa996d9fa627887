"""Composing races: one side has only a pawn's tempi, and the other must release it in time.

Black's knights and a rook have been captured by pawns, the other rook at home, and the rest of
Black's officers cannot move. One of those captures has just been made, and the others take long to
undo. Then play goes on: Black's pawn steps forward, and White makes a move that must be taken back
before the capture. Each move is kept only if no other can have been last.
"""

import random
from collections.abc import Iterator
from time import process_time

import chess
from chess import BB_SQUARES, BLACK, KING, KNIGHT, PAWN, QUEEN, ROOK, WHITE, Bitboard, Square

from chesseval.retro.compose.chance import in_either_colour, random_square
from chesseval.retro.engine.budgets import overdrawn
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import START, Position
from chesseval.retro.engine.routes import NEVER, distances, sideways, steps
from chesseval.retro.engine.search import Limits, Search, flaw
from chesseval.retro.engine.tempo import is_short_of_moves
from chesseval.retro.engine.unmoves import retract, unmoves

CAGE_RELEASE = "cage release"
"""A man goes back to un-promote, or to un-capture the rook at home."""
CLOSING_DOOR = "closing door"
"""A man must get home before a pawn un-captures, and so shuts it out."""

_CAPTURES = 3
"""Those that White's pawns have made: of two knights and a rook."""
_MOST_TEMPI_OF_SHORT_RACE = 3
_LONGEST_PLAIN_RACE = 8
_TRIES = 100
"""Moves of White's that are tried from one cage."""
_SHALLOW = Limits(depth=2, nodes=400)


def races(theme: str, plies: int, rng: random.Random, deadline: float) -> Iterator[Position]:
    """Positions whose last *plies* seem forced by a race, until the *deadline* in CPU time."""
    while process_time() < deadline:
        # The rook's capture at home and its last move are forced too, but no pawn's victim is.
        at_home = theme == CAGE_RELEASE and (plies > _LONGEST_PLAIN_RACE or rng.random() < 0.3)
        ahead = plies - 2 if at_home else plies
        cage = _cage(theme, ahead // 2, rng, at_home=at_home)
        if cage and _has_one_release(cage, theme):
            race = _played_on(cage, ahead, rng, iter(range(_TRIES)))
            if race:
                yield in_either_colour(race, rng)


def _cage(theme: str, tempi: int, rng: random.Random, *, at_home: bool) -> Position | None:
    """A position in which White has just made a capture, and no other can be undone in time."""
    is_long = tempi > _MOST_TEMPI_OF_SHORT_RACE
    wing = rng.choice((0, 7))
    cage = _after_pawn_captures(wing, rng, is_long=is_long)
    promoted = KNIGHT if is_long else rng.choice((KNIGHT, ROOK, QUEEN))
    seventh, eighth = chess.square(wing, 6), chess.square(wing, 7)
    is_fetching = theme == CAGE_RELEASE and not at_home
    if is_fetching:
        cage = cage.with_man(PAWN, WHITE, seventh)
    else:
        cage = cage.with_man(promoted, WHITE, eighth)
    for square in chess.scan_reversed(cage.home_pawns & cage.white):
        if rng.random() < 0.1:
            cage = _moved(cage, square, square + rng.choice((8, 16)))
    other_corner = BB_SQUARES[chess.square(7 - wing, 7)]
    shelter = other_corner | sideways(other_corner)
    # In a long race, Black's pawn needs the whole of its file.
    reserved = chess.BB_FILES[wing] & ~chess.BB_RANK_1 if is_long else 0
    room = chess.BB_ALL & ~reserved
    captor = random_square(cage.men(KNIGHT, WHITE) & chess.BB_RANK_1, rng) if at_home else None
    king_chance = 1 if is_long else 0.8
    # The other officers go far from wherever they could release Black.
    officers = list(chess.SquareSet(cage.white & ~cage.pawns))
    for square in rng.sample(officers, len(officers)):
        if square == captor:
            cage = _moved(cage, square, random_square(shelter, rng))
            continue
        piece, goals = cage.piece_at(square), {}
        if piece == KNIGHT:
            goals[shelter] = tempi + 1
        if piece == promoted and not is_fetching:
            goals[BB_SQUARES[eighth]] = tempi
        if not goals and rng.random() < (king_chance if piece == KING else 0.25):
            goals[START.men(piece, WHITE)] = tempi + 1
        if goals:
            cage = _sent_away(cage, square, goals, room, rng)
    return None if cage.checkers(WHITE) or cage.checkers(BLACK) else cage


def _after_pawn_captures(wing: int, rng: random.Random, *, is_long: bool) -> Position:
    """The start, less Black's knights and rooks, and with the pawns that have captured them.

    Black's pawn on the file *wing* has made one step. No rook gets out past it, so one of White's
    pawns goes to fetch the rook. That pawn is left off the board.
    """
    cage = START.only(~(START.black & (START.knights | START.rooks)))._replace(mover=WHITE)
    cage = _moved(cage, chess.square(wing, 6), chess.square(wing, 5))
    # From the same file, White's pawn has gone round Black's, which then has two tempi more.
    files_away = 0 if is_long else rng.randint(0, _CAPTURES)
    cage = cage.only(~BB_SQUARES[chess.square(abs(wing - files_away), 1)])
    for _ in range(_CAPTURES - (files_away or 2)):
        # Only the king is slow enough on his way home, and his door is the f-pawn's.
        doors = cage.home_pawns & cage.white
        home = random_square(doors & chess.BB_F2 if is_long else doors, rng)
        cage = _moved(cage, home, random_square(chess.BB_PAWN_ATTACKS[WHITE][home], rng))
    return cage


def _sent_away(
    cage: Position, square: Square, goals: dict[Bitboard, int], room: Bitboard, rng: random.Random
) -> Position:
    """The position with a man so many moves from each of its goals, or as nearly as can be."""
    piece = cage.piece_at(square)
    walls = cage.pawns | cage.black | steps(piece, WHITE, cage.men(KING, BLACK))
    routes = {goal: distances(piece, goal, walls & ~goal) for goal in goals}

    def shortfall(place: Square) -> int:
        worst = 0
        for goal, moves in goals.items():
            distance = routes[goal][place]
            # A man cannot have got to a square that is cut off from its goal.
            worst = max(worst, moves if distance == NEVER else moves - distance)
        return worst

    places = chess.SquareSet(~cage.occupied & room | BB_SQUARES[square])
    shortfalls = {place: shortfall(place) for place in places}
    least = min(shortfalls.values())
    best = [place for place in shortfalls if shortfalls[place] == least]
    return _moved(cage, square, rng.choice(best))


def _has_one_release(cage: Position, theme: str) -> bool:
    """Whether Black has no move, and just one of White's un-moves, of the theme, gives it any."""
    if overdrawn(cage) or _has_move(cage._replace(mover=BLACK)):
        return False
    targets = {event.target for event in unmoves(cage) if _has_move(retract(cage, event))}
    if len(targets) != 1:
        return False
    is_near_home = targets.pop() < chess.A4
    return is_near_home if theme == CLOSING_DOOR else not is_near_home


def _has_move(position: Position) -> bool:
    """Whether the mover has a quiet un-move, with the budgets holding before and after it."""
    earlier = (retract(position, event) for event in unmoves(position, captures=False))
    return any(not overdrawn(each) for each in earlier) and not overdrawn(position)


def _played_on(
    position: Position, plies: int, rng: random.Random, tries: Iterator[int]
) -> Position | None:
    """The position after so many more moves, each of which is the only one that can be last.

    Each of White's moves that is tried uses up one of *tries*, which all the calls share.
    """
    if not plies:
        return position
    board = position.board()
    moves = [move for move in board.legal_moves if not board.is_capture(move)]
    for move in rng.sample(moves, len(moves)):
        played, after = Event.of(board, move), board.copy(stack=False)
        after.push(move)
        later = Position.after_move(after)
        if not is_short_of_moves(later, BLACK, 0):
            continue
        # If White could afford to lose a tempo, any of its moves might have been last.
        if board.turn == WHITE and (
            next(tries, None) is None or not flaw(later._replace(mover=BLACK))
        ):
            continue
        search, others = Search(_SHALLOW), (event for event in unmoves(later) if event != played)
        is_forced = all(search.refute(retract(later, other)) is not None for other in others)
        if is_forced and (race := _played_on(later, plies - 1, rng, tries)):
            return race
    return None


def _moved(position: Position, origin: Square, target: Square) -> Position:
    """The position with a man on another square, if that is empty."""
    return position if position.occupied & BB_SQUARES[target] else position.shifted(origin, target)
