"""The verdict on one piece of advice."""

import chess
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from chesseval import Attempt, IllegalMoveError, Outcome, Verdict, read_move
from chesseval.coach.advice.evaluations import Evaluations
from chesseval.coach.notes import Notes
from chesseval.toolkit import final_answer, one_line, unfinished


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


def judge(attempt: Attempt, evaluations: Evaluations) -> Verdict:
    notes, best = Notes.of(attempt.reply), evaluations.best
    figures = Figures(
        best_cp=evaluations.counted(best),
        engine=evaluations.engine,
        depth=evaluations.depth,
        had_engine="engine" in notes.tools,
        chosen_by=notes.chosen_by,
    )
    withheld = Verdict(Outcome.ILLEGAL, None, detail="withheld", message=notes.withheld or "")
    verdict = unfinished(attempt) or (
        withheld if notes.withheld else _on_the_move(attempt, evaluations)
    )
    if verdict.answer and verdict.outcome in (Outcome.CORRECT, Outcome.WRONG):
        figures.move_cp = evaluations.counted(verdict.answer)
        figures.loss_cp = evaluations.loss(verdict.answer)
    return replace(verdict, expected=best, data=msgspec.to_builtins(figures))


def _on_the_move(attempt: Attempt, evaluations: Evaluations) -> Verdict:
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
