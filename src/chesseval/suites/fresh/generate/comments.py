"""Comments for games that have none, written from what is true on the board.

Each kind of sentence is listed in full for a move, so one that is not listed is false of it.
"""

import random
from collections.abc import Iterator

import chess

from chesseval.board import motifs
from chesseval.board.moves import describe_piece

CONSEQUENCES = 2
"""Sentences of a comment that say what its move brings about."""


def comment_on(board: chess.Board, move: chess.Move, rng: random.Random) -> tuple[str, ...]:
    """Return a sentence on the move and two on what it brings about, or none if it does less.

    They never name the move's own squares, which could be matched without seeing the board.
    """
    if board.is_castling(move) or move.promotion:
        return ()  # "It" would be two pieces.
    origin = chess.square_name(move.from_square)
    consequences = sorted(fact for fact in _consequences(board, move) if origin not in fact)
    if len(consequences) < CONSEQUENCES:
        return ()
    return (_action(board, move), *rng.sample(consequences, CONSEQUENCES))


def true_sentences(board: chess.Board, move: chess.Move) -> set[str]:
    """Return every sentence that is true of the move."""
    return {_action(board, move), *_consequences(board, move)}


def _action(board: chess.Board, move: chess.Move) -> str:
    mover = chess.piece_name(board.piece_type_at(move.from_square) or chess.PAWN)
    if not board.is_capture(move):
        return f"A {mover} moves without capturing."
    victim = board.piece_type_at(move.to_square) or chess.PAWN  # Or else en passant.
    return f"A {mover} takes a {chess.piece_name(victim)}."


def _consequences(before: chess.Board, move: chess.Move) -> Iterator[str]:
    board, square = before.copy(stack=False), move.to_square
    board.push(move)
    ours, theirs = (board.occupied_co[side] & ~board.kings for side in (before.turn, board.turn))
    if board.is_check():
        yield "The move gives check."
    for target in board.attacks(square) & theirs:
        yield f"It attacks {describe_piece(board, target)}."
    for friend in board.attacks(square) & ours:
        yield f"It defends {describe_piece(board, friend)}."
    for guard in board.attackers(before.turn, square):
        yield f"It is defended by {describe_piece(board, guard)}."
    for attacker in board.attackers(board.turn, square):
        yield f"It is attacked by {describe_piece(board, attacker)}."
    for pin in motifs.pins(board):
        if pin.attacker == square:
            yield f"It pins {describe_piece(board, pin.front)} to the king."
    for other in chess.SquareSet(ours & before.occupied_co[before.turn]):
        for target in board.attacks(other) & ~before.attacks(other) & theirs:
            yield f"The move uncovers an attack on {describe_piece(board, target)}."
