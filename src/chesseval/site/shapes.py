"""Draw a key or an answer on the board: as arrows and rings, or as a position of its own.

A drawing only illustrates: the answer's text stands beside it, and the verdict is the suite's.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

import chess

from chesseval.board.fen import FEN_PATTERN
from chesseval.board.moves import MoveError, looks_like_move, parse_move
from chesseval.core.messages import Form

Shape = dict[str, str]

MOST_SHAPES = 120

_SQUARE = re.compile(r"[a-h][1-8]")
_SQUARE_TO_SQUARE = re.compile(r"([a-h][1-8])[-x]?([a-h][1-8])")
_CHAIN = re.compile(r"[a-h][1-8](?: ?(?:-?>|-|→) ?[a-h][1-8])+")
_TOKEN = re.compile(r"[^\s,;.*`()\[\]]+")
_KINDS = "|".join(filter(None, chess.PIECE_NAMES))
_PIECE_LIST = re.compile(rf"(white|black) ({_KINDS})s?:((?:\W*[a-h][1-8])+)")


def shapes(text: str, form: Form, board: chess.Board) -> list[Shape]:
    """Return an arrow for each move or line that an answer names, and a ring for each square."""
    found = list(dict.fromkeys(_squares(text, form, board)))
    if form is Form.MOVE and len(found) > 1:  # A hedge or a whole line: no one arrow is fair.
        return []
    return [dict(zip(("from", "to"), ends, strict=False)) for ends in found[:MOST_SHAPES]]


def placement(text: str, form: Form) -> chess.BaseBoard | None:
    """Return the position that an answer describes, if it is of that kind and can be read."""
    if form is Form.FEN and (fen := FEN_PATTERN.search(text)):
        with suppress(ValueError):
            return chess.BaseBoard(fen["placement"])
    if form is Form.ARRANGEMENT and (lists := _PIECE_LIST.findall(text.lower())):
        board = chess.BaseBoard(None)
        for colour, kind, squares in lists:
            piece = chess.Piece(chess.PIECE_NAMES.index(kind), colour == "white")
            for square in _SQUARE.findall(squares):
                board.set_piece_at(chess.parse_square(square), piece)
        return board
    return None


def differences(one: chess.BaseBoard, other: chess.BaseBoard) -> list[Shape]:
    """Ring each square on which two positions differ."""
    unlike = (square for square in chess.SQUARES if one.piece_at(square) != other.piece_at(square))
    return [{"from": chess.square_name(square), "kind": "fault"} for square in unlike]


def attempted(written: str) -> list[Shape]:
    """Draw a move that cannot be played, as far as its text says where it goes."""
    squares = _SQUARE.findall(written)[-2:]
    return [dict(zip(("from", "to"), squares, strict=False), kind="fault")] if squares else []


def shapes_named_in(statement: str) -> list[Shape]:
    """Ring each square that a false statement names."""
    squares = dict.fromkeys(_SQUARE.findall(statement))
    return [{"from": square, "kind": "fault"} for square in squares]


def _squares(text: str, form: Form, board: chess.Board) -> Iterator[tuple[str, ...]]:
    match form:
        case Form.MOVE | Form.MOVES:
            moves = filter(looks_like_move, _TOKEN.findall(text))
            yield from filter(None, (_ends(token, board) for token in moves))
        case Form.SQUARES | Form.PIECES:
            yield from ((square,) for square in _SQUARE.findall(text.lower()))
        case Form.LINES | Form.BATTERIES:
            for chain in _CHAIN.findall(text.lower()):
                yield from pairwise(_SQUARE.findall(chain))
        case Form.FORKS:
            for attacker, *targets in map(_SQUARE.findall, _CHAIN.findall(text.lower())):
                yield from ((attacker, target) for target in targets)


def _ends(token: str, board: chess.Board) -> tuple[str, ...]:
    try:
        move = parse_move(token, board)
    except MoveError:
        written = _SQUARE_TO_SQUARE.search(token.lower())
        return written.groups() if written else ()
    return chess.square_name(move.from_square), chess.square_name(move.to_square)
