"""What one piece can legally do, as if it were its side's turn."""

import chess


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


def _recaptures(board: chess.Board, square: chess.Square, friend: chess.Square) -> bool:
    taken = board.copy(stack=False)
    taken.set_piece_at(friend, chess.Piece(chess.PAWN, not _owner(board, square)))
    return friend in _reach(taken, square)


def _reach(board: chess.Board, square: chess.Square) -> chess.SquareSet:
    board = board.copy(stack=False)
    if board.turn != _owner(board, square):
        board.push(chess.Move.null())
    moves = board.generate_legal_moves(chess.BB_SQUARES[square])
    return chess.SquareSet(move.to_square for move in moves)


def _owner(board: chess.Board, square: chess.Square) -> chess.Color:
    return square in chess.SquareSet(board.occupied_co[chess.WHITE])
