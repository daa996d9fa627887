"""What each model's replies used and cost."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from msgspec import Struct, field

from chesseval.core.reply import Cost, trace_coverage
from chesseval.runner.records import RunInfo
from chesseval.runner.store import Charge, Store


class Bill(Struct):
    replies: int = 0
    usd: float | None = 0.0
    """None if the cost of any reply is unknown."""
    known_usd: float = 0.0
    sources: dict[str, int] = {}
    """Replies by where their cost came from: reported, computed, free or unknown."""

    def add(self, cost: Cost) -> None:
        self.replies += 1
        self.known_usd += cost.usd or 0
        _count(self.sources, cost.source)
        self.usd = None if "unknown" in self.sources else self.known_usd


class Spending(Struct):
    model: str
    paid: Bill = field(default_factory=Bill)
    reused: Bill = field(default_factory=Bill)
    input_tokens: int = 0
    output_tokens: int = 0
    reasoning_tokens: int = 0
    uncounted: int = 0
    """Replies that lack a token count, and so are missing from those sums."""
    seconds: float = 0.0
    fidelity: dict[str, int] = {}
    trace_chars: int = 0
    """Of the replies whose reasoning tokens are counted."""
    trace_coverage: float | None = None
    reasoning_payloads: list[dict[str, Any]] = []
    served: dict[str, int] = {}
    warnings: dict[str, int] = {}
    failed: int = 0
    """Calls that were turned away, unbilled."""
    lost: int = 0
    """Calls that failed and may have been billed."""
    in_doubt: int = 0
    """Calls that were in flight when a run ended."""
    batched: int = 0
    """Calls that wait in a provider's batch."""

    def add(self, charge: Charge) -> None:
        receipt, usage = charge.receipt, charge.receipt.usage
        if receipt.composed:
            return
        (self.reused if charge.reused or receipt.replayed else self.paid).add(receipt.cost)
        self.input_tokens += usage.input or 0
        self.output_tokens += usage.output or 0
        self.reasoning_tokens += usage.reasoning or 0
        self.uncounted += usage.input is None or usage.output is None
        self.seconds += receipt.latency
        self.trace_chars += receipt.trace_chars if usage.reasoning else 0
        self.trace_coverage = trace_coverage(self.trace_chars, self.reasoning_tokens)
        _count(self.fidelity, str(receipt.fidelity))
        if server := " at ".join(filter(None, (receipt.served_model, receipt.served_by))):
            _count(self.served, server)
        for warning in receipt.warnings:
            _count(self.warnings, warning)
        if receipt.fault:
            _count(self.warnings, f"not graded, because {receipt.fault.cause}")
        if receipt.reasoning_payload and receipt.reasoning_payload not in self.reasoning_payloads:
            self.reasoning_payloads.append(receipt.reasoning_payload)


def spending(store: Store, run: RunInfo) -> list[Spending]:
    return added_up(run, run.models, store.charges(run.id), store.unanswered(run.id))


def added_up(
    run: RunInfo,
    models: Iterable[str],
    charges: Iterable[Charge],
    unanswered: Counter[tuple[str, str]],
) -> list[Spending]:
    """Return the totals of these models, and of any other that was called, such as a judge."""
    totals = {model: Spending(model) for model in models}
    for charge in charges:
        totals.setdefault(charge.model, Spending(charge.model)).add(charge)
    for model, total in totals.items():
        total.failed, total.lost = unanswered[model, "failed"], unanswered[model, "lost"]
        total.in_doubt = unanswered[model, "in_doubt"] + unanswered[model, "sent"]
        total.batched = unanswered[model, "batched"]
        total.warnings |= run.warnings.get(model, {})
    return list(totals.values())


def _count(counts: dict[str, int], key: str) -> None:
    counts[key] = counts.get(key, 0) + 1
