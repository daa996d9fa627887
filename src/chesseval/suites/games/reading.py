"""The move that a player's reply makes, or why it makes none."""

import re
from collections.abc import Callable

import chess
from msgspec.structs import replace

from chesseval.board.moves import (
    AmbiguousMoveError,
    IllegalMoveError,
    MoveError,
    looks_like_move,
    parse_move,
)
from chesseval.core.answers import unwrap
from chesseval.core.messages import READER, Reply, Stop
from chesseval.core.text import one_line
from chesseval.core.thinking import split_thinking
from chesseval.reading import format1
from chesseval.reading.replies import played_move
from chesseval.reading.spelling import in_notation
from chesseval.reading.statements import HedgeError
from chesseval.suites.games.record import MoveFault

MoveReader = Callable[[Reply, chess.Board], chess.Move]

_NOT_MOVES = re.compile(r"\[[^\[\]]{0,500}\]|\{[^{}]{0,500}\}|(?<![\w-])\d{1,4} ?[.…]+")
"""Tags, comments and move numbers."""
_FAULTS = {
    IllegalMoveError: MoveFault.ILLEGAL,
    AmbiguousMoveError: MoveFault.AMBIGUOUS,
    HedgeError: MoveFault.AMBIGUOUS,
}


class NoMove(Exception):
    """A reply plays no legal move."""

    def __init__(self, fault: MoveFault, reason: str) -> None:
        super().__init__(reason)
        self.fault, self.reason = fault, one_line(reason, 200)


def answered_move(reply: Reply, board: chess.Board) -> chess.Move:
    """Read a reply that is meant to be one move. It may quote the game before it."""
    words = _words(_finished(reply))
    rest = _after_the_game(words, board) if board.move_stack else []
    return _read(reply, rest[0] if len(rest) == 1 else reply.text, board)


def continued(reply: Reply, board: chess.Board) -> chess.Move:
    """Read a base model's continuation, which runs on until its tokens are spent."""
    words = _words(reply)
    if len(words) < 2:  # The move itself may have been cut short.
        _finished(reply)
    return _read(reply, words[0] if words else "", board)


def repeated(reply: Reply, board: chess.Board) -> chess.Move:
    """Read a reply that must repeat the whole game, and then add a move."""
    words = _words(_finished(reply))
    rest = _after_the_game(words, board)
    if not rest:
        raise NoMove(MoveFault.MISQUOTED, "it does not repeat the game and add a move")
    return _read(reply, rest[0], board)


def is_misread(read: MoveReader, reply: Reply, board: chess.Board) -> bool:
    """Whether a stored reply plays another move, or none, than it would if it arrived now."""

    def move_of(reply: Reply) -> chess.Move | None:
        try:
            return read(reply, board)
        except NoMove:
            return None

    return reply.reader != READER and move_of(reply) != move_of(replace(reply, reader=READER))


def _finished(reply: Reply) -> Reply:
    """Return the reply, or raise if it was refused or ran out of tokens."""
    if reply.stop is Stop.REFUSED:
        raise NoMove(MoveFault.REFUSED, "the model refused")
    if reply.stop is Stop.TRUNCATED:
        raise NoMove(MoveFault.TRUNCATED, "the reply ran out of tokens")
    return reply


def _read(reply: Reply, text: str, board: chess.Board) -> chess.Move:
    try:
        return played_move(replace(reply, text=text), board)
    except MoveError as error:
        raise NoMove(_FAULTS.get(type(error), MoveFault.UNREADABLE), str(error)) from None


def _words(reply: Reply) -> list[str]:
    """Split the visible text into words, as the reader of the reply's version does."""
    if reply.reader == 1:
        return unwrap(_NOT_MOVES.sub(" ", format1.visible(reply.text))).split()
    return in_notation(unwrap(_NOT_MOVES.sub(" ", split_thinking(reply.text)[1]))).split()


def _after_the_game(words: list[str], board: chess.Board) -> list[str]:
    """Return what follows a faithful copy of the game, or nothing if there is no such copy."""
    if len(words) <= len(board.move_stack):
        return []
    first = next((place for place, word in enumerate(words) if looks_like_move(word)), len(words))
    replay = board.root()
    for word, move in zip(words[first:], board.move_stack, strict=False):
        try:
            if parse_move(word, replay) != move:
                return []
        except MoveError:
            return []
        replay.push(move)
    return words[first + len(board.move_stack) :]
