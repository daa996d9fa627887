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
from chesseval.report.text import aligned, mean_text, number_text, wrapped
from chesseval.stats.intervals import MIN_GROUPS, Estimate
from chesseval.stats.paired import LEVEL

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
    """Yield lines. With ``detailed``, every attempt that only one side has right is listed."""
    for comparison in comparisons.comparisons:
        yield one_line(", ".join(_title_facts(comparison)))
        yield from (f"  {line}".rstrip() for line in _comparison(comparison, detailed))
        yield ""
    yield from map(one_line, comparisons.notes)


def _title_facts(comparison: Comparison) -> Iterator[str]:
    yield comparison.suite
    if comparison.metric != CORRECT:
        yield comparison.metric
    if scoring := comparison.a.settings.get("scoring"):
        yield f"{scoring} scoring"
    if fidelity := comparison.a.settings.get("fidelity"):
        yield f"fidelity {fidelity}"
    if comparison.score.better == "lower":
        yield "lower is better"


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
        yield f"{label}: {_score(comparison, side, right)}; {_cost(side)}"
    yield from _conclusion(comparison)
    if comparison.metric == CORRECT:
        for label in sides:
            yield from _flips(comparison, label, detailed)


def _score(comparison: Comparison, side: ComparedSide, right: float) -> str:
    if comparison.metric != CORRECT:
        return f"mean {mean_text(side.mean, comparison.score)} {comparison.score.unit}".strip()
    counts = f"{right}/{comparison.total.pairs} correct"
    if side.rate is None:
        return counts
    weighted = "weighted " if comparison.is_weighted else ""
    return f"{counts}, {weighted}{side.rate}"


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
    if comparison.total.difference is None:
        rows = [[*counts, p_cell] for *counts, _, p_cell in rows]
    yield from aligned(rows)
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
    test = f"exact two-sided p {relation}" if is_exact else f"two-sided p {relation}"
    if adjusted is not None:
        test += ", adjusted for the other comparisons"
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

    def signed(value: float) -> str:
        if score.is_rate:
            return f"{100 * value:+.1f}"
        return f"+{number_text(value)}" if value >= 0 else number_text(value)

    return f"{signed(change.value)} ({signed(change.low)} to {signed(change.high)})"


def p_text(p_value: float) -> str:
    """Return a p-value to four places, and never as 0."""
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
