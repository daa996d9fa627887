"""Show a game: its moves with their evaluations, and the raw replies at each turn."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import chess
from msgspec.structs import replace

from chesseval.board.evaluation import DECIDED, Evaluation
from chesseval.core.attempt import Attempt, Outcome, Result
from chesseval.core.messages import Stop
from chesseval.core.text import count
from chesseval.site import steps
from chesseval.site.marks import add_reply
from chesseval.site.pages import (
    AttemptView,
    BoardView,
    BrokenMove,
    ItemView,
    ShownMove,
    ShownText,
    whole,
)
from chesseval.site.presenter import Presenter, add_turns, facts, prompts
from chesseval.site.privacy import public
from chesseval.suites.games.figure import figure, medians_figure, with_evaluations
from chesseval.suites.games.performance import Performance, PlacedPly, moves_of, performances_in
from chesseval.suites.games.record import UNFINISHED, Game, Rejection
from chesseval.suites.games.standing import Standing
from chesseval.traces.check.findings import AttemptCheck

MOST_PANELS = 3
"""With more models, the home page has only their medians."""


class _Tries(NamedTuple):
    """A player's tries at one move."""

    ply: int
    """Counted from 1, from the game's first position."""
    move_number: int
    calls: list[int]
    rejections: list[Rejection]


class GamesPresenter(Presenter):
    """Shows a game move by move, with its evaluations and the replies at each turn."""

    success = "won"
    map_title = "Wins by colour"
    figure_title = "The evaluation after each turn"
    lists_moves = True

    def outcome(self, result: Result) -> str:
        """Return win, draw, loss or unfinished, or a forfeit's cause, such as an illegal move."""
        played = Performance.read(result)
        is_played_out = result.outcome in (Outcome.CORRECT, Outcome.WRONG)
        return played.score if played and is_played_out else result.outcome

    def columns(self, result: Result) -> dict[str, str]:
        played = Performance.read(result)
        ending = f"{_result(played)}, {played.ending}" if played else ""
        return {"Result": ending, "Moves": result.answer or ""}

    def item_view(self, attempt: Attempt) -> ItemView:
        item = attempt.item
        colour, opening = item.data["colour"], item.data["opening"]
        against = f" against {public(item.rival)}" if item.rival else ""
        start = f": {opening}" if opening else ""
        asks = f"Play a game as {colour.capitalize()}{against}{start}."
        flipped = colour == "black"
        return ItemView(list(prompts(attempt)), "", asks=asks, flipped=flipped)

    def attempt_view(self, attempt: Attempt, checks: list[AttemptCheck | None]) -> AttemptView:
        view = AttemptView(facts=list(facts(attempt)))
        if attempt.error is not None:
            add_turns(view, attempt, checks)
            return view
        game, by_call = Game.of(attempt), _checks_by_call(attempt, checks)
        for turn in _turns(game):
            _add_tries(view, attempt, turn, by_call)
        view.views, view.opens = {"game": _game_view(game)}, "game"
        view.facts += [("evaluations", public(game.analyst))]
        if game.start:
            later = [ply.evaluation.cp for ply in game.plies if ply.evaluation]
            view.graph = {"values": [game.start.cp, *later], "limit": DECIDED}
        return view

    def record(self, results: list[Result]) -> str | None:
        """Say how the games went. A count of wins alone would hide that the model was rescued."""
        games = performances_in(results)
        if not games:
            return None
        standing = Standing.of(games, len(results) - len(games))
        parts = [f"+{standing.wins} ={standing.draws} −{standing.losses}"]
        if standing.unfinished:
            parts.append(f"{standing.unfinished} unfinished")
        parts.append(count(standing.retries, "retry"))
        parts.append(f"{standing.fallbacks:,}/{standing.moves:,} random fallbacks")
        if any(game.player.constrained for game in games):
            parts.append("held to legal moves")
        return ", ".join(parts)

    def figure(self, results: Mapping[str, list[Result]]) -> str | None:
        """Return the SVG of some models' evaluated games, if there are any."""
        players = with_evaluations({label: performances_in(own) for label, own in results.items()})
        if not players:
            return None
        return figure(players) if len(players) <= MOST_PANELS else medians_figure(players)


def _result(played: Performance) -> str:
    """Return the result as a scoresheet has it, with White's points first."""
    if played.score == "draw":
        return "½-½"
    if played.score == "unfinished":
        return UNFINISHED
    white_won = (played.score == "win") == (played.colour == "white")
    return "1-0" if white_won else "0-1"


def _checks_by_call(
    attempt: Attempt, checks: list[AttemptCheck | None]
) -> dict[int, AttemptCheck | None]:
    """Return the check of each of the model's turns, by the index of its last call."""
    own = [
        index
        for index, call in enumerate(attempt.calls)
        if call.model == attempt.job.model and not call.via and call.reply.stop is not Stop.PAUSED
    ]
    return dict(zip(own, checks, strict=False))


def _turns(game: Game) -> Iterator[_Tries]:
    """Yield the turn of each ply, and then the one that was forfeited, if any."""
    for ply, move in enumerate(moves_of(game), 1):
        yield _Tries(ply, move.number, move.ply.calls, move.ply.rejections)
    if game.forfeit:
        calls = [rejection.call for rejection in game.forfeit]
        yield _Tries(len(game.plies) + 1, game.board().fullmove_number, calls, game.forfeit)


def _add_tries(
    view: AttemptView, attempt: Attempt, turn: _Tries, checks: dict[int, AttemptCheck | None]
) -> None:
    """Add a turn's replies and, if it is the model's, its prompts and an agent's steps."""
    if not turn.calls:  # A move of the set opening.
        return
    is_own = attempt.calls[turn.calls[0]].model == attempt.job.model
    remarks = {each.call: f"rejected, {each.fault}: {each.reason}" for each in turn.rejections}
    for number, index in enumerate(turn.calls, 1):
        call = attempt.calls[index]
        which_try = f", try {number}" if len(turn.calls) > 1 else ""
        texts = add_reply(view, call.reply, checks.get(index), turn.ply)
        texts[-1].title = ("Reply" if is_own else "The opponent's reply") + which_try
        texts[-1].remark = remarks.get(index)
        for text in texts:
            text.searched = is_own
        if is_own:
            title = f"For move {turn.move_number}{which_try}"
            view.prompts.append(ShownText(title, whole(call.request.as_text()), turn=turn.ply))
    if is_own:
        taken = (text for index in turn.calls for text in steps.of_turn(attempt, index))
        view.texts += [replace(text, turn=turn.ply) for text in taken]


def _game_view(game: Game) -> BoardView:
    white, black = public(game.white.name), public(game.black.name)
    moves = [_shown_move(move) for move in moves_of(game)]
    view = BoardView("Game", f"{white} – {black}: {game.result}, {game.ending}.", game.fen, moves)
    view.tags = {"White": white, "Black": black, "Result": game.result}
    if game.forfeit:
        reason = f"no legal move in {count(len(game.forfeit), 'try')}"
        view.broken = BrokenMove("Forfeit", reason, [])
    return view


def _shown_move(move: PlacedPly) -> ShownMove:
    ply = move.ply
    remarks = [f"{move.number}{'.' if move.side == chess.WHITE else '…'} {ply.san}"]
    kind = sign = ""
    if ply.book:
        kind = "earlier"
        remarks.append("the set opening")
    elif move.is_blunder:
        kind, sign = "blunder", "??"
        remarks.append(f"a blunder, which loses {move.loss} centipawns")
    if ply.fallback:
        sign = " ⚄"
        remarks.append(f"chosen at random, after {count(len(ply.calls), 'failed try')}")
    elif ply.retries:
        sign += " ↻"
        remarks.append(f"after {count(ply.retries, 'retry')}")
    if ply.evaluation:
        remarks.append(_in_words(ply.evaluation))
    return ShownMove(ply.uci, ply.san, kind, sign, " · ".join(remarks))


def _in_words(evaluation: Evaluation) -> str:
    if evaluation.mate:
        return f"{'White' if evaluation.mate > 0 else 'Black'} mates in {abs(evaluation.mate)}"
    if evaluation.best is None:
        return "the game is over"
    return f"{evaluation.cp / 100:+.2f} for White".replace("-", "−")
