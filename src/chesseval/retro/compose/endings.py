"""Composing positions with few possible last moves.

A random game is played forward to a move of the wanted kind. Then men are shifted, added and taken
off, and a change is kept if it leaves no more ways back than before. This only proposes: nothing is
a task until it has been certified.
"""

import random
from collections.abc import Callable, Iterator
from time import process_time
from typing import NamedTuple

import chess
from chess import BB_SQUARES, KING, PAWN

from chesseval.retro.compose.chance import random_square
from chesseval.retro.engine.budgets import overdrawn
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import OFFICERS, Position, attacks
from chesseval.retro.engine.unmoves import retract, unmoves
from chesseval.retro.engine.witness import debt_of

UN_CAPTURE = "un-capture"
UN_PROMOTION = "un-promotion"
EN_PASSANT = "en passant"
CASTLING = "castling"

THEMES: dict[str, Callable[[Event], bool]] = {
    UN_CAPTURE: lambda event: bool(event.captured) and not event.en_passant,
    UN_PROMOTION: lambda event: bool(event.promotion),
    EN_PASSANT: lambda event: event.en_passant,
    CASTLING: lambda event: event.is_castling,
}
"""For each theme, whether an event shows it."""

_PATIENCE = 1200
"""Changes tried for each forced ply, after which a new game is played."""
_MAX_FIRST_CHOICES = 12
"""The most un-moves in a position from which composing may set out."""
_MAX_DEBT = 5
"""Without a limit on debt, changes drift to the edge of legality, where no game is found."""
_FEW_MISSING = 4
"""If a side has lost more men, the budgets seldom forbid an un-capture, and are not asked."""


class _Draft(NamedTuple):
    """A diagram that is being composed, with how near it is to a task."""

    diagram: Position
    forced: int
    fork: Position
    """The position before the forced plies."""
    choices: list[Event]
    """The un-moves that stand there."""

    @property
    def score(self) -> float:
        """The forced plies, plus a fraction that grows as the choices at the fork get fewer."""
        return self.forced + 1 / len(self.choices) if self.choices else self.forced


def proposals(
    theme: str, plies: int, endings: int, rng: random.Random, deadline: float
) -> Iterator[Position]:
    """Until the *deadline*, positions that seem to have *plies* forced or so few *endings*."""
    goal = plies if endings == 1 else 1 / endings
    while process_time() < deadline:
        draft, idle = _draft(_play_to(theme, rng), theme, plies, to_beat=0), 0
        while draft and idle < _PATIENCE * (draft.forced + 1):
            idle += 1
            rival = _draft(_varied(draft, plies, rng), theme, plies, to_beat=min(draft.score, goal))
            if rival and rival.diagram != draft.diagram and _is_plausible(rival, draft):
                draft = rival
                if draft.score >= goal:
                    idle += _PATIENCE // 4
                    yield draft.diagram


def _is_plausible(rival: _Draft, draft: _Draft) -> bool:
    return not overdrawn(rival.fork) and debt_of(rival.fork) <= max(_MAX_DEBT, debt_of(draft.fork))


def _play_to(theme: str, rng: random.Random) -> Position:
    """The position after a move of the theme in a random game: a check, unless it is rare."""
    rare = theme in (CASTLING, EN_PASSANT)
    while True:
        board, earliest = chess.Board(), rng.randrange(10, 40 if rare else 100)
        while board.ply() < earliest + 40 and (moves := list(board.legal_moves)):
            rng.shuffle(moves)
            for move in moves if board.ply() >= earliest else ():
                if THEMES[theme](Event.of(board, move)) and (rare or board.gives_check(move)):
                    board.push(move)
                    if theme == EN_PASSANT:
                        _aim_through(board, move.to_square + (8 if board.turn else -8), rng)
                    position = Position.after_move(board)
                    if rare or sum(1 for _ in unmoves(position)) <= _MAX_FIRST_CHOICES:
                        return position
                    board.pop()
            board.push(moves[0])


def _aim_through(board: chess.Board, square: chess.Square, rng: random.Random) -> None:
    """Set up a check through the square of a pawn taken en passant: nothing else discovers it."""
    ends = chess.SquareSet(attacks(chess.BISHOP, square, board.occupied) & ~board.occupied)
    pairs = [(a, b) for a in ends for b in ends if chess.between(a, b) & BB_SQUARES[square]]
    if pairs:
        king, checker = rng.choice(pairs)
        board.remove_piece_at(chess.lsb(board.pieces_mask(KING, board.turn)))
        board.set_piece_at(king, chess.Piece(KING, board.turn))
        board.set_piece_at(checker, chess.Piece(chess.BISHOP, not board.turn))


def _draft(diagram: Position, theme: str, plies: int, to_beat: float) -> _Draft | None:
    """Follow the forced plies. None if the position is illegal, off its theme or scores less."""
    fork = diagram
    for forced in range(plies):
        choices = []
        for event in likely_unmoves(fork):
            choices.append(event)
            if len(choices) > 1 and forced + 1 / len(choices) < to_beat:
                return None
        if not choices:
            return None
        if not forced and not any(map(THEMES[theme], choices)):
            return None
        if len(choices) > 1:
            return _Draft(diagram, forced, fork, choices)
        fork = retract(fork, choices[0])
    return _Draft(diagram, plies, fork, [])


def likely_unmoves(position: Position, depth: int = 3) -> Iterator[Event]:
    """A quick guess at the un-moves that cannot be refuted. It looks further only after a check."""
    color = position.mover
    officers = position.side(not color) & ~position.pawns & ~position.kings
    missing = position.missing(not color)
    for event in unmoves(position, captures=missing > 0):
        earlier = retract(position, event)
        if event.captured and missing <= _FEW_MISSING and overdrawn(earlier):
            continue
        has_free_moves = officers and not earlier.double_step and not earlier.checkers(color)
        if has_free_moves or not depth or any(likely_unmoves(earlier, depth - 1)):
            yield event


def _varied(draft: _Draft, plies: int, rng: random.Random) -> Position:
    """The draft's diagram with one or two random changes, or now and then with a check played."""
    board = draft.diagram.board()
    if plies > 1 and rng.random() < 0.05:
        checks = [move for move in board.legal_moves if board.gives_check(move)]
        if checks:
            board.push(rng.choice(checks))
            return Position.after_move(board)
    for _ in range(rng.choice((1, 1, 2))):
        square = random_square(_squares_to_change(draft, rng), rng)
        if not BB_SQUARES[square] & board.kings:
            _change(board, square, rng)
    return Position.of(board, draft.diagram.mover)


def _squares_to_change(draft: _Draft, rng: random.Random) -> chess.Bitboard:
    """Where a change may block an un-move, or give a check that has to be explained."""
    fork, choice = draft.fork, rng.random()
    if choice < 0.4 and 0 < len(draft.choices) < 30:
        return rng.choice(draft.choices).path
    if choice < 0.8:
        king = fork.king(rng.random() < 0.5)
        return attacks(chess.QUEEN, king, fork.occupied) | chess.BB_KNIGHT_ATTACKS[king]
    return chess.BB_ALL


def _change(board: chess.Board, square: chess.Square, rng: random.Random) -> None:
    """Put a new man on *square*, shift one there, or take one off."""
    is_back_rank = BB_SQUARES[square] & chess.BB_BACKRANKS
    origin = random_square(board.occupied & ~board.pawns if is_back_rank else board.occupied, rng)
    choice = rng.random()
    if choice < 0.25:
        piece = rng.choice(OFFICERS if is_back_rank else (PAWN, *OFFICERS))
        board.set_piece_at(square, chess.Piece(piece, color=choice < 0.125))
    elif choice < 0.85:
        board.set_piece_at(square, board.remove_piece_at(origin))
    elif board.piece_type_at(origin) != KING:
        board.remove_piece_at(origin)
