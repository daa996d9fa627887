"""Which attempts an estimate rests on, how much each weighs, and what they stand for."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import Self

from msgspec.structs import replace

from chesseval.core.attempt import Item, Outcome, Result
from chesseval.core.errors import ChessevalError
from chesseval.core.sampling import Selection
from chesseval.core.suite import Suite
from chesseval.stats.intervals import Observation
from chesseval.store.records import RunInfo


@dataclass
class Basis:
    """Some results of one model on one suite, as a sample of that suite."""

    results: list[Result]
    task_types: dict[str, int] = field(default_factory=dict)
    """How many items the whole suite has of each, if that is known."""
    sampled_types: frozenset[str] = frozenset()
    """The task types of which the results are a random sample."""

    @classmethod
    def of(cls, results: list[Result], selections: Sequence[Selection]) -> Self:
        """Return the basis of results that came from these selections.

        They are no random sample if any item was picked by name, and drawn by no selection.
        """
        drawn = {item for each in selections if each.sampled_types for item in each.items}
        is_sample = all(result.item in drawn for result in results)
        sampled = (name for each in selections for name in each.sampled_types if is_sample)
        return cls(results, selections[-1].task_types if selections else {}, frozenset(sampled))

    def on(self, items: Collection[str], others: Iterable["Basis"] = ()) -> "Basis":
        """Return the results on the items that it shares with others.

        They do not stand for a task type of which only failed calls are left, on any side.
        """
        results = [result for result in self.results if result.item in items]
        sides = [self, *others]
        failed = {r.task_type for side in sides for r in side.results if r.outcome is Outcome.ERROR}
        lost = failed - {result.task_type for result in results}
        sampled = frozenset.intersection(*(side.sampled_types for side in sides)) - lost
        return Basis(results, self.task_types, sampled)

    @cached_property
    def weights(self) -> dict[str, float]:
        """For each task type that the results stand for, how many items one of them stands for.

        It is empty if they stand only for themselves.
        """
        seen = Counter(dict.fromkeys(self.sampled_types, 0))
        seen.update({result.item: result.task_type for result in self.results}.values())
        sizes = {name: self.task_types[name] for name in self.sampled_types}
        if seen.keys() != sizes.keys() or dict(seen) == sizes:
            return {}
        weights = {name: sizes[name] / seen[name] for name in sizes if seen[name]}
        # A short sample cannot reach every type. Those that it met once stand for the rest too.
        rare = [name for name in sizes if seen[name] <= 1]
        if len(weights) < len(sizes) and (met := sum(seen[name] for name in rare)):
            weights |= dict.fromkeys(rare, sum(sizes[name] for name in rare) / met)
        return weights

    @cached_property
    def is_weighted(self) -> bool:
        """Whether an estimate may differ from the plain share."""
        return len({round(weight, 6) for weight in self.weights.values()}) > 1

    @property
    def covered_types(self) -> Collection[str]:
        """The task types that an estimate from these results is about."""
        return self.weights.keys() or {result.task_type for result in self.results}

    def weight_of(self, result: Result) -> float:
        return self.weights[result.task_type] if self.is_weighted else 1.0

    def observations(
        self, results: Iterable[Result], value: Callable[[Result], float]
    ) -> list[Observation]:
        """Return a value of each of these results, with its group, weight and stratum."""
        return [
            Observation(r.group, value(r), self.weight_of(r), r.task_type if self.weights else "")
            for r in results
        ]

    @property
    def note(self) -> str | None:
        """What the rates estimate, unless that is plainly the whole suite."""
        items, whole = len({result.item for result in self.results}), sum(self.task_types.values())
        types = self.covered_types
        part = sum(self.task_types.get(name, 0) for name in types)
        if not items or items >= whole:
            return None
        if not self.weights and items < part:
            subject = "One item is" if items == 1 else f"These {items:,} items are"
            return (
                f"{subject} no random sample of the {whole:,}, "
                "so the figures hold only for this part of the suite."
            )
        weighted = "Rates are weighted by task type, and" if self.is_weighted else "Rates"
        if part < whole:
            return (
                f"{weighted} estimate only a part of the suite: {len(types)} of its "
                f"{len(self.task_types)} task types, with {part:,} of its {whole:,} items."
            )
        return f"{weighted} estimate the whole suite." if self.is_weighted else None


def completed_prefix(
    results: list[Result], selections: Sequence[Selection], trials: int
) -> list[Result]:
    """Return the results of each selection, in its order, up to the first item that lacks one.

    Those that came later were the quick replies, which are not like the slow ones.
    """
    attempts = Counter(result.item for result in results)
    kept = {
        item
        for selection in selections
        for item in takewhile(lambda item: attempts[item] >= trials, selection.items)
    }
    return [result for result in results if result.item in kept]


def answered(results: Iterable[Result]) -> list[Result]:
    """Return the results without those of failed calls."""
    return [result for result in results if result.outcome is not Outcome.ERROR]


def regrouped(results: list[Result], suite: Suite | None) -> list[Result]:
    """Return the results in the groups that their suite takes for one observation."""
    if suite is None or type(suite).group_of is Suite.group_of:
        return results
    return [replace(result, group=suite.group_of(result)) for result in results]


def implied_selection(run: RunInfo, results: list[Result], suite: Suite | None) -> Selection | None:
    """Return the selection of a run in format 1, which recorded none, if it ran a sample whole."""
    ids = {result.item for result in results}
    if not (results and suite):
        return None
    size = run.sizes.get(results[0].suite, 0)
    planned = run.planned.get(results[0].model, {}).get(results[0].suite)
    if len(ids) < size and len(results) == planned:
        with suppress(ChessevalError):
            items = _items_of(suite)
            if len(items) == size and ids <= {item.id for item in items}:
                return replace(Selection.of(items, ids, run.seed), suite="")
    return None


@lru_cache(maxsize=1)
def _items_of(suite: Suite) -> list[Item]:
    return list(suite.items())
