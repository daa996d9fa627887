"""The role of the top process: it owns the broker, records the results and reports them."""

import math
import sys
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import partial
from shlex import quote
from typing import Any

import msgspec
import pytest

from chesseval.core.attempt import OWN_TESTS, Job, Outcome, Result
from chesseval.core.errors import ChessevalError
from chesseval.core.provider import innermost
from chesseval.core.settings import flag_of
from chesseval.core.text import count, describe_error, one_line
from chesseval.plugin.collection import function_of, only_looks
from chesseval.plugin.examiner import analysed_and_graded, without_our_properties
from chesseval.plugin.gate import GateReporter, stops_early
from chesseval.plugin.interrupts import INTERRUPTS
from chesseval.plugin.jsonl import ResultsFile
from chesseval.plugin.options import options_of, registry_of
from chesseval.plugin.progress import ProgressLine
from chesseval.plugin.remote import LostMachines
from chesseval.report.archive import Archive
from chesseval.report.estimate import estimate_lines, remainder_lines
from chesseval.report.summary import Summary, write_files
from chesseval.report.table import score_tables
from chesseval.report.table_formats import text_lines
from chesseval.report.text import brief_lines, summary_lines
from chesseval.runner.broker import Broker
from chesseval.runner.estimate import CostEstimate
from chesseval.runner.jobs import Pace
from chesseval.runner.run import Run
from chesseval.store.unstored import unstored_files, unstored_folder

LOOKAHEAD = 8
"""Jobs for each model that may run ahead of the tests, when a failure may end the run."""
LETTERS = {
    Outcome.CORRECT: ".",
    Outcome.WRONG: "w",
    Outcome.ILLEGAL: "i",
    Outcome.TRUNCATED: "t",
    Outcome.FORMAT_ERROR: "f",
    Outcome.REFUSED: "r",
    Outcome.ERROR: "E",
}


class Controller:
    """Holds the run's broker, records the verdicts on test reports, and writes the summary."""

    def __init__(self, config: pytest.Config) -> None:
        self._registry = registry_of(config)
        self._settings = self._registry.settings
        may_end_early = config.getoption("maxfail") or config.getoption("stepwise", False)
        is_bounded = may_end_early and not self._settings.batch  # A batch can take a day.
        pace = Pace(LOOKAHEAD if is_bounded else None, stops_early(config, self._settings))
        self.broker = Broker(self._registry, pace, self._prepare)
        self._config = config
        self._terminal: pytest.TerminalReporter | None
        self._terminal = config.pluginmanager.get_plugin("terminalreporter")
        self._progress = ProgressLine(config, lambda: self.broker.run)
        config.pluginmanager.register(self._progress, "chesseval-progress")
        config.pluginmanager.register(LostMachines(), "chesseval-machines")
        self._jsonl: ResultsFile | None = None
        self._recorded: dict[Job, Outcome] = {}
        self._requeued: set[str] = set()
        self._superseded: set[str] = set()
        self._interrupted = False
        self._summary: Summary | None = None
        self._report: list[str] = []
        self._error: str | None = None
        self._gate = GateReporter(config, self.broker)
        config.pluginmanager.register(self._gate, "chesseval-gate")
        self._estimates: list[CostEstimate] | None = None
        self._explain_wait_at = math.inf
        self._has_begun = False

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_logstart(self, nodeid: str) -> None:
        if self._terminal and nodeid.startswith("::"):
            # pytest would call a module outside its root ".", which reads as a right answer.
            self._terminal.showfspath = False
        INTERRUPTS.raise_if_pending()
        if not self._has_begun:
            self._has_begun = True
            # A run with no option of ours is not listening yet. Under xdist the controller is made
            # in another thread, which cannot handle signals.
            INTERRUPTS.listen()
            if self._terminal and sys.stdout.isatty():  # Someone may stop the run, and save money.
                self._show_warnings(self._terminal)

    @pytest.hookimpl(wrapper=True, trylast=True)  # A lost item fails before others count it.
    def pytest_runtest_logreport(self, report: pytest.TestReport) -> Generator[None]:
        encoded = vars(report).pop("chess_results", None)
        if _will_run_again(report):
            self._superseded.add(report.nodeid)
        elif encoded:
            self._take_results(report, msgspec.json.decode(encoded, type=list[Result]))
        if report.when == "teardown" and report.nodeid in self._superseded:
            self._superseded.remove(report.nodeid)  # JUnit lists this try, which must not count.
            report.user_properties = without_our_properties(report.user_properties)
        yield

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if vars(report).get("chess_requeued"):
            return "requeued", "R", "REQUEUED"
        name = vars(report).get("chess_outcome")
        if name is None or _will_run_again(report):
            return None
        outcome = Outcome(name)
        # Under --chess-strict a miss is a failure, which is what makes pytest print its line.
        category = "failed" if report.failed and outcome is not Outcome.ERROR else outcome.value
        return category, LETTERS[outcome], outcome.upper()

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport, sched: Any) -> None:
        if self.broker.plans_for(function_of(crashitem)) and crashitem not in self._requeued:
            with suppress(NotImplementedError):  # Not every scheduler can.
                sched.mark_test_pending(crashitem)
                self._requeued.add(crashitem)
                vars(report).update(outcome="requeued", chess_requeued=True)

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self) -> None:
        # At the session's end would be too late: calls would go on being sent, and paid for.
        INTERRUPTS.defer()
        self._interrupted = not (self.broker.run and self.broker.run.is_stopped)
        self.broker.stop("interrupted")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        run = self.broker.run
        stopped = run.info.cause if run and not self._interrupted else ""
        if stopped and not session.testsfailed:  # No test met it, as when a judge was stopped.
            self._error = stopped
        try:
            if run:
                self._finish(run, session)
                if stopped and self._settings.budget is not None and not run.usage_error:
                    self._estimates = self.broker.estimate()
            elif self._meant_to_run(session):
                self._gate.decide()
        except (ChessevalError, OSError) as error:
            self._error = str(error)
        except KeyboardInterrupt:
            self._error = "interrupted before the summary: `chesseval report` shows the run"
        finally:
            self._progress.close()
        self._gate.report_as_tests(session)
        yield  # syrupy adds bits to the exit status, so ours is set after it.
        self._gate.remember_failures()
        if run and run.usage_error:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        elif self._error or stopped or (self._gate.failed and not self._interrupted):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        elif self._estimates and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary or self._error:
            terminalreporter.section("chesseval")
        if self._summary:
            for line in self._report:
                terminalreporter.line(line, bold=not line.startswith(" "))
            terminalreporter.line(f"summary and traces: {self._summary.folder}")
            terminalreporter.line(
                f"to read them: chesseval view --dir {quote(str(self._settings.dir))}"
            )
            if self._summary.run.status != "finished":
                terminalreporter.line("The replies so far are stored: the same command carries on.")
        if self._error:
            terminalreporter.line(one_line(self._error, 1000), red=True)
        if self.broker.run and unstored_files(self._settings.dir):
            folder = unstored_folder(self._settings.dir)
            terminalreporter.line(f"What this store has not taken waits in {folder}")
        self._show_warnings(terminalreporter)
        if self._estimates is not None and self.broker.run:
            terminalreporter.section("chesseval still to buy")
            terminalreporter.line("\n".join(remainder_lines(self._estimates)))
        elif self._estimates is not None:
            terminalreporter.section("chesseval estimate")
            terminalreporter.line("\n".join(estimate_lines(self._estimates)))
        self._gate.report(terminalreporter)

    def pytest_unconfigure(self) -> None:
        INTERRUPTS.close()
        if self._jsonl:
            self._jsonl.close()
        if self.broker.run:
            self.broker.run.store.close()

    def _prepare(self) -> None:
        """Once the jobs are planned, do all that could fail before a call is paid for."""
        if self._settings.estimate:
            self._estimates = self._estimates or self.broker.estimate()
            return
        self._gate.prepare()
        # pytest would undo a provider's own filter after each test.
        for provider in self.broker.catalogue.providers.values():
            for module in innermost(provider).noisy_modules:
                self._config.addinivalue_line("filterwarnings", f"ignore::UserWarning:{module}")
        if self._settings.jsonl and not self._jsonl:
            self._jsonl = ResultsFile(self._settings.jsonl, self._settings)

    def _show_warnings(self, terminal: pytest.TerminalReporter) -> None:
        warnings = [
            *self._unused_options(),
            *options_of(self._config).repeats(self._config),
            *self._registry.plugins.warnings,
            *self._gate.warnings,
        ]
        for warning in dict.fromkeys(warnings):
            terminal.write_line(one_line(f"chesseval: warning: {warning}", 1000), yellow=True)

    def _unused_options(self) -> Iterator[str]:
        """Yield a warning for each option that was typed, and that no selected suite takes."""
        catalogue = self.broker.catalogue
        suites = sorted(self.broker.planned_suites or catalogue.listed_suites)
        if not suites:  # The run ended before it knew its suites.
            return
        used = {name for suite in suites for name in catalogue.listing(suite).takes}
        for name in options_of(self._config).typed(self._config):
            if name in self._registry.plugins.options and name not in used:
                selected = ", ".join(suites)
                yield f"{flag_of(name)} is not an option of any selected suite ({selected})"

    def _take_results(self, report: pytest.TestReport, results: list[Result]) -> None:
        """Record a test's results and show them to the gate. If that fails, stop the run."""
        try:
            for result in results:
                self._record(result)
                self._gate.check_result(result, report)
        except (ChessevalError, OSError) as error:
            self._error = str(error)
            self.broker.stop(self._error)

    def _record(self, result: Result) -> None:
        # Two tests, or two workers, may share an attempt. Only an answer replaces a failed call.
        before = self._recorded.get(result.job)
        if before is None or (before is Outcome.ERROR and result.outcome is not Outcome.ERROR):
            self._recorded[result.job] = result.outcome
            self.broker.record(result)
            if self._jsonl:
                self._jsonl.write(result)

    def _meant_to_run(self, session: pytest.Session) -> bool:
        looks_only = only_looks(self._config) or self._settings.estimate
        return not looks_only and session.exitstatus != pytest.ExitCode.USAGE_ERROR

    def _finish(self, run: Run, session: pytest.Session) -> None:
        """Wait for the calls in flight, decide the gate, and write the run's summary."""
        INTERRUPTS.defer()
        cause = session.shouldfail or session.shouldstop or ""
        if session.exitstatus == pytest.ExitCode.INTERNAL_ERROR:
            cause = cause or "pytest ended with an error of its own, as when its output is closed"
        self._explain_wait_at = time.monotonic() + 1
        self.broker.finish(str(cause), partial(self._keep_waiting, run))
        if run.info.status != "finished":
            self._grade_the_rest(run)
        results = run.store.results(run.info.id)
        self._gate.decide()
        if run.info.gates:
            run.store.save_run(run.info)
        self._summary = Summary.of(run.store, run.info, results, self._registry.suite)
        write_files(run.store, self._summary, results)
        for report in self._summary.scores:
            for failure in filter(None, (section.failure for section in report.sections)):
                self._error = self._error or f"{report.model} on {report.suite}: {failure}"
        self._report = list(self._report_lines(run, self._summary))

    def _report_lines(self, run: Run, summary: Summary) -> Iterator[str]:
        """Yield one model's report, or a table of several. ``-v`` adds each one's own report."""
        has_own_tests = any(report.suite == OWN_TESTS for report in summary.scores)
        if len(run.info.planned) < 2 or has_own_tests:
            yield from summary_lines(summary)
            return
        is_verbose = self._config.get_verbosity() > 0
        if is_verbose:
            yield from summary_lines(summary)
            yield ""
        selected = Archive(run.store, self._registry.plugins).select(f"@{run.info.id}")
        yield from text_lines(score_tables(selected))
        if not is_verbose:
            yield from brief_lines(summary)

    def _grade_the_rest(self, run: Run) -> None:
        """Grade the attempts that no test came to, since their replies have been paid for."""
        try:
            for attempt in run.store.ungraded_attempts(run.info.id):
                if INTERRUPTS.is_abandoning:
                    break
                suite = self._registry.suite(attempt.job.suite)
                self._record(Result.of(*analysed_and_graded(suite, attempt, self.broker)))
        except Exception as error:  # The run's summary must still be written.
            self._error = f"stored replies could not be graded: {describe_error(error)}"
        finally:
            self._registry.close()
            run.writes.flush()

    def _keep_waiting(self, run: Run) -> bool:
        """Whether to go on waiting for the calls in flight. After a second, say why we wait."""
        if self._terminal and time.monotonic() > self._explain_wait_at:
            self._explain_wait_at = math.inf
            calls = count(run.meter.in_flight, "call")
            with suppress(OSError), self._progress.hidden():  # Its reader may be gone.
                self._terminal.write_line(
                    f"\nchesseval is waiting to store {calls} in flight. Ctrl-C abandons them."
                )
        return not INTERRUPTS.is_abandoning


def _will_run_again(report: pytest.TestReport) -> bool:
    """Whether pytest-rerunfailures has given the report an outcome of its own."""
    return str(report.outcome) == "rerun"
