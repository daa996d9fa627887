"""A summary as plain text. Counts stand before percentages, and nothing unknown reads as zero."""

import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence

from chesseval.core.attempt import OWN_TESTS, Outcome
from chesseval.core.text import count, one_line
from chesseval.report.scores import Score, Tally
from chesseval.report.spending import Bill, Spending
from chesseval.report.summary import Summary
from chesseval.runner.records import RunInfo

MOST_DIFFERENCES = 5


def render(summary: Summary, *, detailed: bool = False) -> Iterator[str]:
    """Yield lines. A heading is a line that is not indented."""
    for spending in summary.spending:
        yield one_line(spending.model)
        for score in summary.scores:
            if score.model == spending.model:
                yield from (f"  {line}" for line in _score(score, summary.run, detailed))
                yield ""
        for label, text in _spending(spending):
            yield f"  {label:<10}{one_line(text)}"
        yield ""


def table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """Align the first column left and the others right. No number is ever cut to fit."""
    rows = [[one_line(cell) for cell in row] for row in rows]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    for name, *cells in rows:
        yield "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]).rstrip()


def dollars(usd: float) -> str:
    if 0 < usd < 0.0001:
        return "under $0.0001"
    return f"${usd:,.4f}" if 0 < usd < 1 else f"${usd:,.2f}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.{int(seconds < 10)}f} s"


def _score(score: Score, run: RunInfo, detailed: bool) -> Iterator[str]:
    total = score.total
    yield _heading(score, run)
    if total.attempts:
        misses = [outcome for outcome in list(Outcome)[1:] if total.outcomes[outcome]]
        other = "paper" if run.scoring == "audited" else "audited"
        scorings = [other] if total.audited is not None else []
        tallies = [*(score.task_types if detailed else score.categories).items(), ("total", total)]
        rows = [_row(name, tally, misses, scorings) for name, tally in tallies]
        yield from table([["", "correct", *misses, *scorings], *rows])
    yield _rate(total, score.not_run)
    yield from _differences(score, run, detailed)
    for section in score.sections:
        yield from ("", one_line(section.title))
        yield from table(section.rows) if section.rows else ()
        for note in section.notes:
            yield from textwrap.wrap(one_line(note, 2000), 76)


def _heading(score: Score, run: RunInfo) -> str:
    if score.suite == OWN_TESTS:
        return "your own tests"
    facts = [f"{score.items:,} of {count(run.sizes[score.suite], 'item')}"]
    facts += [count(run.trials, "trial")] if run.trials > 1 else []
    facts += [f"seed {run.seed}"] if run.sample else []
    facts += [f"{run.scoring} scoring"] if score.total.audited is not None else []
    for name, value in run.variants[score.suite].items():
        name = name.replace("_", " ")
        facts += [name if value is True else f"{name} {value}"] if value else []
    return one_line(f"{score.suite}: {', '.join(facts)}")


def _row(name: str, tally: Tally, misses: list[Outcome], scorings: list[str]) -> list[str]:
    right = {"paper": tally.paper, "audited": tally.audited or 0}
    return [
        name,
        f"{tally.outcomes[Outcome.CORRECT]}/{tally.attempts}",
        *(str(tally.outcomes[miss]) for miss in misses),
        *(f"{right[scoring]}/{tally.attempts}" for scoring in scorings),
    ]


def _rate(total: Tally, not_run: int) -> str:
    correct, errors = total.outcomes[Outcome.CORRECT], total.outcomes[Outcome.ERROR]
    selected = total.attempts + not_run
    if not (errors or not_run):
        return f"{correct}/{selected} correct ({_percent(correct, selected)})"
    gaps = {"in error": errors, "not run": not_run}
    missing = ", ".join(f"{number:,} {gap}" for gap, number in gaps.items() if number)
    answered = selected - errors - not_run
    return f"INCOMPLETE: {correct}/{selected} correct, but only {answered:,} answered ({missing})"


def _percent(part: int, whole: int) -> str:
    """Rounding never makes a score look perfect, or nil."""
    share = 100 * part / whole
    return f"{min(max(share, 0.1), 99.9) if 0 < part < whole else share:.1f}%"


def _differences(score: Score, run: RunInfo, detailed: bool) -> Iterator[str]:
    if not score.differences:
        return
    shown = score.differences if detailed else score.differences[:MOST_DIFFERENCES]
    yield f"the scorings differ on {count(len(score.differences), 'attempt')}:"
    for difference in shown:
        trial = f" trial {difference.trial}" if run.trials > 1 else ""
        verdicts = f"paper {difference.paper}, audited {difference.audited}"
        yield f"  {one_line(difference.item)}{trial}: {verdicts}"
    if rest := len(score.differences) - len(shown):
        yield f"  and {rest:,} more, which `chesseval report --detailed` lists"


def _spending(spending: Spending) -> Iterator[tuple[str, str]]:
    if spending.paid.replies or spending.reused.replies:
        yield "tokens", _tokens(spending)
        yield "fidelity", _fidelity(spending)
    if spending.seconds >= 0.1:
        yield "time", f"{duration(spending.seconds)}, summed over the replies"
    yield "paid now", _bill(spending.paid)
    yield "reused", _bill(spending.reused)
    for payload in spending.reasoning_payloads:
        yield "reasoning", json.dumps(payload)
    if spending.served:
        yield "served by", _counts(spending.served)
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
    for warning, number in spending.warnings.items():
        yield "warning", f"{warning} ({count(number, 'reply')})"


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
    if (coverage := spending.trace_coverage) is None:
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


def _counts(counts: Mapping[str, int]) -> str:
    ranked = sorted(counts.items(), key=lambda pair: (-pair[1], pair[0]))
    return ", ".join(f"{name} {number:,}" for name, number in ranked)
