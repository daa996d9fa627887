"""The gate's part in a pytest run. It runs in the controller, which sees every result."""

import pytest

from chesseval.core.attempt import Result
from chesseval.core.settings import Settings
from chesseval.core.text import one_line
from chesseval.gate import Baseline, gate_run, record_run
from chesseval.store.records import GateVerdict, RunInfo

MOST_DETAILS = 20


class GateReporter:
    """Runs the gate or records the baselines as a pytest run ends, and prints the outcome."""

    def __init__(self, config: pytest.Config, settings: Settings) -> None:
        self._settings = settings
        self._new_only = config.getoption("--snapshot-update-new-only", False)
        self._updates = self._new_only or config.getoption("--snapshot-update", False)
        self._verbose = config.get_verbosity() > 0
        self._verdicts: list[GateVerdict] = []

    @property
    def failed(self) -> bool:
        return not all(verdict.passed for verdict in self._verdicts)

    def read_ahead(self, groups: set[tuple[str, str]]) -> None:
        """Find a damaged baseline of these models and suites before any call is paid for."""
        if self._updates or self._settings.gate:
            for model, suite in groups:
                Baseline(self._settings.snapshots, model, suite)

    def decide(self, run: RunInfo | None, results: list[Result], absent: list[str]) -> None:
        """``absent`` names the suites whose items were not to be had."""
        settings = self._settings
        if run and self._updates:
            self._verdicts += record_run(run, results, settings, new_only=self._new_only)
        elif run and settings.gate:
            self._verdicts += gate_run(run, results, settings)
        if settings.gate:
            self._verdicts += [GateVerdict("", suite, False, "it has no items") for suite in absent]
            if not self._verdicts:
                self._verdicts.append(GateVerdict("", "", False, "no benchmark item was graded"))
        if run:
            run.gates = self._verdicts

    def report(self, terminal: pytest.TerminalReporter) -> None:
        if self._verdicts:
            terminal.section("chesseval gate")
        for verdict in self._verdicts:
            word = "FAILED" if not verdict.passed else "UPDATED" if self._updates else "PASSED"
            subject = " on ".join(filter(None, (verdict.model, verdict.suite))) or "the run"
            line = one_line(f"{word} {subject}: {verdict.headline}", 1000)
            terminal.line(line, red=not verdict.passed, green=verdict.passed)
            shown = verdict.details if self._verbose else verdict.details[:MOST_DETAILS]
            for detail in shown:
                terminal.line(f"  {one_line(detail, 500)}")
            if rest := len(verdict.details) - len(shown):
                terminal.line(f"  and {rest:,} more, which -v lists")
