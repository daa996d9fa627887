"""Find FENs in text, and set up their boards."""

import re
from functools import lru_cache

import chess

from chesseval.core.errors import BadValue
from chesseval.core.text import quoted

_parsed = lru_cache(maxsize=8192)(chess.Board)  # A whole suite fits.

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

FEN_PATTERN = re.compile(
    r"(?P<placement>(?:[1-8KQRBNPkqrbnp]{1,8}/){7}[1-8KQRBNPkqrbnp]{1,8})"
    r"(?:[ _]+[wb]\b(?: +(?:[KQkq]{1,4}|-)(?: +(?:[a-h][36]|-)(?: +\d+ +\d+)?)?)?)?"
)
"""Finds a FEN in running text, however many of its fields are there."""

# The patterns below are loose on purpose, so that a mistyped FEN is reported as that.
ANSWERED_FEN = re.compile(
    r"(?<![\w/])(?:\w{1,9}/){7}\w{1,9}(?![\w/])"
    r"(?: [wbWB]\b(?: (?:[A-HKQa-hkq]{1,4}\b|[-–—])(?: (?:[a-h][1-8]|[-–—])(?: \d+){0,2})?)?)?"
)
"""What a model gives as a FEN: eight ranks of any letters, and as many fields as it wrote."""
FEN_IN_A_ROW = re.compile(r"\b(?:[^\s/,;]{1,12}/){5,12}\w+\s+\w\b")
"""Shows that a line of a table is a row, and no title."""
FEN_THAT_BEGINS_A_LINE = re.compile(
    r"(?P<position>\w+(?:/[^\s/]+){2,}+\s+\w\s+[\w–—-]+\s+(?:\w+|[–—-]))"
    r"(?P<counters>\s+\d+\s+\d+)?(?=[\s;]|$)"
)
"""Four fields and perhaps the two counters, before EPD's operations or a line of moves."""
FIRST_RANKS = re.compile(r"\w+/\w+/")
"""Shows that a cell is meant as a FEN, and not as a question."""


def board_of(fen: str | None) -> chess.Board:
    """Return a board of the caller's own, which is empty for None."""
    return _parsed(fen).copy(stack=False)


def read_fen(fen: str, forgiven: chess.Status = chess.STATUS_VALID) -> chess.Board:
    """Return the board of a user's FEN.

    Stale castling rights are forgiven, because many programs write ``KQkq`` on every position.

    :raises BadValue: if the FEN is malformed, leaves the turn or castling open, or is impossible.
    """
    if fen.casefold() in ("start", "startpos"):
        return chess.Board()
    fields = fen.translate(_DASHES).split()
    try:
        board = chess.Board(" ".join(fields))
    except ValueError as error:
        reason = re.split(r"(?: (?:in|of) (?:position part of )?fen)?: ", str(error))[0]
        raise BadValue(f"{quoted(fen)} is not a FEN: {reason}") from None
    if len(fields) < 2 or (len(fields) == 2 and _could_castle(board)):
        raise BadValue("the FEN must give the side to move and the castling rights, as in 'w - -'")
    rights = fields[2] if len(fields) > 2 else ""
    if set(rights) <= set("KQkq"):  # Any other letter is Chess960's.
        forgiven |= chess.STATUS_INVALID_CASTLING_RIGHTS
    if status := board.status() & ~forgiven:
        reasons = (reason for flag, reason in _IMPOSSIBLE.items() if status & flag)
        raise BadValue(f"impossible position: {', and '.join(reasons)}")
    return board


def has_stale_castling(board: chess.Board) -> bool:
    """Whether the board's FEN gave a castling right whose king or rook is not at home."""
    return board.castling_rights != board.clean_castling_rights()


def _could_castle(board: chess.Board) -> bool:
    """Whether a king and one of its rooks are at home, so that castling rights would matter."""
    board = board.copy()
    board.set_castling_fen("KQkq")
    return bool(board.clean_castling_rights())


def full_fen(board: chess.Board) -> str:
    """Return all six fields, with the en passant square as it was given."""
    return board.fen(en_passant="fen")


def without_fen(text: str, board: chess.BaseBoard, instead: str = "(shown above)") -> str:
    """Return the text with each quotation of this board's FEN replaced, and its label too."""
    placement = board.board_fen()
    labelled = re.compile(rf"(?i:\b(?:in )?FEN(?: is)?[:=]? *)?{FEN_PATTERN.pattern}")
    text = labelled.sub(lambda fen: instead if fen["placement"] == placement else fen[0], text)
    return text.replace(placement, instead)  # Where it runs on from other letters or digits.
