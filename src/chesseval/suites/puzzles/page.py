"""Show a puzzle: its solution, and the line that a model played with its reply at each turn."""

import chess

from chesseval.core.attempt import Attempt, Result
from chesseval.core.messages import Form
from chesseval.site import shapes, steps
from chesseval.site.marks import add_reply
from chesseval.site.pages import (
    AttemptView,
    BoardView,
    BrokenMove,
    ItemView,
    ShownText,
    shown_moves,
    whole,
)
from chesseval.site.presenter import Presenter, add_turns, facts, prompts
from chesseval.suites.puzzles.grading import MarkedTurn, marked_turns
from chesseval.suites.puzzles.line import PuzzleLine
from chesseval.traces.check.findings import AttemptCheck


class PuzzlePresenter(Presenter):
    """Steps through a puzzle's line, with the model's reply beside each of its moves."""

    success = "solved"
    map_title = "Solved puzzles by rating and main theme"

    def page_of(self, result: Result) -> str:
        """Return the puzzle's id. In an adaptive run, one item is another puzzle for each model."""
        return str(result.data.get("puzzle", result.item))

    def item_view(self, attempt: Attempt) -> ItemView:
        if "puzzle" not in attempt.item.data:  # An adaptive run never chose one.
            return super().item_view(attempt)
        line = PuzzleLine.of(attempt.item)
        board = chess.Board(line.fen)
        rated = f", rated {line.rating}" if line.rating else ""
        themes = f"\nThemes: {', '.join(line.themes)}." if line.themes else ""
        solution = shown_moves(board.copy(), line.moves)
        return ItemView(
            list(prompts(attempt)),
            board.variation_san(map(chess.Move.from_uci, line.moves)),
            line.fen,
            asks=f"Play puzzle {line.id}{rated}, to the end of its line.{themes}",
            credit="lichess.org (CC0)" if "lichess.org/" in line.url else None,
            shapes=shapes.shapes(line.moves[0], Form.MOVE, board),
            views={"key": BoardView("Solution", "The puzzle's own line.", line.fen, solution)},
            check=board.is_check(),
            flipped=board.turn == chess.BLACK,
        )

    def attempt_view(self, attempt: Attempt, checks: list[AttemptCheck | None]) -> AttemptView:
        view = AttemptView(facts=list(facts(attempt)))
        if attempt.error is not None:
            add_turns(view, attempt, checks)
            return view
        line, turns = PuzzleLine.of(attempt.item), marked_turns(attempt)
        for number, (turn, check) in enumerate(zip(turns, checks, strict=False), 1):
            ply, first = 2 * number - 1, turn.attempt.calls[0]
            reply = add_reply(view, turn.attempt.reply, check, ply)[-1]
            reply.remark = f"move {number} of {line.length}: {turn.verdict.outcome}"
            asked = whole(first.request.as_text())
            view.prompts.append(ShownText(f"For move {number}", asked, turn=ply))
        view.steps = steps.of_attempt(attempt)
        view.shapes = shapes.shapes(turns[0].move or "", Form.MOVE, chess.Board(line.fen))
        view.views, view.opens = {"game": _played(line, turns)}, "game"
        return view


def _played(line: PuzzleLine, turns: list[MarkedTurn]) -> BoardView:
    """Return the moves as far as the model got. It opens on its last."""
    last, board = turns[-1], chess.Board(line.fen)
    moves = shown_moves(board, line.moves_before(len(turns)))
    for ply, move in enumerate(moves):
        move.remark = f"{move.san} is {'the reply' if ply % 2 else 'right'}."
    view = BoardView("Played", "The line that the model played.", line.fen, moves)
    key = board.san(chess.Move.from_uci(last.attempt.item.expected))
    if last.move:
        [move] = shown_moves(board, [last.move])
        if last.is_right:
            move.remark = f"{move.san} solves it."
        else:
            move.remark, move.kind, move.sign = f"{move.san} misses {key}.", "blunder", "?"
        moves.append(move)
    else:
        view.broken = BrokenMove(last.verdict.answer or "No move", last.verdict.message, [])
    view.first = 2 * len(turns) - 1
    return view
