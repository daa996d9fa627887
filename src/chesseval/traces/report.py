"""Check the reasoning of stored attempts, and count what is found. Fidelity tiers never mix."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Job, Outcome, Result, Verdict
from chesseval.core.errors import StoreError
from chesseval.core.messages import Fidelity, Form, digest
from chesseval.report.series import SeriesRow
from chesseval.store.store import MOST_QUEUED, Store
from chesseval.traces.check.attempts import MISSES, RULED, check_turns
from chesseval.traces.check.findings import AttemptCheck, JudgedMistakes, Mistake
from chesseval.traces.judge import JUDGED, Judgements, JudgeRun, digest_of_miss
from chesseval.traces.labels import Agreement, agreement
from chesseval.traces.tally import Share, Tallier, TraceTally, share

FORMAT = 1


class Flagged(Struct):
    """A right answer that rests on an illegal line."""

    item: str
    trial: int
    reason: str


class Taxonomy(Struct):
    """How many wrong answers show each class of mistake, by rule and by a judge."""

    misses: int
    by_rule: dict[Mistake, int]
    judged: int
    by_judge: dict[Mistake, int]
    misquoted: int
    unexplained: int
    """Misses with no label from either."""


class Tier(Struct):
    """What the checks found in one model's traces of one fidelity."""

    fidelity: Fidelity
    tally: TraceTally
    resting_on_illegal_lines: Share
    """Of the right answers that are one move."""
    flagged: list[Flagged]
    taxonomy: Taxonomy


class ModelTraces(Struct):
    """What the checks found in one model's traces on one suite."""

    model: str
    suite: str
    runs: list[str]
    attempts: int
    unchecked: int
    """Attempts with no reply, no reasoning or no position."""
    tiers: list[Tier]


class ExpertAgreement(Struct):
    """How far our labels agree with an expert's, class by class."""

    labelled: int
    compared: int
    """The labelled attempts that are misses, and whose reasoning was checked."""
    classes: list[Agreement]


class TracesReport(Struct):
    """All that ``chesseval traces`` prints."""

    format: int
    models: list[ModelTraces]
    judge: str | None
    judge_run: JudgeRun | None
    expert: ExpertAgreement | None


@dataclass
class WrongAnswer:
    """An attempt that a judge may label, with the labels that the rules gave it."""

    job: Job
    case: str
    load: Callable[[], Attempt]
    by_rule: frozenset[Mistake]


@dataclass
class _TierCounts:
    """The running counts of one fidelity tier."""

    tallier: Tallier = field(default_factory=Tallier)
    right: list[tuple[Hashable, bool]] = field(default_factory=list)
    """For each right move, its group and whether it rests on an illegal line."""
    flagged: list[Flagged] = field(default_factory=list)
    misses: list[WrongAnswer] = field(default_factory=list)


class CheckedAttempt(NamedTuple):
    """A stored attempt, with a check of each of the model's turns."""

    attempt: Attempt
    """With the verdict that was stored, so that all that is said of it agrees with the counts."""
    checks: list[AttemptCheck | None]
    """One for each of the model's turns."""


class TraceCounter:
    """One model's traces on one suite, checked once and counted with any judge's labels."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unsaved: dict[str, bytes] = {}
        self._attempts = 0
        self._tiers: dict[Fidelity, _TierCounts] = {}
        self._unchecked = 0

    @property
    def misses(self) -> list[WrongAnswer]:
        return [miss for counts in self._tiers.values() for miss in counts.misses]

    def check_all(self, rows: Iterable[SeriesRow]) -> Iterator[CheckedAttempt]:
        """Read each attempt, check it and count it. New checks are stored, many at a time."""
        for row in rows:
            yield self.check(row)
            if len(self._unsaved) >= MOST_QUEUED:
                self._save()
        self._save()

    def check(self, row: SeriesRow) -> CheckedAttempt:
        """Read one attempt, check it and count it."""
        result = row.result
        self._attempts += 1
        load = partial(self._store.attempt, row.entry.run, result.job)
        verdict = verdict_of(result)
        attempt, outcome = replace(load(), verdict=verdict), verdict.outcome
        checks = check_turns(attempt, self._recall)
        if not any(checks):
            self._unchecked += 1
        for check in filter(None, checks):
            counts = self._tiers.setdefault(check.fidelity, _TierCounts())
            counts.tallier.add(check.trace, result.group)
            if len(checks) > 1:  # No one turn of a game answers for its outcome.
                continue
            if outcome is Outcome.CORRECT and attempt.item.form is Form.MOVE:
                counts.right.append((result.group, check.rests_on is not None))
                counts.flagged += _flagged(result, check, attempt)
            elif outcome in MISSES:
                by_rule = frozenset(label.mistake for label in check.labels)
                counts.misses.append(
                    WrongAnswer(result.job, digest_of_miss(attempt), load, by_rule)
                )
        return CheckedAttempt(attempt, checks)

    def counted(
        self, name: str, suite: str, runs: list[str], judgements: Judgements
    ) -> ModelTraces:
        """Return the counts so far, with the judges' labels of the wrong answers."""
        fidelities = (fidelity for fidelity in Fidelity if fidelity in self._tiers)
        tiers = [_tier(fidelity, self._tiers[fidelity], judgements) for fidelity in fidelities]
        return ModelTraces(name, suite, runs, self._attempts, self._unchecked, tiers)

    def _recall(self, key: object, work: Callable[[], Any]) -> Any:
        """Return the stored analysis under a key, or else do the work and queue it to be stored."""
        name = digest(key)
        found = self._unsaved.get(name) or self._store.analysis(name)
        if found is None:
            found = self._unsaved[name] = msgspec.json.encode(work())
        return msgspec.json.decode(found)

    def _save(self) -> None:
        unsaved, self._unsaved = self._unsaved, {}
        if unsaved:
            with suppress(StoreError):  # A folder that cannot be written can still be shown.
                self._store.save_analyses(unsaved)


def verdict_of(result: Result) -> Verdict:
    """Return a stored result's verdict by the audited scoring, where there is one.

    A right move that the paper's scoring refuses for its spelling is no mistake of chess.
    """
    outcome = result.audited or result.outcome
    return Verdict(outcome, result.answer, result.expected, data=result.data)


def compare_labels(
    misses: list[WrongAnswer], judgements: Judgements, expert: Mapping[Job, frozenset[Mistake]]
) -> ExpertAgreement:
    """Compare our labels with an expert's. A judge's classes count only where it has spoken."""
    labelled = [miss for miss in misses if miss.job in expert]
    classes = []
    for mistake in Mistake:
        pairs = [
            (mistake in miss.by_rule | _classes(judgement), mistake in expert[miss.job])
            for miss in labelled
            if (judgement := judgements.by_case.get(miss.case)) or mistake not in JUDGED
        ]
        if pairs:
            classes.append(agreement(mistake, pairs))
    return ExpertAgreement(len(expert), len(labelled), classes)


def _flagged(result: Result, check: AttemptCheck, attempt: Attempt) -> Iterator[Flagged]:
    line = None if check.rests_on is None else check.trace.lines[check.rests_on]
    if line and line.broken:
        broken = line.broken
        step, text = line.steps[broken.step], getattr(attempt.reply, check.source)
        reason = f"{text[step.start : step.end]} at ply {broken.ply}: {broken.reason}"
        yield Flagged(result.item, result.trial, reason)


def _classes(judgement: JudgedMistakes | None) -> frozenset[Mistake]:
    return frozenset(label.mistake for label in judgement.labels) if judgement else frozenset()


def _tier(fidelity: Fidelity, counts: _TierCounts, judgements: Judgements) -> Tier:
    taxonomy = _taxonomy(counts.misses, judgements)
    return Tier(fidelity, counts.tallier.total(), share(counts.right), counts.flagged, taxonomy)


def _taxonomy(misses: list[WrongAnswer], judgements: Judgements) -> Taxonomy:
    verdicts = [judgements.by_case.get(miss.case) for miss in misses]
    judged = list(filter(None, verdicts))
    by_rule = Counter(mistake for miss in misses for mistake in miss.by_rule)
    by_judge = Counter(mistake for judgement in judged for mistake in _classes(judgement))
    explained = (
        miss.by_rule | _classes(verdict) for miss, verdict in zip(misses, verdicts, strict=True)
    )
    return Taxonomy(
        misses=len(misses),
        by_rule={mistake: by_rule[mistake] for mistake in Mistake if mistake in RULED},
        judged=len(judged),
        by_judge={mistake: by_judge[mistake] for mistake in JUDGED if judged},
        misquoted=sum(judgement.misquoted for judgement in judged),
        unexplained=sum(not classes for classes in explained),
    )
