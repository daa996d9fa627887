"""What the store keeps of a run and of a call, beside the replies."""

import re
from typing import Any, Literal

import msgspec
from msgspec import Struct

from chesseval.core.agent import Agent
from chesseval.core.provider import Provider
from chesseval.core.reply import Cost, Fidelity, Reply, Usage
from chesseval.core.request import Value

Status = Literal["running", "finished", "stopped", "killed"]

_SECRET_FIELD = re.compile(rb'("\w*(?:api_?key|secret|password)\w*":)"(?:[^"\\]|\\.)*"', re.I)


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
    status: Status = "running"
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

    def add_model(self, provider: Provider) -> None:
        spec = provider.spec
        if isinstance(provider, Agent):
            self.tools[spec.name] = provider.tools
        public = _SECRET_FIELD.sub(rb'\1"[hidden]"', msgspec.json.encode(spec))
        self.models[spec.name] = msgspec.json.decode(public)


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
    trace_chars: int = 0

    @classmethod
    def of(cls, reply: Reply) -> "Receipt":
        shared = {name: getattr(reply, name) for name in cls.__struct_fields__[:-1]}
        return cls(**shared, trace_chars=len(reply.trace))
