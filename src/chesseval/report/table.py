"""All models in one table: their estimates on common items, their costs and their ranks."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import combinations, pairwise
from statistics import fmean
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from chesseval.core.attempt import CORRECT, OWN_TESTS, Outcome, Result, Score, total
from chesseval.core.errors import UsageError
from chesseval.core.leaderboard import UNKNOWN, Leaderboard, Rating
from chesseval.core.suite import Section
from chesseval.core.text import count, describe_error
from chesseval.report.archive import UNSET, reasons_apart, selector_of
from chesseval.report.basis import Basis, answered
from chesseval.report.checkpoints import Curve, curves_of, first_fall
from chesseval.report.series import Series, with_score
from chesseval.report.summary import grouped
from chesseval.stats.intervals import Estimate, Observation, mean_with_interval, rate, weighted_mean
from chesseval.stats.paired import LEVEL, holm, paired_test

FORMAT = 1
KEPT_IN_COMMON = 0.8
"""A model that would leave less than this share of the common items is placed apart."""
_NO_ANSWER = (Outcome.TRUNCATED, Outcome.FORMAT_ERROR, Outcome.REFUSED)

_ItemKey = tuple[str, str]
"""An item's id and version. An item that was edited is another item."""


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

    @property
    def interval(self) -> Estimate | None:
        """The estimate with its bounds, if it has them."""
        if self.estimate is None or self.low is None or self.high is None:
            return None
        return Estimate(self.estimate, self.low, self.high)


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


class _ItemScore(NamedTuple):
    """One model's mean score on one item, over its trials."""

    group: str
    mean: float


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

    def item_of(self, result: Result) -> _ItemKey:
        return result.item, self.series.rows[result.job].version

    def basis(self, items: set[_ItemKey], others: list["Contender"]) -> Basis:
        """Return its results on those of these items that it has, weighted as the others' are."""
        own = {item for item, _ in items & self.items.keys()}
        basis = self.series.basis.on(own, (other.series.basis for other in others))
        if self.is_fully_scored:
            return basis
        # The attempts that happen to have the score, as the legal moves do, are no random sample.
        return Basis(basis.results, basis.task_types)

    @cached_property
    def scores(self) -> dict[_ItemKey, _ItemScore]:
        return {
            item: _ItemScore(results[-1].group, fmean([r.scores[self.metric] for r in results]))
            for item, results in self.items.items()
        }

    def observations(self, basis: Basis) -> dict[_ItemKey, Observation]:
        """Return its mean score on each item of a basis, with the item's weight there."""
        one_each = {self.item_of(result): result for result in basis.results}
        return {
            item: Observation(result.group, self.scores[item].mean, basis.weight_of(result))
            for item, result in one_each.items()
        }

    def changes_from(self, others: dict[_ItemKey, Observation]) -> list[Observation]:
        """Return its score less another contender's, on each of that one's items."""
        changes = []
        for item, other in others.items():
            group, mean = self.scores[item]
            changes.append(Observation((other.group, group), mean - other.value, other.weight))
        return changes

    def _failure(self) -> str:
        """Return the suite's reason why attempts lack a score that all should have, if any."""
        suite = self.series.latest.definition
        if suite is None or self.series.score_types[self.metric].optional:
            return ""
        try:
            sections = list(suite.sections(self.series.results))
        except Exception:  # The model's own report says why they failed.
            return ""
        return " ".join(section.failure for section in sections if section.failure)


def score_tables(
    selected: list[Series], metric: str = CORRECT, *, all_common: bool = False
) -> list[ScoreTable]:
    """Return a table for each set of series that can stand side by side.

    With ``all_common``, no model is placed apart: all are cut down to the items that all have.
    """
    selected = [series for series in selected if series.suite != OWN_TESTS]
    if not selected:
        raise UsageError("tests of your own make no table: `chesseval report` shows them")
    groups = _side_by_side(with_score(selected, metric))
    fullest = [members[0] for members in groups]
    tables = []
    for members in sorted(groups, key=lambda members: members[0].suite):
        first = members[0]
        contenders = [Contender(series, metric, selector_of(series, members)) for series in members]
        variant = first.latest.conditions | _telling_options(first, fullest)
        of_suite = [series for series in selected if series.suite == first.suite]
        tables.append(_table(contenders, variant, all_common, of_suite))
    return tables


def _side_by_side(selected: list[Series]) -> list[list[Series]]:
    """Return the series of each table, with the one that has the most attempts first."""
    groups: list[list[Series]] = []
    for series in sorted(selected, key=lambda series: -len(series.rows)):
        for members in groups:
            if _belong_together(members[0], series):
                members.append(series)
                break
        else:
            groups.append([series])
    return groups


def _have_one_title(one: Series, other: Series) -> bool:
    return (one.suite, one.latest.conditions) == (other.suite, other.latest.conditions)


def _telling_options(series: Series, others: list[Series]) -> dict[str, str]:
    """Return the options that tell its table from others which would have the same title."""
    own = series.options
    twins = (other for other in others if _have_one_title(series, other))
    names = {name for twin in twins for name, _ in twin.options.items() ^ own.items()}
    return {name: own.get(name, UNSET) for name in sorted(names)}


def _belong_together(fullest: Series, other: Series) -> bool:
    """Whether two series met the same suite, under the same options, with items in common."""
    if not _have_one_title(fullest, other):
        return False
    if not fullest.shares_items:
        return True
    versions = {job.item: row.version for job, row in fullest.rows.items()}
    shared = ((job.item, row) for job, row in other.rows.items() if job.item in versions)
    same = Counter(versions[item] == row.version for item, row in shared)
    return same[True] > same[False] or not other.rows


def _common_items(
    contenders: list[Contender], all_common: bool
) -> tuple[set[_ItemKey], list[Contender]]:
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
            if len(full) == 1 and not all_common:
                fewest = KEPT_IN_COMMON * len(shared)
            common, full = shared, [*full, contender]
    return common, full


def _table(
    contenders: list[Contender], variant: dict[str, Any], all_common: bool, field: list[Series]
) -> ScoreTable:
    """Make one table. ``field`` has all the selected series of its suite, for the ratings."""
    common, full = _common_items(contenders, all_common)
    series, metric = full[0].series, full[0].metric
    score = series.score_types[metric]
    bases = {contender: contender.basis(common, full) for contender in contenders}
    main = bases[full[0]]
    rows = {c: _row(c, bases[c], main, score, placed=c not in full) for c in contenders}
    if score.better and common and series.shares_items:
        for contender, (best, worst) in _ranks(bases, full, score).items():
            rows[contender].rank_low, rows[contender].rank_high = best, worst
    curves = _curves(bases, score) if common else []
    notes = [main.note] if main.note else []
    notes += [*_notes(contenders, bases, full), *_reuse_warnings(curves, contenders)]
    # Where a spec has a key of the same name, the suite's option is not true of all rows.
    overridden = {key for contender in contenders for key in contender.series.latest.prompt_keys}
    table = ScoreTable(
        series.suite,
        metric,
        score,
        variant={name: value for name, value in variant.items() if name not in overridden},
        items=len(common),
        is_weighted=any(basis.is_weighted for basis in bases.values()),
        rows=_in_order(list(rows.values()), curves, score),
        notes=notes,
        curves=curves,
        shares_items=series.shares_items,
    )
    try:
        _add_the_suites_part(table, {c.label: (c.series, bases[c]) for c in contenders}, field)
    except Exception as error:  # The counts must still be shown.
        table.notes.append(f"The suite's own part of the table failed: {describe_error(error)}")
    return table


def _in_order(rows: list[ModelRow], curves: list[Curve], score: Score) -> list[ModelRow]:
    """Sort checkpoints by their steps, and after them the other rows, the best first."""
    checkpoints = [model for curve in curves for model in curve.steps.values()]
    sign = 1 if score.better == "lower" else -1

    def place(row: ModelRow) -> tuple[int, bool, bool, float, str]:
        step = checkpoints.index(row.model) if row.model in checkpoints else len(checkpoints)
        return step, not row.n, row.placed, sign * (row.estimate or 0), row.model

    return sorted(rows, key=place)


def _add_the_suites_part(
    table: ScoreTable, members: dict[str, tuple[Series, Basis]], field: list[Series]
) -> None:
    """Add the ratings and the sections. Without common items, the ratings order the rows."""
    results = {label: s.model_results(basis.results) for label, (s, basis) in members.items()}
    suite = members[table.rows[0].model][0].latest.definition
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
    """Return the training runs among the contenders, each with its first fall."""
    contenders = {c.label: c for c in sorted(bases, key=lambda c: c.series.place)}

    def changes(earlier: str, later: str) -> list[Observation]:
        one, other = contenders[earlier], contenders[later]
        shared = one.items.keys() & other.items.keys()
        ids = {result.item for result in bases[one].results if one.item_of(result) in shared}
        return other.changes_from(one.observations(bases[one].on(ids)))

    curves = curves_of({label: c.series.latest.settings for label, c in contenders.items()})
    if score.better:
        for curve in curves:
            curve.first_fall = first_fall(curve, changes, score)
    return curves


def _reuse_warnings(curves: list[Curve], contenders: list[Contender]) -> Iterator[str]:
    """Warn of steps that share replies, as they do if only a tag, which is in no key, differs."""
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


def _ranks(
    bases: dict[Contender, Basis], full: list[Contender], score: Score
) -> dict[Contender, tuple[int, int]]:
    """Return each one's best and worst rank: behind all that beat it, ahead of all that it beats.

    A contender that lacks some of the items is held against the full ones, and moves none of them.
    """
    wins, losses = _wins_and_losses(list(combinations(full, 2)), bases, score)
    ranks = {each: (1 + losses[each], len(full) - wins[each]) for each in full}
    for placed, basis in bases.items():
        if placed not in full and basis.results:
            wins, losses = _wins_and_losses([(placed, other) for other in full], bases, score)
            ranks[placed] = 1 + losses[placed], 1 + len(full) - wins[placed]
    return ranks


def _wins_and_losses(
    pairs: list[tuple[Contender, Contender]], bases: dict[Contender, Basis], score: Score
) -> tuple[Counter[Contender], Counter[Contender]]:
    """Test each pair on the first one's items, and count the differences that are significant."""
    observations = {one: one.observations(bases[one]) for one in {one for one, _ in pairs}}
    p_values, outcomes = [], []
    for one, other in pairs:
        changes = other.changes_from(observations[one])
        p_values.append(paired_test(changes, is_rate=score.is_rate, quick=True))
        gain = math.fsum([change.weight * change.value for change in changes])
        is_other_better = (gain > 0) == (score.better == "higher")
        outcomes.append((other, one) if is_other_better else (one, other))
    wins, losses = Counter[Contender](), Counter[Contender]()
    for (winner, loser), p_value in zip(outcomes, holm(p_values), strict=True):
        if p_value < LEVEL:
            wins[winner] += 1
            losses[loser] += 1
    return wins, losses


def _cell(contender: Contender, basis: Basis, results: list[Result], score: Score) -> ScoreCell:
    """Return a contender's score on some of the results of its basis."""
    values = basis.observations(results, lambda result: result.scores[contender.metric])
    if score.is_rate and all(0 <= each.value <= 1 for each in values):
        interval = rate(values, fewest=1)
    else:
        interval = mean_with_interval(values, score.least)
    cell = ScoreCell(
        n=len({result.item for result in results}),
        attempts=len(results),
        groups=len({result.group for result in results}),
        correct=sum(result.outcome is Outcome.CORRECT for result in results),
        estimate=None,
        low=None,
        high=None,
    )
    if interval:
        cell.estimate, cell.low, cell.high = interval.value, interval.low, interval.high
    elif values:
        cell.estimate = weighted_mean(values)
    return cell


def _row(
    contender: Contender, basis: Basis, main: Basis, score: Score, *, placed: bool
) -> ModelRow:
    """Return a contender's row, without its ranks. ``main`` is the basis of a full contender."""
    results = basis.results

    def cells_by(key: Callable[[Result], str]) -> dict[str, ScoreCell]:
        groups = sorted(grouped(results, key).items())
        return {name: _cell(contender, basis, group, score) for name, group in groups}

    def mean_of(name: str) -> float:
        return weighted_mean(basis.observations(results, lambda result: result.scores[name]))

    cost = total(result.cost_usd for result in results)
    costs = basis.observations(results, lambda result: result.cost_usd or 0.0)
    others = contender.series.score_types.keys() - {CORRECT, contender.metric} if results else ()
    others_in_all = [name for name in sorted(others) if all(name in r.scores for r in results)]
    return ModelRow(
        **asdict(_cell(contender, basis, results, score)),
        model=contender.label,
        cost_usd=cost,
        usd_per_attempt=None if cost is None else weighted_mean(costs),
        no_answer=sum(result.outcome in _NO_ANSWER for result in results),
        placed=placed,
        covers_table=basis.covered_types == main.covered_types,
        categories=cells_by(lambda result: result.category),
        task_types=cells_by(lambda result: result.task_type),
        means={name: mean_of(name) for name in others_in_all},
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
    yield from _notes_on_gaps(contender)
    seeds = {other.series.latest.run.seed for other in (*full, contender)}
    outside = len(contender.items) - len({result.item for result in basis.results})
    if len(seeds) > 1 and outside:
        yield f"{count(outside, 'item')} of its own, drawn with seed {part.run.seed}, are left out."
    if contender not in full and basis.results:
        yield _note_on_placing(contender, basis, full)
        if basis.note and basis.note != main.note:
            yield basis.note
    elif contender not in full and contender.items:
        yield "It has none of these items. Select it alone for a table of its own."
    if series.prompt_note:
        yield series.prompt_note
    yield from (f"{note[0].upper()}{note[1:]}." for note in series.notes())
    if len(series.served) > 1:
        yield f"Its run has replies of several served models: {', '.join(sorted(series.served))}."
    if part.definition and basis.results:
        yield from part.definition.table_notes(basis.results)


def _notes_on_gaps(contender: Contender) -> Iterator[str]:
    """Say which attempts were not run, failed, or have no score."""
    series = contender.series
    if series.not_run and series.selections:
        yield "INCOMPLETE: only the items before the first gap in the order of asking count."
    elif series.not_run:
        yield "INCOMPLETE: the run was cut short, and asked in no random order. Run it again."
    unscored = [result for result in series.basis.results if contender.metric not in result.scores]
    if errors := sum(result.outcome is Outcome.ERROR for result in unscored):
        yield f"INCOMPLETE: the items of {count(errors, 'failed call')} are left out."
    if others := len(unscored) - errors:
        yield f"{count(others, 'attempt')} without this score, whose items are left out."


def _note_on_placing(contender: Contender, basis: Basis, full: list[Contender]) -> str:
    """Say on how many items a placed contender is ranked, and how the others do on those."""
    items = set(map(contender.item_of, basis.results))
    note = f"It has only {len(items):,} of these items, and is ranked on those"
    if contender.metric != CORRECT:
        return f"{note}."
    rights = [
        sum(result.outcome is Outcome.CORRECT for item in items for result in other.items[item])
        for other in full
    ]
    least, most = min(rights), max(rights)
    right = f"{least:,}" if least == most else f"from {least:,} to {most:,}"
    return f"{note}, where the others have {right} right."
