"""Tactical motifs by their geometry, and what one piece can legally do.

Motifs that stand on the board count for both sides.
"""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import chess

from chesseval.board.moves import board_after

VALUES = {
    chess.PAWN: 1,
    chess.KNIGHT: 3,
    chess.BISHOP: 3,
    chess.ROOK: 5,
    chess.QUEEN: 9,
    chess.KING: 100,
}

_Step = tuple[int, int]
_STRAIGHT = ((0, 1), (1, 0), (0, -1), (-1, 0))
_DIAGONAL = ((1, 1), (1, -1), (-1, -1), (-1, 1))
_STEPS: dict[chess.PieceType, tuple[_Step, ...]] = {
    chess.BISHOP: _DIAGONAL,
    chess.ROOK: _STRAIGHT,
    chess.QUEEN: _STRAIGHT + _DIAGONAL,
}


class Alignment(NamedTuple):
    """A bishop, rook or queen, and the first two pieces on one of its lines, both enemies."""

    attacker: chess.Square
    front: chess.Square
    back: chess.Square


class Fork(NamedTuple):
    """A piece, and the two or more enemies that it attacks."""

    attacker: chess.Square
    targets: chess.SquareSet


def pins(board: chess.BaseBoard) -> list[Alignment]:
    """Return the absolute pins: those with the king behind."""
    return [line for line in _alignments(board) if board.piece_type_at(line.back) == chess.KING]


def skewers(board: chess.BaseBoard) -> list[Alignment]:
    """Return the lines whose front piece is worth more than the one behind, defended or not."""
    lines = _alignments(board)
    return [line for line in lines if value_at(board, line.front) > value_at(board, line.back)]


def forks(board: chess.BaseBoard) -> list[Fork]:
    """Return each piece that attacks two or more enemies, pawns and king included."""
    attacks = (
        Fork(square, board.attacks(square) & board.occupied_co[not piece.color])
        for square, piece in sorted(board.piece_map().items())
    )
    return [fork for fork in attacks if len(fork.targets) > 1]


def batteries(board: chess.BaseBoard) -> list[tuple[chess.Square, ...]]:
    """Return each longest row of one side's pieces that all move along the line they share."""
    rows: dict[tuple[chess.Square, _Step], tuple[chess.Square, ...]] = {}
    # In file order, every row is met at its first piece and grows towards h8 or h1.
    for square, step in _sliders(board):
        if step < (0, 0):
            continue
        row = rows.pop((square, step), (square,))
        ahead = next(_occupied(board, square, step), None)
        if (
            ahead is not None
            and step in _steps(board, ahead)
            and board.color_at(ahead) == board.color_at(square)
        ):
            rows[ahead, step] = (*row, ahead)
        elif len(row) > 1:
            rows[square, step] = row
    return sorted(rows.values())


def discovered_checks(board: chess.Board) -> list[chess.Move]:
    """Return the legal moves after which a piece that did not move gives check."""
    ours = board.occupied_co[board.turn]
    return [move for move in _unmasking_moves(board) if board_after(board, move).checkers() & ours]


def double_checks(board: chess.Board) -> list[chess.Move]:
    """Return the legal moves after which two pieces give check."""
    return [
        move for move in _unmasking_moves(board) if len(board_after(board, move).checkers()) > 1
    ]


def value_at(board: chess.BaseBoard, square: chess.Square) -> int:
    """Return the worth in pawns of the piece on a square, or 0 if it is empty."""
    return VALUES.get(board.piece_type_at(square) or 0, 0)


def pawns_in_the_way(board: chess.BaseBoard, pawn: chess.Square) -> list[chess.Square]:
    """Return the enemy pawns that could stop a pawn. With none, it is passed."""
    side, file, rank = board.color_at(pawn), chess.square_file(pawn), chess.square_rank(pawn)
    forward = 1 if side == chess.WHITE else -1
    near = (
        at for at in board.pieces(chess.PAWN, not side) if abs(chess.square_file(at) - file) <= 1
    )
    return [at for at in near if forward * (chess.square_rank(at) - rank) > 0]


def neighbouring_pawns(board: chess.BaseBoard, pawn: chess.Square) -> list[chess.Square]:
    """Return a pawn's fellows on the files beside it. With none, it is isolated."""
    own = board.pieces(chess.PAWN, bool(board.color_at(pawn)))
    return [at for at in own if abs(chess.square_file(at) - chess.square_file(pawn)) == 1]


def captures(board: chess.Board, square: chess.Square) -> chess.SquareSet:
    """Return the squares of the enemy pieces that the piece may take by moving there."""
    return _reach(board, square) & board.occupied & ~board.kings


def controls(board: chess.Board, square: chess.Square) -> chess.SquareSet:
    """Return the empty squares that the piece may move to."""
    return _reach(board, square) & ~board.occupied


def protects(board: chess.Board, square: chess.Square) -> chess.SquareSet:
    """Return the squares of its own side's pieces, bar the king, on which it may recapture."""
    side = _owner(board, square)
    friends = board.attacks(square) & board.occupied_co[side] & ~board.kings
    return chess.SquareSet(friend for friend in friends if _recaptures(board, square, friend))


def _unmasking_moves(board: chess.Board) -> Iterator[chess.Move]:
    """Yield the legal moves that might open a line to the enemy king. Most positions have none."""
    origins = chess.BB_EMPTY if board.ep_square is None else board.pawns
    sliders = (board.bishops | board.rooks | board.queens) & board.occupied_co[board.turn]
    for king in board.pieces(chess.KING, not board.turn):
        for slider in chess.SquareSet(sliders):
            origins |= chess.between(king, slider)
    return board.generate_legal_moves(origins)


def _alignments(board: chess.BaseBoard) -> Iterator[Alignment]:
    for square, step in _sliders(board):
        met = list(islice(_occupied(board, square, step), 2))
        if len(met) == 2 and all(board.color_at(at) != board.color_at(square) for at in met):
            yield Alignment(square, *met)


def _sliders(board: chess.BaseBoard) -> Iterator[tuple[chess.Square, _Step]]:
    """Yield each bishop, rook and queen with each of its directions, in file order."""
    squares = chess.SquareSet(board.bishops | board.rooks | board.queens)
    for square in sorted(squares, key=chess.square_name):
        for step in _steps(board, square):
            yield square, step


def _steps(board: chess.BaseBoard, square: chess.Square) -> tuple[_Step, ...]:
    return _STEPS.get(board.piece_type_at(square) or 0, ())


def _occupied(board: chess.BaseBoard, origin: chess.Square, step: _Step) -> Iterator[chess.Square]:
    """Yield the occupied squares in one direction, nearest first."""
    file, rank = chess.square_file(origin) + step[0], chess.square_rank(origin) + step[1]
    while 0 <= file < 8 and 0 <= rank < 8:
        square = chess.square(file, rank)
        if board.piece_type_at(square):
            yield square
        file, rank = file + step[0], rank + step[1]


def _recaptures(board: chess.Board, square: chess.Square, friend: chess.Square) -> bool:
    taken = board.copy(stack=False)
    taken.set_piece_at(friend, chess.Piece(chess.PAWN, not _owner(board, square)))
    return friend in _reach(taken, square)


def _reach(board: chess.Board, square: chess.Square) -> chess.SquareSet:
    """Return the squares to which a piece could legally move, were it its side's turn."""
    board = board.copy(stack=False)
    if board.turn != _owner(board, square):
        board.push(chess.Move.null())
    moves = board.generate_legal_moves(chess.BB_SQUARES[square])
    return chess.SquareSet(move.to_square for move in moves)


def _owner(board: chess.Board, square: chess.Square) -> chess.Color:
    return square in chess.SquareSet(board.occupied_co[chess.WHITE])
