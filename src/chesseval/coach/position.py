"""Find the position that a question is about, and the moves that it names."""

import re
from itertools import takewhile

import chess

from chesseval.toolkit import FEN_PATTERN, looks_like_move, parse_move

MOST_READ = 20_000
"""Characters at the end of a question that are searched."""
MOST_MOVES = 3
"""How many of the moves that a question names are looked into."""

_BROKEN_FEN = re.compile(r"(?:[1-9KQRBNPkqrbnp]{1,9}/){5}")
_GAME = re.compile(r"\b1\. ?(?=[a-hN])")
_NUMBER = re.compile(r"\b\d+\.+")
_WORD = re.compile(r"[^\s,;.?!:()\[\]\"'*`]+")


class BadPosition(ValueError):
    """A question gives a position that cannot be read, and no other may be taken for it."""


def find_position(text: str) -> chess.Board | None:
    """Return the last FEN in a text, or else the end of a game that begins "1. e4"."""
    text = text[-MOST_READ:]
    if fens := [found[0] for found in FEN_PATTERN.finditer(text)] or _BROKEN_FEN.findall(text):
        if board := legal_position(fens[-1].replace("_", " ")):
            return board
        raise BadPosition("the FEN is malformed, or its position is impossible")
    start = _GAME.search(text)
    return _played(text[start.start() :]) if start else None


def _played(game: str) -> chess.Board | None:
    board = chess.Board()
    for word in takewhile(looks_like_move, _WORD.findall(_NUMBER.sub(" ", game))):
        try:
            board.push(parse_move(word, board))
        except ValueError as error:
            raise BadPosition(f"{word} cannot be played on move {board.fullmove_number}") from error
    return board if board.move_stack else None


def legal_position(fen: str | None) -> chess.Board | None:
    """Return the board of a FEN, unless it cannot occur: such a position can crash an engine."""
    try:
        board = chess.Board(fen or "")
    except ValueError:
        return None
    board.castling_rights = board.clean_castling_rights()
    return board if board.is_valid() else None


def without_position(text: str) -> str:
    """Return a question with words in the place of its FEN, or of its game."""
    text = FEN_PATTERN.sub("this position", text[-MOST_READ:])
    if start := _GAME.search(text):
        words = _WORD.finditer(text, start.start())
        others = (word for word in words if not (word[0].isdigit() or looks_like_move(word[0])))
        end = next((word.start() for word in others), len(text))
        return f"{text[: start.start()]}this position {text[end:]}"
    return text


def moves_asked_about(text: str) -> list[str]:
    """Return the first few words that are moves, legal or not, outside a FEN or a game."""
    text = FEN_PATTERN.sub(" ", text[-MOST_READ:])
    words = [] if _GAME.search(text) else _WORD.findall(text)
    return list(dict.fromkeys(filter(looks_like_move, words)))[:MOST_MOVES]


def legal_moves(board: chess.Board) -> tuple[str, ...]:
    """Return the legal moves in SAN, sorted."""
    return tuple(sorted(map(board.san, board.legal_moves)))
