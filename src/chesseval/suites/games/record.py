"""A game as it is stored: :class:`Game` is an attempt's data."""

from enum import StrEnum
from typing import Literal, Self

import chess
import msgspec
from msgspec.structs import replace

from chesseval.board.evaluation import Evaluation, Review, result_in_centipawns
from chesseval.core.attempt import Attempt
from chesseval.core.messages import Value

SUITE = "games"

Colour = Literal["white", "black"]
COLOURS: dict[chess.Color, Colour] = {chess.WHITE: "white", chess.BLACK: "black"}
WINNERS = {"1-0": chess.WHITE, "0-1": chess.BLACK, "1/2-1/2": None}
UNFINISHED = "*"
OPPONENT = "opponent"
"""Begins the name under which a fixed opponent is billed."""


class MoveFault(StrEnum):
    """Why a reply played no move."""

    ILLEGAL = "illegal"
    AMBIGUOUS = "ambiguous"
    UNREADABLE = "unreadable"
    MISQUOTED = "misquoted"  # It did not repeat the game as it went.
    TRUNCATED = "truncated"
    REFUSED = "refused"


class Rejection(Value, frozen=True):
    """A reply that played no move."""

    call: int
    """Its index in :attr:`Attempt.calls`."""
    fault: MoveFault
    reason: str


class Ply(Value, frozen=True):
    """One half-move of a game, with the tries that it took."""

    uci: str
    san: str
    calls: list[int] = []
    """The indexes in :attr:`Attempt.calls` of the mover's tries. The last is the move itself,
    unless that is a fallback."""
    rejections: list[Rejection] = []
    fallback: bool = False
    """Chosen at random, after every try had failed."""
    book: bool = False
    """Part of the opening that was set, so chosen by neither player."""
    evaluation: Evaluation | None = None
    """Of the position after it, from White's side."""

    @property
    def retries(self) -> int:
        return max(0, len(self.calls) - 1)


class Player(Value, frozen=True):
    """One side of a game."""

    name: str
    rung: int | None = None
    """Its place on the ladder, if it has one."""
    engine: str = ""
    """The engine's own name and version, if it is one."""
    constrained: bool = False
    """Whether its provider held it to the legal moves."""


class Game(Value, frozen=True):
    """A whole game as it is stored. It is an attempt's data."""

    white: Player
    black: Player
    plies: list[Ply]
    result: str
    """As in PGN. ``*`` is a game that was not played out."""
    ending: str
    """Such as ``checkmate``, ``threefold repetition``, ``forfeit`` or ``ply cap``."""
    colour: Colour | None = None
    """The side of the model under test. A game from a PGN file has none."""
    fen: str = chess.STARTING_FEN
    chess960: bool = False
    forfeit: list[Rejection] = []
    """The loser's tries at the move that it never made."""
    start: Evaluation | None = None
    """Of the first position. None, as on each ply, if the game was not analysed."""
    analyst: str = ""
    """The engine and depth of the evaluations, or else why there are none."""
    tags: dict[str, str] = {}
    """Further PGN tags."""
    misread: int = 0
    """Replies that were stored in format 1, and that would be read otherwise if they were new."""

    @classmethod
    def of(cls, attempt: Attempt) -> Self:
        """Return an attempt's game. An attempt with an ``error`` has none."""
        return msgspec.convert(attempt.data, cls)

    def player(self, side: chess.Color) -> Player:
        return self.white if side == chess.WHITE else self.black

    def root(self) -> chess.Board:
        """Return the first position."""
        return chess.Board(self.fen, chess960=self.chess960)

    def board(self) -> chess.Board:
        """Return the last position, with its history."""
        board = self.root()
        for ply in self.plies:
            board.push(chess.Move.from_uci(ply.uci))
        return board

    def movetext(self) -> str:
        return self.root().variation_san(chess.Move.from_uci(ply.uci) for ply in self.plies)

    @property
    def final_centipawns(self) -> int | None:
        """What the result counts, from White's side; None if there is no result."""
        return result_in_centipawns(WINNERS[self.result]) if self.result in WINNERS else None

    def reviewed(self, review: Review) -> Self:
        """Return the game with an engine's evaluations of its positions."""
        start, *after = review.evaluations
        plies = [
            replace(ply, evaluation=evaluation)
            for ply, evaluation in zip(self.plies, after, strict=True)
        ]
        analyst = f"{review.engine} at depth {review.depth}"
        return replace(self, plies=plies, start=start, analyst=analyst)


def ending_of(ended: chess.Outcome) -> str:
    """Return the :attr:`Game.ending` of a game that was decided on the board."""
    return ended.termination.name.lower().replace("_", " ")
