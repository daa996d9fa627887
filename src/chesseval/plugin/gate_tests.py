"""A gate's verdict in the form of a test's reports, which JUnit and other plugins understand."""

from types import SimpleNamespace
from typing import Any, Literal

import pytest

from chesseval.core.text import one_line
from chesseval.store.records import GateVerdict


class GateFailure:
    """A failed gate's text. JUnit gets all of it, and the terminal has the rest in a section."""

    def __init__(self, verdict: GateVerdict) -> None:
        lines = (verdict.headline, *verdict.details, *verdict.notes)
        self._lines = [one_line(line, 1000) for line in lines]
        # pytest takes from here the message of its short summary and of JUnit.
        self.reprcrash = SimpleNamespace(path="chesseval", lineno=0, message=self._lines[0])

    def __str__(self) -> str:
        return "\n".join(self._lines)

    def toterminal(self, writer: Any) -> None:
        writer.line(self._lines[0])


def reports_of(verdict: GateVerdict) -> list[pytest.TestReport]:
    """Return the reports of the setup, the call and the teardown of a verdict's test."""
    name = one_line(f"gate[{'-'.join(filter(None, (verdict.model, verdict.suite))) or 'run'}]")
    headline = one_line(verdict.headline, 1000)
    outcome: Literal["passed", "failed", "skipped"]
    longrepr: Any
    if not verdict.passed:
        outcome, longrepr = "failed", GateFailure(verdict)
    elif verdict.skipped:
        outcome, longrepr = "skipped", ("chesseval", 0, f"{name}: {headline}")
    else:
        outcome, longrepr = "passed", None
    return [
        pytest.TestReport(
            f"chesseval::{name}",
            ("chesseval", None, name),
            {"gate": 1},
            outcome if when == "call" else "passed",
            longrepr if when == "call" else None,
            when,
            user_properties=[("chess_gate", headline)],
        )
        for when in ("setup", "call", "teardown")
    ]
