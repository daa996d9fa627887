"""Record what a run has found as a model's baseline."""

from chesseval.core.text import count
from chesseval.gate.baseline import BaselineEntry, entry_name
from chesseval.gate.evidence import Evidence
from chesseval.gate.standard import Standard
from chesseval.store.records import GateVerdict


def record(standard: Standard, evidence: Evidence, *, new_only: bool) -> GateVerdict:
    """Merge the answers into the baseline, unless it would then be of two models.

    The entries whose items the suite no longer has are removed, and no others.
    """
    passed, headline = _record(standard, evidence, new_only)
    notes = list(evidence.cache_note())
    return GateVerdict(standard.model, standard.suite, passed, headline, notes=notes)


def _record(standard: Standard, evidence: Evidence, new_only: bool) -> tuple[bool, str]:
    baseline, answered, weights = standard.baseline, evidence.answered, evidence.weights
    entries = {
        entry_name(job): BaselineEntry.of(result, standard.items[job.item], standard.setup)
        for job, result in answered.items()
        if not (new_only and entry_name(job) in baseline.entries)
    }
    removed = standard.gone if entries and not new_only else []
    kept = baseline.entries.keys() - entries.keys() - set(removed)
    if evidence.mixture:
        return False, f"nothing was recorded: {evidence.mixture}"
    if entries and kept and baseline.weights not in (None, weights):
        return False, (
            f"nothing was recorded: this run is of {weights}, and would leave "
            f"{count(len(kept), 'outcome')} of {baseline.weights}; "
            f"update them all, or delete {baseline.shown}"
        )
    if entries:
        baseline.record(entries, standard.setup, weights, removed)
    headline = f"recorded {count(len(entries), 'outcome')} in {baseline.shown}"
    if removed:
        headline += f", and removed {len(removed):,} whose items are gone"
    if missing := len(evidence.jobs) - len(answered):
        return False, f"{headline}; {missing:,} not answered, and left as they were"
    return True, headline
