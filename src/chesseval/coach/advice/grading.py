"""Grade a piece of advice by Stockfish's evaluation of every legal move."""

from typing import Self

import chess
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from chesseval import Attempt, IllegalMoveError, Outcome, Verdict, read_move
from chesseval.coach.notes import Notes
from chesseval.toolkit import Engine, final_answer, one_line, unfinished

DEPTH = 10
CAP = 1000
"""Centipawns. No evaluation counts for more, a mate included, and neither does a loss."""
CLOSE = 50
"""Centipawns. A move that loses no more is close to the best."""


class Evaluations(Struct, frozen=True):
    """Stockfish's evaluation of every legal move in one position."""

    engine: str
    depth: int
    moves: dict[str, int]
    """Centipawns from the mover's side, by UCI. A mate in n is 100,000 less n."""

    @classmethod
    def of(cls, board: chess.Board, engine: Engine, depth: int = DEPTH) -> Self:
        """Rate all the moves in one search, so that none can come out better than the best."""
        lines = engine.analyse(board, depth=depth, lines=board.legal_moves.count())
        return cls(engine.name, depth, {line.move.uci(): line.centipawns for line in lines})

    @property
    def best(self) -> str:
        return min(self.moves, key=lambda move: (-self.moves[move], move))

    def agrees(self, move: str) -> bool:
        return self.moves[move] == self.moves[self.best]

    def counted(self, move: str) -> int:
        """Return a move's evaluation, within the cap."""
        return max(-CAP, min(CAP, self.moves[move]))

    def loss(self, move: str) -> int:
        return min(CAP, self.counted(self.best) - self.counted(move))


class Figures(Struct, kw_only=True):
    """What :attr:`Verdict.data` holds. Evaluations are the mover's, in centipawns, and capped."""

    best_cp: int
    move_cp: int | None = None
    loss_cp: int | None = None
    """None without a legal move."""
    engine: str
    depth: int
    had_engine: bool
    chosen_by: str | None

    @property
    def scores(self) -> dict[str, float]:
        return {} if self.loss_cp is None else {"centipawn_loss": self.loss_cp}


def grade_advice(attempt: Attempt, evaluations: Evaluations) -> Verdict:
    notes, best = Notes.of(attempt.reply), evaluations.best
    figures = Figures(
        best_cp=evaluations.counted(best),
        engine=evaluations.engine,
        depth=evaluations.depth,
        had_engine="engine" in notes.tools,
        chosen_by=notes.chosen_by,
    )
    verdict = unfinished(attempt) or _on_the_move(attempt, notes, evaluations)
    if verdict.answer and verdict.outcome in (Outcome.CORRECT, Outcome.WRONG):
        figures.move_cp = evaluations.counted(verdict.answer)
        figures.loss_cp = evaluations.loss(verdict.answer)
    return replace(verdict, expected=best, data=msgspec.to_builtins(figures), scores=figures.scores)


def _on_the_move(attempt: Attempt, notes: Notes, evaluations: Evaluations) -> Verdict:
    if notes.withheld:
        return Verdict(Outcome.ILLEGAL, None, detail="withheld", message=notes.withheld)
    board = chess.Board(attempt.item.fen)
    try:
        move = read_move(attempt.text, board)
    except ValueError as error:
        outcome = Outcome.ILLEGAL if isinstance(error, IllegalMoveError) else Outcome.FORMAT_ERROR
        return Verdict(outcome, final_answer(attempt.text), message=one_line(str(error)))
    if evaluations.agrees(move.uci()):
        return Verdict(Outcome.CORRECT, move.uci())
    best, loss = board.san(chess.Move.from_uci(evaluations.best)), evaluations.loss(move.uci())
    message = f"{board.san(move)} loses {loss} cp against Stockfish's {best}"
    return Verdict(Outcome.WRONG, move.uci(), message=message)
