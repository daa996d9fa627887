"""A run's summary, always counted from the store: outcomes, rates, tokens and costs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, TypeVar

import msgspec
from msgspec import Struct, field

from chesseval.core.attempt import CORRECT, OWN_TESTS, Outcome, Result, Score
from chesseval.core.files import atomic_write
from chesseval.core.messages import Cost, Reply, trace_coverage
from chesseval.core.sampling import Selection
from chesseval.core.suite import Section, Suite
from chesseval.core.text import describe_error, well_formed
from chesseval.report.basis import Basis, answered, completed_prefix, implied_selection, regrouped
from chesseval.stats.intervals import Estimate, rate, weighted_mean
from chesseval.stats.trials import Trials
from chesseval.store.records import CallState, Receipt, RunInfo
from chesseval.store.store import SUMMARY_NAME, Charge, Store

K = TypeVar("K", bound=Hashable)

FORMAT = 1
NO_CODE = (
    "The code of the suite {suite!r} cannot be found or set up, so it is shown as it was stored, "
    "and is not graded again. Install its plugin, or run this where its conftest.py is."
)

UNDECLARED = Score(None, optional=True)
"""The kind of a score that a suite gives without declaring it."""

FindSuite = Callable[[str], Suite | None]


class OutcomeCounts(Struct):
    """How some attempts came out, as counts and as rates."""

    attempts: int
    """Errors included: nothing leaves a denominator."""
    outcomes: dict[Outcome, int]
    paper: int
    """How many are right by the published scoring."""
    audited: int | None
    groups: int
    rate: Estimate | None
    """Weighted, in a sample. None in an incomplete run, or with too few groups."""
    paper_rate: Estimate | None
    audited_rate: Estimate | None

    @classmethod
    def of(
        cls, results: list[Result], *, complete: bool, basis: Basis | None = None
    ) -> "OutcomeCounts":
        """Count results. ``basis`` is the sample that they are part of, and gives their weights."""

        def rate_of(outcome: Callable[[Result], Outcome | None]) -> Estimate | None:
            if not complete:
                return None
            sample = basis or Basis(results)
            return rate(sample.observations(results, lambda r: outcome(r) is Outcome.CORRECT))

        outcomes = Counter(result.outcome for result in results)
        audited = [result.audited for result in results if result.audited]
        decided = rate_of(lambda result: result.outcome)
        is_by_paper = all(result.paper is result.outcome for result in results)
        return cls(
            attempts=len(results),
            outcomes={outcome: outcomes[outcome] for outcome in Outcome},
            paper=sum(result.paper is Outcome.CORRECT for result in results),
            audited=audited.count(Outcome.CORRECT) if audited else None,
            groups=len({result.group for result in results}),
            rate=decided,
            paper_rate=decided if is_by_paper else rate_of(lambda result: result.paper),
            audited_rate=rate_of(lambda result: result.audited) if audited else None,
        )


class Difference(Struct):
    """An attempt that is right by one scoring only."""

    item: str
    trial: int
    paper: Outcome
    audited: Outcome


class ScoreMean(Struct):
    """The mean of one of a suite's scores, over the attempts that have it."""

    score: Score
    scored: int
    mean: float | None
    """None if the run is incomplete, or if attempts lack a score that all should have."""
    interval: Estimate | None

    @classmethod
    def of(cls, name: str, score: Score, basis: Basis, *, complete: bool) -> "ScoreMean":
        scored = (result for result in basis.results if name in result.scores)
        values = basis.observations(scored, lambda result: result.scores[name])
        if not (complete and (score.optional or len(values) == len(basis.results))):
            return cls(score, len(values), None, None)
        is_rate = score.is_rate and all(0 <= each.value <= 1 for each in values)
        return cls(score, len(values), weighted_mean(values), rate(values) if is_rate else None)


class SuiteReport(Struct):
    """All that a report says of one model on one suite."""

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
    means: dict[str, ScoreMean] = {}
    """By the name of the score. Being right is counted in ``total``."""
    notes: list[str] = []
    is_weighted: bool = False
    """Whether the rates, or those of ``prefix``, are weighted by task type."""
    prefix: OutcomeCounts | None = None
    """Of a run that was cut short: the items before the first that lacks an answer."""


class _EarlierReport(Struct):
    """One model's sections on one suite, as a summary.json has them."""

    model: str
    suite: str
    sections: list[Section] = []


class _EarlierSummary(Struct):
    """The part of a summary.json that cannot be counted again without a suite's code."""

    scores: list[_EarlierReport]


def grouped(results: Iterable[Result], key: Callable[[Result], K]) -> dict[K, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[key(result)].append(result)
    return dict(groups)


def by_model_and_suite(run: RunInfo, results: list[Result]) -> dict[tuple[str, str], list[Result]]:
    """Group a run's results. What it planned and never reached gets an empty group."""
    planned: dict[tuple[str, str], list[Result]] = {
        (model, suite): [] for model, suites in run.planned.items() for suite in suites
    }
    return planned | grouped(results, lambda result: (result.model, result.suite))


def suite_reports(
    run: RunInfo,
    results: list[Result],
    find_suite: FindSuite,
    stored_sections: Callable[[str, str], list[Section]],
    selections_of: Callable[[str, str], list[Selection]] = lambda model, suite: [],
) -> list[SuiteReport]:
    """Count the results of each model on each suite.

    :param stored_sections: gives a model's sections on a suite whose code cannot be found.
    :param selections_of: gives what was selected for a model from a suite.
    """
    reports = []
    for (model, name), group in by_model_and_suite(run, results).items():
        suite = None if name == OWN_TESTS else find_suite(name)
        selections = selections_of(model, name)
        basis = Basis.of(regrouped(group, suite), selections)
        report = _counted(run, model, name, basis)
        score_types = suite.score_types if suite else run.score_types.get(name, {})
        report.means = _means(basis, score_types, complete=report.complete)
        if report.not_run:
            prefix = completed_prefix(answered(basis.results), selections, run.trials)
            basis = Basis.of(prefix, selections)
            report.prefix = OutcomeCounts.of(prefix, complete=True, basis=basis) if prefix else None
        if (report.prefix or report.total).rate or report.means:
            report.is_weighted = basis.is_weighted
            report.notes += filter(None, [basis.note])
        report.notes += filter(None, [prompt_note(run, model, suite)])
        if suite and not report.not_run:  # A suite would rate what happened to finish first.
            try:
                report.sections = list(suite.sections(group))
            except Exception as error:  # The counts and the bill must still be shown.
                report.notes.append(f"The suite's own sections failed: {describe_error(error)}")
        elif suite is None and name != OWN_TESTS:
            report.sections = [] if report.not_run else stored_sections(model, name)
            report.notes.append(NO_CODE.format(suite=name))
        if report.is_weighted and report.sections:
            report.notes.append("The suite's own tables are not weighted.")
        reports.append(report)
    return reports


def prompt_note(run: RunInfo, model: str, suite: Suite | None) -> str | None:
    """Return the warning that a model's spec changed a paper's prompts, if it did."""
    usual = {"board": "fen", "legal_moves": False}
    keys = [key for key, value in run.prompting.get(model, {}).items() if value != usual.get(key)]
    if keys and suite and suite.has_published_prompts:
        return f"The prompt is not the paper's: it is changed by {', '.join(keys)}."
    return None


def sections_at_end(store: Store, run: str, model: str, suite: str) -> list[Section]:
    """Return the sections that a suite gave for a model when a run ended."""
    summary = store.earlier_summary(run, _EarlierSummary) or _EarlierSummary([])
    own = (report for report in summary.scores if (report.model, report.suite) == (model, suite))
    return [section for report in own for section in report.sections]


def _means(
    basis: Basis, score_types: Mapping[str, Score], *, complete: bool
) -> dict[str, ScoreMean]:
    found = {name for result in basis.results for name in result.scores} - {CORRECT}
    undeclared = dict.fromkeys(sorted(found - score_types.keys()), UNDECLARED)
    return {
        name: ScoreMean.of(name, score, basis, complete=complete)
        for name, score in {**score_types, **undeclared}.items()
        if name in found
    }


def _counted(run: RunInfo, model: str, suite: str, basis: Basis) -> SuiteReport:
    results, planned = basis.results, run.planned.get(model, {}).get(suite)
    not_run = max(0, (planned or 0) - len(results))
    # A user's own tests are not planned, so only the run's end shows that none is missing.
    all_run = run.status == "finished" if planned is None else not not_run
    complete = all_run and all(result.outcome is not Outcome.ERROR for result in results)
    trials = None
    if (most := max((result.trial for result in results), default=1)) > 1:
        trials = Trials.of(results, most, complete=complete, weights=basis.weights)
    return SuiteReport(
        model,
        suite,
        items=len({result.item for result in results}),
        not_run=not_run,
        complete=complete,
        total=OutcomeCounts.of(results, complete=complete, basis=basis),
        categories=_counts_by(basis, lambda result: result.category, complete),
        task_types=_counts_by(basis, lambda result: result.task_type, complete),
        differences=[
            Difference(result.item, result.trial, result.paper, result.audited)
            for result in results
            if result.audited
            and (result.paper is Outcome.CORRECT) != (result.audited is Outcome.CORRECT)
        ],
        trials=trials,
    )


def _counts_by(
    basis: Basis, key: Callable[[Result], str], complete: bool
) -> dict[str, OutcomeCounts]:
    groups = sorted(grouped(basis.results, key).items())
    return {name: OutcomeCounts.of(group, complete=complete, basis=basis) for name, group in groups}


class Bill(Struct):
    """The cost of some replies, added up."""

    replies: int = 0
    usd: float | None = 0.0
    """None if the cost of any reply is unknown."""
    known_usd: float = 0.0
    sources: dict[str, int] = {}
    """Replies by where their cost came from: reported, computed, free or unknown."""

    def add(self, cost: Cost) -> None:
        self.replies += 1
        self.known_usd += cost.usd or 0
        _increment(self.sources, cost.source)
        self.usd = None if "unknown" in self.sources else self.known_usd


class Spending(Struct):
    """What one model's replies used and cost, and what went wrong with its calls."""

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
        if usage.input is None or usage.output is None:
            self.uncounted += 1
        self.seconds += receipt.latency
        if usage.reasoning:
            self.trace_chars += receipt.trace_chars
        self.trace_coverage = trace_coverage(self.trace_chars, self.reasoning_tokens)
        _increment(self.fidelity, str(receipt.fidelity))
        if server := server_name(receipt):
            _increment(self.served, server)
        for warning in receipt.warnings:
            _increment(self.warnings, warning)
        if receipt.fault:
            _increment(self.warnings, f"not graded, because {receipt.fault.cause}")
        if receipt.reasoning_payload and receipt.reasoning_payload not in self.reasoning_payloads:
            self.reasoning_payloads.append(receipt.reasoning_payload)


def server_name(reply: Reply | Receipt) -> str:
    """Return "MODEL at HOST", or as much of that as the server told."""
    return " at ".join(filter(None, (reply.served_model, reply.served_by)))


def spending_of(store: Store, run: RunInfo) -> list[Spending]:
    """Return what a run used and cost, for each model that it called."""
    return added_up(run, run.models, store.charges(run.id), store.unanswered(run.id))


def added_up(
    run: RunInfo,
    models: Iterable[str],
    charges: Iterable[Charge],
    unanswered: Counter[tuple[str, CallState]],
) -> list[Spending]:
    """Return the totals of these models, and of any other that was called, such as a judge."""
    totals = {model: Spending(model) for model in models}
    for charge in charges:
        totals.setdefault(charge.model, Spending(charge.model)).add(charge)
    for model, total in totals.items():
        total.failed = unanswered[model, CallState.FAILED]
        total.lost = unanswered[model, CallState.LOST]
        total.in_doubt = unanswered[model, CallState.IN_DOUBT] + unanswered[model, CallState.SENT]
        if {*total.paid.sources, *total.reused.sources} == {"free"}:
            total.lost = total.in_doubt = 0  # Nobody bills an engine's calls.
        total.batched = unanswered[model, CallState.BATCHED]
        total.warnings |= run.warnings.get(model, {})
    return list(totals.values())


def _increment(counts: dict[str, int], key: str) -> None:
    counts[key] = counts.get(key, 0) + 1


class Summary(Struct):
    """A whole report, as summary.json holds it."""

    format: int
    run: RunInfo
    folder: str
    scores: list[SuiteReport]
    spending: list[Spending]
    runs: list[str]
    """More than one where like runs were put together. ``run`` then stands for them all."""
    notes: list[str] = []

    @classmethod
    def of(
        cls, store: Store, run: RunInfo, results: list[Result], find_suite: FindSuite
    ) -> "Summary":
        folder = well_formed(str(store.run_folder(run.id)))

        def selections_of(model: str, suite: str) -> list[Selection]:
            own = [r for r in results if (r.model, r.suite) == (model, suite)]
            definition = None if suite == OWN_TESTS else find_suite(suite)
            found = store.selection(run, model, suite) or implied_selection(run, own, definition)
            return [found] if found else []

        stored_sections = partial(sections_at_end, store, run.id)
        counts = suite_reports(run, results, find_suite, stored_sections, selections_of)
        return cls(FORMAT, run, folder, counts, spending_of(store, run), [run.id])

    def to_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def write_files(store: Store, summary: Summary, results: list[Result]) -> None:
    """Write a run's summary.json and traces.jsonl."""
    folder = store.run_folder(summary.run.id)
    with atomic_write(folder / SUMMARY_NAME) as file:
        file.write(summary.to_json())
    with atomic_write(folder / "traces.jsonl") as file:
        rows = _traces(store, summary.run.id, results)
        file.writelines(msgspec.json.encode(row) + b"\n" for row in rows)


def _traces(store: Store, run: str, results: list[Result]) -> Iterator[dict[str, Any]]:
    for result in results:
        calls = store.attempt(run, result.job).calls
        yield {"format": FORMAT, **msgspec.structs.asdict(result), "calls": calls}
