"""Show a game: its moves with their evaluations, and the raw replies at each turn."""

from collections.abc import Iterator, Mapping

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
from chesseval.suites.games import performance
from chesseval.suites.games.figure import figure, medians_figure
from chesseval.suites.games.record import Game, Rejection
from chesseval.suites.games.standing import Standing
from chesseval.traces.check.findings import AttemptCheck

MOST_PANELS = 3
"""With more models, the home page has only their medians."""


class GamesPresenter(Presenter):
    """Shows a game move by move, with its evaluations and the replies at each turn."""

    success = "won"
    map_title = "Wins by colour"
    figure_title = "The evaluation after each turn"
    lists_moves = True

    def outcome(self, result: Result) -> str:
        """A draw is not a wrong answer. A forfeit keeps its cause, such as an illegal move."""
        played = performance.Performance.read(result)
        is_played_out = result.outcome in (Outcome.CORRECT, Outcome.WRONG)
        return played.score if played and is_played_out else result.outcome

    def columns(self, result: Result) -> dict[str, str]:
        played = performance.Performance.read(result)
        ending = f"{_result(played)}, {played.ending}" if played else ""
        return {"Result": ending, "Moves": result.answer or ""}

    def item_view(self, attempt: Attempt) -> ItemView:
        item = attempt.item
        colour, opening = item.data["colour"], item.data["opening"]
        against = f" against {public(item.rival)}" if item.rival else ""
        asks = f"Play a game as {colour.capitalize()}{against}{f': {opening}' * bool(opening)}."
        flipped = colour == "black"
        return ItemView(list(prompts(attempt)), "", asks=asks, flipped=flipped)

    def attempt_view(self, attempt: Attempt, checks: list[AttemptCheck | None]) -> AttemptView:
        reading = AttemptView(facts=list(facts(attempt)))
        if attempt.error is not None:
            add_turns(reading, attempt, checks)
            return reading
        game, by_call = Game.of(attempt), _by_call(attempt, checks)
        for turn, calls, rejections in _turns(game):
            _add_tries(reading, attempt, game, by_call, turn, calls, rejections)
        reading.views, reading.opens = {"game": _line(game)}, "game"
        reading.facts += [("evaluations", public(game.analyst))]
        if game.start:
            values = [game.start, *(ply.evaluation for ply in game.plies)]
            reading.graph = {"values": [v.cp for v in values if v], "limit": DECIDED}
        return reading

    def record(self, results: list[Result]) -> str | None:
        """Say how the games went. A count of wins alone would hide that the model was rescued."""
        games = _performances(results)
        if not games:
            return None
        standing = Standing.of(games, len(results) - len(games))
        facts = [f"+{standing.wins} ={standing.draws} −{standing.losses}"]
        facts += [f"{standing.unfinished} unfinished"] if standing.unfinished else []
        facts += [count(standing.retries, "retry")]
        facts += [f"{standing.fallbacks:,}/{standing.moves:,} random fallbacks"]
        facts += ["held to legal moves"] if any(game.player.constrained for game in games) else []
        return ", ".join(facts)

    def figure(self, results: Mapping[str, list[Result]]) -> str | None:
        """Return the SVG of some models' evaluated games, if there are any."""
        players = {label: _performances(each) for label, each in results.items()}
        players = {label: games for label, games in players.items() if any(g.curve for g in games)}
        if not players:
            return None
        return figure(players) if len(players) <= MOST_PANELS else medians_figure(players)


def _performances(results: list[Result]) -> list[performance.Performance]:
    games = (performance.Performance.read(result) for result in results)
    return [game for game in games if game]


def _result(played: performance.Performance) -> str:
    """Return the result as a scoresheet has it, with White's points first."""
    white_won = (played.score == "win") == (played.colour == "white")
    return {"draw": "½-½", "unfinished": "*"}.get(played.score, "1-0" if white_won else "0-1")


def _by_call(attempt: Attempt, checks: list[AttemptCheck | None]) -> dict[int, AttemptCheck | None]:
    own = [
        index
        for index, call in enumerate(attempt.calls)
        if call.model == attempt.job.model and not call.via and call.reply.stop is not Stop.PAUSED
    ]
    return dict(zip(own, checks, strict=False))


def _turns(game: Game) -> Iterator[tuple[int, list[int], list[Rejection]]]:
    for turn, ply in enumerate(game.plies, 1):
        yield turn, ply.calls, ply.rejections
    yield len(game.plies) + 1, [rejection.call for rejection in game.forfeit], game.forfeit


def _add_tries(
    reading: AttemptView,
    attempt: Attempt,
    game: Game,
    checks: dict[int, AttemptCheck | None],
    turn: int,
    calls: list[int],
    rejections: list[Rejection],
) -> None:
    move_number = (game.root().ply() + turn + 1) // 2
    reasons = {r.call: f"rejected, {r.fault}: {r.reason}" for r in rejections}
    for number, index in enumerate(calls, 1):
        call = attempt.calls[index]
        is_own = call.model == attempt.job.model
        which_try = f", try {number}" if len(calls) > 1 else ""
        texts = add_reply(reading, call.reply, checks.get(index), turn)
        texts[-1].title = ("Reply" if is_own else "The opponent's reply") + which_try
        texts[-1].remark = reasons.get(index)
        for text in texts:
            text.searched = is_own
        if is_own:
            asked = whole(call.request.as_text())
            reading.prompts.append(
                ShownText(f"For move {move_number}{which_try}", asked, turn=turn)
            )
    if calls and attempt.calls[calls[0]].model == attempt.job.model:
        taken = (text for index in calls for text in steps.of_turn(attempt, index))
        reading.texts += [replace(text, turn=turn) for text in taken]


def _line(game: Game) -> BoardView:
    white, black = public(game.white.name), public(game.black.name)
    moves = [_move(move) for move in performance.moves_of(game)]
    line = BoardView("Game", f"{white} – {black}: {game.result}, {game.ending}.", game.fen, moves)
    line.tags = {"White": white, "Black": black, "Result": game.result}
    if game.forfeit:
        reason = f"no legal move in {count(len(game.forfeit), 'try')}"
        line.broken = BrokenMove("Forfeit", reason, [])
    return line


def _move(move: performance.PlacedPly) -> ShownMove:
    ply = move.ply
    remarks = {
        "the set opening": ply.book,
        f"a blunder, which loses {move.loss} centipawns": move.is_blunder,
        f"after {count(ply.retries, 'retry')}": ply.retries and not ply.fallback,
        f"chosen at random, after {count(len(ply.calls), 'failed try')}": ply.fallback,
        _worth(ply.evaluation): ply.evaluation,
    }
    played = f"{move.number}{'.' if move.side == chess.WHITE else '…'} {ply.san}"
    remark = " · ".join([played, *(text for text, applies in remarks.items() if applies)])
    signs = {"??": move.is_blunder, " ↻": ply.retries}
    sign = " ⚄" if ply.fallback else "".join(filter(signs.get, signs))
    kind = "earlier" if ply.book else "blunder" if move.is_blunder else ""
    return ShownMove(ply.uci, ply.san, kind, sign, remark)


def _worth(evaluation: Evaluation | None) -> str:
    if evaluation is None:
        return ""
    if evaluation.mate:
        return f"{'White' if evaluation.mate > 0 else 'Black'} mates in {abs(evaluation.mate)}"
    if evaluation.best is None:
        return "the game is over"
    return f"{evaluation.cp / 100:+.2f} for White".replace("-", "−")
