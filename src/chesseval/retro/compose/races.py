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

from chesseval.retro.compose.chance import in_either_colour, one_of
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
_LONGEST_PLAIN_RACE = 8
_TRIES = 100
"""Moves of White's that are tried from one cage."""
_GLANCE = Limits(depth=2, nodes=400)


def races(theme: str, plies: int, rng: random.Random, deadline: float) -> Iterator[Position]:
    """Positions whose last *plies* seem forced by a race, until the *deadline* in CPU time."""
    while process_time() < deadline:
        # The rook's capture at home and its last move are forced too, but no pawn's victim is.
        at_home = theme == CAGE_RELEASE and (plies > _LONGEST_PLAIN_RACE or rng.random() < 0.3)
        ahead = plies - 2 * at_home
        cage = _cage(theme, ahead // 2, rng, at_home=at_home)
        if cage and _has_one_release(cage, theme):
            race = _played_on(cage, ahead, rng, iter(range(_TRIES)))
            if race:
                yield in_either_colour(race, rng)


def _cage(theme: str, tempi: int, rng: random.Random, *, at_home: bool) -> Position | None:
    """A position in which White has just made a capture, and no other can be undone in time."""
    wing = rng.choice((0, 7))
    hole, corner = chess.square(wing, 6), chess.BB_CORNERS & chess.BB_RANK_8 & ~chess.BB_FILES[wing]
    cage = START.only(~(START.black & (START.knights | START.rooks)))._replace(mover=WHITE)
    cage = _moved(cage, hole, hole - 8)
    # No rook gets out past that pawn, so one of White's fetches it. From the same file it has gone
    # round Black's, which then has two tempi more.
    away = 0 if tempi > 3 else rng.randint(0, _CAPTURES)
    cage = cage.only(~BB_SQUARES[chess.square(abs(wing - away), 1)])
    for _ in range(_CAPTURES - (away or 2)):
        # Only the king is slow enough on his way home, and his door is the f-pawn's.
        doors = cage.home_pawns & cage.white
        home = one_of(doors & chess.BB_F2 if tempi > 3 else doors, rng)
        cage = _moved(cage, home, one_of(chess.BB_PAWN_ATTACKS[WHITE][home], rng))
    promoted = KNIGHT if tempi > 3 else rng.choice((KNIGHT, ROOK, QUEEN))
    is_fetching = theme == CAGE_RELEASE and not at_home
    cage = cage.with_man(*((PAWN, WHITE, hole) if is_fetching else (promoted, WHITE, hole + 8)))
    for square in chess.scan_reversed(cage.home_pawns & cage.white):
        cage = _moved(cage, square, square + rng.choice((8, 16))) if rng.random() < 0.1 else cage
    shelter = corner | sideways(corner)
    # In a long race, Black's pawn needs the whole of its file.
    room = chess.BB_ALL & ~(chess.BB_FILES[wing] & ~chess.BB_RANK_1 if tempi > 3 else 0)
    walker = one_of(cage.men(KNIGHT, WHITE) & chess.BB_RANK_1, rng) if at_home else None
    # The other officers go far from wherever they could release Black.
    officers = list(chess.SquareSet(cage.white & ~cage.pawns))
    for square in rng.sample(officers, len(officers)):
        piece = cage.piece_at(square)
        goals = {shelter: tempi + 1} if piece == KNIGHT else {}
        goals |= {BB_SQUARES[hole + 8]: tempi} if piece == promoted and not is_fetching else {}
        chance = 0.25 if piece != KING else 1 if tempi > 3 else 0.8
        if square == walker:
            cage = _moved(cage, square, one_of(shelter, rng))
        elif goals or rng.random() < chance:
            cage = _sent_away(
                cage, square, goals or {START.men(piece, WHITE): tempi + 1}, room, rng
            )
    return None if cage.checkers(WHITE) or cage.checkers(BLACK) else cage


def _sent_away(
    cage: Position, square: Square, goals: dict[Bitboard, int], room: Bitboard, rng: random.Random
) -> Position:
    """The position with a man so many moves from each of its goals, or as nearly as can be."""
    piece = cage.piece_at(square)
    walls = cage.pawns | cage.black | steps(piece, WHITE, cage.men(KING, BLACK))
    routes = {goal: distances(piece, goal, walls & ~goal) for goal in goals}
    spare = {
        place: min(0, *(routes[goal][place] % NEVER - moves for goal, moves in goals.items()))
        for place in chess.SquareSet(~cage.occupied & room | BB_SQUARES[square])
    }
    best = max(spare.values())
    return _moved(cage, square, rng.choice([place for place in spare if spare[place] == best]))


def _has_one_release(cage: Position, theme: str) -> bool:
    """Whether Black has no move, and just one of White's un-moves, of the theme, gives it any."""
    if overdrawn(cage) or _has_move(cage._replace(mover=BLACK)):
        return False
    targets = {event.target for event in unmoves(cage) if _has_move(retract(cage, event))}
    return len(targets) == 1 and (targets.pop() < chess.A4) == (theme == CLOSING_DOOR)


def _has_move(position: Position) -> bool:
    earlier = (retract(position, event) for event in unmoves(position, captures=False))
    return any(not overdrawn(each) for each in earlier) and not overdrawn(position)


def _played_on(
    position: Position, plies: int, rng: random.Random, tries: Iterator[int]
) -> Position | None:
    """The position after so many more moves, each of which is the only one that can be last."""
    if not plies:
        return position
    board = position.board()
    moves = [move for move in board.legal_moves if not board.is_capture(move)]
    for move in rng.sample(moves, len(moves)):
        played, after = Event.of(board, move), board.copy(stack=False)
        after.push(move)
        later = Position.of(after, board.turn)
        if not is_short_of_moves(later, BLACK, 0):
            continue
        # If White could afford to lose a tempo, any of its moves might have been last.
        if board.turn == WHITE and (
            next(tries, None) is None or not flaw(later._replace(mover=BLACK))
        ):
            continue
        search, others = Search(_GLANCE), (e for e in unmoves(later) if e != played)
        is_forced = all(search.refute(retract(later, other)) is not None for other in others)
        if is_forced and (race := _played_on(later, plies - 1, rng, tries)):
            return race
    return None


def _moved(position: Position, origin: Square, target: Square) -> Position:
    """The position with a man on another square, if that is empty."""
    if position.occupied & BB_SQUARES[target]:
        return position
    piece, color = position.piece_at(origin), bool(position.white & BB_SQUARES[origin])
    return position.only(~BB_SQUARES[origin]).with_man(piece, color, target)
