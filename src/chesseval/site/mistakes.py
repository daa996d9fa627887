"""Count a model's mistakes by kind, and keep an example of each for the page that lists them."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from chesseval.core.messages import Fidelity
from chesseval.site.folder import LongList, SiteDraft
from chesseval.site.pages import AttemptView, Span, joined_text
from chesseval.traces.check.findings import AttemptCheck

TAKEN_BACK = "taken_back"
"""Stands in the place of a kind, for the false statements that a trace corrects."""
CONTEXT = 110
"""Characters on each side of a mistake in its example."""


class MistakeIndex:
    """One model's mistakes on one suite. Each counts once, and fidelity tiers never mix."""

    def __init__(self, draft: SiteDraft, key: object) -> None:
        self._draft, self._key = draft, key
        self._counts: dict[Fidelity, Counter[str]] = defaultdict(Counter)
        self._examples: dict[str, LongList] = {}

    def add(self, item: str, trial: int, view: AttemptView, checks: list[AttemptCheck]) -> None:
        for check in checks:
            trace, counts = check.trace, self._counts[check.fidelity]
            counts.update(traces=1, claims=trace.claims, mistakes=trace.mistakes)
            first_kinds = {fault.claim: fault.kind.value for fault in reversed(trace.faults)}
            counts.update(first_kinds.values())
            counts[TAKEN_BACK] += len({fault.claim for fault in trace.corrections})
        for index, excerpt in _excerpts(view):
            fault = view.faults[index]
            kind = TAKEN_BACK if fault.taken_back else fault.kind
            if kind not in self._examples:
                self._examples[kind] = LongList(self._draft, "mistakes", (self._key, kind))
            place = {"id": item, "trial": trial, "fault": index, "excerpt": excerpt}
            about = {"kind": fault.kind, "message": fault.message, "fidelity": fault.fidelity}
            self._examples[kind].append(place | about)

    def close(self) -> dict[str, Any]:
        """Return the counts of each tier, and where the examples of each kind are."""
        counts = self._counts
        return {
            "tiers": {tier.value: dict(counts[tier]) for tier in Fidelity if tier in counts},
            "examples": {str(kind): each.close() for kind, each in self._examples.items()},
        }


def _excerpts(view: AttemptView) -> Iterator[tuple[int, list[str]]]:
    """Yield each mistake's index, with the text before it, its own words and the text after it."""
    firsts = {index for index, fault in enumerate(view.faults) if fault.repeats is None}
    for text in view.texts:
        places: dict[int, tuple[int, int]] = {}
        offset = 0
        for part in text.parts:
            end = offset + len(joined_text([part]))
            if isinstance(part, Span) and part.fault is not None:
                start, _ = places.get(part.fault, (offset, end))  # A fault may span several parts.
                places[part.fault] = start, end
            offset = end
        whole = joined_text(text.parts)
        for index, (start, end) in places.items():
            if index in firsts:
                before, after = whole[max(start - CONTEXT, 0) : start], whole[end : end + CONTEXT]
                yield index, [before, whole[start:end], after]
