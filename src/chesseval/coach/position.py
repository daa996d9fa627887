"""Find the position that a question is about, and the moves that it names."""

import re

import chess

from chesseval.toolkit import FEN_PATTERN, legal_reading, looks_like_move

MOST_READ = 20_000
"""Characters at the end of a question that are searched."""

_GAME = re.compile(r"\b1\. ?(?=[a-hN])")
_NUMBER = re.compile(r"\b\d+\.+")
_WORD = re.compile(r"[^\s,;.?!:()\[\]\"'*`]+")


def find_position(text: str) -> chess.Board | None:
    """Return the last FEN in a text, or else the end of a game that begins "1. e4"."""
    text = text[-MOST_READ:]
    if fens := [found[0] for found in FEN_PATTERN.finditer(text)]:
        return possible(fens[-1].replace("_", " "))
    if start := _GAME.search(text):
        board = chess.Board()
        for word in _WORD.findall(_NUMBER.sub(" ", text[start.start() :])):
            if (move := legal_reading(word, board)) is None:
                # A game that goes wrong halfway is not the position that was meant.
                return None if looks_like_move(word) or not board.move_stack else board
            board.push(move)
        return board
    return None


def possible(fen: str | None) -> chess.Board | None:
    """Return the board of a FEN, unless it cannot occur: such a position can crash an engine."""
    try:
        board = chess.Board(fen or "")
    except ValueError:
        return None
    board.castling_rights = board.clean_castling_rights()
    return board if board.is_valid() else None


def moves_asked_about(text: str) -> list[str]:
    """Return the first few words that are moves, legal or not, outside a FEN or a game."""
    text = FEN_PATTERN.sub(" ", text[-MOST_READ:])
    words = [] if _GAME.search(text) else _WORD.findall(text)
    return list(dict.fromkeys(filter(looks_like_move, words)))[:3]
