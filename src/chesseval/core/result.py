"""A graded attempt in brief: one line of ``--chess-jsonl``, and all that reports count."""

from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec import Struct

from chesseval.core.attempt import Attempt, Job, Outcome, Verdict
from chesseval.core.reply import FREE, Fidelity, Stop
from chesseval.core.request import digest

N = TypeVar("N", int, float)


class Result(Struct, frozen=True):
    """An attempt's verdict, tokens and cost, without its texts."""

    suite: str
    item: str
    model: str
    trial: int
    outcome: Outcome
    detail: str | None
    answer: str | None
    expected: str | None
    message: str
    paper: Outcome
    audited: Outcome | None
    """None where the suite has one scoring, or the call failed."""
    category: str
    task_type: str
    group: str
    fingerprint: str
    """Of the item's prompt, position and key."""
    cost_usd: float | None
    """Of all the attempt's replies, bought now or reused; None if any is unknown."""
    cost_source: str
    cached: bool
    fidelity: Fidelity
    stop: Stop | None
    input_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    latency_s: float
    data: dict[str, Any]

    @property
    def job(self) -> Job:
        return Job(self.suite, self.item, self.model, self.trial)

    @classmethod
    def of(
        cls, attempt: Attempt, verdict: Verdict, paper: Verdict, audited: Verdict | None
    ) -> "Result":
        job, item = attempt.job, attempt.item
        replies = [call.reply for call in attempt.charged_calls]
        steps = [call for call in attempt.calls if not call.reply.composed]
        # An attempt that needed no call is free, but one whose call failed may have been billed.
        costs = [call.reply.cost for call in steps] or ([] if attempt.error else [FREE])
        return cls(
            job.suite,
            job.item,
            job.model,
            job.trial,
            outcome=verdict.outcome,
            detail=verdict.detail or None,
            answer=verdict.answer,
            expected=verdict.expected,
            message=verdict.message,
            paper=paper.outcome,
            audited=audited.outcome if audited else None,
            category=item.category,
            task_type=item.task_type,
            group=item.group or item.id,
            fingerprint=digest(item.prompt, item.fen, item.expected)[:8],
            cost_usd=total(cost.usd for cost in costs),
            cost_source="+".join(sorted({cost.source for cost in costs})) or "unknown",
            cached=bool(attempt.calls) and all(call.cached for call in attempt.calls),
            fidelity=(replies and replies[-1].fidelity) or Fidelity.NONE,
            stop=replies[-1].stop if replies else None,
            input_tokens=total(reply.usage.input for reply in replies),
            output_tokens=total(reply.usage.output for reply in replies),
            reasoning_tokens=total(reply.usage.reasoning for reply in replies),
            latency_s=round(sum(reply.latency for reply in replies), 3),
            data=verdict.data,
        )


def total(values: Iterable[N | None]) -> N | None:
    """Add values up. A sum with an unknown part is unknown, and so is the sum of nothing."""
    parts = list(values)
    known = [part for part in parts if part is not None]
    return sum(known) if parts and len(known) == len(parts) else None
