"""What the store keeps of a run and of a call beside the replies, and how records are read back.

Format 1 kept some credentials, took Claude 4's summaries for its whole reasoning, and had no
scores. Its records are corrected as they are read, and the store is left as it is.
"""

from collections.abc import Iterable
from contextlib import suppress
from enum import StrEnum
from functools import cached_property
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Outcome, Result, Score, with_correct
from chesseval.core.messages import Cost, Fidelity, Reply, ServerFault, Usage, Value
from chesseval.core.provider import Agent, Provider
from chesseval.core.secrets import Scrubber, hidden_settings, secrets_in
from chesseval.core.spec import is_summarising_claude
from chesseval.store.database import Database

T = TypeVar("T")

RunStatus = Literal["running", "finished", "stopped", "killed"]


class CallState(StrEnum):
    """How far a call has got."""

    SENT = "sent"  # Recorded just before it leaves.
    IN_DOUBT = "in_doubt"  # Its run was killed while it was in flight.
    BATCHED = "batched"  # It waits in a provider's batch until some run collects it.
    FAILED = "failed"  # It was not billed.
    LOST = "lost"  # It failed, and may have been billed.
    UNUSABLE = "unusable"  # Its reply was billed, but its server had spoilt it.
    ANSWERED = "answered"

    def is_beyond(self, other: "CallState") -> bool:
        """Whether, of two copies of one call, the one in this state got further."""
        return _PROGRESS.index(self) > _PROGRESS.index(other)

    @property
    def has_unknown_cost(self) -> bool:
        return self in (CallState.LOST, CallState.IN_DOUBT)


_PROGRESS = (
    CallState.SENT,
    CallState.IN_DOUBT,
    CallState.BATCHED,
    CallState.FAILED,
    CallState.LOST,
    CallState.UNUSABLE,
    CallState.ANSWERED,
)


class GateVerdict(Struct):
    """What the gate said of one model on one suite."""

    model: str
    suite: str
    passed: bool
    headline: str
    details: list[str] = []
    notes: list[str] = []
    """What must be shown even where the details are cut short."""
    skipped: bool = False
    """Whether it had nothing to lose. It has then not failed, but it has shown nothing."""
    updated: bool = False
    """Whether the run recorded the baseline, and so compared nothing."""

    @property
    def word(self) -> str:
        if self.updated:
            return "updated"
        if self.skipped:
            return "skipped"
        return "passed" if self.passed else "FAILED"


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
    options: dict[str, list[str]] = {}
    """The suites' options as they were written, so that later commands can use the same."""
    packages: dict[str, str] = {}
    """The package, or ``conftest``, in which each suite's code was."""
    limit: int | None = None
    selections: dict[str, dict[str, str]] = {}
    """By model and suite, the key under which the store has the items that were selected."""
    prompting: dict[str, dict[str, Any]] = {}
    """By model, the keys of its spec that change the prompts, with the text of any file."""
    command: list[str] = []
    versions: dict[str, str] = {}
    """The versions of Python and of the packages that chesseval requires."""

    def add_model(self, provider: Provider) -> None:
        """Record a model's spec without its credentials, and its tools and prompt keys."""
        spec = provider.spec
        if isinstance(provider, Agent):
            self.tools[spec.name] = provider.tools
        if given := provider.prompting.given:
            self.prompting[spec.name] = given
        self.models[spec.name] = hidden_settings(msgspec.json.decode(msgspec.json.encode(spec)))

    def revision_of(self, model: str) -> str | None:
        revision = self.models.get(model, {}).get("extra", {}).get("revision")
        return None if revision is None else str(revision)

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


_RECORDS = {"info": RunInfo, "attempt": Attempt, "result": Result}
"""The columns that may hold a spec or an error's message."""


class Corrections:
    """Corrects the records of one store, given the stored record of each of its runs."""

    def __init__(self, runs: Iterable[bytes]) -> None:
        self._specs: list[tuple[str, str, dict[str, Any]]] = []
        for blob in runs:
            with suppress(ValueError, TypeError):  # Reading that run will say that it is damaged.
                info = msgspec.json.decode(blob, type=RunInfo)
                self._specs += [(info.id, name, spec) for name, spec in info.models.items()]
        self._models = {(run, name): spec.get("model", "") for run, name, spec in self._specs}
        self.scrubber = Scrubber(secrets_in([spec.get("extra") for *_, spec in self._specs]))

    def corrected(self, record: T, run: str = "", model: str = "") -> T:
        """Return a record as today's chesseval would have stored it."""
        changes: dict[str, Any] = {}
        if isinstance(record, Result) and not record.scores:
            changes["scores"] = with_correct({}, record.outcome)
        match record:
            case RunInfo():
                changes["cause"] = record.cause and self.scrubber.message(record.cause)
                changes["models"] = {n: hidden_settings(s) for n, s in record.models.items()}
            case Attempt(error=str(error)):
                changes["error"] = self.scrubber.message(error)
            case Result(outcome=Outcome.ERROR):
                changes["message"] = self.scrubber.message(record.message)
            case Result(fidelity=Fidelity.FULL_TEXT) if self._summarises("", run, record.model):
                changes["fidelity"] = Fidelity.SUMMARY
            case Reply(fidelity=Fidelity.FULL_TEXT) | Receipt(fidelity=Fidelity.FULL_TEXT):
                if self._summarises(record.served_model, run, model):
                    changes["fidelity"] = Fidelity.SUMMARY
        return replace(record, **changes) if changes else record  # type: ignore[type-var]

    def scrubbed_row(self, row: dict[str, Any]) -> dict[str, Any]:
        """Return a row of any table without its credentials, to be copied into another store."""
        row = {k: self.scrubber.json(v) if isinstance(v, bytes) else v for k, v in row.items()}
        if isinstance(row.get("error"), str):
            row["error"] = self.scrubber.message(row["error"])
        for column, kind in _RECORDS.items():
            if row.get(column):
                record: object = msgspec.json.decode(row[column], type=kind)
                corrected = self.corrected(record)
                if corrected != record:
                    row[column] = msgspec.json.encode(corrected)
        return row

    def _summarises(self, served: str, run: str, name: str) -> bool:
        return is_summarising_claude(f"{served} {self._models.get((run, name), name)}")


class RecordReader:
    """Decodes the records of a database, and corrects them."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def __call__(self, blob: bytes, kind: type[T], run: str = "", model: str = "") -> T:
        """Decode a record. For a reply or a receipt, give the run and model that it is of."""
        corrections = self._corrections
        clean = corrections.scrubber.json(blob) if isinstance(blob, bytes) else blob
        return corrections.corrected(self._db.decode(clean, kind), run, model)

    @cached_property
    def _corrections(self) -> Corrections:
        return Corrections(blob for (blob,) in self._db.rows("SELECT info FROM runs"))
