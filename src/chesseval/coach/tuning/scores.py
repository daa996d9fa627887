"""How a model does on held-out pairs."""

from typing import Self

import chess
from msgspec import Struct

from chesseval import read_move
from chesseval.coach.tuning.pairs import TrainingPair
from chesseval.toolkit import out_of, parse_move


class Proportion(Struct, frozen=True):
    """A count of held-out pairs, with its wording for a report."""

    count: int
    text: str
    """With a 95% interval that takes each game as one observation."""

    @classmethod
    def of(cls, pairs: list[TrainingPair], hits: list[bool]) -> Self:
        return cls(sum(hits), out_of(zip((pair.game for pair in pairs), hits, strict=True)))


class HeldOutScores(Struct, frozen=True):
    """How a model does on the held-out pairs."""

    pairs: int
    loss_per_token: float
    """In nats, over the move's tokens and the one that ends the reply."""
    loss_per_move: float
    legal: Proportion
    as_played: Proportion

    @classmethod
    def of(cls, pairs: list[TrainingPair], replies: list[str], loss: float, tokens: int) -> Self:
        boards = [chess.Board(pair.fen) for pair in pairs]
        moves = list(map(_move, replies, boards))
        played = map(parse_move, (pair.move for pair in pairs), boards)
        return cls(
            len(pairs),
            round(loss / tokens, 4),
            round(loss / len(pairs), 4),
            legal=Proportion.of(pairs, [move is not None for move in moves]),
            as_played=Proportion.of(pairs, [a == b for a, b in zip(moves, played, strict=True)]),
        )

    def column(self) -> dict[str, str]:
        return {
            "loss a token": f"{self.loss_per_token:.3f}",
            "loss a move": f"{self.loss_per_move:.3f}",
            "legal moves": self.legal.text,
            "the move played": self.as_played.text,
        }


def _move(reply: str, board: chess.Board) -> chess.Move | None:
    try:
        return read_move(reply, board)
    except ValueError:
        return None
