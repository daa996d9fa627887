"""Word a report on traces, for the terminal and for the site. Fidelity tiers never mix."""

from collections.abc import Iterator, Mapping

from chesseval.core.messages import Fidelity
from chesseval.core.suite import Section
from chesseval.core.text import count, one_line
from chesseval.report.text import aligned, cost_lines, wrapped
from chesseval.stats.intervals import MIN_GROUPS
from chesseval.traces.check.findings import FaultKind, Mistake
from chesseval.traces.check.text import MAX_TRACE
from chesseval.traces.judge import JudgeRun
from chesseval.traces.labels import Agreement
from chesseval.traces.report import ExpertAgreement, ModelTraces, Taxonomy, Tier, TracesReport
from chesseval.traces.tally import Share, TraceTally

MOST_FLAGGED = 10
CAUTION = (
    "The checks keep silent when in doubt, and miss more than half of all mistakes. Compare "
    "models only within one fidelity tier. Brackets hold 95% intervals."
)


def render(report: TracesReport) -> Iterator[str]:
    """Yield the lines of the report for the terminal."""
    for model in report.models:
        yield from _model(model)
    if judge := report.judge_run.spending.model if report.judge_run else report.judge:
        yield one_line(f"judge: {judge}")
        yield from _indented(_judge_run(report.judge_run))
    if report.expert:
        yield "agreement with your labels, all models and tiers together"
        yield from _indented(_expert(report.expert))
    if any(model.tiers for model in report.models):
        yield from wrapped(CAUTION)


def _breaks(tally: TraceTally) -> dict[str, str]:
    """Say where the illegal lines break, and why."""
    plies = (f"{ply}: {share}" for ply, share in tally.breaks_by_ply.items() if share.count)
    causes = (f"{_words(cause)} {number:,}" for cause, number in tally.breaks_by_cause.items())
    return {"broken at ply": ", ".join(plies), "because": ", ".join(causes)}


def _indented(lines: Iterator[str]) -> Iterator[str]:
    yield from (f"  {line}".rstrip() for line in lines)
    yield ""


def _model(model: ModelTraces) -> Iterator[str]:
    yield one_line(f"{model.model} on {model.suite}: {count(model.attempts, 'attempt')}")
    if model.unchecked:
        yield f"  {model.unchecked:,} not checked: no reply, no reasoning or no position"
    for tier in model.tiers:
        yield f"  fidelity {tier.fidelity}: {count(tier.tally.traces, 'trace')}"
        yield from (f"    {line}" for line in _tier(tier))
    if not model.tiers:
        yield ""


def _tier(tier: Tier) -> Iterator[str]:
    yield from (f"{label:<25}{text}" for label, text in _figures(tier.tally))
    resting = tier.resting_on_illegal_lines
    if resting.of:
        yield f"right answers that rest on an illegal line: {resting}"
    for flag in tier.flagged[:MOST_FLAGGED]:
        trial = f" trial {flag.trial}" if flag.trial > 1 else ""
        yield f"  {one_line(f'{flag.item}{trial}: {flag.reason}')}"
    if rest := tier.flagged[MOST_FLAGGED:]:
        yield f"  and {len(rest):,} more, which --json lists"
    if tier.taxonomy.misses:
        yield from _taxonomy(tier.taxonomy)


def _figures(tally: TraceTally) -> Iterator[tuple[str, str]]:
    yield "false claims", _share(tally.false_claims)
    for kind in filter(tally.faults.get, FaultKind):
        traces = f"{tally.traces_with[kind]:,}/{tally.traces:,} traces"
        yield f"  {kind.label}", f"{tally.faults[kind]:,} found, in {traces}"
    yield "self-corrections", f"{tally.corrections:,} more, which the traces take back"
    if tally.illegal_lines.of:
        yield "illegal lines", str(tally.illegal_lines)
        yield "traces with one", f"{tally.traces_with_illegal_lines} that calculate a line"
    else:
        yield "illegal lines", "unknown: no line of two moves or more could be placed"
    if tally.illegal_lines.count:
        yield from _breaks(tally).items()
    yield "moves checked", f"{tally.moves_checked:,}/{tally.moves_written:,} written"
    guessed = f"{tally.moves_guessed:,} of them legal somewhere likely"
    yield "not placed", f"{tally.moves_unclear:,} ({guessed})"
    yield "set aside", f"{tally.moves_set_aside:,} (threats, plans, history, rejected moves)"
    if tally.traces_cut_short:
        cut = count(tally.traces_cut_short, "trace")
        yield "checked in part", f"{cut} of more than {MAX_TRACE:,} characters"


def _taxonomy(taxonomy: Taxonomy) -> Iterator[str]:
    def column(counts: Mapping[Mistake, int], of: int) -> list[str]:
        return [f"{counts[mistake]}/{of}" if mistake in counts else "-" for mistake in Mistake]

    columns = [["mistakes in wrong answers", *map(_words, Mistake)]]
    columns += [["by rule", *column(taxonomy.by_rule, taxonomy.misses)]]
    if taxonomy.judged:
        columns += [["by judge", *column(taxonomy.by_judge, taxonomy.judged)]]
    yield from aligned(list(zip(*columns, strict=True)))
    yield "these are the answers that are wrong or illegal by the audited scoring"
    yield f"no class found in {taxonomy.unexplained}/{taxonomy.misses}"
    if unjudged := taxonomy.misses - taxonomy.judged:
        yield f"no judge has labelled {unjudged}/{taxonomy.misses} (see --judge)"
    if taxonomy.misquoted:
        yield f"{count(taxonomy.misquoted, 'label')} of the judge's dropped: the quote is not there"


def _judge_run(run: JudgeRun | None) -> Iterator[str]:
    if run is None:
        yield "its labels were read from the store, without a call"
        return
    yield from (f"{label:<10}{one_line(text)}" for label, text in cost_lines(run.spending))
    if run.unreadable:
        yield f"{run.unreadable}/{run.asked} of its replies gave no readable labels"
    if run.errors:
        yield f"{len(run.errors)}/{run.asked} calls failed: {one_line(run.errors[0])}"
    if run.stopped:
        yield one_line(f"stopped: {run.stopped}")
        yield "The replies so far are stored: the same command carries on."


def _expert(expert: ExpertAgreement) -> Iterator[str]:
    yield f"{expert.compared}/{expert.labelled} labelled attempts are wrong answers with a trace"
    if expert.classes:
        header = ["", "both", "only ours", "only yours", "neither", "kappa"]
        yield from aligned([header, *map(_agreement, expert.classes)])
    if expert.compared and len(expert.classes) < len(Mistake):
        yield "The other classes need --judge."
    if any(_size(row) < MIN_GROUPS for row in expert.classes):
        yield f"A kappa from fewer than {MIN_GROUPS} attempts says little."


def _agreement(row: Agreement) -> list[str]:
    counts = map(str, (row.both, row.only_ours, row.only_theirs, row.neither))
    return [_words(row.mistake), *counts, "undefined" if row.kappa is None else f"{row.kappa:.2f}"]


def _size(row: Agreement) -> int:
    return row.both + row.only_ours + row.only_theirs + row.neither


def _words(name: str) -> str:
    return name.replace("_", " ")


def trace_sections(traces: ModelTraces, judge: str | None) -> Iterator[Section]:
    """Yield the site's sections on one model's traces, with a column for each fidelity tier."""
    tiers = traces.tiers
    if not tiers:
        return
    unchecked = (
        f"Not checked, for want of a reply, reasoning or a position: {traces.unchecked:,} "
        f"of {count(traces.attempts, 'attempt')}."
    )
    rows = _table({tier.fidelity: _tier_column(tier) for tier in tiers})
    yield Section("Reasoning, checked on the board", rows, [unchecked, CAUTION])
    missed = {tier.fidelity: _mistakes(tier.taxonomy) for tier in tiers if tier.taxonomy.misses}
    if missed:
        source = f"The judge is a model, {judge}." if judge else "No judge has labelled them."
        notes = [f"A rule labels only what the board can tell. {source}"]
        notes.append("These are the answers that are wrong or illegal by the audited scoring.")
        yield Section("Mistakes in wrong answers", _table(missed), notes)


def _table(columns: dict[Fidelity, dict[str, str]]) -> list[list[str]]:
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = ([name, *(column.get(name, "–") for column in columns.values())] for name in names)
    return [["fidelity", *map(_words, columns)], *rows]


def _tier_column(tier: Tier) -> dict[str, str]:
    tally = tier.tally
    return {
        "traces": f"{tally.traces:,}",
        "written moves that were checked": f"{tally.moves_checked:,}/{tally.moves_written:,}",
        "illegal lines, of two plies or more": _share(tally.illegal_lines),
        **{name: text or "–" for name, text in _breaks(tally).items()},
        "false claims, of those checked": _share(tally.false_claims),
        **{
            f"{kind.label}, in traces": f"{tally.traces_with[kind]:,}/{tally.traces:,}"
            for kind in FaultKind
        },
        "self-corrections": f"{tally.corrections:,}",
        "right moves that rest on an illegal line": _share(tier.resting_on_illegal_lines),
    }


def _mistakes(taxonomy: Taxonomy) -> dict[str, str]:
    sources = {
        "rule": (taxonomy.by_rule, taxonomy.misses),
        "judge": (taxonomy.by_judge, taxonomy.judged),
    }
    return {
        f"{_words(mistake)}, by {source}": f"{found[mistake]:,}/{of:,}"
        for mistake in Mistake
        for source, (found, of) in sources.items()
        if mistake in found
    } | {"no class found": f"{taxonomy.unexplained:,}/{taxonomy.misses:,}"}


def _share(share: Share) -> str:
    return str(share) if share.of else "none to check"
