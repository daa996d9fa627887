"""The puzzles suite. Each puzzle is one item, which is solved if every move of it is right."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Item, Job, Result, Score, Verdict
from chesseval.core.errors import UsageError
from chesseval.core.leaderboard import Leaderboard, ModelResults
from chesseval.core.messages import Feature, Request
from chesseval.core.prompting import PROMPT_KEYS
from chesseval.core.settings import RunSettings
from chesseval.core.suite import Model, Section, Suite, file_names, request_for
from chesseval.core.text import count
from chesseval.reading.prompts import pictures_in_thread
from chesseval.reading.rewording import Examples, reworded_request
from chesseval.suites.puzzles import report
from chesseval.suites.puzzles.grading import mark_turn, marked_turns, verdict_on
from chesseval.suites.puzzles.line import PuzzleLine
from chesseval.suites.puzzles.loading import load
from chesseval.suites.puzzles.pool import POOL
from chesseval.suites.puzzles.rounds import ROUND, PuzzlePicker

SHIPPED = Path(__file__).with_name("mates.jsonl")


class _DefaultPool(NamedTuple):
    """The puzzles that are asked if the user names none."""

    label: str
    path: Path


class Puzzles(Suite):
    """The suite of whole puzzles: the user's, or else the drawn pool, or else those that ship."""

    takes_options = ("adaptive", "board", "prompt")
    takes_tasks = True
    several_calls = True
    applies_prompt_keys = True
    score_types = {
        "first_move": Score("higher", is_rate=True),
        "progress": Score("higher", is_rate=True),
    }
    presenter = "chesseval.suites.puzzles.page:PuzzlePresenter"

    def __init__(self, settings: RunSettings) -> None:
        super().__init__(settings)
        self._is_blindfold = settings.prompt == "blindfold"
        self.shares_items = not settings.adaptive
        self.prompt_keys = PROMPT_KEYS - {"board"} if self._is_blindfold else PROMPT_KEYS
        self._rounds: dict[tuple[object, ...], list[str]] = {}
        """The ids of a round's puzzles, by the outcomes before it."""

    @property
    def variant(self) -> dict[str, Any]:
        settings = self.settings
        variant: dict[str, Any] = {}
        if settings.tasks:
            variant["tasks"] = file_names(settings.tasks)
        else:
            variant["pool"] = self._pool.label
        if self._is_blindfold:
            variant["prompt"] = "blindfold"
        else:
            variant["board"] = settings.board
        if settings.adaptive:
            variant["adaptive"] = settings.adaptive
        return variant

    @property
    def needs(self) -> frozenset[str]:
        return frozenset({Feature.IMAGES} if self.settings.board == "image" else ())

    def items(self) -> list[Item]:
        if self._is_blindfold and self.settings.board != "fen":
            raise UsageError("--chess-prompt blindfold shows no board: leave out --chess-board")
        return list(self._places() if self.settings.adaptive else self._puzzles.values())

    def choose(self, item: Item, earlier: Sequence[Result]) -> Item:
        outcomes = tuple((result.data["puzzle"], result.outcome) for result in earlier)
        if outcomes not in self._rounds:
            solved, asked = report.solved_by_rating(list(earlier)), dict(outcomes)
            self._rounds[outcomes] = self._picker.round(solved, asked)
        puzzle = self._puzzles[self._rounds[outcomes][item.data["place"]]]
        return replace(
            puzzle, id=item.id, task_type=item.task_type, round=item.round, shared_id=puzzle.id
        )

    async def attempt(self, item: Item, model: Model) -> None:
        job = Job("puzzles", item.id, model.spec.name, 1)
        for turn in PuzzleLine.of(item).turns():
            earlier = len(model.calls)
            await model.ask(await self._request(turn, model))
            if not mark_turn(Attempt(job, turn, tuple(model.calls[earlier:]))).follows_the_line:
                return

    def grade(self, attempt: Attempt) -> Verdict:
        return verdict_on(PuzzleLine.of(attempt.item), marked_turns(attempt))

    def sections(self, results: list[Result]) -> list[Section]:
        themes = report.theme_section({"solved": results})
        return [report.rating_section(results, self._remedy), *([themes] if themes.rows else [])]

    def table_notes(self, results: list[Result]) -> list[str]:
        if self.settings.adaptive:
            return [
                "Each model got puzzles near its own level: compare the ratings, not the rates."
            ]
        return [] if report.solved_by_rating(results) else [f"{report.UNRATED} {self._remedy}"]

    def table_sections(self, rows: Mapping[str, ModelResults]) -> list[Section]:
        themes = report.theme_section({label: row.results for label, row in rows.items()})
        return [themes] if themes.rows else []

    def leaderboard(
        self, rows: Mapping[str, ModelResults], field: Sequence[ModelResults]
    ) -> Leaderboard | None:
        return report.leaderboard(rows)

    async def _request(self, turn: Item, model: Model) -> Request:
        images = await pictures_in_thread(turn)
        request, prompting = request_for(turn, model, images=images), model.prompting
        if not prompting.given:
            return request
        shots = self._examples.for_item(turn, prompting.shots) if prompting.shots else []
        return reworded_request(request, turn, prompting, shots)

    def _places(self) -> Iterator[Item]:
        """Yield the items of an adaptive run, whose puzzles are not known yet."""
        wanted = self.settings.adaptive
        if self.settings.trials > 1:
            raise UsageError("trials would get other puzzles: raise --chess-adaptive instead")
        if wanted > len(self._ratings):
            rated = f"the pool has {count(len(self._ratings), 'rated puzzle')}"
            raise UsageError(f"--chess-adaptive {wanted}: {rated}. {self._remedy}")
        for number in range(wanted):
            before, place = divmod(number, ROUND)
            name = f"round{before + 1:03}-{place + 1:02}"
            yield Item(
                name,
                task_type="adaptive",
                category="not chosen",
                data={"place": place},
                round=before + 1,
            )

    @property
    def _remedy(self) -> str:
        """How to get rated puzzles."""
        if self._is_blindfold:
            return "For blindfold, give rated puzzles with their games as --chess-tasks."
        return "`chesseval data fetch puzzles` draws rated ones."

    @cached_property
    def _pool(self) -> _DefaultPool:
        # Lichess's puzzles lack the moves of their games, which blindfold needs.
        if POOL.path.is_file() and not self._is_blindfold:
            return _DefaultPool(POOL.label, POOL.path)
        return _DefaultPool("offline mates", SHIPPED)

    @cached_property
    def _puzzles(self) -> dict[str, Item]:
        form = "blindfold" if self._is_blindfold else self.settings.board
        return {item.id: item for item in load(self.settings.tasks or [self._pool.path], form)}

    @cached_property
    def _ratings(self) -> dict[str, int]:
        return {
            item.id: item.metadata["rating"]
            for item in self._puzzles.values()
            if "rating" in item.metadata and not item.skip
        }

    @cached_property
    def _picker(self) -> PuzzlePicker:
        return PuzzlePicker(self._ratings, self.settings.seed)

    @cached_property
    def _examples(self) -> Examples:
        puzzles = (item for item in self._puzzles.values() if not item.skip)
        return Examples([next(PuzzleLine.of(item).turns()) for item in puzzles])
