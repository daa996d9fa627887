"""The game that a question is about, and how a program hands it to the coach."""

from dataclasses import dataclass
from typing import Literal, Self

import chess
import msgspec
from msgspec import Struct

from chesseval import Hint
from chesseval.coach.position import BadPosition

Side = Literal["white", "black"]
Played = tuple[chess.Board, chess.Move]
"""A move, with the position before it."""


class GameSoFar(Struct, frozen=True, omit_defaults=True):
    """A game as it stood when a question was asked. Its moves are in UCI."""

    moves: tuple[str, ...] = ()
    side: Side | None = None
    """The person's. The default is the side to move."""
    start: str = chess.STARTING_FEN
    later: tuple[str, ...] = ()
    """The rest of a game that the person is stepping through."""
    is_review: bool = False
    chess960: bool = False
    result: str = "*"
    """As PGN writes it, if the game was played to its end."""


class Briefing(Struct, frozen=True):
    """What :attr:`Hint.notes` may tell the coach."""

    games: tuple[GameSoFar, ...] = ()
    """One for each of the last questions in the conversation."""
    facts_only: bool = False
    """Ask no model, and nothing on the web."""

    @classmethod
    def of(cls, hint: Hint) -> Self:
        try:
            return msgspec.convert(hint.notes or {}, cls)
        except msgspec.ValidationError as error:
            raise BadPosition(f"the notes are malformed: {error}") from None


@dataclass(frozen=True)
class Situation:
    """A position with the moves that led to it, and the side that the person plays."""

    board: chess.Board
    side: chess.Color
    later: tuple[chess.Move, ...] = ()
    is_review: bool = False
    result: str = "*"

    @classmethod
    def of(cls, game: GameSoFar) -> Self:
        try:
            board = chess.Board(game.start, chess960=game.chess960)
            board.castling_rights = board.clean_castling_rights()
            if not board.is_valid():
                raise ValueError("the game starts from an impossible position")
            for move in game.moves:
                board.push_uci(move)
            end = board.copy(stack=False)
            later = tuple(map(end.push_uci, game.later))
        except ValueError as error:
            raise BadPosition(str(error)) from None
        side = board.turn if game.side is None else game.side == "white"
        return cls(board, side, later, game.is_review, game.result)

    def played(self) -> list[Played]:
        """Return each move of the whole game, with the position before it."""
        board, played = self.board.root(), []
        for move in (*self.board.move_stack, *self.later):
            played.append((board.copy(), move))
            board.push(move)
        return played

    def last_move(self, side: chess.Color) -> Played | None:
        """Return a side's last move so far, with the position before it."""
        board = self.board.copy()
        while board.move_stack:
            move = board.pop()
            if board.turn == side:
                return board, move
        return None
