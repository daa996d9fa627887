"""The role of the top process: it owns the broker, and records and reports what it hears."""

import signal
import threading
import time
from collections.abc import Generator
from contextlib import ExitStack, suppress
from shlex import quote
from typing import IO, Any

import msgspec
import pytest

from chesseval.core.attempt import Job, Outcome, Result
from chesseval.core.errors import ChessevalError, UsageError
from chesseval.core.signals import ending_as_ctrl_c, ignore_endings
from chesseval.core.text import count, one_line
from chesseval.plugin.collection import function_of, only_looks
from chesseval.plugin.estimate import describe
from chesseval.plugin.gate import Gate
from chesseval.plugin.progress import ProgressLine
from chesseval.plugin.registry import registry
from chesseval.report.summary import Summary, write_files
from chesseval.report.text import summary_lines
from chesseval.runner.broker import Broker
from chesseval.runner.estimate import CostEstimate
from chesseval.runner.run import Run
from chesseval.store.unstored import unstored_files, unstored_folder

LOOKAHEAD = 8
"""Jobs for each model that may run ahead of the tests, when a failure may end the run."""
LETTERS = dict(zip(Outcome, ".witfrE", strict=True))


class Controller(Broker):
    def __init__(self, config: pytest.Config) -> None:
        may_end_early = config.getoption("maxfail") or config.getoption("stepwise", False)
        bounded = may_end_early and not registry(config).settings.batch  # A batch can take a day.
        super().__init__(registry(config), LOOKAHEAD if bounded else None)
        self._config = config
        self._terminal: pytest.TerminalReporter | None
        self._terminal = config.pluginmanager.get_plugin("terminalreporter")
        self._progress = ProgressLine(config, lambda: self.run)
        config.pluginmanager.register(self._progress, "chesseval-progress")
        self._jsonl: IO[bytes] | None = None
        self._recorded: set[Job] = set()
        self._requeued: set[str] = set()
        self._interrupted = False
        self._summary: Summary | None = None
        self._trouble: str | None = None
        self._gate = Gate(config, self._settings)
        self._estimates: list[CostEstimate] | None = None
        self._abandoning = False
        self._signals: ExitStack | None = None
        # As in providers/google.py, whose own filter pytest would undo after each test.
        config.addinivalue_line("filterwarnings", "ignore::UserWarning:google.genai._common")

    def plan(self, jobs: dict[str, list[Job]], models: list[str]) -> None:
        super().plan(jobs, models)
        with self._lock:
            if self._settings.estimate:
                self._estimates = self._estimates or self.estimate()
                return
            self._gate.read_ahead({(job.model, job.suite) for job in self.planned})
            if (path := self._settings.jsonl) and not self._jsonl:
                try:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    self._jsonl = path.open("wb", buffering=0)
                except OSError as error:
                    raise UsageError(
                        f"--chess-jsonl: cannot write {path}: {error.strerror}"
                    ) from None

    def pytest_runtest_logstart(self) -> None:
        # Under xdist the controller is made in another thread, which cannot handle signals.
        if self._signals is None:
            self._signals = ExitStack()
            self._signals.enter_context(ending_as_ctrl_c())
            self._config.add_cleanup(self._signals.close)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        encoded = vars(report).pop("chess_results", "[]")
        try:
            for result in msgspec.json.decode(encoded, type=list[Result]):
                self._record(result)
        except (ChessevalError, OSError) as error:
            self._trouble = str(error)
            self.stop(self._trouble)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        if vars(report).get("chess_requeued"):
            return "requeued", "R", "REQUEUED"
        if (name := vars(report).get("chess_outcome")) is None:
            return None
        outcome = Outcome(name)
        # Under --chess-strict a miss is a failure, which is what makes pytest print its line.
        category = "failed" if report.failed and outcome is not Outcome.ERROR else outcome.value
        return category, LETTERS[outcome], outcome.upper()

    @pytest.hookimpl(optionalhook=True)
    def pytest_handlecrashitem(self, crashitem: str, report: pytest.TestReport, sched: Any) -> None:
        if function_of(crashitem) in self._plan and crashitem not in self._requeued:
            with suppress(NotImplementedError):  # Not every scheduler can.
                sched.mark_test_pending(crashitem)
                self._requeued.add(crashitem)
                vars(report).update(outcome="requeued", chess_requeued=True)

    @pytest.hookimpl(tryfirst=True)
    def pytest_keyboard_interrupt(self) -> None:
        # At the session's end would be too late: calls would go on being sent, and paid for.
        self._defer_ctrl_c()
        self._interrupted = not (self.run and self.run.info.cause)
        self.stop("interrupted")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        stopped = self.run.info.cause if self.run and not self._interrupted else ""
        if stopped and not session.testsfailed:  # No test met it, as when a judge was stopped.
            self._trouble = stopped
        try:
            if self.run:
                self._finish(self.run, session)
                if stopped and self._settings.budget is not None and not self.run.usage_error:
                    self._estimates = self.estimate()
            elif self._meant_to_run(session):
                self._gate.decide(None, [], self._catalogue.empty_suites)
        except (ChessevalError, OSError) as error:
            self._trouble = str(error)
        except KeyboardInterrupt:
            self._trouble = "interrupted before the summary: `chesseval report` shows the run"
        finally:
            self._progress.close()
        yield  # syrupy adds bits to the exit status, so ours is set after it.
        if self.run and self.run.usage_error:
            session.exitstatus = pytest.ExitCode.USAGE_ERROR
        elif self._trouble or stopped or (self._gate.failed and not self._interrupted):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
        elif self._estimates and session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
            session.exitstatus = pytest.ExitCode.OK

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._summary or self._trouble:
            terminalreporter.section("chesseval")
        if self._summary:
            for line in summary_lines(self._summary):
                terminalreporter.line(line, bold=not line.startswith(" "))
            terminalreporter.line(f"summary and traces: {self._summary.folder}")
            terminalreporter.line(
                f"to read them: chesseval view --dir {quote(str(self._settings.dir))}"
            )
            if self._summary.run.status != "finished":
                terminalreporter.line("The replies so far are stored: the same command carries on.")
        if self._trouble:
            terminalreporter.line(one_line(self._trouble, 1000), red=True)
        if self.run and unstored_files(self._settings.dir):
            folder = unstored_folder(self._settings.dir)
            terminalreporter.line(f"What this store has not taken waits in {folder}")
        if self._estimates is not None:
            terminalreporter.section(f"chesseval {'still to buy' if self.run else 'estimate'}")
            terminalreporter.line("\n".join(describe(self._estimates)))
        self._gate.report(terminalreporter)

    def pytest_unconfigure(self) -> None:
        if self._jsonl:
            self._jsonl.close()
        if self.run:
            self.run.store.close()

    def _record(self, result: Result) -> None:
        if result.job not in self._recorded:  # Two tests, or two workers, may share an attempt.
            self._recorded.add(result.job)
            self.record(result)
            if self._jsonl:
                self._jsonl.write(msgspec.json.encode(result) + b"\n")

    def _meant_to_run(self, session: pytest.Session) -> bool:
        looks_only = only_looks(self._config) or self._settings.estimate
        return not looks_only and session.exitstatus != pytest.ExitCode.USAGE_ERROR

    def _finish(self, run: Run, session: pytest.Session) -> None:
        self._defer_ctrl_c()
        cause = run.info.cause or session.shouldfail or session.shouldstop
        if session.exitstatus == pytest.ExitCode.INTERNAL_ERROR:
            cause = cause or "pytest ended with an error of its own, as when its output is closed"
        self.stop(str(cause or "the tests are over"))
        self._drain(run)
        self.close()
        results = run.store.results(run.info.id)
        try:
            self._gate.decide(run.info, results, self._catalogue.empty_suites)
        finally:
            run.end(complete=not cause)
        self._summary = Summary.of(run.store, run.info, results, registry(self._config))
        write_files(run.store, self._summary)

    def _drain(self, run: Run) -> None:
        tell_at: float | None = time.monotonic() + 1
        while not (self._abandoning or self.drain(timeout=0.1)):
            if tell_at and time.monotonic() > tell_at and self._terminal:
                tell_at, calls = None, count(run.meter.in_flight, "call")
                with suppress(OSError), self._progress.hidden():  # Its reader may be gone.
                    self._terminal.write_line(
                        f"\nchesseval is waiting to store {calls} in flight. Ctrl-C abandons them."
                    )

    def _defer_ctrl_c(self) -> None:
        """The next Ctrl-C only ends the wait, so the run is still recorded. One more ends all."""
        ignore_endings()
        usual = signal.default_int_handler

        def abandon(*_: object) -> None:
            self._abandoning = True
            signal.signal(signal.SIGINT, usual)

        on_main_thread = threading.current_thread() is threading.main_thread()
        if on_main_thread and signal.getsignal(signal.SIGINT) is usual and not self._abandoning:
            signal.signal(signal.SIGINT, abandon)
            self._config.add_cleanup(abandon)
