"""The role that runs tests: it gives them their models, and puts verdicts on their reports."""

import re
import traceback
from collections import Counter
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import msgspec
import pytest
from msgspec.structs import replace

from chesseval.core.assertions import Miss
from chesseval.core.attempt import (
    OWN_TESTS,
    Attempt,
    Item,
    Job,
    Outcome,
    Result,
    Verdict,
    own_item,
    unfinished,
)
from chesseval.core.errors import ChessevalError, NotNeeded, ProviderError, Stopped, UsageError
from chesseval.core.messages import Request, digest
from chesseval.core.registry import Registry
from chesseval.core.suite import Graded, Suite
from chesseval.core.text import one_line
from chesseval.plugin.collection import Case, Parametrizer, case_of, function_of
from chesseval.plugin.options import registry_of
from chesseval.plugin.remote import Link

_LOG: "pytest.StashKey[AttemptLog]" = pytest.StashKey()
_RESULTS = pytest.StashKey[list[Result]]()
_FAILED_JOBS = pytest.StashKey[set[Job]]()
_BEST_FIRST = (
    Outcome.CORRECT,
    Outcome.WRONG,
    Outcome.ILLEGAL,
    Outcome.TRUNCATED,
    Outcome.FORMAT_ERROR,
    Outcome.REFUSED,
    Outcome.ERROR,
)
_PROPERTIES = (
    "suite",
    "item",
    "model",
    "trial",
    "outcome",
    "detail",
    "answer",
    "expected",
    "cost_usd",
    "cached",
    "fidelity",
)
_OUR_PROPERTY = re.compile(rf"chess_(?:{'|'.join(_PROPERTIES)}|score_.*)")


@dataclass
class AttemptLog:
    """What one test has asked so far."""

    nodeid: str
    case: Case
    graded: dict[Job, Graded] = field(default_factory=dict)
    asked: dict[Job, Attempt] = field(default_factory=dict)
    turns: Counter[Job] = field(default_factory=Counter)
    stopped: Stopped | None = None
    failed_before: set[Job] = field(default_factory=set)
    """The jobs whose calls failed when this test last ran, if it is being run again."""
    is_excused: bool = False
    """Whether the test raised only so that an ``xfail`` marker would see its miss."""


class ChessModel:
    """A model that a test can ask. ``chess_model`` and ``chess_provider`` give one."""

    def __init__(self, name: str, log: AttemptLog, link: Link, registry: Registry) -> None:
        self.name = name
        self._log = log
        self._link = link
        self._registry = registry

    def __repr__(self) -> str:
        return f"<ChessModel {self.name}>"

    def attempt(self, item: Item) -> Attempt:
        """Return this model's graded attempt at ``chess_item``, from the store if it is there."""
        __tracebackhide__ = True
        log, case = self._log, self._log.case
        if case.suite is None or item != case.item:
            raise UsageError(
                "attempt() takes the chess_item of a marked test; ask() takes any prompt"
            )
        job = Job(case.suite, item.id, self.name, case.trial)
        suite = self._registry.suite(case.suite)
        try:
            if job in log.failed_before:
                log.failed_before.remove(job)
                self._link.retry(job)
            attempt = self._link.attempt(job, function_of(log.nodeid))
        except NotNeeded as reason:
            pytest.skip(str(reason))
        except Stopped as stopped:
            log.stopped, attempt = stopped, Attempt(job, item, error=str(stopped))
        except pytest.fail.Exception as timeout:
            log.graded[job] = suite.graded(Attempt(job, item, error=_timeout_message(timeout)))
            raise
        log.graded[job] = analysed_and_graded(suite, attempt, self._link)
        if self._registry.settings.check_traces:
            from chesseval.traces.check.attempts import check_turns

            check_turns(log.graded[job].attempt, partial(_recall, self._link))
        return _answered(log.graded[job].attempt)

    def ask(self, prompt: str | Request, **fields: Any) -> Attempt:
        """Ask anything. ``fields`` are those of :class:`Request`, such as ``system``.

        The same prompt, asked again in one test, is a new sample.
        """
        __tracebackhide__ = True
        log = self._log
        request = (
            Request.of(prompt, **fields) if isinstance(prompt, str) else replace(prompt, **fields)
        )
        job = Job(OWN_TESTS, log.nodeid, self.name, log.case.trial)
        try:
            log.asked[job] = self._link.ask(job, request, log.turns[job])
        except Stopped as stopped:
            log.stopped = stopped
            raise
        except pytest.fail.Exception as timeout:
            so_far = log.asked.get(job) or Attempt(job, own_item(job, request))
            log.asked[job] = replace(so_far, error=_timeout_message(timeout))
            raise
        log.turns[job] += 1
        return _answered(log.asked[job])


def analysed_and_graded(suite: Suite, attempt: Attempt, link: Link) -> Graded:
    """Let the suite analyse an attempt, store what it finds, and grade it."""
    data = suite.analyse(attempt, partial(_recall, link)) if attempt.error is None else None
    if data is not None:
        attempt = replace(attempt, data=data)
        link.amend(attempt.job, data)
    return suite.graded(attempt)


def _recall(link: Link, key: object, work: Callable[[], Any]) -> Any:
    """Return the analysis that is stored under a key, after doing the work if there is none."""
    analysis = link.analysis(digest(key))
    if analysis is None:
        analysis = msgspec.json.encode(work())
        link.save_analysis(digest(key), analysis)
    return msgspec.json.decode(analysis)


def _timeout_message(timeout: BaseException) -> str:
    """Return the error of a test that a plugin, such as pytest-timeout, ended as it waited."""
    return f"the test was ended while it waited for the model: {one_line(str(timeout))}"


def _answered(attempt: Attempt) -> Attempt:
    """Return an attempt, or raise :class:`ProviderError` if its call failed."""
    __tracebackhide__ = True
    if attempt.error is not None:
        raise ProviderError(attempt.error)
    return attempt


class Examiner:
    """Turns what each test asked into results, and puts them on its report."""

    def __init__(self, config: pytest.Config, link: Link) -> None:
        self.link = link
        self._test: pytest.Item | None = None
        self._registry = registry_of(config)
        self.parametrizer = Parametrizer(self._registry.settings, link)
        config.pluginmanager.register(self.parametrizer, "chesseval-collection")

    def case(self) -> Case:
        """Return the parameters of the test that is running."""
        case = case_of(self._test) if self._test else None
        if case is None:
            pytest.fail("name the chess fixtures among the test's arguments", pytrace=False)
        return case

    def model(self, name: str | None = None) -> ChessModel:
        """Return the running test's model, or another by its name."""
        case, test = self.case(), self._test
        assert test is not None
        failed = test.stash.get(_FAILED_JOBS, set())
        log = test.stash.setdefault(_LOG, AttemptLog(test.nodeid, case, failed_before=failed))
        return ChessModel(name or log.case.model, log, self.link, self._registry)

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> None:
        self._test = item

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        error: BaseException | None = None
        try:
            yield
        except (Exception, pytest.fail.Exception) as raised:
            error = raised
        if log := item.stash.get(_LOG, None):
            item.stash[_RESULTS] = list(_results(log, error))
            error = self._failure(log, item.stash[_RESULTS], error)
            if error is None and item.get_closest_marker("xfail"):
                error = _first_miss(item.stash[_RESULTS])
                log.is_excused = error is not None
        if error:
            raise error

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        log = item.stash.get(_LOG, None)
        if log is None:
            return report
        if log.stopped:
            item.session.shouldfail = str(log.stopped)
        if call.when == "call" and (results := item.stash.get(_RESULTS, None)):
            failed = {result.job for result in results if result.outcome is Outcome.ERROR}
            if failed:
                item.stash[_FAILED_JOBS] = failed
            _settle_xfail(log, report)
            # On the report, a verdict reaches the controller even if this worker then crashes.
            vars(report)["chess_results"] = msgspec.json.encode(results).decode()
            vars(report)["chess_outcome"] = _outcome(log, results, report)
            # A rerun replaces the properties of the try before it.
            others = without_our_properties(item.user_properties)
            item.user_properties = [*others, *(p for r in results for p in _properties(r))]
            del item.stash[_RESULTS]
        if call.when == "teardown":
            del item.stash[_LOG]  # pytest keeps every item, and this holds a whole trace.
        return report

    def pytest_sessionfinish(self) -> None:
        self._registry.close()  # An engine's thread would keep Python from exiting.

    def _failure(
        self, log: AttemptLog, results: list[Result], error: BaseException | None
    ) -> BaseException | None:
        """Return what the test fails with. Tracebacks of wrong answers are slow to render."""
        if log.stopped:
            return pytest.fail.Exception("not answered: the run was stopped", pytrace=False)
        if isinstance(error, ChessevalError):
            return pytest.fail.Exception(one_line(str(error)), pytrace=False)
        if log.case.suite is None or not (error is None or _is_measurement(log, error)):
            return error
        strict = self._registry.settings.strict
        for result in results:
            if result.outcome is Outcome.ERROR or (
                strict and result.outcome is not Outcome.CORRECT
            ):
                line = f"{result.outcome}: {one_line(result.message)}"
                return pytest.fail.Exception(line, pytrace=False)
        return None if results else error


def _is_measurement(log: AttemptLog, error: BaseException | None) -> bool:
    """Whether a failed assertion is known to be about one attempt, whose result then shows it."""
    if not isinstance(error, Miss):
        return False
    is_a_verdict = any(error.verdict is graded.verdict for graded in log.graded.values())
    return is_a_verdict or (len(log.graded) == 1 and not log.asked)


def _first_miss(results: list[Result]) -> Miss | None:
    misses = (result for result in results if result.outcome is not Outcome.CORRECT)
    return next((Miss(Verdict(miss.outcome, message=miss.message)) for miss in misses), None)


def _settle_xfail(log: AttemptLog, report: pytest.TestReport) -> None:
    """Let an ``xfail`` marker stand for the model's miss, and never for a call that failed."""
    attempts = (*(graded.attempt for graded in log.graded.values()), *log.asked.values())
    if report.skipped and any(attempt.error for attempt in attempts):
        report.outcome = "failed"
        vars(report).pop("wasxfail", None)
    elif report.failed and log.is_excused:  # The marker did not apply.
        report.outcome, report.longrepr = "passed", None


def _results(log: AttemptLog, error: BaseException | None) -> Iterator[Result]:
    """Yield a result for each attempt of a test that ended with ``error``, or with none."""
    miss = error.verdict if isinstance(error, Miss) and _is_measurement(log, error) else None
    for attempt, verdict, paper, audited in log.graded.values():
        # A test's own check can only be stricter than the suite's.
        if miss and len(log.graded) == 1 and verdict.outcome is Outcome.CORRECT:
            verdict = replace(miss, answer=verdict.answer, scores=verdict.scores)
        yield Result.of(attempt, verdict, paper, audited)
    if not log.graded:
        for attempt in log.asked.values():
            verdict = _own_verdict(attempt, error)
            yield Result.of(attempt, verdict, verdict, None)


def _own_verdict(attempt: Attempt, error: BaseException | None) -> Verdict:
    """Return the verdict on a user's own test, which is right if the test passes."""
    is_check = isinstance(error, AssertionError | pytest.fail.Exception) and not _is_timeout(error)
    if attempt.error or not (error is None or is_check):
        return Verdict(Outcome.ERROR, message=attempt.error or one_line(repr(error)))
    if error is None:
        return Verdict(Outcome.CORRECT, attempt.answer)
    wrong = Verdict(Outcome.WRONG, attempt.answer, message=one_line(str(error)))
    return unfinished(attempt) or (error.verdict if isinstance(error, Miss) else wrong)


def _is_timeout(error: BaseException) -> bool:
    """Whether pytest-timeout raised it. The time ran out, which says nothing of the answer."""
    frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
    # The last frame is that of pytest.fail.
    return any(frame.f_globals.get("__name__") == "pytest_timeout" for frame in frames[-2:])


def _outcome(log: AttemptLog, results: list[Result], report: pytest.TestReport) -> str | None:
    """Return the outcome that stands in for "passed" or "failed", if any does."""
    if log.case.suite is None or report.skipped or hasattr(report, "wasxfail"):
        return None
    worst = max((result.outcome for result in results), key=_BEST_FIRST.index)
    return None if report.failed and worst is Outcome.CORRECT else worst.value


def without_our_properties(properties: list[tuple[str, object]]) -> list[tuple[str, object]]:
    return [(name, value) for name, value in properties if not _OUR_PROPERTY.fullmatch(str(name))]


def _properties(result: Result) -> Iterator[tuple[str, object]]:
    for name in _PROPERTIES:
        value = getattr(result, name)
        if value is not None or name == "cost_usd":
            yield f"chess_{name}", "unknown" if value is None else one_line(str(value))
    for name, score in result.scores.items():
        yield f"chess_score_{one_line(name)}", f"{score:g}"
