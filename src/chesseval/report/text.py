"""A summary as plain text, and the sentences and cells that Markdown and the site share with it.

Counts stand before percentages, no rate is without its interval, and nothing unknown reads as zero.
"""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from chesseval.core.attempt import OWN_TESTS, Outcome, Score
from chesseval.core.suite import Section
from chesseval.core.text import count, dollars, one_line
from chesseval.report.summary import Bill, OutcomeCounts, ScoreMean, Spending, SuiteReport, Summary
from chesseval.stats.intervals import MIN_GROUPS, Estimate, percent
from chesseval.stats.trials import Trials
from chesseval.store.records import RunInfo

WIDTH = 78
"""What an indent leaves of 80 columns."""
MOST_DIFFERENCES = 5


Column = list[str]
"""A header and its cells."""


def summary_lines(summary: Summary, *, detailed: bool = False) -> Iterator[str]:
    """Yield lines. A heading is a line that is not indented."""
    for spending in summary.spending:
        yield one_line(spending.model)
        if agent := agent_line(spending.model, summary.run):
            yield f"  {agent}"
        for report in summary.scores:
            if report.model == spending.model:
                yield from (
                    f"  {line}".rstrip() for line in _report_lines(report, summary.run, detailed)
                )
                yield ""
        for label, text in cost_lines(spending):
            yield f"  {label:<10}{one_line(text)}"
        yield ""
    if len(summary.spending) > 1:
        yield total_cost_line(summary.spending)


def brief_lines(summary: Summary) -> Iterator[str]:
    """Yield what a table of all models leaves unsaid: the warnings, and the bill."""
    for spending in summary.spending:
        for label, text in cost_lines(spending):
            if label in ("warning", "waiting"):
                yield one_line(f"  {label}: {spending.model}: {text}", 1000)
    yield total_cost_line(summary.spending)
    yield "each model's own report: chesseval report"


def total_cost_line(spending: Sequence[Spending], paid: str = "paid now") -> str:
    """Add up every reply that was bought, whether or not it has been graded."""
    usd = sum(each.paid.known_usd for each in spending)
    replies = count(sum(each.paid.replies for each in spending), "reply")
    is_more = any(each.paid.usd is None or each.lost or each.in_doubt for each in spending)
    if is_more and not usd:
        return f"{paid} in all: unknown, for {replies}"
    amount = f"at least {dollars(usd)}" if is_more else dollars(usd)
    return f"{paid} in all: {amount} for {replies}"


def aligned(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Align the first column left and the others right. No number is ever cut to fit."""
    rows = [[one_line(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()


def wrapped(note: str) -> list[str]:
    """Break prose into lines, but never a name or an id, which someone may copy."""
    return textwrap.wrap(
        one_line(note, 2000), WIDTH - 2, break_long_words=False, break_on_hyphens=False
    )


def _report_lines(report: SuiteReport, run: RunInfo, detailed: bool) -> Iterator[str]:
    yield heading(report, run)
    if report.total.attempts:
        yield from _tables(*outcome_columns(report, run, detailed=detailed))
    yield from total_lines(report, run)
    yield from _differences(report, run, detailed)
    for section in all_sections(report):
        yield from ("", one_line(section.title))
        if section.rows:
            yield from aligned(section.rows)
        for note in section.notes:
            yield from wrapped(note)
    for note in report.notes:
        yield from wrapped(f"note: {note}")


def _tables(scores: list[Column], misses: list[Column]) -> list[str]:
    """Lay the columns out as one table, or with the misses apart if that would be too wide."""
    together = _side_by_side([*scores, *misses])
    if not misses or max(map(len, together)) <= WIDTH:
        return together
    return [*_side_by_side([scores[0], *misses]), "", *_side_by_side(scores)]


def _side_by_side(columns: list[Column]) -> list[str]:
    return list(aligned(list(zip(*columns, strict=True))))


def _differences(report: SuiteReport, run: RunInfo, detailed: bool) -> Iterator[str]:
    differences = report.differences
    if not differences:
        return
    shown = differences if detailed else differences[:MOST_DIFFERENCES]
    yield f"the scorings differ on {count(len(differences), 'attempt')}:"
    for each in shown:
        trial = f" trial {each.trial}" if run.trials > 1 else ""
        yield f"  {one_line(each.item)}{trial}: paper {each.paper}, audited {each.audited}"
    if rest := len(differences) - len(shown):
        yield f"  and {rest:,} more, which `chesseval report --detailed` lists"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    if minutes:
        return f"{minutes} min {rest} s"
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"


def agent_line(model: str, run: RunInfo) -> str | None:
    """Say which tools a model had, if it is an agent."""
    if model not in run.tools:
        return None
    return one_line(f"an agent, with these tools on: {', '.join(run.tools[model]) or 'none'}")


def heading(report: SuiteReport, run: RunInfo) -> str:
    """Return the suite's name, how much of it was run, and under which options."""
    if report.suite == OWN_TESTS:
        return "your own tests"
    facts = [f"{report.items:,} of {count(run.sizes[report.suite], 'item')}"]
    if run.trials > 1:
        facts.append(count(run.trials, "trial"))
    if run.sample or run.limit:
        facts.append(f"seed {run.seed}")
    if report.total.audited is not None:
        facts.append(f"{run.scoring} scoring")
    variant, own = run.variants[report.suite], run.prompting.get(report.model, {})
    facts += variant_facts({name: own.get(name, value) for name, value in variant.items()})
    return one_line(f"{report.suite}: {', '.join(facts)}")


def outcome_columns(
    report: SuiteReport, run: RunInfo, *, detailed: bool
) -> tuple[list[Column], list[Column]]:
    """Return a table's columns: the names and the scores, and then the kinds of miss."""
    parts = report.task_types if detailed else report.categories
    rows = [*parts.values(), report.total]
    scores = [["", *parts, "total"]]
    scores += [["correct", *(f"{row.outcomes[Outcome.CORRECT]}/{row.attempts}" for row in rows)]]
    if any(part.rate for part in parts.values()):
        header = "weighted rate (95%)" if report.is_weighted else "rate (95% interval)"
        scores += [[header, *(str(row.rate or "") for row in rows)]]
    if report.total.audited is not None:
        other = _other_scoring(run)
        scores += [[other, *(f"{_right_by(other, row)}/{row.attempts}" for row in rows)]]
    misses = [
        outcome
        for outcome in Outcome
        if outcome is not Outcome.CORRECT and report.total.outcomes[outcome]
    ]
    return scores, [[miss, *(str(row.outcomes[miss]) for row in rows)] for miss in misses]


def total_lines(report: SuiteReport, run: RunInfo) -> Iterator[str]:
    """Yield the total with its rate, and then what the other scoring and the trials show."""
    total = report.total
    yield _total(report)
    if prefix := report.prefix:
        correct = f"{prefix.outcomes[Outcome.CORRECT]}/{prefix.attempts} correct"
        estimate = f" ({_weighted(report)}{_rate(prefix.rate)})" if prefix.rate else ""
        yield f"up to the first gap in the order of asking, {correct}{estimate}"
    other = _other_scoring(run)
    rate = total.paper_rate if other == "paper" else total.audited_rate
    if rate and total.audited is not None:
        correct = f"{_right_by(other, total)}/{total.attempts}"
        yield f"by the {other} scoring, {correct} ({_weighted(report)}{_rate(rate)})"
    if report.trials:
        yield from _trials(report.trials)


def all_sections(report: SuiteReport) -> list[Section]:
    """Return the suite's own sections, and then a table of its scores if it gives any."""
    if not report.means:
        return report.sections
    attempts = report.total.attempts + report.not_run
    rows = [
        [name, f"{mean.scored}/{attempts}", _mean(mean), mean.score.better or "not stated"]
        for name, mean in report.means.items()
    ]
    header = ["", "attempts scored", "mean of those", "better"]
    lacks_mean = any(mean.mean is None for mean in report.means.values())
    notes = ["A mean is left out where attempts lack the score."] if lacks_mean else []
    return [*report.sections, Section("Scores", [header, *rows], notes)]


def number_text(value: float) -> str:
    """Return a number to three figures, or else as a whole number."""
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def score_text(value: float, score: Score) -> str:
    """Return a score with its unit."""
    return f"{number_text(value)} {score.unit}".rstrip()


def mean_text(value: float, score: Score) -> str:
    """Return a mean without its unit, or as a percentage if the score is a rate."""
    return f"{percent(value)}%" if score.is_rate else number_text(value)


def _mean(mean: ScoreMean) -> str:
    if mean.mean is None:
        return "-"
    return str(mean.interval) if mean.interval else score_text(mean.mean, mean.score)


def status_line(run: RunInfo) -> str:
    """Return a run's id, and how it ended."""
    state = "running, or killed" if run.status == "running" else run.status
    return one_line(f"run {run.id}: {state}" + (f" ({run.cause})" if run.cause else ""))


def cost_lines(spending: Spending, paid: str = "paid now") -> Iterator[tuple[str, str]]:
    """Yield a label and a text for each line. ``paid`` labels what the run bought."""
    if spending.paid.replies or spending.reused.replies:
        yield "tokens", _tokens(spending)
        yield "fidelity", _fidelity(spending)
    if spending.seconds >= 0.1:
        yield "time", f"{duration(spending.seconds)}, summed over the replies"
    yield paid, _bill(spending.paid)
    yield "reused", _bill(spending.reused)
    for payload in spending.reasoning_payloads:
        yield "reasoning", json.dumps(payload)
    if spending.served:
        yield "served by", _counts(spending.served, "{} ({:,})")
    if len({server.partition(" at ")[0] for server in spending.served}) > 1:
        yield "warning", "the served model changed between replies: revision= tells weights apart"
    if spending.failed:
        yield "failures", f"{count(spending.failed, 'call')} turned away, unbilled"
    extra = "may have been billed, beyond the costs above"
    if spending.lost:
        yield "warning", f"{count(spending.lost, 'failed call')} {extra}"
    if spending.in_doubt:
        yield (
            "warning",
            f"{count(spending.in_doubt, 'call')} in doubt (sent, no reply stored) {extra}",
        )
    if spending.batched:
        yield "waiting", f"{count(spending.batched, 'call')} in a batch, not in the costs above"
    for warning, number in spending.warnings.items():
        yield "warning", f"{warning} ({count(number, 'reply')})"


def variant_facts(variant: Mapping[str, Any]) -> Iterator[str]:
    """Put into words each of a suite's options that is set."""
    for name, value in variant.items():
        if value:
            yield name.replace("_", " ") + ("" if value is True else f" {value}")


def _other_scoring(run: RunInfo) -> str:
    return "paper" if run.scoring == "audited" else "audited"


def _right_by(scoring: str, counts: OutcomeCounts) -> int:
    return counts.paper if scoring == "paper" else counts.audited or 0


def _total(report: SuiteReport) -> str:
    total = report.total
    errors, selected = total.outcomes[Outcome.ERROR], total.attempts + report.not_run
    correct = f"{total.outcomes[Outcome.CORRECT]}/{selected} correct"
    if total.rate:
        groups = count(total.groups, "group")
        return f"{correct} ({_weighted(report)}{_rate(total.rate)}, from {groups})"
    if report.complete:
        return f"{correct} (counts only: a rate needs {MIN_GROUPS} groups, not {total.groups})"
    gaps = {"in error": errors, "not run": report.not_run}
    if missing := ", ".join(f"{number:,} {gap}" for gap, number in gaps.items() if number):
        return f"INCOMPLETE: {correct}, but only {total.attempts - errors:,} answered ({missing})"
    return f"INCOMPLETE: {correct}, but the run did not finish"


def _weighted(report: SuiteReport) -> str:
    return "weighted " if report.is_weighted else ""


def _rate(rate: Estimate) -> str:
    return f"{percent(rate.value)}%, 95% interval {percent(rate.low)}-{percent(rate.high)}"


def _trials(trials: Trials) -> Iterator[str]:
    if trials.left_out:
        yield f"{count(trials.left_out, 'item')} not answered in every trial, and left out below"
    if not trials.items:
        return
    yield (
        f"of {count(trials.items, 'item')}, {trials.always:,} right in all {trials.trials} trials, "
        f"{trials.sometimes:,} in some, {trials.never:,} in none"
    )
    agreeing = f"{trials.always + trials.never}/{trials.items}"
    rate = f" ({_rate(trials.agreement)})" if trials.agreement else ""
    yield f"agreement: always or never right on {agreeing}{rate}"
    yield f"the same answer every time on {trials.same_answer}/{trials.items}"
    for k, estimate in trials.pass_at.items():
        yield f"pass@{k}: {_rate(estimate)}"


def _tokens(spending: Spending) -> str:
    sums = {"in": spending.input_tokens, "out": spending.output_tokens}
    known = {side: number for side, number in sums.items() if number or not spending.uncounted}
    text = ", ".join(f"{number:,} {side}" for side, number in known.items())
    if spending.reasoning_tokens:
        text += f" ({spending.reasoning_tokens:,} of them reasoning)"
    if spending.uncounted and text:
        return f"at least {text}; counts are missing for {count(spending.uncounted, 'reply')}"
    return text or "unknown"


def _fidelity(spending: Spending) -> str:
    text = _counts(spending.fidelity)
    coverage = spending.trace_coverage
    if coverage is None:
        return text
    return f"{text}; traces show about {coverage:.0%} of the billed reasoning"


def _bill(bill: Bill) -> str:
    replies, unknown = count(bill.replies, "reply"), bill.sources.get("unknown", 0)
    if not bill.replies:
        return "nothing"
    if unknown == bill.replies:
        return f"unknown for {replies} (price_in= and price_out= give a price)"
    sources = _counts(bill.sources) if len(bill.sources) > 1 else next(iter(bill.sources))
    return f"{'at least ' if unknown else ''}{dollars(bill.known_usd)} for {replies} ({sources})"


def _counts(counts: Mapping[str, int], form: str = "{} {:,}") -> str:
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return ", ".join(form.format(*pair) for pair in ranked)
