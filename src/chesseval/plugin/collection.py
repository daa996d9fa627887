"""Collection: one pytest item for each item, model and trial."""

import gc
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import filterfalse, groupby, islice
from typing import Any, NamedTuple

import pytest
from msgspec.structs import replace

from chesseval.core.assertions import assert_correct
from chesseval.core.attempt import Item, Job
from chesseval.core.errors import ChessevalError, UsageError
from chesseval.core.sampling import asking_order, in_whole_meetings, order_of_run, sample
from chesseval.core.settings import DEFAULT_SEED, RunSettings
from chesseval.plugin.remote import Link
from chesseval.runner.broker import ANY_MODEL
from chesseval.runner.plan import Listing, Plan

MANY_TESTS = 1000


class Case(NamedTuple):
    """The parameters of one pytest item: a suite's item if it has one, a model and a trial."""

    suite: str | None
    item: Item | None
    model: str
    trial: int

    @property
    def job(self) -> Job | None:
        return (
            Job(self.suite, self.item.id, self.model, self.trial)
            if self.suite and self.item
            else None
        )


class SuiteSelection(NamedTuple):
    """A suite's items, with the ids that ``-k smoke`` and a sample select."""

    listing: Listing
    smoke: set[str]
    sampled: set[str] | None
    places: dict[str, int]
    """Each item's place in the order of asking."""


def case_of(test: pytest.Item) -> Case | None:
    """Return a test's chess parameters, if it has any."""
    if callspec := getattr(test, "callspec", None):
        for value in callspec.params.values():
            if isinstance(value, Case):
                return value
    return None


def function_of(nodeid: str) -> str:
    return nodeid.partition("[")[0]


def only_looks(config: pytest.Config) -> bool:
    """Whether pytest is to collect or set up the tests, and run none."""
    return any(map(config.getoption, ("collectonly", "setuponly", "setupplan")))


class NamedSuites(pytest.Module):
    """A test module that gets a benchmark for each suite that ``chesseval run`` has named."""

    def collect(self) -> Iterable[pytest.Item | pytest.Collector]:
        for suite in self.config.getoption("chesseval_run"):

            def benchmark(chess_item: Item, chess_model: Any) -> None:
                assert_correct(chess_model.attempt(chess_item))

            setattr(self.obj, f"test_{suite}", pytest.mark.chess_suite(suite)(benchmark))
        return super().collect()


class Parametrizer:
    """Makes a pytest item for each item, model and trial, and tells the broker which will run."""

    def __init__(self, settings: RunSettings, link: Link) -> None:
        self._settings = settings
        self._link = link
        self._selections: dict[str, SuiteSelection] = {}
        self._error: ChessevalError | None = None
        self._uncovered: list[pytest.Item] = []

    def parametrize(self, metafunc: pytest.Metafunc, fixture: str) -> None:
        """Parametrize one of the test's chess fixtures. The others find the cases there."""
        try:
            cases = list(self._cases(metafunc))
        except ChessevalError as error:
            # Raised here, it would be a collection error with a traceback.
            self._error, cases = self._error or error, []
        metafunc.parametrize(fixture, cases, indirect=True)

    @pytest.hookimpl(wrapper=True, trylast=True)  # Around -k, and inside --lf and --ff.
    def pytest_collection_modifyitems(
        self, config: pytest.Config, items: list[pytest.Item]
    ) -> Generator[None]:
        self._error = self._error or self._unused_option(config)
        if self._error:
            raise pytest.UsageError(str(self._error))
        # Sampling deselects, for a parametrization that shrank would look like lost snapshots.
        _deselect(config, items, self._label_and_keep)
        yield
        self._uncovered = _deselect(config, items, self._is_covered)
        if self._settings.limit:
            first = self._first_items(items, self._settings.limit)
            _deselect(config, items, lambda test: _item_of(test) in first)
        if not only_looks(config):
            functions = groupby(items[:], lambda test: function_of(test.nodeid))
            items[:] = (test for _, tests in functions for test in sorted(tests, key=self._place))

    @pytest.hookimpl(tryfirst=True)  # Before xdist tells the controller to begin.
    def pytest_collection_finish(self, session: pytest.Session) -> None:
        if self._error or only_looks(session.config):
            return
        try:
            self._link.plan(self._plan(session.items))
        except ChessevalError as error:
            raise pytest.UsageError(str(error)) from None
        if self._settings.estimate:
            session.items.clear()
        if len(session.items) >= MANY_TESTS:
            gc.freeze()  # They live to the end, and sweeping them would add a tenth to the run.

    def _plan(self, tests: list[pytest.Item]) -> Plan:
        jobs: dict[str, list[Job]] = {}
        models: dict[str, None] = {}
        for test in tests:
            case = case_of(test)
            if case and not _may_skip(test):
                jobs.setdefault(function_of(test.nodeid), []).extend(filter(None, [case.job]))
                models[case.model] = None
        plan = Plan(jobs, [model for model in models if model != ANY_MODEL])
        return self._for_gate(plan, tests) if self._settings.is_gated else plan

    def _for_gate(self, plan: Plan, tests: list[pytest.Item]) -> Plan:
        """Add the node ids, and the jobs that were selected and will not be asked.

        A user's skip marker selects as ``-k`` does, unless it leaves a model nothing of a suite.
        """
        asked = {(job.model, job.suite) for jobs in plan.jobs.values() for job in jobs}
        node_ids, unasked = {}, []
        for test in (*tests, *self._uncovered):
            case = case_of(test)
            if case and case.item and case.job:
                node_ids[test.nodeid] = case.job
                has_others = (case.model, case.suite) in asked
                if case.item.skip or not (has_others and self._is_covered(test)):
                    unasked.append(case.job)
        return replace(plan, unasked=[job for job in unasked if job.model], tests=node_ids)

    def _is_covered(self, test: pytest.Item) -> bool:
        """Whether the test's model can answer it, which a recording that lacks it cannot."""
        case = case_of(test)
        return not (
            case and case.suite and case.job in self._selections[case.suite].listing.uncovered
        )

    def _place(self, test: pytest.Item) -> int:
        item = _item_of(test)
        return self._selections[item[0]].places[item[1]] if item else 0

    def _first_items(self, tests: list[pytest.Item], limit: int) -> set[tuple[str, str] | None]:
        """Return the first items of each suite that will run, and None for the other tests."""
        selected = set(map(_item_of, filterfalse(_may_skip, tests)))
        first: set[tuple[str, str] | None] = {None}
        for suite, selection in self._selections.items():
            order = asking_order(selection.listing.items, self._settings.seed)
            ids = set(islice((i.id for i in order if (suite, i.id) in selected), limit))
            first.update((suite, id) for id in in_whole_meetings(order, ids))
        return first

    def _unused_option(self, config: pytest.Config) -> UsageError | None:
        taken = {option for chosen in self._selections.values() for option in chosen.listing.takes}
        if self._settings.tasks and "tasks" not in taken:
            return UsageError(
                "--chess-tasks: no collected suite reads such files: "
                "drop the option, or run fresh, puzzles, advice or a retro suite"
            )
        # A judge in the ini file is for whichever suites use one.
        if config.getoption("chess_judge") and "judge" not in taken:
            return UsageError(
                "--chess-judge: no collected suite uses a judge: "
                "drop the option, or run tutor or a retro suite"
            )
        return None

    def _cases(self, metafunc: pytest.Metafunc) -> Iterator[object]:
        models = self._link.models() if "chess_model" in metafunc.fixturenames else [ANY_MODEL]
        suite = _suite_of(metafunc.definition)
        listing = self._select(suite).listing if suite else None
        if listing and not listing.items:
            skip = pytest.mark.skip(reason=listing.unavailable or "the suite has no items")
            yield pytest.param(Case(suite, None, ANY_MODEL, 1), id="no-items", marks=skip)
            return
        for item in listing.items if listing else [None]:
            marks = [pytest.mark.skip(reason=item.skip)] if item and item.skip else []
            for model in filter(item.is_for, models) if item else models:
                for trial in range(1, self._settings.trials + 1):
                    case = Case(suite, item, model, trial)
                    yield pytest.param(case, id=self._id(case) or pytest.HIDDEN_PARAM, marks=marks)

    def _id(self, case: Case) -> str:
        trial = f"trial{case.trial}" if self._settings.trials > 1 else ""
        return "-".join(filter(None, (case.item.id if case.item else "", case.model, trial)))

    def _select(self, suite: str) -> SuiteSelection:
        if suite not in self._selections:
            listing, settings = self._link.listing(suite), self._settings
            sampled = (
                sample(listing.items, settings.sample, settings.seed) if settings.sample else None
            )
            order = enumerate(order_of_run(listing.items, settings))
            self._selections[suite] = SuiteSelection(
                listing,
                sample(listing.items, 1, DEFAULT_SEED),
                sampled,
                {i.id: at for at, i in order},
            )
        return self._selections[suite]

    def _label_and_keep(self, test: pytest.Item) -> bool:
        """Give a test its keywords for ``-k``, and return whether it is in the sample."""
        case = case_of(test)
        if not (case and case.suite):
            return True
        test.extra_keyword_matches.add(case.suite)
        _, smoke, sampled, _ = self._selections[case.suite]
        item = case.item
        if item is None:
            test.add_marker("smoke")  # So that the reason for the skip is seen.
            return True
        test.extra_keyword_matches |= {item.task_type, item.category.replace(" ", "_")}
        if item.id in smoke:
            test.add_marker("smoke")
        return sampled is None or item.id in sampled


def _item_of(test: pytest.Item) -> tuple[str, str] | None:
    """Return the suite and the id of a test's item, if it has one."""
    case = case_of(test)
    return (case.suite, case.item.id) if case and case.suite and case.item else None


def _deselect(
    config: pytest.Config, items: list[pytest.Item], keeps: Callable[[pytest.Item], bool]
) -> list[pytest.Item]:
    """Leave out the tests that are not to be kept, and return them."""
    kept, dropped = list[pytest.Item](), list[pytest.Item]()
    for test in items:
        (kept if keeps(test) else dropped).append(test)
    if dropped:
        config.hook.pytest_deselected(items=dropped)
        items[:] = kept
    return dropped


def _suite_of(definition: pytest.Item) -> str | None:
    marker = definition.get_closest_marker("chess_suite")
    if marker is None:
        return None
    names = [*marker.args, *marker.kwargs.values()]
    if len(names) != 1 or not isinstance(names[0], str):
        raise UsageError(f"{definition.nodeid}: chess_suite takes the name of one suite")
    return names[0]


def _may_skip(test: pytest.Item) -> bool:
    """Whether a marker may keep a test from running, so that nothing is bought ahead for it."""
    return any(
        mark.name == "skip"
        or (
            mark.name == "skipif"
            and (any(mark.args) or mark.kwargs.get("condition", not mark.args))
        )
        or (mark.name == "xfail" and not mark.kwargs.get("run", True))
        for mark in test.iter_markers()
    )
