import random

import chess

from chesseval.board.mates import mating_moves
from chesseval.board.moves import board_after


def can_mate(board):
    return any(board_after(board, move).is_checkmate() for move in board.legal_moves)


def is_lost(board):
    replies = [board_after(board, move) for move in board.legal_moves]
    return all(map(can_mate, replies)) and not board.is_stalemate()


def test_the_search_for_mates_agrees_with_trying_everything():
    chance, found = random.Random(1), 0
    for _ in range(40):
        board = chess.Board(None)
        squares = [chess.H8, *chance.sample(range(56), 3)]
        board.set_piece_map(dict(zip(squares, map(chess.Piece.from_symbol, "kKQR"), strict=True)))
        if board.is_valid():
            mates = [move for move in board.legal_moves if is_lost(board_after(board, move))]
            assert mating_moves(board, 2) == mates
            found += bool(mates)
    assert found > 3
