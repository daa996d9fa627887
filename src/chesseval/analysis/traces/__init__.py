"""Check on a board what a model's reasoning calculates and claims. Nothing here makes a call."""

from chesseval.analysis.traces.attempts import check_attempt, check_turns, reasoning
from chesseval.analysis.traces.check import check_trace
from chesseval.analysis.traces.findings import (
    AttemptCheck,
    Break,
    Cause,
    Fault,
    Judgement,
    Kind,
    Label,
    Line,
    Mistake,
    Step,
    TraceCheck,
)

__all__ = [
    "AttemptCheck",
    "Break",
    "Cause",
    "Fault",
    "Judgement",
    "Kind",
    "Label",
    "Line",
    "Mistake",
    "Step",
    "TraceCheck",
    "check_attempt",
    "check_trace",
    "check_turns",
    "reasoning",
]
