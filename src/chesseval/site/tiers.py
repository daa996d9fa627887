"""A model's trace checks as tables, with a column for each fidelity tier. Tiers never mix."""

from collections.abc import Iterator

from chesseval.analysis.traces import FaultKind, Mistake
from chesseval.analysis.traces.tally import Share
from chesseval.core.reply import Fidelity
from chesseval.core.suite import Section
from chesseval.core.text import count
from chesseval.report.traces import ModelTraces, Taxonomy, Tier
from chesseval.report.traces_text import CAUTION, breaks


def sections(traces: ModelTraces, judge: str | None) -> Iterator[Section]:
    if not (tiers := traces.tiers):
        return
    unchecked = (
        f"Not checked, for want of a reply, reasoning or a position: {traces.unchecked:,} "
        f"of {count(traces.attempts, 'attempt')}."
    )
    rows = _table({tier.fidelity: _figures(tier) for tier in tiers})
    yield Section("Reasoning, checked on the board", rows, [unchecked, CAUTION])
    if missed := {t.fidelity: _mistakes(t.taxonomy) for t in tiers if t.taxonomy.misses}:
        source = f"The judge is a model, {judge}." if judge else "No judge has labelled them."
        notes = [f"A rule labels only what the board can tell. {source}"]
        notes.append("These are the answers that are wrong or illegal by the audited scoring.")
        yield Section("Mistakes in wrong answers", _table(missed), notes)


def _table(columns: dict[Fidelity, dict[str, str]]) -> list[list[str]]:
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = ([name, *(column.get(name, "–") for column in columns.values())] for name in names)
    return [["fidelity", *map(_words, columns)], *rows]


def _figures(tier: Tier) -> dict[str, str]:
    tally = tier.tally
    return {
        "traces": f"{tally.traces:,}",
        "written moves that were checked": f"{tally.moves_checked:,}/{tally.moves_written:,}",
        "illegal lines, of two plies or more": _share(tally.illegal_lines),
        **{name: text or "–" for name, text in breaks(tally).items()},
        **{
            f"traces with {'an' if kind is FaultKind.ILLEGAL_MOVE else 'a'} {_words(kind)}": (
                f"{tally.traces_with[kind]:,}/{tally.traces:,}"
            )
            for kind in FaultKind
        },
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


def _words(name: str) -> str:
    return name.replace("_", " ")
