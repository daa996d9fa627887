"""Check on a board what a model's reasoning calculates and claims. Nothing here makes a call."""

from chesseval.analysis.traces.attempts import check_attempt, check_turns, reasoning
from chesseval.analysis.traces.check import check_trace
from chesseval.analysis.traces.findings import (
    AttemptCheck,
    Break,
    CalculatedLine,
    Cause,
    FaultKind,
    JudgedMistakes,
    Label,
    LineStep,
    Mistake,
    TraceCheck,
    TraceFault,
)

__all__ = [
    "AttemptCheck",
    "Break",
    "CalculatedLine",
    "Cause",
    "FaultKind",
    "JudgedMistakes",
    "Label",
    "LineStep",
    "Mistake",
    "TraceCheck",
    "TraceFault",
    "check_attempt",
    "check_trace",
    "check_turns",
    "reasoning",
]
