"""A puzzle with its solution, and the question that it asks at each of the solver's turns."""

from collections.abc import Iterator
from typing import Self

import chess
import msgspec
from msgspec.structs import replace

from chesseval.board.mates import mating_moves
from chesseval.board.moves import side_name
from chesseval.core.attempt import Item
from chesseval.core.messages import Form, Value
from chesseval.reading.prompts import as_item
from chesseval.reading.tasks import BEST_MOVE, Task
from chesseval.suites.puzzles.themes import band_of, main_theme


class PuzzleLine(Value, frozen=True, kw_only=True):
    """A puzzle as an item's data holds it."""

    id: str
    fen: str
    """The position that the solver sees first."""
    moves: list[str]
    """In UCI: the solver's, with the opponent's replies between them."""
    question: str = BEST_MOVE
    """For the first move."""
    accepted: list[str] = []
    """Other moves that are right, in a puzzle of one move."""
    rating: int | None = None
    themes: list[str] = []
    url: str = ""
    form: str = "fen"
    """How the position is shown, or ``blindfold``."""
    game: list[str] = []
    """For blindfold, the moves from the start of the game."""

    @classmethod
    def of(cls, item: Item) -> Self:
        return msgspec.convert(item.data["puzzle"], cls)

    @property
    def length(self) -> int:
        """The number of the solver's moves."""
        return (len(self.moves) + 1) // 2

    def moves_before(self, turn: int) -> list[str]:
        """Return both sides' moves before one of the solver's turns, which count from 1."""
        return self.moves[: 2 * (turn - 1)]

    def item(self) -> Item:
        """Return the whole puzzle as one item, with the prompt of its first turn."""
        facts = {"rating": self.rating, "themes": self.themes, "url": self.url}
        return replace(
            next(self.turns()),
            expected=" ".join(self.moves),
            form=Form.MOVES,
            task_type=main_theme(self.themes),
            category=band_of(self.rating),
            data={"puzzle": msgspec.to_builtins(self), "accepted": self.accepted},
            metadata={name: value for name, value in facts.items() if value},
        )

    def turns(self) -> Iterator[Item]:
        """Yield each of the solver's turns as an item of one move. Any mate is right too."""
        board = chess.Board(self.fen)
        for ply, key in enumerate(self.moves):
            if ply % 2 == 0:
                yield as_item(self._task(board, ply), self.form)
            board.push_uci(key)

    def _task(self, board: chess.Board, ply: int) -> Task:
        key, is_blind = self.moves[ply], self.form == "blindfold"
        question = BEST_MOVE if ply else self.question
        other_mates = [move.uci() for move in mating_moves(board, 1) if move.uci() != key]
        return Task(
            id=self.id,
            fen=board.fen(),
            question=f"{self._game_so_far(ply)}\n\n{question}" if is_blind else question,
            answer=key,
            form=Form.MOVE,
            task_type=main_theme(self.themes),
            category=band_of(self.rating),
            accepted=(*self.accepted, *other_mates),
            blind=is_blind,
        )

    def _game_so_far(self, ply: int) -> str:
        moves = [*self.game, *self.moves[:ply]]
        side = side_name(chess.Board(self.fen).turn)
        score = chess.Board().variation_san(map(chess.Move.from_uci, moves)) if self.game else ""
        return f"You play {side} blindfold. The game so far:\n{score}"
