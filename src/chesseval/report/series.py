"""One model's attempts at one suite, put together from the runs that are alike."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from chesseval.core.attempt import CORRECT, OWN_TESTS, Attempt, Job, Outcome, Result, Score
from chesseval.core.errors import unknown
from chesseval.core.leaderboard import ModelResults
from chesseval.core.messages import digest
from chesseval.core.prompting import TEXT_KEYS
from chesseval.core.sampling import Selection
from chesseval.core.spec import INCIDENTAL_KEYS
from chesseval.core.suite import Suite
from chesseval.core.text import count
from chesseval.report.basis import Basis, completed_prefix
from chesseval.report.summary import UNDECLARED, prompt_note
from chesseval.store.records import RunInfo
from chesseval.store.store import Store, StoredAttempt

MOST_COMPARED = 20
"""Attempts of two runs whose requests are read, to see whether the runs asked alike."""


class SeriesRow(NamedTuple):
    """One result of a series, with the place of its attempt in the store."""

    result: Result
    entry: StoredAttempt

    @property
    def version(self) -> str:
        """A text that changes with any edit to its item's prompt, key or accepted answers."""
        *_, accepted = self.entry.question
        return self.result.fingerprint + (accepted or "")


@dataclass
class RunPart:
    """What one run has of one model and suite."""

    store: Store
    run: RunInfo
    model: str
    suite: str
    rows: dict[Job, SeriesRow]
    begun: set[Job]
    """All the attempts that it stored, graded or not."""
    scoring: str | None
    """None where the suite has only one."""
    selection: Selection | None = None
    servers: set[tuple[str, str]] = field(default_factory=set)
    """Each model that its attempts called, with what its server called it."""
    definition: Suite | None = None
    """The suite as the run had set it up, if its code is here."""
    fidelity: str | None = None
    """Set where the results have scores of their reasoning, which hold within one tier."""
    trace_scores: dict[str, Score] = field(default_factory=dict)

    @property
    def planned(self) -> int:
        return self.run.planned.get(self.model, {}).get(self.suite, 0)

    @property
    def variant(self) -> dict[str, Any]:
        tier = {"fidelity": self.fidelity} if self.fidelity else {}
        return self.run.variants.get(self.suite, {}) | tier

    @property
    def conditions(self) -> dict[str, Any]:
        """What results must share to stand side by side: the variant and scoring, where set."""
        conditions = self.variant | {"scoring": self.scoring}
        return {name: value for name, value in conditions.items() if value}

    @property
    def prompt_keys(self) -> list[str]:
        """The prompt keys that the model's spec sets."""
        return list(self.run.prompting.get(self.model, {}))

    @cached_property
    def settings(self) -> dict[str, str]:
        """All that makes two runs' answers unlike, as a selector spells it."""
        settings = self.spec_of(self.model)
        if self.model in self.run.tools:  # One spec may have more tools on another machine.
            settings["tools"] = ",".join(self.run.tools[self.model]) or "none"
        settings = self.variant | settings | {"trials": self.run.trials, "scoring": self.scoring}
        return {key: _spelled(value) for key, value in settings.items() if value is not None}

    @cached_property
    def options(self) -> dict[str, str]:
        """The suite's options that the run was given, but for those among its settings."""
        names = self.definition.takes_options if self.definition else ()
        given = {name: ",".join(texts) for name, texts in self.run.options.items()}
        return {name: given[name] for name in names if name in given.keys() - self.settings.keys()}

    def has_settings_of(self, other: "RunPart") -> bool:
        """Whether both are of one model on one suite, under the same settings."""
        return (self.model, self.suite, self.settings) == (other.model, other.suite, other.settings)

    def spec_of(self, model: str) -> dict[str, Any]:
        """Return the keys of a model's spec that shape its answers."""
        spec = flat_spec(self.run.models.get(model, {}))
        prompting = self.run.prompting.get(model, {})
        # A selector spells a long text by its fingerprint.
        spec |= prompting | {k: digest(prompting[k])[:8] for k in TEXT_KEYS if k in prompting}
        return {key: value for key, value in spec.items() if key not in INCIDENTAL_KEYS}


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
    def score_types(self) -> dict[str, Score]:
        """The scores that its results may have, with being right first."""
        part = self.latest
        declared = (
            part.definition.score_types
            if part.definition
            else part.run.score_types.get(self.suite, {})
        )
        found = sorted({name for result in self.results for name in result.scores} - {CORRECT})
        undeclared = dict.fromkeys(found, UNDECLARED)
        return {CORRECT: Score(is_rate=True), **undeclared, **declared, **part.trace_scores}

    @cached_property
    def basis(self) -> Basis:
        """The results that an estimate may rest on, with any failed calls among them.

        Of a run that was cut short, they are those before the first gap in the order of asking.
        """
        if not self.not_run:
            return Basis.of(self.results, self.selections)
        stops = {part.run.cause for part in self.parts} - {""}
        asked = [
            r for r in self.results if r.outcome is not Outcome.ERROR or r.message not in stops
        ]
        prefix = completed_prefix(asked, self.selections, self.latest.run.trials)
        return Basis.of(prefix, self.selections)

    def model_results(self, results: list[Result] | None = None) -> ModelResults:
        """Return some of its results for its suite to rate: by default those of its basis."""
        part = self.latest
        specs = {name: part.spec_of(name) for name in part.run.models}
        results = self.basis.results if results is None else results
        return ModelResults(self.model, results, part.variant, specs)

    @property
    def options(self) -> dict[str, str]:
        """The options that all its runs were given alike, beyond its settings."""
        given = self.latest.options.items()
        return {k: v for k, v in given if all(part.options.get(k) == v for part in self.parts)}

    @property
    def shares_items(self) -> bool:
        return self.latest.definition is None or self.latest.definition.shares_items

    @property
    def prompt_note(self) -> str | None:
        """The warning that the model's spec changed a paper's prompts, if it did."""
        return prompt_note(self.latest.run, self.model, self.latest.definition)

    @property
    def place(self) -> tuple[str, int]:
        """Sorts series in the order in which the user first named their models."""
        run = self.parts[0].run
        return run.started, [*run.models, self.model].index(self.model)

    @property
    def served(self) -> set[str]:
        """What the model's server called it. More than one name may mean more than one model."""
        return set() if self.model in self.latest.run.tools else _served(self.latest)

    @property
    def selections(self) -> list[Selection]:
        return [part.selection for part in self.parts if part.selection]

    @cached_property
    def not_run(self) -> int:
        """How many attempts were selected, and made by none of the runs."""
        if len(self.selections) == len(self.parts):
            items = {item for each in self.selections for item in each.items}
            return max(0, len(items) * self.latest.run.trials - len(self.rows))
        if not self.rows:
            return self.latest.planned
        missing = sum(map(self._lacking, _plans(self.parts)))
        return max(0, min(missing, self._whole - len(self.rows)))

    @property
    def complete(self) -> bool:
        """Whether every attempt that was selected has been answered."""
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
        largest = max(self.parts, key=lambda part: part.planned).run
        sample, limit = (largest.sample, largest.limit) if self._one_sample else (None, None)
        drawn = replace(info, sample=sample, limit=limit, seed=largest.seed)
        return replace(drawn, started=runs[0].started, seconds=None, gates=[])

    def notes(self) -> Iterator[str]:
        """Yield what a reader must know of how its runs were put together."""
        if len(self.parts) == 1:
            return
        if self._superseded:
            earlier = count(self._superseded, "earlier answer")
            yield f"an attempt's latest answer counts, which leaves out {earlier} and their cost"
        for part in self.parts:
            if not part.begun:
                selected = count(part.planned, "attempt")
                yield f"run {part.run.id} selected {selected}, and the store has none of them"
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
        """How many attempts a run of the whole suite makes."""
        return self.latest.run.sizes.get(self.suite, 0) * self.latest.run.trials

    @property
    def _one_sample(self) -> bool:
        """Whether one run selected all that the others did, or all drew the same sample."""
        draws = {part.run.sample and (part.run.sample, part.run.seed) for part in self.parts}
        items = {job.item for job in self.rows}
        return len(draws) == 1 or any(items <= set(each.items) for each in self.selections)

    def _lacking(self, plan: "_Plan") -> int:
        """Return how many of a plan's attempts are missing. A larger run may have made them."""
        planned, begun = plan
        made_up = any(
            planned <= part.planned <= len(part.rows) and begun <= part.begun for part in self.parts
        )
        return 0 if made_up else max(0, planned - len(begun & self.rows.keys()))


def flat_spec(recorded: dict[str, Any]) -> dict[str, Any]:
    """Return a spec as a run recorded it, with its provider's own keys among the others."""
    spec = dict(recorded)
    spec |= spec.pop("extra", {})
    return spec


def with_score(selected: list[Series], metric: str) -> list[Series]:
    """Return the series that have a score, or raise :class:`UsageError` if none does."""
    if scored := [series for series in selected if metric in series.score_types]:
        return scored
    raise unknown("score", metric, {name for series in selected for name in series.score_types})


def pooled(parts: Iterable[RunPart]) -> list[Series]:
    """Group parts, given oldest first, into series. Unlike ones are never in the same."""
    groups: list[list[RunPart]] = []
    for part in parts:
        alike = (group for group in groups if all(_alike(part, other) for other in group))
        group = next(alike, [])
        groups = [*(other for other in groups if other is not group), [*group, part]]
    return [Series(group) for group in groups]


def _alike(one: RunPart, other: RunPart) -> bool:
    return one.has_settings_of(other) and not unlikeness(one, other)


def unlikeness(one: RunPart, other: RunPart) -> str | None:
    """Return why two runs of one model, under the same settings, still cannot be put together."""
    if not _have_the_same_items(one, other):
        return "the suite's items differ"
    if _differ(_served(one), _served(other)):
        return "the server named another model"
    if _differ(_other_specs(one), _other_specs(other)):
        return "the judge or the opponent has other settings"
    if not _asked_alike(one, other):
        return "the requests differ"
    return None


def _differ(one: set[str], other: set[str]) -> bool:
    """Whether both are known, and unlike. An empty set is unknown."""
    return bool(one and other and one != other)


def _have_the_same_items(one: RunPart, other: RunPart) -> bool:
    size = one.run.sizes.get(one.suite)
    suites = {part.selection.suite for part in (one, other) if part.selection} - {""}
    return (
        size == other.run.sizes.get(other.suite)
        and len(suites) <= 1
        and (size is None or len({job.item for job in (*one.begun, *other.begun)}) <= size)
        and all(
            one.rows[job].version == other.rows[job].version
            for job in one.rows.keys() & other.rows.keys()
        )
    )


def _served(part: RunPart) -> set[str]:
    """Return what servers called the model, or the models behind it if it is an agent."""
    others = part.run.models.keys() - {part.model}
    return {served for called, served in part.servers if served and called not in others}


def _other_specs(part: RunPart) -> set[str]:
    """Return a digest of the spec of each judge or opponent that was called."""
    others = {called for called, _ in part.servers} & part.run.models.keys() - {part.model}
    return {digest(part.spec_of(name)) for name in others}


def _asked_alike(one: RunPart, other: RunPart) -> bool:
    """Whether the runs sent the same requests, which an edit to an agent or a suite would change.

    Two attempts at one item must agree until a reply differs. Runs that share no item must at least
    have put the same words around their items.
    """
    shared = [job for job in one.rows if job in other.rows]
    if not shared:
        return not _differ(_frame(one), _frame(other))
    unequal = (job for job in shared if one.rows[job].entry.calls != other.rows[job].entry.calls)
    for job in islice(unequal, MOST_COMPARED):
        ours, theirs = (part.store.attempt(part.run.id, job).calls for part in (one, other))
        pairs = zip(ours, theirs, strict=False)
        parting = next(([a, b] for a, b in pairs if a.id != b.id), [])
        if len({digest(call.request.system, call.request.messages) for call in parting}) > 1:
            return False
    return True


def _frame(part: RunPart) -> set[str]:
    """Return the words around the item in a run's first requests, if they are always the same."""
    attempts = [part.store.attempt(part.run.id, job) for job in islice(part.rows, 3)]
    frames = {
        attempt.calls[0].request.as_text().replace(attempt.item.prompt, "")
        for attempt in attempts
        if attempt.calls and attempt.item.prompt
    }
    is_known = len(frames) == 1 and len(attempts) > 1 and part.suite != OWN_TESTS
    return frames if is_known and not part.prompt_keys else set()


class _Plan(NamedTuple):
    """How many attempts a run selected, and which of them it began."""

    planned: int
    begun: set[Job]


def _plans(parts: list[RunPart]) -> list[_Plan]:
    """Return the distinct plans of runs that did not all record which items they selected.

    Two runs that selected as many attempts, and began some of the same, are taken for one plan that
    was resumed.
    """
    plans: list[_Plan] = []
    for part in parts:
        same = [plan for plan in plans if plan.planned == part.planned and plan.begun & part.begun]
        joined = _Plan(part.planned, part.begun.union(*(plan.begun for plan in same)))
        plans = [*(plan for plan in plans if plan not in same), joined]
    return [plan for plan in plans if plan.begun]


def _is_answered(row: SeriesRow) -> bool:
    return row.result.outcome is not Outcome.ERROR


def _spelled(value: object) -> str:
    """Return a setting's value as a selector spells it."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return value if isinstance(value, str) else json.dumps(value, sort_keys=True)
