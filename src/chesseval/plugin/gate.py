"""The gate in a pytest run: it fails lost items as they come, and reports its verdicts."""

from collections.abc import Iterator

import pytest

from chesseval.core.attempt import OWN_TESTS, Result
from chesseval.core.errors import UsageError
from chesseval.core.settings import RunSettings, flag_of
from chesseval.core.text import count, one_line
from chesseval.gate.baseline import baseline_path
from chesseval.gate.evidence import FROM_THE_STORE, Evidence, own_servers
from chesseval.gate.recording import record
from chesseval.gate.standard import CompletedPrefix, Standard
from chesseval.gate.verdicts import decide
from chesseval.plugin.gate_tests import reports_of
from chesseval.plugin.last_failed import LastFailed, LastGate
from chesseval.plugin.options import options_of
from chesseval.runner.broker import Broker
from chesseval.store.records import GateVerdict, RunInfo

MOST_DETAILS = 20


def updates_baselines(config: pytest.Config) -> bool:
    flags = ("--snapshot-update", "--snapshot-update-new-only")
    return any(config.getoption(flag, False) for flag in flags)


def stops_early(config: pytest.Config, settings: RunSettings) -> bool:
    return settings.gate == "sequential" and not updates_baselines(config)


class GateReporter:
    """Runs the gate or records the baselines of each model and suite, and reports the outcome."""

    def __init__(self, config: pytest.Config, broker: Broker) -> None:
        self._config, self._broker = config, broker
        self._settings = broker.catalogue.registry.settings
        self._updates = updates_baselines(config)
        self._is_gated = self._settings.is_gated and not self._updates
        self._last_failed = LastFailed(config)
        self._standards: dict[tuple[str, str], Standard] = {}
        self._prefixes: dict[tuple[str, str], CompletedPrefix] = {}
        self._settled: set[tuple[str, str]] = set()
        self._verdicts: list[GateVerdict] = []
        self._from_the_store: list[GateVerdict] = []
        self.warnings: list[str] = []

    @property
    def failed(self) -> bool:
        return not all(verdict.passed for verdict in self._verdicts)

    def prepare(self) -> None:
        """Find a bad option or a damaged baseline before any call is paid for."""
        self.warnings = list(self._idle_options())
        if stops_early(self._config, self._settings) and self._settings.batch:
            raise UsageError("a sequential gate asks a few items at a time: it cannot use batches")
        if self._updates or self._is_gated:
            for model, suite in self._pairs():
                if any(item.round for item in self._broker.catalogue.items[suite].values()):
                    raise UsageError(
                        f"a gate and its baselines need the same items in each run, but {suite} "
                        "chooses them in rounds: leave out that option"
                    )
                standard = self._standard(model, suite)
                if self._is_gated:
                    standard.check_options()
                    floor = self._settings.gate_floor or 0
                    if standard.metric.score.is_rate and 0 < floor < 1:
                        self.warnings.append(
                            f"--chess-gate-floor is a percentage: this is {floor:g}%"
                        )

    def check_result(self, result: Result, report: pytest.TestReport) -> None:
        """Act on a test's result as it comes: fail a lost item, or stop a gate that has decided."""
        if not self._is_gated or result.suite == OWN_TESTS:
            return
        standard = self._standard(result.model, result.suite)
        if self._settings.gate == "sequential":
            self._stop_if_decided(standard, result)
        elif self._settings.gate == "strict" and report.passed and not hasattr(report, "wasxfail"):
            change = standard.change(result)
            if change and change.gain < 0:
                report.outcome, report.longrepr = "failed", one_line(str(change), 500)
                # It now counts as a failure, and not as wrong.
                vars(report)["chess_outcome"] = None

    def decide(self) -> None:
        """Decide the gate, or record the baselines, of each model and suite."""
        run = self._broker.run
        for model, suite in self._pairs():
            if self._is_gated:
                self._verdicts.append(self._verdict(model, suite))
            elif self._updates and run:
                new_only = self._config.getoption("--snapshot-update-new-only", False)
                evidence = self._evidence(model, suite, [])
                self._verdicts.append(
                    record(self._standard(model, suite), evidence, new_only=new_only)
                )
            if not self._is_gated:
                self._last_failed.note(model, suite, None, [])
            self.warnings += self._change_of_server(model, suite)
        if self._settings.is_gated:
            absent = self._broker.catalogue.empty_suites
            self._verdicts += [GateVerdict("", suite, False, "it has no items") for suite in absent]
            if not self._verdicts:
                self._verdicts.append(self._verdict_on_nothing())
        for verdict in self._verdicts:
            verdict.updated = bool(self._updates) and verdict.passed
        if run:
            run.info.gates = self._verdicts

    def report_as_tests(self, session: pytest.Session) -> None:
        """Log each verdict as a test of its own. Only the top process has all its results."""
        verdicts = [verdict for verdict in self._verdicts if self._is_gated or not verdict.passed]
        session.testscollected += len(verdicts)
        terminal = self._config.pluginmanager.get_plugin("terminalreporter")
        if verdicts and terminal:  # Or pytest would add a second percentage to its last line.
            terminal.ensure_newline()
        hook, stop = self._config.hook, session.shouldfail
        for verdict in verdicts:
            setup, call, teardown = reports_of(verdict)
            vars(teardown)["chess_from_the_store"] = verdict in self._from_the_store
            hook.pytest_runtest_logstart(nodeid=call.nodeid, location=call.location)
            for report in (setup, call, teardown):
                hook.pytest_runtest_logreport(report=report)
            hook.pytest_runtest_logfinish(nodeid=call.nodeid, location=call.location)
        if stop:  # A gate's failure is not what stopped the run.
            session.shouldfail = stop

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report: pytest.TestReport) -> tuple[str, str, str] | None:
        """Count in pytest's last line the gates that no model was asked for."""
        if vars(report).get("chess_from_the_store"):
            noun = "gates" if len(self._from_the_store) > 1 else "gate"
            return f"{noun} {FROM_THE_STORE}", "", ""
        return None

    def remember_failures(self) -> None:
        """Tell pytest's cache which tests ``--lf`` must run again."""
        self._last_failed.save(self._broker.selected.tests)

    def report(self, terminal: pytest.TerminalReporter) -> None:
        """Print the gate's section of the terminal summary."""
        if self._verdicts:
            terminal.section("chesseval gate")
        elif self._broker.run and self._has_baselines():
            terminal.line(
                "There are baselines for this run, but no gate: --chess-gate asks for one."
            )
        for verdict in self._verdicts:
            word = verdict.word.upper()
            line = one_line(f"{word} {_subject(verdict)}: {verdict.headline}", 1000)
            terminal.line(line, red=not verdict.passed, green=word in ("PASSED", "UPDATED"))
            is_verbose = self._config.get_verbosity() > 0
            shown = verdict.details if is_verbose else verdict.details[:MOST_DETAILS]
            rest = len(verdict.details) - len(shown)
            more = [f"and {rest:,} more, which -v lists"] if rest else []
            for detail in (*shown, *more, *verdict.notes):
                terminal.line(f"  {one_line(detail, 500)}")

    def _pairs(self) -> list[tuple[str, str]]:
        """Return each model and suite that was selected, even if none of its items was asked."""
        run, jobs = self._broker.run, (*self._broker.planned, *self._broker.selected.unasked)
        planned = run.info.planned if run else {}
        named_in_code = ((model, suite) for model, suites in planned.items() for suite in suites)
        return list(dict.fromkeys([*((job.model, job.suite) for job in jobs), *named_in_code]))

    def _standard(self, model: str, suite: str) -> Standard:
        if (model, suite) not in self._standards:
            catalogue = self._broker.catalogue
            definition = catalogue.registry.suite(suite)
            items = {item.id: item for item in catalogue.items_for(model, suite)}
            self._standards[model, suite] = Standard(
                model, suite, definition, items, self._settings
            )
        return self._standards[model, suite]

    def _stop_if_decided(self, standard: Standard, result: Result) -> None:
        """Add a result to a sequential test, and ask no more once it has decided or cannot pass."""
        pair = standard.model, standard.suite
        if pair in self._settled:
            return
        cannot_pass = False
        if pair not in self._prefixes:
            selected = self._selected(*pair)
            self._prefixes[pair] = CompletedPrefix(standard, selected.jobs)
            cannot_pass = standard.obstacle(selected.jobs, selected.unasked) is not None
        self._prefixes[pair].add(result)
        if cannot_pass or self._prefixes[pair].test.is_decided:
            self._settled.add(pair)
            self._broker.settle(*pair)

    def _verdict(self, model: str, suite: str) -> GateVerdict:
        """Decide one gate, on this run's results and on those of the run that ``--lf`` retries."""
        standard, run = self._standard(model, suite), self._broker.run
        is_retry = self._last_failed.narrows(self._broker.selected.tests)
        # A sequential gate reads its results in one order from the start, so it is rerun whole.
        resumes = is_retry and self._settings.gate != "sequential"
        earlier = self._last_failed.runs_before(run, model, suite) if run and resumes else []
        evidence = self._evidence(model, suite, earlier)
        verdict, to_rerun = decide(standard, evidence)
        attempts = whole = len(evidence.jobs) + len(evidence.unasked)
        if is_retry:
            last = self._last_failed.last_gate(model, suite)
            whole = last.attempts if last else len(standard.items) * self._settings.trials
        if attempts < whole and verdict.passed:
            headline = (
                f"incomplete: --lf left {attempts:,} of {count(whole, 'attempt')}, and the others "
                "have no gated run of this model and these settings; run it without --lf"
            )
            verdict = GateVerdict(model, suite, False, headline, verdict.details)
        runs = [info.id for info in (*earlier, run.info)] if run else []
        gate = LastGate(runs, max(attempts, whole), verdict.passed)
        self._last_failed.note(model, suite, gate, to_rerun)
        if evidence.is_from_the_store:
            self._from_the_store.append(verdict)
        return verdict

    def _verdict_on_nothing(self) -> GateVerdict:
        if self._last_failed.narrows(()) and self._last_failed.all_passed():
            headline = "it passed last time, so --lf has left out its tests"
            return GateVerdict("", "", True, headline, skipped=True)
        return GateVerdict("", "", False, "no benchmark item was graded")

    def _selected(self, model: str, suite: str) -> Evidence:
        unasked = self._broker.selected.unasked
        own = [job for job in unasked if (job.model, job.suite) == (model, suite)]
        return Evidence(self._broker.jobs_of(model, suite), own)

    def _evidence(self, model: str, suite: str, earlier: list[RunInfo]) -> Evidence:
        evidence, run = self._selected(model, suite), self._broker.run
        if run:
            for info in (*earlier, run.info):
                evidence.take(run.store, info, model, suite)
            items = self._standard(model, suite).items
            carried = (job for job in evidence.results if job.item in items)
            evidence.jobs = list(dict.fromkeys([*evidence.jobs, *carried]))
        return evidence

    def _has_baselines(self) -> bool:
        return any(
            baseline_path(self._settings.snapshots, *pair).exists() for pair in self._pairs()
        )

    def _idle_options(self) -> Iterator[str]:
        """Yield a warning for each of the gate's options that was typed, and has no effect."""
        is_statistical = self._settings.gate in ("paired", "sequential")
        for name in options_of(self._config).typed(self._config):
            if name in ("gate_level", "gate_drop") and not is_statistical:
                yield f"{flag_of(name)} has no effect without a paired or sequential gate"
            elif name == "metric" and not (self._settings.is_gated or self._updates):
                yield f"{flag_of(name)} has no effect without a gate"
            elif name in ("gate", "gate_floor") and self._updates:
                yield f"{flag_of(name)} has no effect while the baselines are updated"

    def _change_of_server(self, model: str, suite: str) -> Iterator[str]:
        """Yield a warning if other weights served the model's last run under the same spec."""
        run = self._broker.run
        if run is None:
            return
        alike = (
            info
            for info in reversed(run.store.runs())
            if info.id != run.info.id
            and info.models.get(model) == run.info.models.get(model)
            and suite in info.planned.get(model, ())
        )
        if last := next(alike, None):
            before, now = (
                sorted({served for _, served in own_servers(run.store, info, model, suite)})
                for info in (last, run.info)
            )
            if before and now and not set(before) & set(now):
                yield (
                    f"{model} was served as {', '.join(before)} in its last run, and as "
                    f"{', '.join(now)} now: revision= keeps their replies apart"
                )


def _subject(verdict: GateVerdict) -> str:
    return " on ".join(filter(None, (verdict.model, verdict.suite))) or "the run"
