"""A comparison as plain text."""

from collections.abc import Iterator

from chesseval.core.attempt import Outcome
from chesseval.core.text import count, dollars, one_line
from chesseval.report.comparison import (
    ComparedSide,
    Comparison,
    Comparisons,
    Flip,
    Gap,
    GivenAnswer,
)
from chesseval.report.text import aligned, wrapped
from chesseval.stats.intervals import MIN_GROUPS, Estimate
from chesseval.stats.paired import Contrast

LEVEL = 0.05
MOST_FLIPS = 10
_GAPS = {
    Gap.ONLY_A: "only in A",
    Gap.ONLY_B: "only in B",
    Gap.ERROR_A: "in error in A",
    Gap.ERROR_B: "in error in B",
    Gap.ERROR_BOTH: "in error in both",
    Gap.OTHER_KEY: "with the same id but another position or key",
}


def render(comparisons: Comparisons, *, detailed: bool = False) -> Iterator[str]:
    for comparison in comparisons.comparisons:
        scoring = comparison.a.settings.get("scoring")
        yield one_line(comparison.suite + (f", {scoring} scoring" if scoring else ""))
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
        rate = f", {side.rate}" if side.rate else ""
        yield f"{label}: {right}/{total.pairs} correct{rate}; {_cost(side)}"
    yield from _conclusion(total)
    for label in sides:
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
    for name, contrast, p_value in [*parts, ("total", comparison.total, comparison.total.p_value)]:
        counts = map(str, (contrast.pairs, contrast.a, contrast.b))
        rows += [[name, *counts, _points(contrast.difference), _p(p_value)]]
    yield from aligned(rows if comparison.total.difference else [[*r[:4], r[5]] for r in rows])
    if len(parts) > 1:
        yield f"The categories' p-values are adjusted for there being {len(parts)}."


def _conclusion(total: Contrast) -> Iterator[str]:
    if total.difference:
        yield f"B - A in percentage points: {_points(total.difference)}"
    else:
        yield f"counts only: a difference in points needs {MIN_GROUPS} groups, not {total.groups}"
    p_value = _p(total.p_value)
    test = f"exact two-sided p {p_value.replace('<', '< ') if '<' in p_value else f'= {p_value}'}"
    if total.p_value < LEVEL:
        yield f"{'B' if total.b > total.a else 'A'} is ahead by more than chance explains ({test})"
    else:
        yield f"too close to call on these items ({test})"


def _points(change: Estimate | None) -> str:
    if change is None:
        return ""
    return f"{100 * change.value:+.1f} ({100 * change.low:+.1f} to {100 * change.high:+.1f})"


def _p(p_value: float) -> str:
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
