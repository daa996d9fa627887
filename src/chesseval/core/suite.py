"""The interface that a suite implements."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path, PurePath
from typing import Any, ClassVar, NamedTuple, Protocol, SupportsFloat

from msgspec.structs import force_setattr, replace

from chesseval.core.attempt import (
    Attempt,
    Call,
    Item,
    Outcome,
    Result,
    Score,
    Verdict,
    with_correct,
)
from chesseval.core.errors import ChessevalError
from chesseval.core.leaderboard import Leaderboard, ModelResults
from chesseval.core.messages import Hint, Reply, Request, Value
from chesseval.core.prompting import PROMPT_KEYS, Prompting
from chesseval.core.secrets import hidden_option
from chesseval.core.settings import RunSettings
from chesseval.core.spec import ModelSpec
from chesseval.core.text import well_formed


class Model(Protocol):
    """A model, as a suite sees it during one attempt. Each call is stored, priced and retried."""

    @property
    def spec(self) -> ModelSpec: ...

    @property
    def prompting(self) -> Prompting:
        """How its spec changes the prompts."""

    @property
    def features(self) -> frozenset[str]:
        """What it can take of :attr:`Request.features`."""

    @property
    def is_agent(self) -> bool: ...

    @property
    def calls(self) -> Sequence[Call]:
        """The attempt's calls so far, to this model and to others."""

    async def ask(self, request: Request) -> Reply:
        """Return a reply. The same request, asked again in one attempt, is a new sample."""

    def other(self, spec: str, *, name: str | None = None) -> "Model":
        """Return another model, such as a judge, whose calls belong to the same attempt.

        Calls are told apart by name, so give ``name`` if it may be the model under test.
        :attr:`Item.rival` will do for ``spec``.
        """


class Recall(Protocol):
    """The store's memory for :meth:`Suite.analyse`."""

    def __call__(self, key: object, work: Callable[[], Any]) -> Any:
        """Return the JSON that is stored under a key, or else do the work and store that."""


class Graded(NamedTuple):
    """An attempt with the verdict that decides, and those of the two scorings."""

    attempt: Attempt
    verdict: Verdict
    paper: Verdict
    audited: Verdict | None


class Section(Value, frozen=True):
    """A suite's own part of a report."""

    title: str
    rows: list[list[str]] = []
    """A table, with its header first."""
    notes: list[str] = []
    data: dict[str, Any] = {}
    """The same figures as numbers, for JSON."""
    failure: str = ""
    """Why the figures that were asked for cannot be given, if so. The run then exits 1."""

    def __post_init__(self) -> None:
        force_setattr(self, "rows", [list(map(str, row)) for row in self.rows])


class Suite(ABC):
    """Items, a way to attempt one, and a pure way to grade the attempt."""

    takes_options: ClassVar[tuple[str, ...]] = ()
    """The options that it uses, of those that ``chesseval_options`` declares."""
    takes_tasks = False
    """Whether it reads the files that ``--chess-tasks`` names."""
    takes_judge = False
    """Whether it uses the model that ``--chess-judge`` names."""
    several_calls = False
    """Whether an attempt may take more than one call, as with a judge or a game."""
    options_select_items = False
    """Whether an option outside its variant says which items there are, as a number of games does.

    Otherwise a gate fails when a baseline's item is gone.
    """
    shares_items = True
    """Whether all models get the same items. If not, a table ranks them by their ratings alone."""
    prompt_keys: Collection[str] = PROMPT_KEYS
    """The keys of a spec, such as ``shots``, that make sense for it. Others are refused."""
    applies_prompt_keys = False
    """Whether it reads :attr:`Model.prompting` itself. Otherwise its requests are rewritten."""
    has_published_prompts = False
    """Whether its prompts are a paper's, so that reports must say when a spec changes them."""
    score_types: ClassVar[Mapping[str, Score]] = {}
    """The scores that it puts on its verdicts, by name."""
    presenter: ClassVar[Any] = None
    """The :class:`Presenter` class that shows it on the site, or its ``"module:name"``."""

    def __init__(self, settings: RunSettings) -> None:
        self.settings = settings

    @property
    def variant(self) -> dict[str, Any]:
        """The settings that shape its results. Runs that differ in them are not alike.

        By default these are its options, its judge and its task files.
        """
        values = {name: _recorded(getattr(self.settings, name)) for name in self.takes_options}
        # A suite of the first release declares neither, and its baselines must still match.
        if self.takes_options or self.score_types:
            if self.takes_judge and self.settings.judge:
                values["judge"] = judge_name(self.settings.judge)
            if self.takes_tasks and self.settings.tasks:
                values["tasks"] = file_names(self.settings.tasks)
        return values

    @property
    def needs(self) -> frozenset[str]:
        """The :attr:`Request.features` that a model must have, to be checked before any call."""
        return frozenset()

    @property
    def other_models(self) -> list[str]:
        """The specs that it gives to :meth:`Model.other`, to be checked before any call."""
        return []

    @abstractmethod
    def items(self) -> Iterable[Item]:
        """Return the items, always in one order, or raise :class:`DataUnavailable`."""

    def items_among(self, models: Sequence[ModelSpec]) -> Iterable[Item]:
        """Return the items of a run with these models, for a suite in which they meet."""
        return self.items()

    def choose(self, item: Item, earlier: Sequence[Result]) -> Item:
        """Return what to ask under an item's id, given the model's earlier rounds' results."""
        return item

    async def attempt(self, item: Item, model: Model) -> dict[str, Any] | None:
        """Put the item to the model. What is returned becomes :attr:`Attempt.data`."""
        await model.ask(request_for(item, model))
        return None

    def analyse(self, attempt: Attempt, recall: Recall) -> dict[str, Any] | None:
        """Do slow, local work before grading, such as an engine's. It runs on the xdist worker.

        What is returned replaces :attr:`Attempt.data`, and is stored with the attempt.
        """
        return None

    def close(self) -> None:  # noqa: B027
        """Release what :meth:`analyse` used."""

    @abstractmethod
    def grade(self, attempt: Attempt) -> Verdict:
        """Return the verdict by the benchmark's published rules. Makes no call."""

    def audit(self, attempt: Attempt) -> Verdict | None:
        """Return the verdict by the audited scoring, if the suite has a second one."""
        return None

    def sections(self, results: list[Result]) -> list[Section]:
        """Return what a report adds to one model's counts. It is not asked of a run cut short."""
        return []

    def table_notes(self, results: list[Result]) -> list[str]:
        """Return what a reader must know of one model's results in a table of all models."""
        return []

    def table_sections(self, rows: Mapping[str, ModelResults]) -> list[Section]:
        """Return what it adds below a table of all models, whose rows are given by label."""
        return []

    def leaderboard(
        self, rows: Mapping[str, ModelResults], field: Sequence[ModelResults]
    ) -> Leaderboard | None:
        """Rate the rows of a table. ``field`` has all of the suite that was selected with them."""
        return None

    def scores_of(self, result: Result) -> dict[str, float]:
        """Return the scores of a result that was stored before the suite gave any."""
        return {}

    def group_of(self, result: Result) -> str:
        """Return what makes results one observation, if the attempt and not the item decides."""
        return result.group

    def graded(self, attempt: Attempt) -> Graded:
        """Apply both scorings; the chosen one decides. A failed call is graded by neither."""
        if attempt.error is None:
            paper, audited = self.grade(attempt), self.audit(attempt)
        else:
            expected = attempt.item.expected or None
            paper, audited = Verdict(Outcome.ERROR, None, expected, message=attempt.error), None
        verdict = audited if audited and self.settings.scoring == "audited" else paper
        scores = with_correct(_numbers(verdict.scores or paper.scores), verdict.outcome)
        verdict = replace(verdict, scores=scores)
        return Graded(replace(attempt, verdict=verdict), verdict, paper, audited)


def _numbers(scores: Mapping[str, Any]) -> dict[str, float]:
    """Leave out the scores that are None or not finite, and refuse those that are no numbers."""
    numbers = {}
    for name, value in scores.items():
        if not isinstance(value, SupportsFloat | None):
            raise ChessevalError(f"the score {name!r} must be a number, not {value!r}")
        if value is not None and math.isfinite(value):
            numbers[name] = float(value)
    return numbers


def _recorded(value: object) -> object:
    """Return an option's value as a variant records it: without folders or credentials."""
    if isinstance(value, bool | int | float | None):
        return value
    if isinstance(value, tuple | list):
        return ", ".join(str(_recorded(member)) for member in value)
    return file_names([value]) if isinstance(value, Path) else hidden_option(str(value))


def file_names(paths: Iterable[Path]) -> str:
    """Name files for a variant: without their folders, so that runs on two machines are alike."""
    return ", ".join(well_formed(path.name) for path in paths)


def request_for(item: Item, model: Model, **fields: Any) -> Request:
    """Return an item's prompt as a request, under the ChessQA paper's token caps."""
    hint = Hint(fen=item.fen, form=item.form, options=item.options)
    defaults: dict[str, Any] = {"max_tokens": model.spec.usual_cap, "hint": hint}
    return Request.of(item.prompt, **defaults | fields)


def judge_name(spec: str) -> str:
    """Name a judge for a variant: without folders or addresses, which differ between machines."""
    return PurePath(spec.partition(",")[0].strip()).name


def options_taken(suite: Suite | type[Suite]) -> list[str]:
    """Return the names of the options that a suite declares, ``tasks`` and ``judge`` included."""
    shared = {"tasks": suite.takes_tasks, "judge": suite.takes_judge}
    return [*suite.takes_options, *(name for name, is_taken in shared.items() if is_taken)]
