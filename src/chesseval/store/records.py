"""What the store keeps of a run and of a call, beside the replies."""

from enum import StrEnum
from typing import Any, Literal

import msgspec
from msgspec import Struct

from chesseval.core.attempt import Score
from chesseval.core.messages import Cost, Fidelity, Reply, ServerFault, Usage, Value
from chesseval.core.provider import Agent, Provider
from chesseval.core.secrets import hidden_settings

RunStatus = Literal["running", "finished", "stopped", "killed"]


class CallState(StrEnum):
    """How far a call has got. Of two copies of one call, the one in the later state got further."""

    SENT = "sent"  # Recorded just before it leaves.
    IN_DOUBT = "in_doubt"  # Its run was killed while it was in flight.
    BATCHED = "batched"  # It waits in a provider's batch until some run collects it.
    FAILED = "failed"  # It was not billed.
    LOST = "lost"  # It failed, and may have been billed.
    UNUSABLE = "unusable"  # Its reply was billed, but its server had spoilt it.
    ANSWERED = "answered"

    def is_beyond(self, other: "CallState") -> bool:
        states = list(CallState)
        return states.index(self) > states.index(other)

    @property
    def has_unknown_cost(self) -> bool:
        return self in (CallState.LOST, CallState.IN_DOUBT)


class GateVerdict(Struct):
    """What the gate said of one model on one suite."""

    model: str
    suite: str
    passed: bool
    headline: str
    details: list[str] = []


class RunInfo(Struct):
    """The record of one run: its settings, models and plan, and how it ended."""

    id: str
    started: str
    version: str
    scoring: str
    sample: int | None
    seed: int
    trials: int
    status: RunStatus = "running"
    cause: str = ""
    """Why it stopped early, if it did."""
    seconds: float | None = None
    models: dict[str, dict[str, Any]] = {}
    """Each model's spec, by name."""
    tools: dict[str, list[str]] = {}
    """The tools that each agent had switched on."""
    variants: dict[str, dict[str, Any]] = {}
    """The settings that shaped each suite's prompts."""
    sizes: dict[str, int] = {}
    """How many items each suite has in all."""
    planned: dict[str, dict[str, int]] = {}
    """How many attempts were selected, by model and suite."""
    gates: list[GateVerdict] = []
    warnings: dict[str, dict[str, int]] = {}
    """By model: what was amiss with the stored replies that it reused, and with how many."""
    score_types: dict[str, dict[str, Score]] = {}
    """The scores that each suite declared, for reports that cannot find its code."""

    def add_model(self, provider: Provider) -> None:
        spec = provider.spec
        if isinstance(provider, Agent):
            self.tools[spec.name] = provider.tools
        self.models[spec.name] = hidden_settings(msgspec.json.decode(msgspec.json.encode(spec)))

    def warn(self, model: str, warning: str) -> None:
        counts = self.warnings.setdefault(model, {})
        counts[warning] = counts.get(warning, 0) + 1


class Receipt(Value, frozen=True):
    """A reply without its text, so that totals need not read the traces."""

    usage: Usage = Usage()
    cost: Cost = Cost()
    fidelity: Fidelity | None = None
    latency: float = 0.0
    served_model: str = ""
    served_by: str = ""
    reasoning_payload: dict[str, Any] = {}
    replayed: bool = False
    batched: bool = False
    warnings: tuple[str, ...] = ()
    composed: bool = False
    fault: ServerFault | None = None
    trace_chars: int = 0

    @classmethod
    def of(cls, reply: Reply) -> "Receipt":
        shared = {
            name: getattr(reply, name)
            for name in Reply.__struct_fields__
            if name in cls.__struct_fields__
        }
        return cls(**shared, trace_chars=len(reply.trace))
