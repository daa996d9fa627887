"""One item a position. Advice is correct if Stockfish rates no move higher."""

from typing import Any

import chess
import msgspec
from chess.engine import EngineError

from chesseval import (
    Attempt,
    ChessevalError,
    DataUnavailable,
    Item,
    Recall,
    Result,
    Score,
    Section,
    Suite,
    UsageError,
    Verdict,
)
from chesseval.coach.advice.grading import DEPTH, Evaluations, Figures, grade_advice
from chesseval.coach.advice.items import own_items, shipped_items
from chesseval.coach.advice.section import section
from chesseval.toolkit import Engine, file_names, find_stockfish


class Advice(Suite):
    """The suite that asks for the best move, and measures what that move gives away."""

    takes_tasks = True
    score_types = {"centipawn_loss": Score("lower", "cp", optional=True, least=0)}
    _engine: Engine | None = None

    @property
    def variant(self) -> dict[str, Any]:
        files = file_names(self.settings.tasks)
        return {"tasks": files} if files else {}

    def items(self) -> list[Item]:
        if not self.settings.tasks:
            return list(shipped_items())
        items = own_items(self.settings.tasks)
        if not items:
            raise DataUnavailable(
                "the files of --chess-tasks hold no position to advise on: give FENs, EPD or PGN"
            )
        try:
            find_stockfish()  # Before any reply is bought.
        except UsageError as error:
            raise UsageError(f"advice on your own positions: {error}") from None
        return items

    def analyse(self, attempt: Attempt, recall: Recall) -> dict[str, Any] | None:
        if attempt.item.data:  # A shipped position brings its evaluations.
            return None
        engine = self._engine = self._engine or Engine()
        board = chess.Board(attempt.item.fen)
        try:
            key = ("advice", engine.name, DEPTH, board.fen())
            return dict(recall(key, lambda: Evaluations.of(board, engine)))
        except EngineError as error:
            self.close()  # The next position gets a new process.
            raise ChessevalError(f"Stockfish failed on {board.fen()}: {error}") from None

    def close(self) -> None:
        if self._engine:
            self._engine.close()
            self._engine = None

    def grade(self, attempt: Attempt) -> Verdict:
        return grade_advice(
            attempt, msgspec.convert(attempt.item.data or attempt.data, Evaluations)
        )

    def scores_of(self, result: Result) -> dict[str, float]:
        return msgspec.convert(result.data, Figures).scores

    def sections(self, results: list[Result]) -> list[Section]:
        return [section(results)] if results else []
