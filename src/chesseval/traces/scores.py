"""How true an attempt's reasoning is, as a score that tables and comparisons can go by."""

import dataclasses

from msgspec.structs import replace

from chesseval.core.attempt import Job, Score
from chesseval.core.errors import UsageError, unknown
from chesseval.core.messages import Fidelity
from chesseval.report.series import Series, SeriesRow
from chesseval.traces.report import TraceCounter

MISTAKES_PER_CLAIM = "mistakes_per_claim"
_SCORES = {MISTAKES_PER_CLAIM: Score("lower", is_rate=True, optional=True)}


def scored_by(selected: list[Series], metric: str) -> list[Series]:
    """Return series that have the metric: for a score of reasoning, one for each fidelity tier.

    :raises UsageError: if there is no such score, or no reasoning to take it from.
    """
    known = {name for series in selected for name in series.score_types} | _SCORES.keys()
    if metric not in known:
        raise unknown("score", metric, known)
    if metric not in _SCORES:
        return selected
    tiers = [
        _with_scores(series, fidelity, scores)
        for series in selected
        for fidelity, scores in _mistakes_per_claim(series).items()
    ]
    if not tiers:
        models = ", ".join(dict.fromkeys(series.model for series in selected))
        raise UsageError(f"{metric}: no reasoning of {models} has a claim that a board can check")
    return tiers


def _mistakes_per_claim(series: Series) -> dict[Fidelity, dict[Job, float]]:
    """Return the score of each attempt that makes a claim. A game's turns are added up."""
    counter = TraceCounter(series.latest.store)
    scores: dict[Fidelity, dict[Job, float]] = {fidelity: {} for fidelity in Fidelity}
    for job, checked in zip(series.rows, counter.check_all(series.rows.values()), strict=True):
        checks = [check for check in checked.checks if check and check.trace.claims]
        for fidelity in {check.fidelity for check in checks}:
            traces = [check.trace for check in checks if check.fidelity is fidelity]
            mistakes = sum(trace.mistakes for trace in traces)
            scores[fidelity][job] = mistakes / sum(trace.claims for trace in traces)
    return {fidelity: own for fidelity, own in scores.items() if own}


def _with_scores(series: Series, fidelity: Fidelity, scores: dict[Job, float]) -> Series:
    def scored(row: SeriesRow) -> SeriesRow:
        result = row.result
        own = {MISTAKES_PER_CLAIM: scores[result.job]} if result.job in scores else {}
        return row._replace(result=replace(result, scores=result.scores | own))

    return Series(
        [
            dataclasses.replace(
                part,
                rows={job: scored(row) for job, row in part.rows.items()},
                fidelity=fidelity.value,
                trace_scores=_SCORES,
            )
            for part in series.parts
        ]
    )
