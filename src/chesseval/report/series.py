"""One model's attempts at one suite, put together from the runs that are alike."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Job, Outcome, Result
from chesseval.core.spec import INCIDENTAL_KEYS
from chesseval.core.text import count
from chesseval.store.records import RunInfo
from chesseval.store.store import Store, StoredAttempt


class SeriesRow(NamedTuple):
    """One result of a series, with the place of its attempt in the store."""

    result: Result
    entry: StoredAttempt


@dataclass
class RunPart:
    """What one run has of one model and suite."""

    store: Store
    run: RunInfo
    model: str
    suite: str
    rows: dict[Job, SeriesRow]
    begun: set[Job]
    """With the attempts that were never graded."""
    scoring: str | None
    """None where the suite has only one."""

    @property
    def planned(self) -> int:
        return self.run.planned.get(self.model, {}).get(self.suite, 0)

    @property
    def variant(self) -> dict[str, Any]:
        return self.run.variants.get(self.suite, {})

    @cached_property
    def settings(self) -> dict[str, str]:
        """All that makes two runs' answers unlike, as a selector spells it."""
        spec = dict(self.run.models.get(self.model, {}))
        spec |= spec.pop("extra", {})
        settings = {key: value for key, value in spec.items() if key not in INCIDENTAL_KEYS}
        if self.model in self.run.tools:  # One spec may have more tools on another machine.
            settings["tools"] = ",".join(self.run.tools[self.model]) or "none"
        settings |= self.variant | {"trials": self.run.trials, "scoring": self.scoring}
        return {key: _spelled(value) for key, value in settings.items() if value is not None}


class Series:
    """One model's attempts at one suite, from all the runs that are alike.

    Each attempt counts once: its latest answer, which a later error does not replace. A plugin's
    export format may rely on ``model``, ``suite``, :attr:`results`, :meth:`attempt`,
    :attr:`runs` and :attr:`complete`.
    """

    def __init__(self, parts: list[RunPart]) -> None:
        self.parts = parts
        """Oldest first."""
        self.latest = parts[-1]
        self.model, self.suite = self.latest.model, self.latest.suite
        rows = [row for part in parts for row in part.rows.values()]
        chosen = {row.result.job: row for row in sorted(rows, key=_is_answered)}
        self.rows = {job: chosen[job] for job in sorted(chosen, key=lambda j: (j.item, j.trial))}
        answers = {(row.result.job, row.entry.calls) for row in filter(_is_answered, rows)}
        self._superseded = len(answers) - sum(map(_is_answered, chosen.values()))

    @property
    def results(self) -> list[Result]:
        return [row.result for row in self.rows.values()]

    def attempt(self, result: Result) -> Attempt:
        """Read from the store the attempt behind one of its results, with all its calls."""
        return self.latest.store.attempt(self.rows[result.job].entry.run, result.job)

    @property
    def runs(self) -> list[str]:
        return [part.run.id for part in self.parts]

    @cached_property
    def not_run(self) -> int:
        """How many attempts were selected, and made by none of the runs."""
        if not self.rows:
            return self.latest.planned
        missing = sum(map(self._lacking, _selections(self.parts)))
        return max(0, min(missing, self._whole - len(self.rows)))

    @property
    def complete(self) -> bool:
        ended = bool(self.latest.planned) or self.latest.run.status == "finished"
        return ended and not self.not_run and all(map(_is_answered, self.rows.values()))

    @property
    def info(self) -> RunInfo:
        """The record that a single run of it all would have."""
        run, runs = self.latest.run, [part.run for part in self.parts]
        planned = {self.model: {self.suite: len(self.rows) + self.not_run}}
        gates = [gate for gate in run.gates if (gate.model, gate.suite) == (self.model, self.suite)]
        info = replace(run, planned=planned if self.latest.planned else {}, gates=gates)
        if len(runs) == 1:
            return info
        sample = run.sample if self._one_sample else None
        return replace(info, started=runs[0].started, seconds=None, sample=sample, gates=[])

    def notes(self) -> Iterator[str]:
        if len(self.parts) == 1:
            return
        if self._superseded:
            earlier = count(self._superseded, "earlier answer")
            yield f"an attempt's latest answer counts, which leaves out {earlier} and their cost"
        for part in self.parts:
            if not part.begun:
                yield f"run {part.run.id} selected {count(part.planned, 'attempt')} and made none"
        if not self._one_sample and len(self.rows) < self._whole:
            yield "the runs drew different samples, so the total is of no one sample"
        urls = {part.run.models.get(self.model, {}).get("base_url") for part in self.parts}
        if len(urls) > 1:
            yield f"the model was reached at {len(urls)} addresses, taken to serve the same one"
        versions = {part.run.version for part in self.parts}
        if len(versions) > 1:
            yield f"graded by chesseval {' and '.join(sorted(versions))}"

    @property
    def _whole(self) -> int:
        return self.latest.run.sizes.get(self.suite, 0) * self.latest.run.trials

    @property
    def _one_sample(self) -> bool:
        return (
            len({part.run.sample and (part.run.sample, part.run.seed) for part in self.parts}) == 1
        )

    def _lacking(self, selection: "_Selected") -> int:
        planned, begun = selection
        made_up = any(
            planned <= part.planned <= len(part.rows) and begun <= part.begun for part in self.parts
        )
        return 0 if made_up else max(0, planned - len(begun & self.rows.keys()))


def pooled(parts: Iterable[RunPart]) -> list[Series]:
    """Group parts, given oldest first, into series. Unlike ones are never in the same."""
    groups: list[list[RunPart]] = []
    for part in parts:
        alike = (group for group in groups if all(_alike(part, other) for other in group))
        group = next(alike, [])
        groups = [*(other for other in groups if other is not group), [*group, part]]
    return [Series(group) for group in groups]


def _alike(one: RunPart, other: RunPart) -> bool:
    return (
        (one.model, one.suite, one.settings) == (other.model, other.suite, other.settings)
        and one.run.sizes.get(one.suite) == other.run.sizes.get(other.suite)
        and all(
            one.rows[job].result.fingerprint == other.rows[job].result.fingerprint
            for job in one.rows.keys() & other.rows.keys()
        )
    )


class _Selected(NamedTuple):
    """How many attempts a run selected, and which of them it began."""

    planned: int
    begun: set[Job]


def _selections(parts: list[RunPart]) -> list[_Selected]:
    """Return the distinct selections of items that these runs made.

    A run records only how many attempts it selected. Two runs that selected as many, and began
    some of the same, are taken for one selection that was resumed.
    """
    selections: list[_Selected] = []
    for part in parts:
        same = [s for s in selections if s.planned == part.planned and s.begun & part.begun]
        joined = _Selected(part.planned, part.begun.union(*(s.begun for s in same)))
        selections = [*(s for s in selections if s not in same), joined]
    return [selection for selection in selections if selection.begun]


def _is_answered(row: SeriesRow) -> bool:
    return row.result.outcome is not Outcome.ERROR


def _spelled(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)
