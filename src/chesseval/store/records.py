"""What the store keeps of a run and of a call, beside the replies."""

from typing import Any, Literal

import msgspec
from msgspec import Struct

from chesseval.core.messages import Cost, Fidelity, Reply, ServerFault, Usage, Value
from chesseval.core.provider import Agent, Provider
from chesseval.core.secrets import hidden_settings

RunStatus = Literal["running", "finished", "stopped", "killed"]


class GateVerdict(Struct):
    model: str
    suite: str
    passed: bool
    headline: str
    details: list[str] = []


class RunInfo(Struct):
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
        shared = {name: getattr(reply, name) for name in cls.__struct_fields__[:-1]}
        return cls(**shared, trace_chars=len(reply.trace))
