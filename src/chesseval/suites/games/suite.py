"""The games suite: its items, how each is played and analysed, and its part of a report."""

from collections.abc import Iterator, Mapping, Sequence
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
from chesseval.core.leaderboard import Leaderboard, ModelResults
from chesseval.core.messages import Form, digest
from chesseval.core.prompting import PROMPT_KEYS
from chesseval.core.settings import RunSettings
from chesseval.core.spec import ModelSpec, named, parse_spec
from chesseval.core.suite import Model, Recall, Section, Suite, file_names
from chesseval.core.text import count
from chesseval.store.store import Store
from chesseval.suites.games import OPTIONS, pool, tournament
from chesseval.suites.games.openings import SMALL_BOOK, DrawnOpenings, Opening, draw_openings
from chesseval.suites.games.performance import Performance, count_copies, performances_in
from chesseval.suites.games.play import Referee, Rules, Seat
from chesseval.suites.games.prompts import DIALOGUES, Prompt
from chesseval.suites.games.record import COLOURS, OPPONENT, SUITE, Game, MoveFault
from chesseval.suites.games.standing import Standing

FORMAT_1_BOOK = 50_000
"""Lines in the largest book that format 1 took. It replayed every book whole."""
TRIES, DIALOGUE_TRIES = 10, 4
"""Tries at a move, unless --chess-tries says otherwise."""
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
        "centipawn_loss": Score("lower", "cp a move", optional=True, least=0),
    }
    presenter = "chesseval.suites.games.page:GamesPresenter"

    def __init__(self, settings: RunSettings) -> None:
        super().__init__(settings)
        is_dialogue = settings.prompt in DIALOGUES
        self._rules = Rules(
            Prompt(
                settings.prompt, settings.examples, settings.legal_moves, settings.trailing_space
            ),
            tries=settings.tries or (DIALOGUE_TRIES if is_dialogue else TRIES),
            forfeits=settings.on_illegal == "forfeit" if settings.on_illegal else is_dialogue,
            constrains=not settings.unconstrained,
            max_plies=settings.max_plies,
        )
        self._supervisor = Supervisor()
        self._round_robin_models: list[str] = []
        self.shares_items = not settings.round_robin
        self.prompt_keys = (
            PROMPT_KEYS - {"board"} if settings.prompt == "blindfold" else PROMPT_KEYS
        )

    @property
    def variant(self) -> dict[str, Any]:
        settings, rules = self.settings, self._rules
        variant: dict[str, Any] = {}
        if settings.round_robin:
            # Tournaments of other models must not be taken for this one.
            models = sorted(self._round_robin_models)
            variant["round_robin"] = f"of {len(models)} ({digest(models)[:6]})"
        else:
            variant["opponent"] = self._opponent_name
        variant["prompt"] = settings.prompt
        variant["tries"] = rules.tries
        variant["on_illegal"] = "forfeit" if rules.forfeits else "random"
        for name in ("examples", "legal_moves", "trailing_space", "unconstrained", "max_plies"):
            if value := getattr(settings, name):
                variant[name] = value
        if settings.openings:
            variant["openings"] = file_names([settings.openings])
        if self._drawn.is_by_text:
            variant["draw"] = "by text"
        return variant

    @property
    def other_models(self) -> list[str]:
        return [] if self.settings.round_robin else [self._opponent]

    def items(self) -> Iterator[Item]:
        self._check_options()
        colour = "both" if self.settings.round_robin else self.settings.colour
        openings = self._drawn.openings
        sides = [side for side, name in COLOURS.items() if colour in (name, "both")]
        for index in range(self.settings.games):
            number, side = divmod(index, len(sides))
            yield self._item(number + 1, sides[side], openings[number % len(openings)])

    def items_among(self, models: Sequence[ModelSpec]) -> Iterator[Item]:
        """In a round robin, each game is an item of both its players, and they share its calls."""
        if not self.settings.round_robin:
            yield from self.items()
            return
        self._round_robin_models = [model.name for model in models]
        if len(models) < 2:
            raise UsageError("--chess-round-robin needs two models or more: repeat --chess-model")
        for game in self.items():
            shared_id = f"game-{game.id.partition('-')[2]}"
            for rival in self._round_robin_models:
                yield replace(game, id=f"{game.id}-vs-{rival}", rival=rival, shared_id=shared_id)

    async def attempt(self, item: Item, model: Model) -> dict[str, Any]:
        if item.rival == model.spec.name:
            raise UsageError(f"{item.rival} cannot play itself in a round robin: use chess_model")
        own = Seat(model, model.spec.name, self._rules)
        opponent = model.other(item.rival or self._opponent)
        other = Seat(opponent, item.rival or self._opponent_name, self._rules)
        white, black = (own, other) if item.data["colour"] == "white" else (other, own)
        opening = read_position_command(item.data["position"])
        assert opening is not None
        game = await Referee(white, black, self._rules, item.shared_id or item.id).play(opening)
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
        return Verdict(
            outcome,
            answer=game.movetext(),
            expected=attempt.item.expected,
            detail=played.score,
            message=message,
            data=msgspec.to_builtins(played),
            scores=played.scores,
        )

    def scores_of(self, result: Result) -> dict[str, float]:
        played = Performance.read(result)
        return played.scores if played else {}

    def table_notes(self, results: list[Result]) -> list[str]:
        games, notes = performances_in(results), []
        if fallbacks := sum(game.fallbacks for game in games):
            notes.append(f"It had {count(fallbacks, 'random move')}, after its tries had failed.")
        if unfinished := sum(game.score == "unfinished" for game in games):
            notes.append(f"It has {count(unfinished, 'unfinished game')}.")
        if copies := count_copies(games):
            notes.append(f"Its games include {count(copies, 'copy')} of another.")
        if misread := sum(game.misread for game in games):
            notes.append(f"An earlier chesseval misread {count(misread, 'reply')} in its games.")
        return notes

    def table_sections(self, rows: Mapping[str, ModelResults]) -> list[Section]:
        return [tournament.cross_table(rows)] if self.settings.round_robin else []

    def leaderboard(
        self, rows: Mapping[str, ModelResults], field: Sequence[ModelResults]
    ) -> Leaderboard | None:
        return pool.leaderboard(rows, field)

    def group_of(self, result: Result) -> str:
        """Return a digest of the moves, for games that are the same are one observation."""
        return str(result.data.get("fingerprint", result.group))

    def sections(self, results: list[Result]) -> list[Section]:
        played = performances_in(results)
        if not played:
            return []
        standing = Standing.of(played, len(results) - len(played))
        if not self.settings.round_robin:
            return [standing.section()]
        return [standing.section(), tournament.by_opponent(played)]

    def _check_options(self) -> None:
        settings = self.settings
        if settings.prompt in DIALOGUES and settings.trailing_space:
            raise UsageError(
                f"--chess-trailing-space: the {settings.prompt} prompt does not end on a number: "
                "drop the option"
            )
        starts = (opening.board.root().fen() for opening in self._drawn.openings)
        if settings.prompt == "blindfold" and set(starts) != {chess.STARTING_FEN}:
            raise UsageError(
                "--chess-prompt blindfold shows no position: --chess-openings must give moves"
            )
        if not settings.round_robin:
            return
        if settings.opponent != OPTIONS["opponent"].default:
            raise UsageError("a round robin has no --chess-opponent: give it as another model")
        if settings.games % 2 or settings.colour == "black":
            raise UsageError(
                "in a round robin each pair plays both colours: give an even number as "
                "--chess-games, and no --chess-colour"
            )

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
    def _drawn(self) -> DrawnOpenings:
        book = self.settings.openings
        if book is None:
            return DrawnOpenings([Opening("", chess.Board())])
        small_book = FORMAT_1_BOOK if self._was_replayed_whole(file_names([book])) else SMALL_BOOK
        return draw_openings(book, self.settings.games, small_book)

    def _was_replayed_whole(self, book: str) -> bool:
        """Whether stored games were drawn from all of a book. Another draw would buy them again."""
        if not Store.exists(self.settings.dir):
            return False
        with closing(Store.existing(self.settings.dir)) as store:
            variants = [run.variants.get(SUITE, {}) for run in store.runs()]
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
        """Return the game with its evaluations, from the store if they were made before."""
        board, depth = game.board(), self.settings.analysis_depth
        engine = self._supervisor.run(lambda engine: engine.name)
        key = "game review", engine, depth, position_command(board)
        found = recall(key, lambda: review(board, depth, self._supervisor))
        return game.reviewed(msgspec.convert(found, Review))
