"""Say what a move does, in a beginner's words. Each statement is read off the board."""

from collections.abc import Iterator

import chess

WORTH = {chess.PAWN: 1, chess.KNIGHT: 3, chess.BISHOP: 3, chess.ROOK: 5, chess.QUEEN: 9}
CENTRE = chess.SquareSet(chess.BB_CENTER)


def explain(board: chess.Board, move: chess.Move) -> str:
    after = board.copy(stack=False)
    after.push(move)
    effects = list(_effects(board, move, after))
    listed = " and ".join(filter(None, [", ".join(effects[:-1]), *effects[-1:]]))
    return _motion(board, move) + (f" It {listed}." if effects else "")


def _motion(board: chess.Board, move: chess.Move) -> str:
    if board.is_castling(move):
        return "This is castling: the king moves two squares, and the rook jumps over it."
    origin, target = map(chess.square_name, (move.from_square, move.to_square))
    return f"The {_name(board, move.from_square)} goes from {origin} to {target}."


def _effects(board: chess.Board, move: chess.Move, after: chess.Board) -> Iterator[str]:
    if board.is_en_passant(move):
        yield "captures a pawn en passant"
    elif board.is_capture(move):
        yield f"captures a {_name(board, move.to_square)}"
    if move.promotion:
        yield f"becomes a {chess.piece_name(move.promotion)}"
    if after.is_checkmate():
        yield "gives checkmate, which wins the game"
    elif after.is_stalemate():
        yield "gives stalemate, which is a draw"
    else:
        yield from _aims(board, move, after)


def _aims(board: chess.Board, move: chess.Move, after: chess.Board) -> Iterator[str]:
    mover = board.piece_type_at(move.from_square)
    if board.is_check():
        yield "gets the king out of check"
    elif _in_danger(board, move.from_square) and not _in_danger(after, move.to_square):
        yield "escapes an attack"
    if after.is_check():
        yield "gives check"
    for square in after.attacks(move.to_square) & after.occupied_co[after.turn]:
        if _in_danger(after, square):
            yield f"attacks the {_name(after, square)} on {chess.square_name(square)}"
    at_home = chess.Board().piece_at(move.from_square) == board.piece_at(move.from_square)
    if at_home and mover in (chess.KNIGHT, chess.BISHOP):
        yield "comes into play from its starting square"
    if mover == chess.PAWN and move.to_square in CENTRE:
        yield "takes space in the centre"


def _in_danger(board: chess.Board, square: chess.Square) -> bool:
    """Whether a piece is attacked while undefended, or by a lesser one."""
    piece = board.piece_at(square)
    if piece is None or piece.piece_type == chess.KING:
        return False
    attackers = [board.piece_type_at(at) for at in board.attackers(not piece.color, square)]
    by_lesser = any(WORTH.get(kind or 0, 99) < WORTH[piece.piece_type] for kind in attackers)
    return by_lesser or (bool(attackers) and not board.is_attacked_by(piece.color, square))


def _name(board: chess.Board, square: chess.Square) -> str:
    return chess.piece_name(board.piece_type_at(square) or chess.PAWN)
