"""Positions and moves as whole numbers."""

import chess

Planes = tuple[int, int, int, int]


def planes(board: chess.Board) -> Planes:
    """Four bitboards that together tell what stands on each square."""
    return (
        board.occupied_co[chess.WHITE],
        board.pawns | board.bishops | board.queens,
        board.knights | board.bishops | board.kings,
        board.rooks | board.queens | board.kings,
    )


def rights(board: chess.Board) -> int:
    """Castling, and en passant where it can be played."""
    rooks = board.clean_castling_rights()
    passed = board.ep_square if board.ep_square and board.has_legal_en_passant() else 0
    return (rooks & 0xFF) | (rooks >> 56) << 8 | passed << 16


def move_code(board: chess.Board, move: chess.Move) -> int:
    """Two moves are the same if like pieces go the same way, and capture like pieces."""
    piece = board.piece_type_at(move.from_square) or 0
    victim = board.piece_type_at(move.to_square) or 0
    pieces = board.turn << 9 | piece << 6 | victim << 3 | (move.promotion or 0)
    return pieces << 12 | move.from_square << 6 | move.to_square


def surroundings(move: chess.Move) -> chess.Bitboard:
    """The squares next to where the move starts and ends."""
    return chess.BB_KING_ATTACKS[move.from_square] | chess.BB_KING_ATTACKS[move.to_square]
