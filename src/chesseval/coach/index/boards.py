"""Positions and moves as whole numbers."""

import chess

WHITE_MOVES = 1 << 21
"""White's moves have codes from here up."""


def planes(board: chess.Board) -> tuple[int, int, int, int]:
    """Return four bitboards that together tell what stands on each square."""
    return (
        board.occupied_co[chess.WHITE],
        board.pawns | board.bishops | board.queens,
        board.knights | board.bishops | board.kings,
        board.rooks | board.queens | board.kings,
    )


def rights(board: chess.Board) -> int:
    """Return the rights to castle, and to take en passant if that is legal, as one number."""
    rooks = board.clean_castling_rights()
    passed = board.ep_square if board.ep_square and board.has_legal_en_passant() else 0
    return (rooks & 0xFF) | (rooks >> 56) << 8 | passed << 16


def move_code(board: chess.Board, move: chess.Move) -> int:
    """Return a number that is the same if like pieces go the same way and take like pieces."""
    piece = board.piece_type_at(move.from_square) or 0
    victim = board.piece_type_at(move.to_square) or 0
    pieces = piece << 6 | victim << 3 | (move.promotion or 0)
    side = WHITE_MOVES if board.turn == chess.WHITE else 0
    return side | pieces << 12 | move.from_square << 6 | move.to_square


def path(move: chess.Move) -> chess.Bitboard:
    """Return the squares that the move leaves, crosses and reaches."""
    ends = chess.BB_SQUARES[move.from_square] | chess.BB_SQUARES[move.to_square]
    return ends | chess.between(move.from_square, move.to_square)
