"""Positions as a retro analyst sees them: the men, who just moved, and what is known besides."""

from typing import NamedTuple, Self

import chess
from chess import BB_SQUARES, Bitboard, Color, PieceType, Square

from chesseval.board.moves import side_name

MAX_PLACEMENT_LENGTH = 71
OFFICERS = (chess.KNIGHT, chess.BISHOP, chess.ROOK, chess.QUEEN)
"""The types of piece that are neither king nor pawn."""


class Position(NamedTuple):
    """An immutable position. Its first six fields are in the order of the piece types."""

    pawns: Bitboard
    knights: Bitboard
    bishops: Bitboard
    rooks: Bitboard
    queens: Bitboard
    kings: Bitboard
    white: Bitboard
    black: Bitboard
    mover: Color
    """The side that made the last move."""
    unmoved: Bitboard = 0
    """Kings and rooks that castle later, and so have never moved."""
    double_step: Bitboard = 0
    """A pawn that is taken en passant next, and so has just made its double step."""

    @classmethod
    def of(cls, board: chess.BaseBoard, mover: Color) -> Self:
        """The placement of *board*, with nothing known of its past but the *mover*."""
        return cls(
            board.pawns,
            board.knights,
            board.bishops,
            board.rooks,
            board.queens,
            board.kings,
            board.occupied_co[chess.WHITE],
            board.occupied_co[chess.BLACK],
            mover,
        )

    @classmethod
    def after_move(cls, board: chess.Board) -> Self:
        """The placement of *board*, with the side that is not to move as the mover."""
        return cls.of(board, not board.turn)

    @property
    def placement(self) -> tuple[Bitboard, ...]:
        """The fields that say where the men stand."""
        return self[:_MOVER_FIELD]

    @property
    def occupied(self) -> Bitboard:
        return self.white | self.black

    @property
    def home_pawns(self) -> Bitboard:
        """The pawns that have never moved."""
        return self.pawns & (self.white & chess.BB_RANK_2 | self.black & chess.BB_RANK_7)

    def side(self, color: Color) -> Bitboard:
        return self.white if color else self.black

    def men(self, piece: PieceType, color: Color) -> Bitboard:
        return self[piece - 1] & (self.white if color else self.black)

    def missing(self, color: Color) -> int:
        """How many men of *color* have been captured."""
        return 16 - self.side(color).bit_count()

    def king(self, color: Color) -> Square:
        return chess.msb(self.kings & self.side(color))

    def piece_at(self, square: Square) -> PieceType:
        """The type of the man on an occupied *square*."""
        mask = BB_SQUARES[square]
        for piece in chess.PIECE_TYPES:
            if self[piece - 1] & mask:
                return piece
        raise ValueError(f"{chess.square_name(square)} is empty")

    def attackers(self, color: Color, square: Square, occupied: Bitboard) -> Bitboard:
        """The men of *color* that attack *square* when lines end at *occupied*."""
        return self.side(color) & (
            chess.BB_PAWN_ATTACKS[not color][square] & self.pawns
            | chess.BB_KNIGHT_ATTACKS[square] & self.knights
            | chess.BB_KING_ATTACKS[square] & self.kings
            | _diagonals(square, occupied) & (self.bishops | self.queens)
            | _rank_and_file(square, occupied) & (self.rooks | self.queens)
        )

    def checkers(self, color: Color) -> Bitboard:
        """The men that attack the king of *color*."""
        return self.attackers(not color, self.king(color), self.occupied)

    def only(self, squares: Bitboard) -> "Position":
        """The men on *squares*, with the rest of the board cleared."""
        pawns, knights, bishops, rooks, queens, kings, white, black = (
            men & squares for men in self.placement
        )
        return Position(
            pawns, knights, bishops, rooks, queens, kings, white, black,
            self.mover, self.unmoved & squares, self.double_step & squares,
        )  # fmt: skip

    def with_man(self, piece: PieceType, color: Color, square: Square) -> "Position":
        """The position with one more man, on an empty *square*."""
        fields = list(self)
        fields[piece - 1] |= BB_SQUARES[square]
        fields[_WHITE_FIELD if color else _BLACK_FIELD] |= BB_SQUARES[square]
        return Position._make(fields)

    def shifted(self, origin: Square, target: Square) -> "Position":
        """The position with the man of *origin* on an empty *target*. No move is made."""
        mask = BB_SQUARES[origin]
        return self.only(~mask).with_man(self.piece_at(origin), bool(self.white & mask), target)

    def is_start(self) -> bool:
        """Whether this is the starting position, with White to move."""
        return self.mover == START.mover and self.placement == START.placement

    def board(self) -> chess.Board:
        """A board to play on from here, with only the rights that are known."""
        board = chess.Board(None)
        board.pawns, board.knights, board.bishops = self.pawns, self.knights, self.bishops
        board.rooks, board.queens, board.kings = self.rooks, self.queens, self.kings
        board.occupied_co[chess.WHITE], board.occupied_co[chess.BLACK] = self.white, self.black
        board.occupied = self.occupied
        board.turn = not self.mover
        board.castling_rights = self.unmoved & self.rooks
        if self.double_step:
            board.ep_square = chess.msb(behind(self.double_step, self.mover))
        return board


_WHITE_FIELD, _BLACK_FIELD, _MOVER_FIELD = map(Position._fields.index, ("white", "black", "mover"))

START = Position.of(chess.BaseBoard(), chess.BLACK)


def read_placement(text: str) -> chess.BaseBoard:
    """The diagram in the first field of a FEN. Raises ``ValueError`` with the reason."""
    fields = text.split(maxsplit=1)
    if not fields or len(fields[0]) > MAX_PLACEMENT_LENGTH:
        raise ValueError(f"a placement has 15 to {MAX_PLACEMENT_LENGTH} characters")
    board = chess.BaseBoard(fields[0])
    for color in chess.COLORS:
        kings = len(board.pieces(chess.KING, color))
        if kings != 1:
            raise ValueError(f"{side_name(color)} has {kings} kings in {fields[0]}")
    if stray := board.pawns & chess.BB_BACKRANKS:
        raise ValueError(f"a pawn cannot stand on {square_names(stray)}")
    return board


def square_names(squares: Bitboard) -> str:
    return ", ".join(map(chess.square_name, chess.scan_forward(squares)))


def rank(color: Color, number: int) -> Bitboard:
    """A rank as *color* counts them, from 1 to 8."""
    return chess.BB_RANKS[number - 1 if color else 8 - number]


def behind(squares: Bitboard, color: Color) -> Bitboard:
    """The squares one step back, for pawns of *color*."""
    return squares >> 8 if color else squares << 8 & chess.BB_ALL


def attacks(piece: PieceType, square: Square, occupied: Bitboard) -> Bitboard:
    """The squares that anything but a pawn attacks, which are also those it can have come from."""
    if piece == chess.KNIGHT:
        return chess.BB_KNIGHT_ATTACKS[square]
    if piece == chess.KING:
        return chess.BB_KING_ATTACKS[square]
    if piece == chess.BISHOP:
        return _diagonals(square, occupied)
    if piece == chess.ROOK:
        return _rank_and_file(square, occupied)
    return _diagonals(square, occupied) | _rank_and_file(square, occupied)


def _diagonals(square: Square, occupied: Bitboard) -> Bitboard:
    return chess.BB_DIAG_ATTACKS[square][chess.BB_DIAG_MASKS[square] & occupied]


def _rank_and_file(square: Square, occupied: Bitboard) -> Bitboard:
    return (
        chess.BB_RANK_ATTACKS[square][chess.BB_RANK_MASKS[square] & occupied]
        | chess.BB_FILE_ATTACKS[square][chess.BB_FILE_MASKS[square] & occupied]
    )
