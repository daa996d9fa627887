"""All models in one table: their estimates on common items, their costs and their ranks."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from itertools import combinations, pairwise
from statistics import fmean
from typing import Any

from msgspec import Struct

from chesseval.core.attempt import CORRECT, OWN_TESTS, Outcome, Result, Score, total
from chesseval.core.errors import UsageError
from chesseval.core.leaderboard import UNKNOWN, Leaderboard, Rating
from chesseval.core.suite import Section
from chesseval.core.text import count, described
from chesseval.report.archive import UNSET, reasons_apart, selector_of
from chesseval.report.basis import Basis, answered
from chesseval.report.checkpoints import Curve, curves_of, first_fall
from chesseval.report.series import Series, with_score
from chesseval.report.summary import grouped
from chesseval.stats.intervals import Observation, mean_with_interval, rate, weighted_mean
from chesseval.stats.paired import holm, paired_test

FORMAT = 1
LEVEL = 0.05
"""The chance that any of a table's ranks claims a difference where there is none."""
KEPT_IN_COMMON = 0.8
"""A model that would leave less than this share of the common items is placed apart."""
_NO_ANSWER = (Outcome.TRUNCATED, Outcome.FORMAT_ERROR, Outcome.REFUSED)


class ScoreCell(Struct):
    """One model's score on some items."""

    n: int
    """Items."""
    attempts: int
    groups: int
    correct: int
    """Attempts that were right, whichever score the table shows."""
    estimate: float | None
    low: float | None
    high: float | None


class ModelRow(ScoreCell, kw_only=True):
    """One model's line of a table."""

    model: str
    rank_low: int | None = None
    """The best rank that it may have."""
    rank_high: int | None = None
    cost_usd: float | None
    """Of its attempts in the table, whenever they were bought. None if any is unknown."""
    usd_per_attempt: float | None
    """Weighted as the estimate is."""
    no_answer: int
    """Attempts that were truncated, refused or unreadable."""
    placed: bool
    """Whether it has fewer items than the others, and is ranked against them on those."""
    covers_table: bool
    """Whether its estimate is about the same task types as the others'."""
    categories: dict[str, ScoreCell]
    task_types: dict[str, ScoreCell]
    means: dict[str, float]
    """Of the suite's other scores."""
    settings: dict[str, str]
    place: tuple[str, int]
    """When it was first run, and its place among that run's models."""
    rating: Rating | None = None
    caveats: dict[str, str] = {}
    """What stands beside its rating, by the title of each column."""


class ScoreTable(Struct):
    """The models that met one suite under the same options."""

    suite: str
    metric: str
    score: Score
    variant: dict[str, Any]
    """The suite's options, and its scoring if it has two."""
    items: int
    """Those that all models have, but for the placed ones."""
    is_weighted: bool
    rows: list[ModelRow]
    notes: list[str]
    curves: list[Curve] = []
    """The rows that are checkpoints of one training run."""
    shares_items: bool = True
    """If not, each row is on the model's own items, and has no rank."""
    leaderboard: Leaderboard | None = None
    sections: list[Section] = []
    """The suite's own, such as a cross table."""


class Contender:
    """One series in a table, with the items on which it has the score in every trial."""

    def __init__(self, series: Series, metric: str, label: str) -> None:
        self.series, self.metric, self.label = series, metric, label
        self.failure = "" if self.is_fully_scored else self._failure()
        usable = [] if self.failure else series.basis.results
        self.items = {
            self.item_of(results[0]): results
            for results in grouped(usable, lambda result: result.item).values()
            if sum(metric in result.scores for result in results) >= series.latest.run.trials
        }

    @cached_property
    def is_fully_scored(self) -> bool:
        """Whether every attempt that was answered has the score."""
        return all(self.metric in result.scores for result in answered(self.series.basis.results))

    @cached_property
    def least_score(self) -> float:
        """Where its intervals end. A score that is never negative here is taken never to be so."""
        is_signed = any(result.scores.get(self.metric, 0) < 0 for result in self.series.results)
        return -math.inf if is_signed else 0.0

    def item_of(self, result: Result) -> tuple[str, str]:
        """Return the id and the version of a result's item."""
        return result.item, self.series.rows[result.job].version

    def basis(self, items: set[tuple[str, str]], others: list["Contender"]) -> Basis:
        own = {item for item, _ in items & self.items.keys()}
        basis = self.series.basis.on(own, (other.series.basis for other in others))
        if self.is_fully_scored:
            return basis
        # The attempts that happen to have the score, as the legal moves do, are no random sample.
        return Basis(basis.results, basis.task_types)

    @cached_property
    def means(self) -> dict[tuple[str, str], tuple[str, float]]:
        """Each item's group, and its mean score over the trials."""
        return {
            item: (results[-1].group, fmean([result.scores[self.metric] for result in results]))
            for item, results in self.items.items()
        }

    def side(self, basis: Basis) -> "_Side":
        firsts = {self.item_of(result): result for result in basis.results}
        return [
            (item, result.group, self.means[item][1], basis.weight_of(result))
            for item, result in firsts.items()
        ]

    def _failure(self) -> str:
        """Return the suite's reason why attempts lack a score that all should have, if any."""
        suite = self.series.latest.code
        if suite is None or self.series.score_types[self.metric].optional:
            return ""
        try:
            sections = list(suite.sections(self.series.results))
        except Exception:  # The model's own report says why they failed.
            return ""
        return " ".join(section.failure for section in sections if section.failure)


_Side = list[tuple[tuple[str, str], str, float, float]]
"""One side of a comparison: each item with its group, its mean score and its weight."""


def score_tables(
    selected: list[Series], metric: str = CORRECT, *, all_common: bool = False
) -> list[ScoreTable]:
    """Return a table for each set of series that can stand side by side.

    With ``all_common``, no model is placed apart: all are cut down to the items that all have.
    """
    selected = [series for series in selected if series.suite != OWN_TESTS]
    if not selected:
        raise UsageError("tests of your own make no table: `chesseval report` shows them")
    tables: list[list[Series]] = []
    for series in sorted(with_score(selected, metric), key=lambda series: -len(series.rows)):
        table = next((table for table in tables if _belong_together(table[0], series)), None)
        if table is None:
            tables.append(table := [])
        table.append(series)
    return [
        _table(
            [Contender(s, metric, selector_of(s, table)) for s in table],
            _variant(table[0]) | _telling_options(table[0], [other[0] for other in tables]),
            all_common,
            [series for series in selected if series.suite == table[0].suite],
        )
        for table in sorted(tables, key=lambda table: table[0].suite)
    ]


def _variant(series: Series) -> dict[str, Any]:
    options = series.latest.variant | {"scoring": series.latest.scoring}
    return {name: value for name, value in options.items() if value}


def _telling_options(series: Series, others: list[Series]) -> dict[str, str]:
    """Return the options that tell its table from others which would have the same title."""
    own = series.options
    twins = (o for o in others if (o.suite, _variant(o)) == (series.suite, _variant(series)))
    names = {name for twin in twins for name, _ in twin.options.items() ^ own.items()}
    return {name: own.get(name, UNSET) for name in sorted(names)}


def _belong_together(fullest: Series, other: Series) -> bool:
    """Whether two series met the same suite, under the same options, with items in common."""
    if (fullest.suite, _variant(fullest)) != (other.suite, _variant(other)):
        return False
    if not fullest.shares_items:
        return True
    versions = {job.item: row.version for job, row in fullest.rows.items()}
    shared = ((job.item, row) for job, row in other.rows.items() if job.item in versions)
    same = Counter(versions[item] == row.version for item, row in shared)
    return same[True] > same[False] or not other.rows


def _common_items(
    contenders: list[Contender], all_common: bool
) -> tuple[set[tuple[str, str]], list[Contender]]:
    """Return the table's items, and the contenders that have them all."""

    def overlap(one: Contender, other: Contender) -> int:
        return len(one.items.keys() & other.items.keys())

    def closeness(one: Contender) -> tuple[int, int]:
        overlaps = (overlap(one, other) for other in contenders if other is not one)
        return max(overlaps, default=0), len(one.items)

    if not contenders[0].series.shares_items:
        return {item for contender in contenders for item in contender.items}, contenders
    # The two that share the most set the items, so one odd sample cannot cut down all the rest.
    first, *others = sorted(contenders, key=closeness, reverse=True)
    others.sort(key=lambda contender: -overlap(contender, first))
    common, full, fewest = set(first.items), [first], 1.0
    for contender in others:
        shared = common & contender.items.keys()
        if len(shared) >= fewest:
            fewest = fewest if all_common or len(full) > 1 else KEPT_IN_COMMON * len(shared)
            common, full = shared, [*full, contender]
    return common, full


def _table(
    contenders: list[Contender], variant: dict[str, Any], all_common: bool, field: list[Series]
) -> ScoreTable:
    common, full = _common_items(contenders, all_common)
    series, metric = full[0].series, full[0].metric
    score = series.score_types[metric]
    bases = {contender: contender.basis(common, full) for contender in contenders}
    rows = {c: _row(c, bases[c], bases[full[0]], score, placed=c not in full) for c in contenders}
    if score.better and common and series.shares_items:
        _rank(rows, bases, full, list(combinations(full, 2)), score)
        for contender in contenders:
            if contender not in full and rows[contender].n:
                rivals = [(contender, other) for other in full]
                _rank({contender: rows[contender]}, bases, [contender, *full], rivals, score)
    sign = 1 if score.better == "lower" else -1
    ordered = sorted(
        rows.values(), key=lambda r: (not r.n, r.placed, sign * (r.estimate or 0), r.model)
    )
    curves = _curves(bases, score) if common else []
    in_order = {model: at for at, model in enumerate(m for c in curves for m in c.steps.values())}
    ordered.sort(key=lambda row: in_order.get(row.model, len(in_order)))
    notes = [*filter(None, [bases[full[0]].note]), *_notes(contenders, bases, full)]
    notes += _shared_replies(curves, contenders)
    is_weighted = any(basis.is_weighted for basis in bases.values())
    # Where a spec has a key of the same name, the suite's option is not true of all rows.
    own_keys = {key for c in contenders for key in c.series.latest.own_keys}
    variant = {name: value for name, value in variant.items() if name not in own_keys}
    table = ScoreTable(
        series.suite, metric, score, variant, len(common), is_weighted, ordered, notes, curves
    )
    table.shares_items = series.shares_items
    try:
        _add_the_suites_part(table, {c.label: (c.series, bases[c]) for c in contenders}, field)
    except Exception as error:  # The counts must still be shown.
        table.notes.append(f"The suite's own part of the table failed: {described(error)}")
    return table


def _add_the_suites_part(
    table: ScoreTable, members: dict[str, tuple[Series, Basis]], field: list[Series]
) -> None:
    """Add the ratings and the sections. Without common items, the ratings order the rows."""
    results = {label: s.model_results(basis.results) for label, (s, basis) in members.items()}
    suite = members[table.rows[0].model][0].latest.code
    if suite is None:
        return
    table.leaderboard = suite.leaderboard(results, [series.model_results() for series in field])
    if table.leaderboard:
        table.notes += table.leaderboard.notes
        for row in table.rows:
            if player := table.leaderboard.rows.get(row.model):
                row.rating, row.caveats = player.rating, player.caveats
        if not (table.shares_items or table.curves):
            table.rows.sort(key=lambda row: (row.rating or UNKNOWN).place)
    table.sections = suite.table_sections({row.model: results[row.model] for row in table.rows})


def _curves(bases: dict[Contender, Basis], score: Score) -> list[Curve]:
    contenders = {c.label: c for c in sorted(bases, key=lambda c: c.series.place)}

    def changes(earlier: str, later: str) -> list[Observation]:
        one, other = contenders[earlier], contenders[later]
        shared = one.items.keys() & other.items.keys()
        ids = {result.item for result in bases[one].results if one.item_of(result) in shared}
        return _changes(one.side(bases[one].on(ids)), other)

    curves = curves_of({label: c.series.latest.settings for label, c in contenders.items()})
    for curve in curves if score.better else ():
        curve.first_fall = first_fall(curve, changes, score, LEVEL)
    return curves


def _shared_replies(curves: list[Curve], contenders: list[Contender]) -> Iterator[str]:
    """A tag is no part of a reply's key, so a new step alone is answered from the store."""
    calls = {
        c.label: {row.entry.calls for row in c.series.rows.values()} - {()} for c in contenders
    }
    for curve in curves:
        pairs = pairwise(curve.steps.items())
        if steps := [step for (_, a), (step, b) in pairs if calls[a] & calls[b]]:
            yield (
                f"WARNING: at step {', '.join(steps)}, the stored replies of the step before were "
                "reused. Give each checkpoint its own revision=."
            )


def _rank(
    rows: dict[Contender, ModelRow],
    bases: dict[Contender, Basis],
    field: list[Contender],
    pairs: list[tuple[Contender, Contender]],
    score: Score,
) -> None:
    """Give each row the ranks from behind all that beat it to ahead of all that it beats."""
    sides = {one: one.side(bases[one]) for one in {one for one, _ in pairs}}
    tests = []
    for one, other in pairs:
        changes = _changes(sides[one], other)
        gain = math.fsum([change.weight * change.value for change in changes])
        tests.append((paired_test(changes, is_rate=score.is_rate, quick=True), gain))
    p_values = holm([p_value for p_value, _ in tests])
    wins, losses = Counter[Contender](), Counter[Contender]()
    for (one, other), (_, gain), p_value in zip(pairs, tests, p_values, strict=True):
        if p_value < LEVEL:
            is_other_better = (gain > 0) == (score.better == "higher")
            wins[other if is_other_better else one] += 1
            losses[one if is_other_better else other] += 1
    for contender in rows.keys() & field:
        rows[contender].rank_low = 1 + losses[contender]
        rows[contender].rank_high = len(field) - wins[contender]


def _changes(one: _Side, other: Contender) -> list[Observation]:
    """Return the other's score less the one's, on each of the one's items in the table."""
    means = other.means
    return [
        Observation((group, means[item][0]), means[item][1] - mean, weight)
        for item, group, mean, weight in one
    ]


def _row(
    contender: Contender, basis: Basis, main: Basis, score: Score, *, placed: bool
) -> ModelRow:
    results = basis.results

    def cell(group: list[Result]) -> ScoreCell:
        values = basis.observations(group, lambda result: result.scores[contender.metric])
        is_rate = score.is_rate and all(0 <= each.value <= 1 for each in values)
        if is_rate:
            interval = rate(values, fewest=1)
        else:
            interval = mean_with_interval(values, contender.least_score)
        return ScoreCell(
            n=len({result.item for result in group}),
            attempts=len(group),
            groups=len({result.group for result in group}),
            correct=sum(result.outcome is Outcome.CORRECT for result in group),
            estimate=interval.value if interval else weighted_mean(values) if values else None,
            low=interval.low if interval else None,
            high=interval.high if interval else None,
        )

    def mean_of(name: str) -> float:
        return weighted_mean(basis.observations(results, lambda result: result.scores[name]))

    cost, whole = total(result.cost_usd for result in results), cell(results)
    costs = basis.observations(results, lambda result: result.cost_usd or 0.0)
    others = contender.series.score_types.keys() - {CORRECT, contender.metric} if results else ()
    return ModelRow(
        *(getattr(whole, name) for name in ScoreCell.__struct_fields__),
        model=contender.label,
        cost_usd=cost,
        usd_per_attempt=None if cost is None else weighted_mean(costs),
        no_answer=sum(result.outcome in _NO_ANSWER for result in results),
        placed=placed,
        covers_table=basis.covered_types == main.covered_types,
        categories={k: cell(v) for k, v in sorted(grouped(results, lambda r: r.category).items())},
        task_types={k: cell(v) for k, v in sorted(grouped(results, lambda r: r.task_type).items())},
        means={n: mean_of(n) for n in sorted(others) if all(n in r.scores for r in results)},
        settings=contender.series.latest.settings,
        place=contender.series.place,
    )


def _notes(
    contenders: list[Contender], bases: dict[Contender, Basis], full: list[Contender]
) -> list[str]:
    """Say each thing once, with the models of which it is true."""
    models: dict[str, list[str]] = {}
    for contender in sorted(contenders, key=lambda contender: contender.label):
        reasons = reasons_apart(contender.series, [other.series for other in contenders])
        for note in (
            *(f"These runs of one model are kept apart, because {why}." for why in reasons),
            *_notes_on(contender, bases[contender], full, bases[full[0]]),
        ):
            models.setdefault(note, []).append(contender.label)
    notes = []
    for note, labels in models.items():
        subject = "Each model" if len(labels) == len(contenders) > 1 else "; ".join(labels)
        notes.append(f"{subject}: {note}")
    return notes


def _notes_on(
    contender: Contender, basis: Basis, full: list[Contender], main: Basis
) -> Iterator[str]:
    series, part = contender.series, contender.series.latest
    if contender.failure:
        yield contender.failure
        return
    if not series.rows and part.run.cause:
        yield f"INCOMPLETE: its run has no graded attempt ({part.run.cause}). Run it again."
        return
    if series.not_run and series.selections:
        yield "INCOMPLETE: only the items before the first gap in the order of asking count."
    elif series.not_run:
        yield "INCOMPLETE: the run was cut short, and asked in no random order. Run it again."
    unscored = [result for result in series.basis.results if contender.metric not in result.scores]
    if errors := sum(result.outcome is Outcome.ERROR for result in unscored):
        yield f"INCOMPLETE: the items of {count(errors, 'failed call')} are left out."
    if others := len(unscored) - errors:
        yield f"{count(others, 'attempt')} without this score, whose items are left out."
    if len({other.series.latest.run.seed for other in full} | {part.run.seed}) > 1 and (
        outside := len(contender.items) - len({result.item for result in basis.results})
    ):
        yield f"{count(outside, 'item')} of its own, drawn with seed {part.run.seed}, are left out."
    if contender not in full and not basis.results:
        yield "It has none of these items. Select it alone for a table of its own."
    elif contender not in full:
        items = set(map(contender.item_of, basis.results))
        counts = [
            sum(r.outcome is Outcome.CORRECT for i in items for r in e.items[i]) for e in full
        ]
        least, most = min(counts), max(counts)
        right = f"{least:,}" if least == most else f"from {least:,} to {most:,}"
        theirs = f", where the others have {right} right" if contender.metric == CORRECT else ""
        yield f"It has only {len(items):,} of these items, and is ranked on those{theirs}."
        yield from filter(None, [basis.note] if basis.note != main.note else [])
    yield from filter(None, [series.prompt_note])
    yield from (f"{note[0].upper()}{note[1:]}." for note in series.notes())
    if len(series.served) > 1:
        yield f"Its run has replies of several served models: {', '.join(sorted(series.served))}."
    if part.code and basis.results:
        yield from part.code.table_notes(basis.results)
