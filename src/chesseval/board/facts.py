"""The answers to structural and motif questions, spelled as ChessQA spells them.

These rules both check ChessQA's keys and write those of fresh questions.
"""

from collections.abc import Callable, Iterable

import chess

from chesseval.board import motifs
from chesseval.board.fen import full_fen
from chesseval.board.motifs import captures, controls, protects

NONE = "none"


def spell_members(members: Iterable[str]) -> str:
    """Return a list as a key spells it: with commas, or as "none"."""
    return ", ".join(members) or NONE


def piece_name(piece: chess.Piece) -> str:
    """Return a name such as "White Knight"."""
    return f"{chess.COLOR_NAMES[piece.color]} {chess.piece_name(piece.piece_type)}".title()


def fens_after(board: chess.Board, moves: Iterable[str]) -> list[str]:
    """Return the FEN after some UCI moves, and then its classic spelling if that differs.

    The classic FEN names the en passant square even where no pawn can capture on it.
    """
    board = board.copy(stack=False)
    for move in moves:
        board.push_uci(move)
    return list(dict.fromkeys([board.fen(), full_fen(board)]))


def _arrangement(board: chess.Board) -> list[str]:
    return [
        f"{piece_name(chess.Piece(piece_type, color))}: {squares}"
        for color in chess.COLORS
        for piece_type in reversed(chess.PIECE_TYPES)
        if (squares := _names(board.pieces(piece_type, color)))
    ]


def _checkers(board: chess.Board) -> list[str]:
    checkers = board.piece_map(mask=board.checkers_mask()).items()
    return sorted(f"{piece_name(piece)} at {chess.square_name(at)}" for at, piece in checkers)


def _forks(board: chess.Board) -> list[str]:
    return sorted(
        f"{chess.square_name(attacker)}>{'-'.join(_names(targets))}"
        for attacker, targets in motifs.forks(board)
    )


def _names(squares: Iterable[chess.Square]) -> list[str]:
    return sorted(map(chess.square_name, squares))


def _uci(moves: Iterable[chess.Move]) -> list[str]:
    return sorted(move.uci() for move in moves)


def _rows(rows: Iterable[Iterable[chess.Square]]) -> list[str]:
    return sorted(">".join(map(chess.square_name, row)) for row in rows)


OF_POSITION: dict[str, Callable[[chess.Board], list[str]]] = {
    "structural_piece_arrangement": _arrangement,
    "structural_legal_move_all": lambda board: _uci(board.legal_moves),
    "structural_check_detection": _checkers,
    "structural_check_in_1": lambda board: _uci(filter(board.gives_check, board.legal_moves)),
    "motifs_pin": lambda board: _rows(motifs.pins(board)),
    "motifs_skewer": lambda board: _rows(motifs.skewers(board)),
    "motifs_fork": _forks,
    "motifs_battery": lambda board: _rows(motifs.batteries(board)),
    "motifs_discovered_check": lambda board: _uci(motifs.discovered_checks(board)),
    "motifs_double_check": lambda board: _uci(motifs.double_checks(board)),
}
"""The members of the answer, by task type."""

OF_PIECE: dict[str, Callable[[chess.Board, chess.Square], list[str]]] = {
    "structural_legal_move_piece": lambda board, square: _uci(
        board.generate_legal_moves(chess.BB_SQUARES[square])
    ),
    "structural_capture_squares": lambda board, square: _names(captures(board, square)),
    "structural_control_squares": lambda board, square: _names(controls(board, square)),
    "structural_protect_squares": lambda board, square: _names(protects(board, square)),
}
"""Likewise, for questions about the piece on one square."""
