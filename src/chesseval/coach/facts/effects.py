"""Say what a move does. Each statement is read off the board."""

from collections.abc import Iterator

import chess

from chesseval.coach.facts.material import after, paying_captures, victim, with_turn
from chesseval.coach.facts.voice import listed, name_at, piece_on
from chesseval.toolkit import motifs

_START = chess.Board()


def explain(board: chess.Board, move: chess.Move) -> str:
    """Return a sentence on where a piece goes, and one on what that does if it does anything."""
    done = effects(board, move)
    return _motion(board, move) + (f" It {listed(done)}." if done else "")


def effects(board: chess.Board, move: chess.Move) -> list[str]:
    """Return phrases such as "captures a pawn" and "gives check"."""
    then, done = after(board.copy(stack=False), move), []
    if taken := victim(board, move):
        manner = " en passant" if board.is_en_passant(move) else ""
        done.append(f"captures a {chess.piece_name(taken)}{manner}")
    if move.promotion:
        done.append(f"becomes a {chess.piece_name(move.promotion)}")
    if then.is_checkmate():
        return [*done, "gives checkmate, which wins the game"]
    if then.is_stalemate():
        return [*done, "gives stalemate, which is a draw"]
    done += [*_defences(board, move, then), *attacks(board, move)]
    return done + list(_improvements(board, move, then))


def attacks(board: chess.Board, move: chess.Move) -> list[str]:
    """Return the checks, forks, pins and skewers of a move, and its attacks that would pay."""
    then, square = after(board.copy(stack=False), move), move.to_square
    if board.is_castling(move):
        return ["gives check"] if then.is_check() else []
    was_loose, is_safe = _loose(board, then.turn), square not in _loose(then, board.turn)
    new = list(_loose(then, then.turn) - was_loose)
    own = [at for at in new if at in then.attacks(square)]
    king = [at for at in then.pieces(chess.KING, then.turn) if square in then.checkers()]
    is_fork = is_safe and len(king + own) > 1
    done = [f"forks {_the(then, king + own)}"] if is_fork else []
    if then.is_check() and not (is_fork and king):
        done.append("gives check" if king else "uncovers a check")
    if own and not is_fork:
        done.append(f"attacks {_the(then, own)}")
    if uncovered := [at for at in new if at not in own and _has_new_attacker(board, then, at)]:
        done.append(f"uncovers an attack on {_the(then, uncovered)}")
    for attacker, front, _ in motifs.pins(then):
        is_new = not (board.is_pinned(then.turn, front) or then.piece_type_at(front) == chess.PAWN)
        if attacker == square and is_safe and is_new:
            done.append(f"pins {_the(then, [front])} to the king")
    for attacker, front, back in motifs.skewers(then):
        is_worthwhile = front in king + own and then.piece_type_at(back) != chess.PAWN
        if attacker == square and is_safe and is_worthwhile:
            done.append(f"skewers {_the(then, [front, back])}")
    return done


def _motion(board: chess.Board, move: chess.Move) -> str:
    if board.is_castling(move):
        return "This is castling, which moves the king and a rook at once."
    origin, target = map(chess.square_name, (move.from_square, move.to_square))
    return f"The {name_at(board, move.from_square)} goes from {origin} to {target}."


def _defences(board: chess.Board, move: chess.Move, then: chess.Board) -> Iterator[str]:
    if board.is_check():
        yield "gets the king out of check"
        return
    if board.is_castling(move) or then.is_check():
        return
    was_loose, loose = _loose(board, board.turn), _loose(then, board.turn)
    if move.from_square in was_loose and not then.is_attacked_by(then.turn, move.to_square):
        yield "escapes an attack"
    defended = then.attacks(move.to_square) & then.occupied
    if saved := list((was_loose - loose) & defended):
        yield f"protects {_the(then, saved)}"


def _improvements(board: chess.Board, move: chess.Move, then: chess.Board) -> Iterator[str]:
    piece, origin, target = board.piece_at(move.from_square), move.from_square, move.to_square
    assert piece is not None
    if piece.piece_type in (chess.KNIGHT, chess.BISHOP) and _START.piece_at(origin) == piece:
        yield "comes into play"
    if piece.piece_type == chess.PAWN and target in chess.SquareSet(chess.BB_CENTER):
        yield "takes space in the centre"
    elif piece.piece_type == chess.PAWN and not move.promotion and is_passed(then, target):
        yield "advances a passed pawn (one that no enemy pawn can stop)"
    file = chess.SquareSet(chess.BB_FILES[chess.square_file(target)])
    if piece.piece_type == chess.ROOK and not (origin in file or file & then.pawns):
        yield "takes an open file"


def is_passed(board: chess.Board, pawn: chess.Square) -> bool:
    return not motifs.pawns_in_the_way(board, pawn)


def _loose(board: chess.Board, side: chess.Color) -> chess.SquareSet:
    """Return a side's pieces that the other would gain by taking, if it were its move."""
    captures = paying_captures(with_turn(board, not side))
    pieces = board.occupied_co[side] & ~board.kings
    return chess.SquareSet(move.to_square for move in captures) & pieces


def _has_new_attacker(board: chess.Board, then: chess.Board, square: chess.Square) -> bool:
    return bool(then.attackers(board.turn, square) - board.attackers(board.turn, square))


def _the(board: chess.Board, squares: list[chess.Square]) -> str:
    return listed([f"the {piece_on(board, square)}" for square in squares])
