"""Mark one move."""

import re

import chess

from chesseval.board.fens import board_of
from chesseval.board.moves import (
    AmbiguousMoveError,
    IllegalMoveError,
    MoveError,
    UnreadableMoveError,
    legal_reading,
    looks_like_move,
    parse_move,
    spell,
)
from chesseval.board.replies import read_stated_move
from chesseval.core.assertions import compare_values
from chesseval.core.attempt import Item, Outcome, Verdict
from chesseval.core.text import one_line
from chesseval.suites.marking.statements import Hedge, Unreadable, is_doubtful

_SEPARATOR = re.compile(r"\b\d+\.+|\b(?:and|or)\b|[\s,;/|.…\[\]'\"]+")
_ARROW = re.compile(r" ?(?:\\(?:to|rightarrow)\b|(?<=\d)>) ?")


def mark_move(answer: str, key: str, item: Item) -> Verdict:
    if item.fen is None:
        return compare_values(answer, key, same=spell(answer) == (spell(key) or key))
    board = board_of(item.fen)
    try:
        move = _read(_ARROW.sub("-", answer).replace("\\#", "#"), board)
    except UnreadableMoveError:
        raise Unreadable("holds no move") from None
    except MoveError as error:
        message = f"{one_line(answer, 120)}: {error}; expected {key}"
        if isinstance(error, IllegalMoveError):
            return Verdict(Outcome.ILLEGAL, answer, key, message=message)
        return Verdict(Outcome.WRONG, answer, key, "ambiguous", message)
    best = parse_move(key, board)
    if move != best and board.gives_checkmate(best) and board.gives_checkmate(move):
        return Verdict(Outcome.CORRECT, answer, key, "other_mate")
    return compare_values(answer, key, same=move == best)


def _read(answer: str, board: chess.Board) -> chess.Move:
    """Read the move. Several in a row must be one move, or a variation that begins with it."""
    tokens = [token for token in _SEPARATOR.split(answer) if token]
    if re.fullmatch("[a-h][1-8] [a-h][1-8]", answer) and legal_reading("".join(tokens), board):
        return parse_move("".join(tokens), board)
    if len(tokens) < 2 or not all(map(looks_like_move, tokens)):
        return _read_among_words(answer, board)
    move = parse_move(tokens[0], board)
    readings = [legal_reading(token, board) for token in tokens]
    is_variation = readings[1] in (None, move) and _is_line(tokens[:2], board)
    if set(readings) == {move} or (is_variation and not is_doubtful(answer)):
        return move
    raise Hedge


def _read_among_words(answer: str, board: chess.Board) -> chess.Move:
    try:
        move = read_stated_move(answer, board)
    except AmbiguousMoveError:
        if looks_like_move(answer):
            raise
        raise Hedge from None
    if is_doubtful(answer):
        raise Hedge
    return move


def _is_line(tokens: list[str], board: chess.Board) -> bool:
    board = board.copy(stack=False)
    for token in tokens:
        if (move := legal_reading(token, board)) is None:
            return False
        board.push(move)
    return True
