"""Hold selections against a baseline, item by item."""

from collections import Counter
from collections.abc import Iterator
from enum import StrEnum
from itertools import product

from msgspec import Struct

from chesseval.core.attempt import CORRECT, Outcome, Result, Score, total
from chesseval.core.errors import UsageError
from chesseval.core.text import count
from chesseval.report.archive import UNSET, selector_of
from chesseval.report.basis import Basis
from chesseval.report.series import Series, SeriesRow, with_score
from chesseval.report.text import agent_line
from chesseval.stats.intervals import Estimate, rate, weighted_mean
from chesseval.stats.paired import Contrast, PairedOutcome, holm

FORMAT = 1


class Gap(StrEnum):
    """Why an attempt has no pair."""

    ONLY_A = "only_in_a"
    ONLY_B = "only_in_b"
    ERROR_A = "error_in_a"
    ERROR_B = "error_in_b"
    ERROR_BOTH = "error_in_both"
    OTHER_KEY = "another_key"
    AFTER_GAP = "after_a_gap"
    NO_SCORE = "no_score"


class ComparedSide(Struct):
    """One side of a comparison, with its rate and cost over the paired attempts."""

    model: str
    runs: list[str]
    settings: dict[str, str]
    complete: bool
    not_run: int
    rate: Estimate | None
    """Over the pairs. None if either side is incomplete, or with too few groups."""
    cost_usd: float | None
    """Of the paired attempts; None if any is unknown."""
    usd_per_correct: float | None
    mean: float = 0.0
    """Of the score that is compared, weighted as the difference is."""


class GivenAnswer(Struct):
    """What one side answered, and the outcome."""

    outcome: Outcome
    answer: str | None


class Flip(Struct):
    """An attempt that only one side has right."""

    item: str
    trial: int
    category: str
    expected: str | None
    a: GivenAnswer
    b: GivenAnswer


class Category(Struct):
    """The contrast within one category, with its p-value adjusted for the other categories."""

    contrast: Contrast
    adjusted_p_value: float


class Comparison(Struct):
    """Two models or variants on the items of one suite that both answered."""

    suite: str
    a: ComparedSide
    b: ComparedSide
    total: Contrast
    categories: dict[str, Category]
    flips: list[Flip]
    left_out: dict[Gap, int]
    notes: list[str]
    metric: str = CORRECT
    score: Score = Score(is_rate=True)
    is_weighted: bool = False
    adjusted_p_value: float | None = None
    """Of the total, where several are compared with one baseline."""


class Comparisons(Struct):
    """All that ``chesseval compare`` prints."""

    format: int
    comparisons: list[Comparison]
    notes: list[str]


def compare(baseline: list[Series], *others: list[Series], metric: str = CORRECT) -> Comparisons:
    """Hold each of the other sides against the baseline, on each suite that both have."""
    baseline = with_score(baseline, metric)
    comparisons, notes = list[Comparison](), list[str]()
    for side in others:
        found, unpaired = _against(baseline, with_score(side, metric), metric)
        comparisons += found
        notes += unpaired
    if len(others) > 1:
        p_values = holm([comparison.total.p_value for comparison in comparisons])
        for comparison, p_value in zip(comparisons, p_values, strict=True):
            comparison.adjusted_p_value = p_value
    return Comparisons(FORMAT, comparisons, notes)


def _against(a: list[Series], b: list[Series], metric: str) -> tuple[list[Comparison], list[str]]:
    """Return the comparisons of two sides, and a note on each series that is in none of them.

    Where a side has several models, they are matched by name.
    """
    by_name = any(len({series.model for series in side}) > 1 for side in (a, b))
    candidates: dict[tuple[str, str], list[tuple[Series, Series]]] = {}
    for one, other in product(a, b):
        if subject_of(one) == subject_of(other) and (one.model == other.model or not by_name):
            candidates.setdefault((subject_of(one), one.model), []).append((one, other))
    if not candidates:
        raise UsageError(
            f"nothing to pair: A has {_contents(a)}, and B has {_contents(b)}. "
            "Run both on the same items"
        )
    chosen = [_most_alike(pairs) for pairs in candidates.values()]
    notes = [
        f"not compared: {label}'s {selector_of(series, side)} on {subject_of(series)}"
        for label, side in (("A", a), ("B", b))
        for series in side
        if not any(_same(series, used) for pair in chosen for used in pair)
    ]
    return [_comparison(*pair, metric) for pair in chosen], notes


def _most_alike(pairs: list[tuple[Series, Series]]) -> tuple[Series, Series]:
    """Where a model was run in several ways, compare like with like, and then the latest."""
    distinct = [pair for pair in pairs if not _same(*pair)]
    if not distinct:
        raise UsageError(
            f"A and B are the same results of {pairs[0][0].model}: "
            "name two models, variants or runs"
        )
    return min(reversed(distinct), key=lambda pair: _mismatches(*pair))


def subject_of(series: Series) -> str:
    """Return what must be the same on both sides: the suite, and any tier of reasoning."""
    fidelity = series.latest.fidelity
    return f"{series.suite} (fidelity {fidelity})" if fidelity else series.suite


def _same(one: Series, other: Series) -> bool:
    return (one.model, subject_of(one), one.runs) == (other.model, subject_of(other), other.runs)


def _mismatches(one: Series, other: Series) -> tuple[bool, ...]:
    a, b = one.latest, other.latest
    return a.variant != b.variant, a.scoring != b.scoring, a.run.trials != b.run.trials


def _contents(side: list[Series]) -> str:
    return ", ".join(dict.fromkeys(f"{series.model} on {subject_of(series)}" for series in side))


class Pairing:
    """The attempts of two series that can be held against each other, and why others cannot."""

    def __init__(self, a: Series, b: Series, metric: str) -> None:
        scoring_a, scoring_b = a.latest.scoring, b.latest.scoring
        if scoring_a and scoring_b and scoring_a != scoring_b:
            raise UsageError(
                f"A has the {scoring_a} scoring and B the {scoring_b}: choose one with --scoring"
            )
        self.metric, self.score = metric, a.score_types[metric]
        self.rows: list[tuple[SeriesRow, SeriesRow]] = []
        self.left_out = Counter[Gap]()
        ours = {(job.item, job.trial): row for job, row in a.rows.items()}
        theirs = {(job.item, job.trial): row for job, row in b.rows.items()}
        # A run of format 1 has no order, and so no first gap.
        usable = [{r.item for r in s.basis.results} for s in (a, b) if s.selections]
        for attempt in sorted(ours.keys() | theirs.keys()):
            gap = _gap(ours.get(attempt), theirs.get(attempt), metric)
            if gap is None and not all(attempt[0] in items for items in usable):
                gap = Gap.AFTER_GAP
            if gap:
                self.left_out[gap] += 1
            else:
                self.rows.append((ours[attempt], theirs[attempt]))
        self.pairs = [(one.result, other.result) for one, other in self.rows]
        sample = a.basis.on({one.item for one, _ in self.pairs}, [b.basis])
        self.basis = Basis([one for one, _ in self.pairs], sample.task_types, sample.sampled_types)

    def outcomes(self, category: str | None = None) -> list[PairedOutcome]:
        """Return both sides' scores in each pair, or in those of one category."""
        kind = int if self.metric == CORRECT else float  # Counts are printed as whole numbers.
        return [
            PairedOutcome(
                (a.group, b.group),
                kind(a.scores[self.metric]),
                kind(b.scores[self.metric]),
                self.basis.weight_of(a),
            )
            for a, b in self.pairs
            if category in (None, a.category)
        ]

    def contrast(self, category: str | None = None) -> Contrast:
        return Contrast.of(self.outcomes(category), is_rate=self.score.is_rate)


def _comparison(a: Series, b: Series, metric: str) -> Comparison:
    pairing = Pairing(a, b, metric)
    if not pairing.rows:
        gaps = ", ".join(f"{gap.replace('_', ' ')} {n:,}" for gap, n in pairing.left_out.items())
        shared = f"has {metric} in" if Gap.NO_SCORE in pairing.left_out else "was answered by"
        raise UsageError(f"no item of {a.suite} {shared} both ({gaps or 'no attempts'})")
    pairs, complete = pairing.pairs, a.complete and b.complete
    return Comparison(
        a.suite,
        _side(a, [one for one, _ in pairs], pairing, rated=complete),
        _side(b, [other for _, other in pairs], pairing, rated=complete),
        total=pairing.contrast(),
        categories=_categories(pairing),
        flips=[_flip(one, other) for one, other in pairs if _right(one) != _right(other)],
        left_out=dict(pairing.left_out),
        notes=[*filter(None, [pairing.basis.note]), *_notes(a, b, pairing.rows)],
        metric=metric,
        score=pairing.score,
        is_weighted=pairing.basis.is_weighted,
    )


def _gap(a: SeriesRow | None, b: SeriesRow | None, metric: str) -> Gap | None:
    if a is None or b is None:
        return Gap.ONLY_B if a is None else Gap.ONLY_A
    if a.entry.question != b.entry.question:
        return Gap.OTHER_KEY
    if a.result.outcome is Outcome.ERROR:
        return Gap.ERROR_BOTH if b.result.outcome is Outcome.ERROR else Gap.ERROR_A
    if b.result.outcome is Outcome.ERROR:
        return Gap.ERROR_B
    return None if metric in a.result.scores and metric in b.result.scores else Gap.NO_SCORE


def _side(series: Series, results: list[Result], pairing: Pairing, *, rated: bool) -> ComparedSide:
    cost = total(result.cost_usd for result in results)
    right = sum(map(_right, results))
    values = pairing.basis.observations(results, lambda result: result.scores[pairing.metric])
    return ComparedSide(
        series.model,
        series.runs,
        series.latest.settings,
        series.complete,
        series.not_run,
        rate=rate(pairing.basis.observations(results, _right)) if rated else None,
        cost_usd=cost,
        usd_per_correct=cost / right if cost is not None and right else None,
        mean=weighted_mean(values),
    )


def _right(result: Result) -> bool:
    return result.outcome is Outcome.CORRECT


def _categories(pairing: Pairing) -> dict[str, Category]:
    names = sorted({a.category for a, _ in pairing.pairs})
    contrasts = list(map(pairing.contrast, names))
    adjusted = holm([contrast.p_value for contrast in contrasts])
    return dict(zip(names, map(Category, contrasts, adjusted), strict=True))


def _flip(a: Result, b: Result) -> Flip:
    answers = GivenAnswer(a.outcome, a.answer), GivenAnswer(b.outcome, b.answer)
    return Flip(a.item, a.trial, a.category, a.expected or b.expected, *answers)


def _notes(a: Series, b: Series, rows: list[tuple[SeriesRow, SeriesRow]]) -> Iterator[str]:
    one, other = a.latest.settings, b.latest.settings
    if not (a.shares_items and b.shares_items):
        yield "each had items of its own, and few pair up: `chesseval table` has their ratings"
    for label, series in (("A", a), ("B", b)):
        if agent := agent_line(series.model, series.latest.run):
            yield f"{label} is {agent}"
    told = {"provider", "model", "tools"}
    for key in sorted({key for key, _ in one.items() ^ other.items()} - told):
        yield f"{key} is {one.get(key, UNSET)} in A and {other.get(key, UNSET)} in B"
    reworded = sum(x.result.fingerprint != y.result.fingerprint for x, y in rows)
    if reworded and a.latest.variant == b.latest.variant:
        yield f"the prompt differs in {count(reworded, 'pair')}, though the position and key do not"
    if shared := sum(x.entry.calls == y.entry.calls != () for x, y in rows):
        yield (
            f"in {count(shared, 'pair')} both sides are one stored reply, which cannot differ "
            "from itself (--chess-no-cache asks afresh)"
        )
    if a.latest.run.version != b.latest.run.version:
        yield f"A was graded by chesseval {a.latest.run.version} and B by {b.latest.run.version}"
    for label, series in (("A", a), ("B", b)):
        yield from (f"{label}: {note}" for note in (*series.notes(), series.prompt_note) if note)
