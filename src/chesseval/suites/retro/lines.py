"""Show the games and retractions of a proof, replayed, with a mark where each breaks."""

from collections.abc import Iterator

import chess

from chesseval.retro.engine.lines import RetroLine
from chesseval.retro.grading.histories import (
    LineBreak,
    ReplayedGame,
    Retraction,
    games_in,
    retractions_in,
)
from chesseval.site.pages import (
    AttemptView,
    BoardView,
    BrokenMove,
    ShownMove,
    ShownText,
    Span,
    shown_moves,
)
from chesseval.site.shapes import attempted
from chesseval.suites.retro.problems import Problem

MOST_SHOWN = 40
"""Games of one proof, and likewise retractions."""

Parts = Iterator[str | Span]


def add_replayed(view: AttemptView, text: str, problem: Problem) -> None:
    """Add a text that lists a submission's lines. Each move in it opens on the board."""
    parts: list[str | Span] = []
    for number, game in enumerate(games_in(text, problem.placement)[:MOST_SHOWN], 1):
        parts += _add_game(view, f"Game {number}", game)
    if problem.contract != "game":
        is_set = problem.contract == "set"
        retractions = retractions_in(text, problem.placement, problem.movers, has_lists=is_set)
        for number, retraction in enumerate(retractions[:MOST_SHOWN], 1):
            parts += _add_retraction(view, f"Retraction {number}", retraction)
    if parts:
        remark = "a proof may give a line in order to reject it"
        replayed = ShownText("Its lines, replayed", parts, remark=remark, searched=False)
        view.texts.insert(-1, replayed)


def ending_view(line: RetroLine, caption: str) -> BoardView:
    """Return the last moves of a game, to be stepped through up to the diagram."""
    spelled = zip(line.events, line.spelled(), strict=True)
    moves = [ShownMove(event.move.uci(), word) for event, word in spelled]
    return BoardView("", caption, line.start.board().fen(), moves)


def _add_game(view: AttemptView, name: str, game: ReplayedGame) -> Parts:
    """Add a game to the view's lines, and yield its text."""
    moves = shown_moves(chess.Board(), (move.uci() for move in game.board.move_stack))
    line = BoardView("", f"{name} of the submission.", chess.STARTING_FEN, moves, first=1)
    view.lines[name] = line
    yield f"{name}:"
    for ply, move in enumerate(moves, 1):
        yield from (f" {ply // 2 + 1}." if ply % 2 else " ", Span(move.san, name, ply))
    if game.broken:
        line.broken = BrokenMove(*game.broken, attempted(game.broken.written))
        yield from _break(game.broken, name, len(moves) + 1)
    else:
        yield f"\nIt is legal, and ends {'in the diagram' if game.is_history else 'elsewhere'}.\n\n"


def _add_retraction(view: AttemptView, name: str, retraction: Retraction) -> Parts:
    """Add a retraction to the view's lines, and yield its text."""
    line = ending_view(retraction.line, f"{name} of the submission, played forward.")
    view.lines[name] = line
    yield f"{name}:"
    for back, move in enumerate(reversed(line.moves)):
        number = " " if back % 2 else f" -{back // 2 + 1}."
        yield from (number, Span(move.san, name, len(line.moves) - back))
    if retraction.broken:
        yield from _break(retraction.broken, name, 0)
    else:
        yield "\nEach move can be taken back. That alone does not prove the line legal.\n\n"


def _break(broken: LineBreak, name: str, ply: int) -> Parts:
    yield from (" ", Span(broken.written, name, ply, breaks=True))
    yield f"\nIt breaks at {broken.written}: {broken.reason}.\n\n"
