"""Making a forced ending one ply longer, by answering its last check with a check."""

from collections.abc import Iterator
from itertools import islice

import chess
from chess import BB_SQUARES, Bitboard

from chesseval.retro.budgets import overdrawn
from chesseval.retro.endings import standing
from chesseval.retro.events import Event
from chesseval.retro.position import Position
from chesseval.retro.unmoves import retract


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
                if sequel := _leave_only(reply, Position.of(after, board.turn), plies):
                    yield sequel


def _shifts(diagram: Position, men: Bitboard, squares: Bitboard) -> Iterator[Position]:
    """The diagram with one of *men* on one of *squares*. Kings stay, and pawns keep their files."""
    for origin in chess.scan_reversed(men & ~diagram.kings):
        targets = squares & ~diagram.occupied
        if diagram.pawns & BB_SQUARES[origin]:
            targets &= chess.BB_FILES[chess.square_file(origin)] & ~chess.BB_BACKRANKS
        for target in chess.scan_reversed(targets):
            shift = Event(diagram.piece_at(origin), target, origin)
            owner = diagram._replace(mover=bool(diagram.white & BB_SQUARES[origin]))
            yield retract(owner, shift)._replace(mover=diagram.mover)


def _forces(position: Position, plies: int) -> bool:
    if overdrawn(position):
        return False
    for _ in range(plies):
        choices = list(islice(standing(position), 2))
        if len(choices) != 1:
            return False
        position = retract(position, choices[0])
    return not overdrawn(position)


def _leave_only(reply: Event, diagram: Position, plies: int) -> Position | None:
    """Shift men into the way of every other last move."""
    choices = list(standing(diagram))
    while rivals := [event for event in choices if event != reply]:
        way = chess.between(rivals[0].origin, rivals[0].target) | BB_SQUARES[rivals[0].origin]
        for shifted in _shifts(diagram, diagram.occupied & ~BB_SQUARES[reply.target], way):
            left = list(standing(shifted))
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
