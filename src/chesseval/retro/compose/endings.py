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

from chesseval.retro.engine.budgets import overdrawn
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import Position, attacks
from chesseval.retro.engine.unmoves import retract, unmoves
from chesseval.retro.engine.witness import debt_of

THEMES: dict[str, Callable[[Event], bool]] = {
    "un-capture": lambda event: bool(event.captured) and not event.en_passant,
    "un-promotion": lambda event: bool(event.promotion),
    "en passant": lambda event: event.en_passant,
    "castling": lambda event: event.is_castling,
}

_PATIENCE = 1200
"""Changes tried for each forced ply, after which a new game is played."""
_MAX_FIRST_CHOICES = 12
_MAX_DEBT = 5
"""Left alone, changes drift to the edge of legality, where no game is found."""


class _Sketch(NamedTuple):
    """A diagram that is being composed, with how near it is to a task."""

    diagram: Position
    forced: int
    fork: Position
    """The position before the forced plies."""
    choices: list[Event]
    """The un-moves that stand there."""

    @property
    def score(self) -> float:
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
            rival = _draft(_vary(draft, plies, rng), theme, plies, to_beat=min(draft.score, goal))
            if rival and rival.diagram != draft.diagram and _is_plausible(rival, draft):
                draft = rival
                if draft.score >= goal:
                    idle += _PATIENCE // 4
                    yield draft.diagram


def _is_plausible(rival: _Sketch, draft: _Sketch) -> bool:
    return not overdrawn(rival.fork) and debt_of(rival.fork) <= max(_MAX_DEBT, debt_of(draft.fork))


def _play_to(theme: str, rng: random.Random) -> Position:
    """The position after a move of the theme in a random game: a check, unless it is rare."""
    rare = theme in ("castling", "en passant")
    while True:
        board, earliest = chess.Board(), rng.randrange(10, 40 if rare else 100)
        while board.ply() < earliest + 40 and (moves := list(board.legal_moves)):
            rng.shuffle(moves)
            for move in moves if board.ply() >= earliest else ():
                if THEMES[theme](Event.of(board, move)) and (rare or board.gives_check(move)):
                    board.push(move)
                    if theme == "en passant":
                        _aim_through(board, move.to_square + (8 if board.turn else -8), rng)
                    position = Position.of(board, not board.turn)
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


def _draft(diagram: Position, theme: str, plies: int, to_beat: float) -> _Sketch | None:
    """Follow the forced plies. None if the position is illegal, off its theme or scores less."""
    fork = diagram
    for forced in range(plies):
        choices = []
        for event in standing(fork):
            choices.append(event)
            if len(choices) > 1 and forced + 1 / len(choices) < to_beat:
                return None
        if not choices:
            return None
        if not forced and not any(map(THEMES[theme], choices)):
            return None
        if len(choices) > 1:
            return _Sketch(diagram, forced, fork, choices)
        fork = retract(fork, choices[0])
    return _Sketch(diagram, plies, fork, [])


def standing(position: Position, depth: int = 3) -> Iterator[Event]:
    """A quick guess at the un-moves that cannot be refuted. It looks further only after a check."""
    color = position.mover
    enemies = position.side(not color)
    officers, few_missing = enemies & ~position.pawns & ~position.kings, enemies.bit_count() > 11
    for event in unmoves(position, captures=enemies.bit_count() < 16):
        earlier = retract(position, event)
        if event.captured and few_missing and overdrawn(earlier):
            continue
        at_ease = officers and not earlier.double_step and not earlier.checkers(color)
        if at_ease or not depth or any(standing(earlier, depth - 1)):
            yield event


def _vary(draft: _Sketch, plies: int, rng: random.Random) -> Position:
    board = draft.diagram.board()
    if plies > 1 and rng.random() < 0.05:
        checks = [move for move in board.legal_moves if board.gives_check(move)]
        if checks:
            board.push(rng.choice(checks))
            return Position.of(board, not board.turn)
    for _ in range(rng.choice((1, 1, 2))):
        square = rng.choice(list(chess.scan_reversed(_telling_squares(draft, rng))))
        if not BB_SQUARES[square] & board.kings:
            _change(board, square, rng)
    return Position.of(board, draft.diagram.mover)


def _telling_squares(draft: _Sketch, rng: random.Random) -> chess.Bitboard:
    """Where a change may block an un-move, or give a check that has to be explained."""
    fork, choice = draft.fork, rng.random()
    if choice < 0.4 and 0 < len(draft.choices) < 30:
        event = rng.choice(draft.choices)
        return BB_SQUARES[event.origin] | chess.between(event.origin, event.target)
    if choice < 0.8:
        king = fork.king(rng.random() < 0.5)
        return attacks(chess.QUEEN, king, fork.occupied) | chess.BB_KNIGHT_ATTACKS[king]
    return chess.BB_ALL


def _change(board: chess.Board, square: chess.Square, rng: random.Random) -> None:
    """Put a new man on *square*, shift one there, or take one off."""
    edge = bool(BB_SQUARES[square] & chess.BB_BACKRANKS)
    origin = rng.choice(list(chess.scan_reversed(board.occupied & ~(board.pawns if edge else 0))))
    choice = rng.random()
    if choice < 0.25:
        board.set_piece_at(square, chess.Piece(rng.randrange(PAWN + edge, KING), choice < 0.125))
    elif choice < 0.85:
        board.set_piece_at(square, board.remove_piece_at(origin))
    elif board.piece_type_at(origin) != KING:
        board.remove_piece_at(origin)
