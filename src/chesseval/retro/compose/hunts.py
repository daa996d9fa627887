"""Composing king hunts: long endings in which one side checks at every move.

White has all sixteen men, so the black king can take back no capture. A hunt sets out from one of a
few schemes. Its men are shifted at random, and a change is kept if it forces no less than before,
or now and then if it does.
"""

import math
import random
from collections.abc import Iterator
from time import process_time
from typing import NamedTuple

import chess
from chess import BB_RANK_7, BB_SQUARES, BLACK, KING, PAWN, WHITE, Bitboard, Square

from chesseval.retro.compose.chance import in_either_colour, random_square
from chesseval.retro.engine.budgets import overdrawn
from chesseval.retro.engine.events import Event
from chesseval.retro.engine.position import OFFICERS, Position, attacks
from chesseval.retro.engine.unmoves import retract, unmoves
from chesseval.retro.engine.witness import debt_of

RUN_OF_CHECKS = "run of checks"
"""No pawn promotes."""
UN_PROMOTIONS = "un-promotions"
"""Two pawns or more do."""

_SCHEMES = {
    RUN_OF_CHECKS: (
        "1NBQ4/kPppP3/N1RB4/P1P5/6P1/P3K3/1R5P/5B2 w",
        "1K2N3/1PNkPpp1/2PB1P2/1P1P1R1P/4Q3/1R3B2/8/3N4 b",
    ),
    UN_PROMOTIONS: (
        "2BBN2B/pP1k1NPR/3NN3/1K1Q3P/6B1/3R4/8/4R3 b",
        "1B2NBB1/ppPP1k1Q/1P2NN2/1P2R3/P1BK4/6R1/8/8 b",
        "5NQ1/1PpPBk1Q/5NN1/2P1P1B1/4P3/2RR1B2/4K3/8 b",
    ),
}
"""Found by the same search from random diagrams, which takes too long to do for each task."""
_TEMPERATURE = 0.2
"""A change that loses this much of a ply is kept one time in e."""
_CHANGES = 1500
"""How many changes are tried from one scheme."""
_MOST_RIVALS = 12
_LONGEST_LINE = 30
"""More forced plies than this go round in a circle."""
_DEBT_PENALTY = 0.03
"""What a pawn's capture costs, in plies. With many of them, no whole game is found."""


class _Hunt(NamedTuple):
    """A diagram, with the plies that it seems to force, newest first."""

    diagram: Position
    forced: tuple[Event, ...]
    fork: Position
    rivals: tuple[Event, ...]
    """The un-moves that stand at the fork."""
    score: float


def hunts(theme: str, plies: int, rng: random.Random, deadline: float) -> Iterator[Position]:
    """Positions whose last *plies* seem forced, until the *deadline* in CPU time."""
    while process_time() < deadline:
        hunt = _follow(_scheme(theme, rng), theme, -math.inf)
        if hunt is None:
            continue
        for _ in range(_CHANGES):
            diagram, least = _varied(hunt, rng), hunt.score - rng.expovariate(1 / _TEMPERATURE)
            hunt = _follow(diagram, theme, least) or hunt
        promotions = sum(bool(event.promotion) for event in hunt.forced[:plies])
        if len(hunt.forced) >= plies and (promotions > 1 or theme == RUN_OF_CHECKS):
            yield in_either_colour(hunt.diagram, rng)


def _scheme(theme: str, rng: random.Random) -> Position:
    """One of the theme's schemes, perhaps reflected, and perhaps a file further along."""
    board = chess.Board(rng.choice(_SCHEMES[theme]))
    if rng.random() < 0.5:
        board.apply_transform(chess.flip_horizontal)
    shifted = board.transform(rng.choice((chess.shift_left, chess.shift_right)))
    if shifted.occupied.bit_count() == board.occupied.bit_count() and rng.random() < 0.5:
        board = shifted
    return Position.after_move(board)


def _follow(diagram: Position, theme: str, least: float) -> _Hunt | None:
    """Take back what is forced. None if nothing can be, or the score is below *least*."""
    fork, forced, score = diagram, tuple[Event, ...](), 0.0
    while True:
        rivals: list[Event] = []
        for event in _possible(fork, depth=3):
            rivals.append(event)
            if len(rivals) > _MOST_RIVALS or (len(rivals) > 1 and score + 1 < least):
                break
        if not rivals or len(forced) > _LONGEST_LINE:
            return None
        event = rivals[0]
        if len(rivals) > 1 or event.captured or (event.promotion and theme == RUN_OF_CHECKS):
            break
        fork, forced = retract(fork, event), (*forced, event)
        score += 2 if event.promotion else 1
    score += 1 - math.log(len(rivals) + 1) / math.log(_MOST_RIVALS + 2)
    if score < least or overdrawn(fork):
        return None
    score -= _DEBT_PENALTY * debt_of(fork)
    return _Hunt(diagram, forced, fork, tuple(rivals), score) if score >= least else None


def _possible(position: Position, depth: int) -> Iterator[Event]:
    """The un-moves that leave Black a past. A knight stands for any victim."""
    for event in unmoves(position, captures=position.mover == WHITE):
        if event.captured == chess.KNIGHT or not depth:
            yield event
        elif not event.captured:
            earlier = retract(position, event)
            has_free_moves = earlier.mover == WHITE and not earlier.checkers(BLACK)
            if has_free_moves or any(_possible(earlier, depth - 1)):
                yield event


def _varied(hunt: _Hunt, rng: random.Random) -> Position:
    """The hunt's diagram with one or two random changes, or now and then with a move played."""
    diagram = hunt.diagram
    if rng.random() < 0.05:
        board = diagram.board()
        if moves := list(board.generate_legal_moves(board.pawns | board.kings, ~board.occupied)):
            board.push(rng.choice(moves))
            return Position.after_move(board)
    for _ in range(rng.choice((1, 1, 2))):
        if squares := _squares_to_change(hunt, rng) & ~diagram.kings:
            diagram = _changed_on(diagram, random_square(squares, rng), rng)
    return diagram


def _squares_to_change(hunt: _Hunt, rng: random.Random) -> Bitboard:
    """Where a man may block a rival un-move, or bear on the black king."""
    choice, fork = rng.random(), hunt.fork
    near = random_square(chess.BB_KING_ATTACKS[fork.king(BLACK)] | fork.men(KING, BLACK), rng)
    if choice < 0.35:
        return rng.choice(hunt.rivals).path
    if choice < 0.6:
        return chess.BB_KING_ATTACKS[near] | chess.BB_KNIGHT_ATTACKS[near]
    return attacks(chess.QUEEN, near, fork.occupied) if choice < 0.8 else chess.BB_ALL


def _changed_on(diagram: Position, square: Square, rng: random.Random) -> Position:
    """The diagram with a white man on a square, of another kind perhaps, or with a black pawn."""
    mask = BB_SQUARES[square]
    # Only at home has a black pawn no move to take back.
    if mask & BB_RANK_7 & ~diagram.white and rng.random() < 0.3:
        if mask & diagram.black:
            return diagram.only(~mask)
        return diagram.with_man(PAWN, BLACK, square)
    origin = square if mask & diagram.white else random_square(diagram.white, rng)
    piece = diagram.piece_at(origin)
    if piece != KING and (origin == square or rng.random() < 0.3):
        piece = rng.choice((PAWN, PAWN, PAWN, *OFFICERS))
    if piece == PAWN and mask & chess.BB_BACKRANKS:
        return diagram
    return diagram.only(~BB_SQUARES[origin] & ~mask).with_man(piece, WHITE, square)
