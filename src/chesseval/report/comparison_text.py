"""A comparison as plain text."""

from collections.abc import Iterator

from chesseval.core.attempt import CORRECT, Outcome, Score
from chesseval.core.text import count, dollars, one_line
from chesseval.report.comparison import (
    ComparedSide,
    Comparison,
    Comparisons,
    Flip,
    Gap,
    GivenAnswer,
)
from chesseval.report.text import aligned, mean_text, score_text, wrapped
from chesseval.stats.intervals import MIN_GROUPS, Estimate

LEVEL = 0.05
MOST_FLIPS = 10
_GAPS = {
    Gap.ONLY_A: "only in A",
    Gap.ONLY_B: "only in B",
    Gap.ERROR_A: "in error in A",
    Gap.ERROR_B: "in error in B",
    Gap.ERROR_BOTH: "in error in both",
    Gap.OTHER_KEY: "with the same id but another position or key",
    Gap.AFTER_GAP: "after the first gap in the order of asking",
    Gap.NO_SCORE: "without this score",
}


def render(comparisons: Comparisons, *, detailed: bool = False) -> Iterator[str]:
    for comparison in comparisons.comparisons:
        scoring, fidelity = map(comparison.a.settings.get, ("scoring", "fidelity"))
        metric = comparison.metric if comparison.metric != CORRECT else None
        facts = [comparison.suite, metric, scoring and f"{scoring} scoring"]
        facts += [fidelity and f"fidelity {fidelity}"]
        facts += ["lower is better"] * (comparison.score.better == "lower")
        yield one_line(", ".join(filter(None, facts)))
        yield from (f"  {line}".rstrip() for line in _comparison(comparison, detailed))
        yield ""
    yield from map(one_line, comparisons.notes)


def _comparison(comparison: Comparison, detailed: bool) -> Iterator[str]:
    sides = {"A": comparison.a, "B": comparison.b}
    for label, side in sides.items():
        runs = f"run {side.runs[0]}" if len(side.runs) == 1 else f"{len(side.runs)} runs"
        yield one_line(f"{label}: {side.model} ({runs})")
    for line in [*_coverage(comparison), *(f"note: {note}" for note in comparison.notes)]:
        yield from wrapped(line)
    yield from ("", *_table(comparison), "")
    total = comparison.total
    for (label, side), right in zip(sides.items(), (total.a, total.b), strict=True):
        rate = f", {'weighted ' * comparison.is_weighted}{side.rate}" if side.rate else ""
        score = f"{right}/{total.pairs} correct{rate}"
        if comparison.metric != CORRECT:
            score = f"mean {mean_text(side.mean, comparison.score)} {comparison.score.unit}".strip()
        yield f"{label}: {score}; {_cost(side)}"
    yield from _conclusion(comparison)
    for label in sides if comparison.metric == CORRECT else ():
        yield from _flips(comparison, label, detailed)


def _coverage(comparison: Comparison) -> Iterator[str]:
    total = comparison.total
    yield f"{count(total.pairs, 'attempt')} answered by both, in {count(total.groups, 'group')}"
    if gaps := [f"{number:,} {_GAPS[gap]}" for gap, number in comparison.left_out.items()]:
        yield f"left out: {', '.join(gaps)}"
    for label, side in (("A", comparison.a), ("B", comparison.b)):
        if not side.complete:
            not_run = f" ({side.not_run:,} not run)" if side.not_run else ""
            yield f"INCOMPLETE: {label} lacks answers{not_run}, so all below is of the pairs only"


def _table(comparison: Comparison) -> Iterator[str]:
    parts = [(name, c.contrast, c.adjusted_p_value) for name, c in comparison.categories.items()]
    rows = [["", "pairs", "A", "B", "B - A (95% interval)", "p"]]
    for name, contrast, p_value in [*parts, ("total", comparison.total, _p_of_total(comparison))]:
        sums = contrast.a, contrast.b
        means = (mean_text(each / contrast.pairs, comparison.score) for each in sums)
        sides = map(str, sums) if comparison.metric == CORRECT else means
        change = change_text(contrast.difference, comparison.score)
        rows += [[name, str(contrast.pairs), *sides, change, p_text(p_value)]]
    yield from aligned(rows if comparison.total.difference else [[*r[:4], r[5]] for r in rows])
    if len(parts) > 1:
        yield f"The categories' p-values are adjusted for there being {len(parts)}."


def _p_of_total(comparison: Comparison) -> float:
    adjusted = comparison.adjusted_p_value
    return comparison.total.p_value if adjusted is None else adjusted


def _conclusion(comparison: Comparison) -> Iterator[str]:
    total, score, adjusted = comparison.total, comparison.score, comparison.adjusted_p_value
    if total.difference:
        unit = "percentage points" if score.is_rate else score.unit or comparison.metric
        yield f"B - A in {unit}: {change_text(total.difference, score)}"
    elif score.is_rate:
        yield f"counts only: a difference in points needs {MIN_GROUPS} groups, not {total.groups}"
    p_value = _p_of_total(comparison)
    shown = p_text(p_value)
    is_exact = comparison.metric == CORRECT and not comparison.is_weighted
    relation = shown.replace("<", "< ") if "<" in shown else f"= {shown}"
    test = f"{'exact ' * is_exact}two-sided p {relation}"
    test += "" if adjusted is None else ", adjusted for the other comparisons"
    if p_value >= LEVEL:
        yield f"too close to call on these items ({test})"
    elif score.better is None:
        yield f"{'B' if total.lead > 0 else 'A'} is higher by more than chance explains ({test})"
    else:
        leader = "B" if (total.lead > 0) == (score.better == "higher") else "A"
        yield f"{leader} is ahead by more than chance explains ({test})"


def change_text(change: Estimate | None, score: Score) -> str:
    """Return a difference with its interval, in percentage points if the score is a rate."""
    if change is None:
        return ""
    values = change.value, change.low, change.high
    if score.is_rate:
        return "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * value for value in values))
    return "{} ({} to {})".format(*("+" * (v >= 0) + score_text(v, Score()) for v in values))


def p_text(p_value: float) -> str:
    return "<0.0001" if p_value < 0.0001 else f"{p_value:.4f}"


def _cost(side: ComparedSide) -> str:
    if side.cost_usd is None:
        return "cost unknown"
    if side.usd_per_correct is None:
        return f"{dollars(side.cost_usd)}, and no right answer"
    return f"{dollars(side.cost_usd)}, {dollars(side.usd_per_correct)} a right answer"


def _flips(comparison: Comparison, label: str, detailed: bool) -> Iterator[str]:
    flips = [f for f in comparison.flips if (f.a.outcome is Outcome.CORRECT) == (label == "A")]
    if not flips:
        return
    yield from ("", f"right in {label} only: {len(flips):,}")
    shown = flips if detailed else flips[:MOST_FLIPS]
    trials = {comparison.a.settings["trials"], comparison.b.settings["trials"]} != {"1"}
    yield from (f"  {_flip(flip, trials)}" for flip in shown)
    if rest := len(flips) - len(shown):
        yield f"  and {rest:,} more, which --detailed lists"


def _flip(flip: Flip, trials: bool) -> str:
    trial = f" trial {flip.trial}" if trials else ""
    return f"{one_line(flip.item)}{trial}: A {_answer(flip.a)}; B {_answer(flip.b)}"


def _answer(given: GivenAnswer) -> str:
    answer = "no answer" if given.answer is None else f'"{one_line(given.answer, 100)}"'
    plain = given.outcome in (Outcome.CORRECT, Outcome.WRONG)
    return answer if plain else f"{answer} ({given.outcome})"
