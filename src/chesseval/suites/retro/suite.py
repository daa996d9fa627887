"""The two suites, which share the protocol of RetroChessBench and differ in their tasks."""

import asyncio
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

import msgspec

from chesseval.board.drawing import png
from chesseval.core.attempt import Attempt, Item, Result, Score, Verdict
from chesseval.core.errors import DataUnavailable
from chesseval.core.messages import Feature, Image, Stop
from chesseval.core.settings import RunSettings
from chesseval.core.spec import named
from chesseval.core.suite import Model, Section, Suite, file_names, judge_name, request_for
from chesseval.core.text import well_formed
from chesseval.judge import FallbackSender
from chesseval.retro.certificates.tasks import BENCHMARK, Certificate, load_certificates, load_tasks
from chesseval.retro.compose.generate import DEVICES
from chesseval.retro.grading.grades import grade_game
from chesseval.suites.retro.answers import submission
from chesseval.suites.retro.items import UNAVAILABLE, TaskKind, claim_items, task_id_of, task_item
from chesseval.suites.retro.judge import judge_proof
from chesseval.suites.retro.loading import LoadedProblems, read_problems
from chesseval.suites.retro.misses import NEAR_MISSES
from chesseval.suites.retro.problems import Problem, inventory
from chesseval.suites.retro.prompts import SCHEMA
from chesseval.suites.retro.rubrics import rubric_for
from chesseval.suites.retro.sections import sections
from chesseval.suites.retro.verdicts import RetroRecord, verdict_on

_WITH_CODE = {"no-tools": [False], "code": [True], "both": [False, True]}


class Retro(Suite):
    """The protocol of RetroChessBench. A subclass supplies the problems."""

    takes_options = ("condition", "diagnostic")
    takes_tasks = True
    takes_judge = True
    prompt_keys = ("system", "template")
    score_types = {"reward": Score("higher", is_rate=True)} | NEAR_MISSES
    presenter = "chesseval.suites.retro.page:RetroPresenter"

    def __init__(self, settings: RunSettings) -> None:
        super().__init__(settings)
        self._judge = None if settings.diagnostic else settings.judge
        self.several_calls = bool(self._judge)
        self._sender = FallbackSender(head_start=0) if settings.batch else FallbackSender()
        self._certificates: dict[str, Certificate] = {}

    @abstractmethod
    def problems(self) -> list[Problem]:
        """Return the problems to ask, always in one order."""

    @abstractmethod
    def caveats(self, results: list[Result]) -> Iterator[str]:
        """Yield what a reader must know of the problems behind these results."""

    def certificates(self) -> dict[str, Certificate]:
        """Return the problems' certificates by id, from which their rubrics are filled."""
        return self._loaded.certificates()

    @property
    def variant(self) -> dict[str, Any]:
        optional = {
            "diagnostic": self.settings.diagnostic,
            "judge": self._judge and judge_name(self._judge),
            "tasks": file_names(self.settings.tasks),
        }
        given = {name: value for name, value in optional.items() if value}
        return {"condition": self.settings.condition} | given

    @property
    def needs(self) -> frozenset[str]:
        # Text can stand in for a picture, but an attempt without code is another condition.
        return frozenset(() if self.settings.condition == "no-tools" else {Feature.HOSTED_CODE})

    @property
    def other_models(self) -> list[str]:
        if not self._judge:
            return []
        return [named(self._judge, "judge") if self._judge in self.settings.model else self._judge]

    def items(self) -> list[Item]:
        problems, items = self.problems(), list[Item]()
        if self._judge:  # A bad certificate is found before any call.
            self._certificates = self.certificates()
        families: dict[str, str] = {}  # By diagram: problems that share one are not independent.
        for problem in problems:
            diagram = problem.placement or problem.id
            first = families.setdefault(diagram, problem.family or problem.id)
            family = problem.family or first
            for code in _WITH_CODE[self.settings.condition]:
                if self.settings.diagnostic:
                    items += claim_items(problem, family, code=code)
                else:
                    items.append(task_item(problem, family, code=code))
        return items

    async def attempt(self, item: Item, model: Model) -> dict[str, Any] | None:
        problem = Problem.of(item.data)
        can_see = Feature.IMAGES in model.features
        request = request_for(
            item,
            model,
            images=(Image(await asyncio.to_thread(png, problem.placement)),) if can_see else (),
            schema=SCHEMA,
            hosted_code=TaskKind.of(item.task_type).code,
            max_tokens=_cap(model),
        )
        reply = await self._sender.ask(model, request)
        if not self._judge:
            return None
        judge, text = self._judge_of(model), submission(reply.text).text
        cut_short = reply.stop in (Stop.TRUNCATED, Stop.REFUSED)
        if problem.contract == "game" or cut_short or not text.strip():
            return {"judge": judge.spec.name}
        rubric = await asyncio.to_thread(rubric_for, problem, self._certificates.get(problem.id))
        consultation = await judge_proof(judge, self._sender, problem, rubric, text)
        return dict(msgspec.to_builtins(consultation))

    def grade(self, attempt: Attempt) -> Verdict:
        return verdict_on(attempt, self._reference_game)

    def scores_of(self, result: Result) -> dict[str, float]:
        return RetroRecord.of(result).scores(result.expected)

    def sections(self, results: list[Result]) -> list[Section]:
        return sections(results, list(self.caveats(results)))

    def table_notes(self, results: list[Result]) -> list[str]:
        return list(self.caveats(results))

    @cached_property
    def _loaded(self) -> LoadedProblems:
        return read_problems(self.settings.tasks)

    @cached_property
    def _known_games(self) -> dict[str, str]:
        certificates = (
            load_certificates() | load_certificates(BENCHMARK) | self._loaded.certificates()
        )
        return {id: certificate.games[0] for id, certificate in certificates.items()}

    def _reference_game(self, problem: Problem) -> str | None:
        """Return a game that reaches the problem's diagram, if one is known."""
        if problem.contract == "game":
            return next(iter(problem.answers), None)
        # A user's task may have borrowed a known id.
        game = self._known_games.get(problem.id)
        return game if game and grade_game(game, problem.placement, None).correct else None

    def _judge_of(self, model: Model) -> Model:
        judge = model.other(self.other_models[0])
        # Calls are told apart by name, so a model that judges itself needs a second one.
        if judge.spec.name == model.spec.name:
            return model.other(self.other_models[0], name=f"{model.spec.name}-judge")
        return judge


class RetroChessBench(Retro):
    """The suite of the benchmark's published problems, and of the user's own."""

    def problems(self) -> list[Problem]:
        return list((inventory() | self._loaded.problems).values())

    def items(self) -> list[Item]:
        # Another suite of this run may read such a file, so it is no error.
        unused = [
            Item(
                f"+file{number}",
                task_type=UNAVAILABLE,
                skip=well_formed(f"{path} has no retrograde rows"),
            )
            for number, path in enumerate(self._loaded.unused, 1)
        ]
        return super().items() + unused

    def caveats(self, results: list[Result]) -> Iterator[str]:
        ours = [result for result in results if not TaskKind.of(result.task_type).own]
        if ours:
            tasks = {task_id_of(result.item) for result in ours}
            families = {result.group for result in ours}
            yield (
                f"This is {len(tasks)} of RetroChessBench's {len(inventory())} tasks, "
                f"{len(families)} of them independent. They were chosen from the failures of one "
                "model, GPT 6 Astra High, so the figures describe the set, not a model's skill or "
                "the worth of tools. The prompts are not the paper's, so neither are they "
                "comparable with its figures."
            )
        supplied = {task_id_of(result.item) for result in ours if RetroRecord.of(result).supplied}
        if supplied:
            listed = ", ".join(sorted(supplied))
            yield f"The diagrams of {listed} are yours, and may not be the composers'."
        if len(ours) < len(results):
            yield 'Rows marked "own" come from --chess-tasks, and are no part of the benchmark.'


class RetroGen(Retro):
    """The suite of generated problems, each with a certificate."""

    def problems(self) -> list[Problem]:
        if not self.settings.tasks:
            return [_generated(Problem(**vars(task))) for task in load_tasks()]
        problems = [_generated(each) for each in self._loaded.problems.values() if each.tier]
        if not problems:
            raise DataUnavailable(
                "--chess-tasks names no output of `chesseval retro generate`; "
                "retrochessbench runs published problems"
            )
        return problems

    def certificates(self) -> dict[str, Certificate]:
        return super().certificates() if self.settings.tasks else load_certificates()

    def caveats(self, results: list[Result]) -> Iterator[str]:
        yield (
            "The tasks are generated, and kept only where a program can certify them, so they are "
            "no sample of composed problems. Tiers rest on length and theme, not on any scores. "
            "Intervals count the long endings of one device as one task, for they are alike."
        )


def _generated(problem: Problem) -> Problem:
    """Return the problem as the suite's own. Those that rest on one device share a family."""
    devices = [theme for theme in problem.themes if theme in DEVICES]
    if problem.contract == "suffix" and problem.plies > 2 and "ep" in problem.answers[0]:
        devices.append("long-en-passant")
    return replace(problem, own=False, family=devices[0] if devices else problem.family)


def _cap(model: Model) -> int | None:
    """Return a token cap only for the models that need one, for the protocol has none.

    A local model would fill its whole context, and a completions endpoint would stop after its
    default of 16 tokens.
    """
    spec = model.spec
    needs_one = spec.provider == "hf" or spec.extra.get("api") == "completions"
    return spec.usual_cap if needs_one else None
