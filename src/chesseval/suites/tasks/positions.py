"""Positions and moves in a row, checked on a board."""

import re
from collections.abc import Iterable

import chess

from chesseval.board.moves import MoveError, parse_move
from chesseval.suites.tasks.faults import BadRow, quoted

_IMPOSSIBLE = {
    chess.STATUS_MISSING_KING: "a king is missing",
    chess.STATUS_TOO_MANY_KINGS: "a side has more than one king",
    chess.STATUS_PAWNS_ON_BACKRANK: "a pawn stands on the first or the last rank",
    chess.STATUS_TOO_MUCH_MATERIAL: "a side has more pieces than promotions could give it",
    chess.STATUS_OPPOSITE_CHECK: "the side that is not to move is in check",
    chess.STATUS_IMPOSSIBLE_CHECK: "no move could have given this check",
    chess.STATUS_INVALID_EP_SQUARE: "no pawn has just passed the en passant square",
    chess.STATUS_INVALID_CASTLING_RIGHTS: "a castling right lacks its king or rook at home",
}
_DASHES = str.maketrans("–—−‑", "----")
MOVE_NUMBER = re.compile(r"(?<![^\s,])\d+ ?(?:\.+|…)(?: ?(?:\.{2,}|…))?|^(?:\.{2,}|…)")
_ASIDE = re.compile(r"(?<!\S)(?:1-0|0-1|1/2-1/2|\*|e\.p\.|[!?]+)(?!\S)")


def read_fen(fen: str, forgiven: chess.Status = chess.STATUS_VALID) -> chess.Board:
    """Return the board of a FEN that leaves nothing open, unless the position is impossible."""
    if fen.casefold() in ("start", "startpos"):
        return chess.Board()
    fields = fen.translate(_DASHES).split()
    try:
        board = chess.Board(" ".join(fields))
    except ValueError as error:
        reason = re.split(r"(?: (?:in|of) (?:position part of )?fen)?: ", str(error))[0]
        raise BadRow(f"{quoted(fen)} is not a FEN: {reason}") from None
    if len(fields) < 2 or (len(fields) == 2 and _could_castle(board)):
        raise BadRow("the FEN must give the side to move and the castling rights, as in 'w - -'")
    if status := board.status() & ~forgiven:
        reasons = (reason for flag, reason in _IMPOSSIBLE.items() if status & flag)
        raise BadRow(f"impossible position: {', and '.join(reasons)}")
    return board


def _could_castle(board: chess.Board) -> bool:
    board = board.copy()
    board.set_castling_fen("KQkq")
    return bool(board.clean_castling_rights())


def full_fen(board: chess.Board) -> str:
    """Return all six fields, with the en passant square as it was given."""
    return board.fen(en_passant="fen")


def move_tokens(text: str) -> list[str]:
    """Split a list or a line of moves, leaving out move numbers and a result."""
    text = _ASIDE.sub(" ", MOVE_NUMBER.sub(" ", text))
    return [token for token in re.split(r"\bor\b|[\s,;|]|/(?![QRBN]\b)", text) if token]


def legal_move(token: str, board: chess.Board) -> chess.Move:
    try:
        return parse_move(token, board)
    except MoveError as error:
        raise BadRow(f"{quoted(token)} cannot be played: {error}") from None


def play(board: chess.Board, tokens: Iterable[str]) -> chess.Board:
    """Return the board after the moves, which are on its stack."""
    board = board.copy(stack=False)
    for token in tokens:
        board.push(legal_move(token, board))
    return board
