"""A run's models and items. Reading it makes no call, and no file in the results folder."""

from collections import Counter
from functools import cached_property

from chesseval.core.attempt import Item, Job
from chesseval.core.errors import DataUnavailable, UsageError
from chesseval.core.hooks import Registry
from chesseval.core.provider import Provider
from chesseval.core.request import Value


class Listing(Value, frozen=True):
    items: tuple[Item, ...] = ()
    unavailable: str = ""
    """How to get the items, if they are not here."""
    uncovered: frozenset[Job] = frozenset()
    """The jobs for which a recording has no reply."""
    takes: frozenset[str] = frozenset()
    """Which of the options "tasks" and "judge" it uses."""


class Catalogue:
    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.providers: dict[str, Provider] = {}
        """By name."""
        self.items: dict[str, dict[str, Item]] = {}
        """By suite and id."""
        self._listings: dict[str, Listing] = {}

    @cached_property
    def models(self) -> list[str]:
        """The names of the models that the options give."""
        return list(dict.fromkeys(map(self.add_model, self.registry.settings.model)))

    def add_model(self, spec: str) -> str:
        """Return the name of the model that a spec stands for."""
        provider = self.registry.provider(spec)
        name = provider.spec.name
        if self.providers.setdefault(name, provider).spec != provider.spec:
            raise UsageError(f"two models are called {name!r}: tell them apart with name=")
        return name

    @property
    def empty_suites(self) -> list[str]:
        return [suite for suite, listing in self._listings.items() if not listing.items]

    def listing(self, suite: str) -> Listing:
        if suite not in self._listings:
            self._listings[suite] = self._list(suite)
        return self._listings[suite]

    def _list(self, suite: str) -> Listing:
        models, source = self.models, self.registry.suite(suite)
        takes = frozenset(["tasks"] * source.takes_tasks + ["judge"] * source.takes_judge)
        try:
            items = tuple(source.items())
        except DataUnavailable as error:
            return Listing(unavailable=str(error), takes=takes)
        self.items[suite] = {item.id: item for item in items}
        if len(self.items[suite]) < len(items):
            [(repeated, _)] = Counter(item.id for item in items).most_common(1)
            raise UsageError(f"suite {suite!r} has two items with the id {repeated!r}")
        uncovered = (
            Job(suite, item.id, model, trial)
            for model in models
            for item in items
            for trial in range(1, self.registry.settings.trials + 1)
            if not self.providers[model].covers(item.id, trial)
        )
        return Listing(items, uncovered=frozenset(uncovered), takes=takes)
