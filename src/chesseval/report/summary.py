"""A run's summary, always counted from the store: outcomes, rates, tokens and costs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from chesseval.core.attempt import Outcome, Result
from chesseval.core.errors import UsageError
from chesseval.core.files import atomic_write
from chesseval.core.hooks import Registry
from chesseval.core.messages import Cost, trace_coverage
from chesseval.core.suite import Section
from chesseval.stats.intervals import Estimate, rate
from chesseval.stats.trials import Trials
from chesseval.store.records import RunInfo
from chesseval.store.store import Charge, Store

K = TypeVar("K", bound=Hashable)


FORMAT = 1


class OutcomeCounts(Struct):
    attempts: int
    """Errors included: nothing leaves a denominator."""
    outcomes: dict[Outcome, int]
    paper: int
    """How many are right by the published scoring."""
    audited: int | None
    groups: int
    rate: Estimate | None
    """None in an incomplete run, or with too few groups."""
    paper_rate: Estimate | None
    audited_rate: Estimate | None

    @classmethod
    def of(cls, results: list[Result], *, complete: bool) -> "OutcomeCounts":
        rated = results if complete else []
        outcomes = Counter(result.outcome for result in results)
        audited = [result.audited for result in results if result.audited]
        return cls(
            attempts=len(results),
            outcomes={outcome: outcomes[outcome] for outcome in Outcome},
            paper=sum(result.paper is Outcome.CORRECT for result in results),
            audited=audited.count(Outcome.CORRECT) if audited else None,
            groups=len({result.group for result in results}),
            rate=_rate(rated, lambda result: result.outcome),
            paper_rate=_rate(rated, lambda result: result.paper),
            audited_rate=_rate(rated, lambda result: result.audited) if audited else None,
        )


class Difference(Struct):
    """An attempt that is right by one scoring only."""

    item: str
    trial: int
    paper: Outcome
    audited: Outcome


class SuiteReport(Struct):
    model: str
    suite: str
    items: int
    not_run: int
    """Attempts that were selected but have no verdict."""
    complete: bool
    """Whether every attempt that was selected has been answered."""
    total: OutcomeCounts
    categories: dict[str, OutcomeCounts]
    task_types: dict[str, OutcomeCounts]
    differences: list[Difference]
    trials: Trials | None
    sections: list[Section] = []


def grouped(results: Iterable[Result], key: Callable[[Result], K]) -> dict[K, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def suite_reports(run: RunInfo, results: list[Result], registry: Registry) -> list[SuiteReport]:
    groups: dict[tuple[str, str], list[Result]] = {
        (model, suite): [] for model, suites in run.planned.items() for suite in suites
    }
    groups |= grouped(results, lambda result: (result.model, result.suite))
    counted = [_score(run, model, suite, group) for (model, suite), group in groups.items()]
    for score, group in zip(counted, groups.values(), strict=True):
        if score.not_run:  # A suite would rate what happened to finish first.
            continue
        with suppress(UsageError):  # The counts need no suite, and its plugin may not be here.
            score.sections = registry.suite(score.suite).sections(group)
    return counted


def _score(run: RunInfo, model: str, suite: str, results: list[Result]) -> SuiteReport:
    planned = run.planned.get(model, {}).get(suite)
    not_run = max(0, (planned or 0) - len(results))
    # A user's own tests are not planned, so only the run's end shows that none is missing.
    all_run = run.status == "finished" if planned is None else not not_run
    complete = all_run and all(result.outcome is not Outcome.ERROR for result in results)
    trials = max((result.trial for result in results), default=1)
    return SuiteReport(
        model,
        suite,
        items=len({result.item for result in results}),
        not_run=not_run,
        complete=complete,
        total=OutcomeCounts.of(results, complete=complete),
        categories=_tallies(results, lambda result: result.category, complete),
        task_types=_tallies(results, lambda result: result.task_type, complete),
        differences=[
            Difference(result.item, result.trial, result.paper, result.audited)
            for result in results
            if result.audited
            and (result.paper is Outcome.CORRECT) != (result.audited is Outcome.CORRECT)
        ],
        trials=Trials.of(results, trials, complete=complete) if trials > 1 else None,
    )


def _tallies(
    results: list[Result], key: Callable[[Result], str], complete: bool
) -> dict[str, OutcomeCounts]:
    groups = grouped(results, key)
    return {name: OutcomeCounts.of(groups[name], complete=complete) for name in sorted(groups)}


def _rate(results: list[Result], outcome: Callable[[Result], Outcome | None]) -> Estimate | None:
    return rate((result.group, outcome(result) is Outcome.CORRECT) for result in results)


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


def spending_of(store: Store, run: RunInfo) -> list[Spending]:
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


class Summary(Struct):
    format: int
    run: RunInfo
    folder: str
    scores: list[SuiteReport]
    spending: list[Spending]
    runs: list[str]
    """More than one where like runs were put together. ``run`` then stands for them all."""
    notes: list[str] = []

    @classmethod
    def of(cls, store: Store, run: RunInfo, results: list[Result], registry: Registry) -> "Summary":
        folder = str(store.run_folder(run.id))
        counts = suite_reports(run, results, registry)
        return cls(FORMAT, run, folder, counts, spending_of(store, run), [run.id])

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def write_files(store: Store, summary: Summary) -> None:
    folder = store.run_folder(summary.run.id)
    with atomic_write(folder / "summary.json") as file:
        file.write(summary.to_json())
    with atomic_write(folder / "traces.jsonl") as file:
        file.writelines(msgspec.json.encode(row) + b"\n" for row in _traces(store, summary.run.id))


def _traces(store: Store, run: str) -> Iterator[dict[str, Any]]:
    for result in store.results(run):
        calls = store.attempt(run, result.job).calls
        yield {"format": FORMAT, **msgspec.structs.asdict(result), "calls": calls}
