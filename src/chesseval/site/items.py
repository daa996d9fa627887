"""Gather every model's attempts at an item into its file. One item is in memory at a time."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import msgspec
from msgspec import Raw, Struct
from msgspec.structs import replace

from chesseval.report.series import SeriesRow
from chesseval.site.attempts import Spooled
from chesseval.site.earlier import EarlierSite
from chesseval.site.folder import SiteDraft, file_name
from chesseval.site.models import ModelPage
from chesseval.traces.report import verdict_of


class _ItemFile(Struct):
    """What is taken over from an item's file in an earlier site."""

    questions: dict[str, Raw] = {}
    attempts: list[Raw] = []


class _AttemptHead(Struct):
    """The fields of a written attempt that say whose it is, and how it was asked."""

    label: str
    question: str


class _Findings(Struct):
    """The field of a written question that lists the faults in its key."""

    findings: list[Raw] = []


class ItemWriter:
    """Writes the items of one suite."""

    def __init__(self, models: list[ModelPage], draft: SiteDraft, earlier: EarlierSite) -> None:
        self._models, self._draft, self._earlier = models, draft, earlier
        self._entries = defaultdict[str, list[tuple[ModelPage, SeriesRow]]](list)
        for model in models:
            for item, row in model.pages:
                self._entries[item].append((model, row))
        self.flagged: set[str] = set()
        """The questions whose keys have findings."""

    def write(self) -> Iterator[tuple[str, str]]:
        """Yield each item's id and the name of its file, once that is written."""
        with ExitStack() as stack:
            spools = {m: stack.enter_context(m.spool.open("rb")) for m in self._models if m.is_new}
            for item, entries in sorted(self._entries.items()):
                name = file_name("items", (self._models[0].series.suite, item))
                is_known = any(model not in spools for model, _ in entries)
                old = self._earlier.read(name, _ItemFile) if is_known else _ItemFile()
                kept = _by_label(old.attempts)
                attempts = []
                for model, _ in entries:
                    if model in spools:
                        attempts.append(msgspec.json.decode(next(spools[model]), type=Spooled))
                    else:
                        attempts.append(kept[model.label].pop(0))
                self._draft.write(name, self._page(item, attempts, old.questions))
                yield item, name

    def _page(self, item: str, attempts: list[Spooled], known: dict[str, Raw]) -> dict[str, Any]:
        entries, questions = self._entries[item], dict[str, Raw]()
        for (model, row), spooled in zip(entries, attempts, strict=True):
            if (key := spooled.question) not in questions:
                questions[key] = known.get(key) or _question(model, row)
                if msgspec.json.decode(questions[key], type=_Findings).findings:
                    self.flagged.add(key)
        model, (first, _) = entries[0]
        return {
            "suite": first.suite,
            "id": item,
            "tags": list(dict.fromkeys([first.category, first.task_type.replace("_", " ")])),
            "lists_moves": model.presenter.lists_moves,
            "questions": questions,
            "attempts": [spooled.attempt for spooled in attempts],
        }


def _by_label(attempts: list[Raw]) -> dict[str, list[Spooled]]:
    found = defaultdict(list)
    for attempt in attempts:
        head = msgspec.json.decode(attempt, type=_AttemptHead)
        found[head.label].append(Spooled(head.question, attempt))
    return found


def _question(model: ModelPage, row: SeriesRow) -> Raw:
    attempt = replace(model.series.attempt(row.result), verdict=verdict_of(row.result))
    return Raw(msgspec.json.encode(model.presenter.item_view(attempt)))
