"""The role that runs tests: it turns their attempts into verdicts on the test reports."""

import traceback
from collections.abc import Generator, Iterator

import msgspec
import pytest

from chesseval.core.assertions import Miss
from chesseval.core.attempt import Attempt, Outcome, Verdict, unfinished
from chesseval.core.errors import ChessevalError
from chesseval.core.result import Result
from chesseval.core.text import one_line
from chesseval.plugin.cases import Case, Parametrizer, case_of
from chesseval.plugin.link import Link
from chesseval.plugin.model import AttemptLog, ChessModel
from chesseval.plugin.registry import registry

_SHEET = pytest.StashKey[AttemptLog]()
_RESULTS = pytest.StashKey[list[Result]]()
_PROPERTIES = (
    *("suite", "item", "model", "trial", "outcome", "detail", "answer", "expected"),
    *("cost_usd", "cached", "fidelity"),
)


class Examiner:
    def __init__(self, config: pytest.Config, link: Link) -> None:
        self.link = link
        self._registry = registry(config)
        self.collection = Parametrizer(self._registry.settings, link)
        config.pluginmanager.register(self.collection, "chesseval-collection")

    def case(self, test: pytest.Item) -> Case:
        if (case := case_of(test)) is None:
            pytest.fail("name the chess fixtures among the test's arguments", pytrace=False)
        return case

    def model(self, test: pytest.Item, name: str | None = None) -> ChessModel:
        sheet = test.stash.setdefault(_SHEET, AttemptLog(test.nodeid, self.case(test)))
        return ChessModel(name or sheet.case.model, sheet, self.link, self._registry)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        error: BaseException | None = None
        try:
            yield
        except (Exception, pytest.fail.Exception) as raised:
            error = raised
        if sheet := item.stash.get(_SHEET, None):
            item.stash[_RESULTS] = list(_results(sheet, error))
            error = self._failure(sheet, item.stash[_RESULTS], error)
        if error:
            raise error

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if (sheet := item.stash.get(_SHEET, None)) is None:
            return report
        if sheet.stopped:
            item.session.shouldfail = str(sheet.stopped)
        if call.when == "call" and (results := item.stash.get(_RESULTS, None)):
            # On the report, a verdict reaches the controller even if this worker then crashes.
            vars(report)["chess_results"] = msgspec.json.encode(results).decode()
            vars(report)["chess_outcome"] = _outcome(sheet, results, report)
            item.user_properties += [field for result in results for field in _properties(result)]
            del item.stash[_RESULTS]
        if call.when == "teardown":
            del item.stash[_SHEET]  # pytest keeps every item, and this holds a whole trace.
        return report

    def pytest_sessionfinish(self) -> None:
        self._registry.close()  # An engine's thread would keep Python from exiting.

    def _failure(
        self, sheet: AttemptLog, results: list[Result], error: BaseException | None
    ) -> BaseException | None:
        """Return what the test fails with. Tracebacks of wrong answers are slow to render."""
        if sheet.stopped:
            return pytest.fail.Exception("not answered: the run was stopped", pytrace=False)
        if isinstance(error, ChessevalError):
            return pytest.fail.Exception(one_line(str(error)), pytrace=False)
        if sheet.case.suite is None or not isinstance(error, Miss | None):
            return error
        strict = self._registry.settings.strict
        for result in results:
            if result.outcome is Outcome.ERROR or (
                strict and result.outcome is not Outcome.CORRECT
            ):
                line = f"{result.outcome}: {one_line(result.message)}"
                return pytest.fail.Exception(line, pytrace=False)
        return None if results else error


def _results(sheet: AttemptLog, error: BaseException | None) -> Iterator[Result]:
    miss = error.verdict if isinstance(error, Miss) else None
    for attempt, verdict, paper, audited in sheet.graded.values():
        # A test's own check can only be stricter than the suite's.
        if miss and len(sheet.graded) == 1 and verdict.outcome is Outcome.CORRECT:
            verdict = miss
        yield Result.of(attempt, verdict, paper, audited)
    if not sheet.graded:
        for attempt in sheet.asked.values():
            verdict = _own_verdict(attempt, error)
            yield Result.of(attempt, verdict, verdict, None)


def _own_verdict(attempt: Attempt, error: BaseException | None) -> Verdict:
    """In a user's own test, the test is the item and passing it is being right."""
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


def _outcome(sheet: AttemptLog, results: list[Result], report: pytest.TestReport) -> str | None:
    """Return the outcome that stands in for "passed" or "failed", if any does."""
    if sheet.case.suite is None or report.skipped:
        return None
    worst = max((result.outcome for result in results), key=list(Outcome).index)
    return None if report.failed and worst is Outcome.CORRECT else worst.value


def _properties(result: Result) -> Iterator[tuple[str, object]]:
    for name in _PROPERTIES:
        value = getattr(result, name)
        if value is not None or name == "cost_usd":
            yield f"chess_{name}", "unknown" if value is None else one_line(str(value))
