"""One item a game. A win is correct."""

from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from typing import Any

import chess
import msgspec
from chess.engine import EngineError
from msgspec.structs import replace

from chesseval.board.engine import Supervisor
from chesseval.board.evaluation import Review, review
from chesseval.board.referee import position_command, read_position_command
from chesseval.core.attempt import Attempt, Item, Outcome, Result, Score, Verdict
from chesseval.core.errors import UsageError
from chesseval.core.messages import Form
from chesseval.core.settings import RunSettings
from chesseval.core.spec import named, parse_spec
from chesseval.core.suite import Model, Recall, Section, Suite, file_names
from chesseval.core.text import count
from chesseval.store.store import Store
from chesseval.suites.games import OPTIONS
from chesseval.suites.games.openings import SMALL_BOOK, Draw, Opening, draw_openings
from chesseval.suites.games.performance import Performance
from chesseval.suites.games.play import Referee, Rules, Seat
from chesseval.suites.games.prompts import Prompt
from chesseval.suites.games.record import COLOURS, Game, MoveFault
from chesseval.suites.games.standing import Standing

OPPONENT = "opponent"
FORMAT_1_BOOK = 50_000
"""Lines in the largest book that format 1 took. It replayed every book whole."""
_FORFEITS = {
    MoveFault.ILLEGAL: Outcome.ILLEGAL,
    MoveFault.TRUNCATED: Outcome.TRUNCATED,
    MoveFault.REFUSED: Outcome.REFUSED,
}


class Games(Suite):
    """The suite of full games. Each game is one item, and a win is correct."""

    takes_options = tuple(OPTIONS)
    several_calls = True
    options_select_items = True
    applies_prompt_keys = True
    score_types = {
        "result": Score("higher", is_rate=True),
        "centipawn_loss": Score("lower", "cp a move", optional=True),
    }
    presenter = "chesseval.suites.games.page:GamesPresenter"

    def __init__(self, settings: RunSettings) -> None:
        super().__init__(settings)
        arena = settings.prompt == "arena"
        self._rules = Rules(
            Prompt(
                settings.prompt, settings.examples, settings.legal_moves, settings.trailing_space
            ),
            tries=settings.tries or (4 if arena else 10),
            forfeits=settings.on_illegal == "forfeit" if settings.on_illegal else arena,
            constrains=not settings.unconstrained,
            max_plies=settings.max_plies,
        )
        self._supervisor = Supervisor()

    @property
    def variant(self) -> dict[str, Any]:
        settings, rules = self.settings, self._rules
        always = {
            "opponent": self._opponent_name,
            "prompt": settings.prompt,
            "tries": rules.tries,
            "on_illegal": "forfeit" if rules.forfeits else "random",
        }
        names = ("examples", "legal_moves", "trailing_space", "unconstrained", "max_plies")
        chosen = {name: getattr(settings, name) for name in names}
        chosen["openings"] = settings.openings and file_names([settings.openings])
        chosen["draw"] = self._draw.is_by_text and "by text"
        return always | {name: value for name, value in chosen.items() if value}

    @property
    def other_models(self) -> list[str]:
        return [self._opponent]

    def items(self) -> Iterator[Item]:
        if self.settings.prompt == "arena" and self.settings.trailing_space:
            raise UsageError("--chess-trailing-space: the arena prompt does not end on a number")
        colour, openings = self.settings.colour, self._draw.openings
        sides = [side for side, name in COLOURS.items() if colour in (name, "both")]
        for index in range(self.settings.games):
            turn, side = divmod(index, len(sides))
            yield self._item(turn + 1, sides[side], openings[turn % len(openings)])

    async def attempt(self, item: Item, model: Model) -> dict[str, Any]:
        seats = [
            Seat(model, model.spec.name, self._rules),
            Seat(model.other(self._opponent), self._opponent_name, self._rules),
        ]
        white, black = seats if item.data["colour"] == "white" else reversed(seats)
        opening = read_position_command(item.data["position"])
        assert opening is not None
        game = await Referee(white, black, self._rules, item.id).play(opening)
        tags = {"Opening": item.data["opening"]} if item.data["opening"] else {}
        return dict(msgspec.to_builtins(replace(game, colour=item.data["colour"], tags=tags)))

    def analyse(self, attempt: Attempt, recall: Recall) -> dict[str, Any]:
        """Evaluate the game, or else say why not. Its result stands either way."""
        game = replace(Game.of(attempt), analyst="--chess-analysis-depth is 0")
        try:
            game = self._reviewed(game, recall) if self.settings.analysis_depth else game
        except UsageError as error:
            game = replace(game, analyst=str(error))
        except EngineError as error:
            game = replace(game, analyst=f"Stockfish failed: {error}")
        return dict(msgspec.to_builtins(game))

    def close(self) -> None:
        self._supervisor.close()

    def grade(self, attempt: Attempt) -> Verdict:
        game = Game.of(attempt)
        played = Performance.of(game, game.colour == "white")
        outcome = Outcome.CORRECT if played.score == "win" else Outcome.WRONG
        message = f"{played.score} by {game.ending} after {count(len(game.plies), 'ply')}"
        if game.forfeit and played.score == "loss":
            outcome = _FORFEITS.get(game.forfeit[-1].fault, Outcome.FORMAT_ERROR)
            message += f" ({game.forfeit[-1].reason})"
        message += f"; {count(played.retries, 'retry')}, {count(played.fallbacks, 'fallback')}"
        data = msgspec.to_builtins(played)
        return Verdict(
            outcome,
            game.movetext(),
            attempt.item.expected,
            played.score,
            message,
            data,
            played.scores,
        )

    def scores_of(self, result: Result) -> dict[str, float]:
        played = Performance.read(result)
        return played.scores if played else {}

    def table_notes(self, results: list[Result]) -> list[str]:
        played = [game for game in map(Performance.read, results) if game]
        copies = len(played) - len({game.fingerprint for game in played})
        counts = [
            (sum(g.fallbacks for g in played), "moves were random, after its tries had failed"),
            (sum(g.score == "unfinished" for g in played), "games were not finished"),
            (copies, "games are copies of another"),
            (sum(g.misread for g in played), "replies were misread by an earlier chesseval"),
        ]
        return [f"{number} of its {caveat}." for number, caveat in counts if number]

    def group_of(self, result: Result) -> str:
        """Games that are the same, move for move, are one observation."""
        return str(result.data.get("fingerprint", result.group))

    def sections(self, results: list[Result]) -> list[Section]:
        played = [game for game in map(Performance.read, results) if game]
        return [Standing.of(played, len(results) - len(played)).section()] if played else []

    def _item(self, number: int, side: chess.Color, opening: Opening) -> Item:
        colour, board = COLOURS[side], opening.board
        return Item(
            id=f"{colour}-{number:03}",
            prompt=self._rules.prompt.request(board, chat=True).as_text(),
            expected="1-0" if side == chess.WHITE else "0-1",
            task_type=colour,
            category="Games",
            fen=board.fen(),
            form=Form.MOVES,
            data={"colour": colour, "opening": opening.name, "position": position_command(board)},
        )

    @cached_property
    def _draw(self) -> Draw:
        book = self.settings.openings
        if book is None:
            return Draw([Opening("", chess.Board())])
        small_book = FORMAT_1_BOOK if self._was_replayed_whole(file_names([book])) else SMALL_BOOK
        return draw_openings(book, self.settings.games, small_book)

    def _was_replayed_whole(self, book: str) -> bool:
        """Whether stored games were drawn from all of a book. Another draw would buy them again."""
        if not Store.exists(self.settings.dir):
            return False
        with closing(Store.existing(self.settings.dir)) as store:
            variants = [run.variants.get("games", {}) for run in store.runs()]
        return any(each.get("openings") == book and "draw" not in each for each in variants)

    @cached_property
    def _opponent_name(self) -> str:
        try:
            return parse_spec(self.settings.opponent).name
        except UsageError as error:
            raise UsageError(f"--chess-opponent: {error}") from None

    @property
    def _opponent(self) -> str:
        """The opponent's spec, under a name of its own, for the same model may be under test."""
        return named(self.settings.opponent, f"{OPPONENT} {self._opponent_name}")

    def _reviewed(self, game: Game, recall: Recall) -> Game:
        board, depth = game.board(), self.settings.analysis_depth
        engine = self._supervisor.run(lambda engine: engine.name)
        key = "game review", engine, depth, position_command(board)
        found = recall(key, lambda: review(board, depth, self._supervisor))
        return game.reviewed(msgspec.convert(found, Review))
