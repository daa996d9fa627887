"""Events: moves that say what they captured."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import chess


class Event(NamedTuple):
    """A move with its victim. ``b7xRc8=R`` and ``b7xNc8=R`` are different events."""

    piece: chess.PieceType
    origin: chess.Square
    target: chess.Square
    captured: chess.PieceType | None = None
    promotion: chess.PieceType | None = None
    en_passant: bool = False

    @classmethod
    def of(cls, board: chess.Board, move: chess.Move) -> Self:
        """The event that a legal *move* makes on *board*."""
        piece = board.piece_type_at(move.from_square)
        assert piece is not None
        if board.is_en_passant(move):
            return cls(piece, move.from_square, move.to_square, chess.PAWN, en_passant=True)
        captured = board.piece_type_at(move.to_square)
        return cls(piece, move.from_square, move.to_square, captured, move.promotion)

    @property
    def move(self) -> chess.Move:
        return chess.Move(self.origin, self.target, self.promotion)

    @property
    def is_castling(self) -> bool:
        return self.piece == chess.KING and abs(self.origin - self.target) == 2

    @property
    def path(self) -> chess.Bitboard:
        """The squares that must be empty to take it back: its origin, and those that it crosses."""
        return chess.BB_SQUARES[self.origin] | chess.between(self.origin, self.target)

    def __str__(self) -> str:
        if self.is_castling:
            return "O-O" if self.target > self.origin else "O-O-O"
        piece = "" if self.piece == chess.PAWN else letter(self.piece)
        link = f"x{letter(self.captured)}" if self.captured else "-"
        tail = "ep" if self.en_passant else ""
        if self.promotion:
            tail = f"={letter(self.promotion)}"
        origin, target = chess.square_name(self.origin), chess.square_name(self.target)
        return f"{piece}{origin}{link}{target}{tail}"


def letter(piece: chess.PieceType) -> str:
    return chess.piece_symbol(piece).upper()


def check_mark(board: chess.Board) -> str:
    """The mark that the move which led to *board* deserves."""
    if not board.is_check():
        return ""
    return "#" if board.is_checkmate() else "+"


def spell_events(board: chess.Board, moves: Iterable[chess.Move]) -> list[str]:
    """Legal *moves* from *board* as events, with their check marks."""
    board = board.copy(stack=False)
    spelled = []
    for move in moves:
        event = Event.of(board, move)
        board.push(move)
        spelled.append(f"{event}{check_mark(board)}")
    return spelled
