"""What a run will ask of which models, and the checks that come before its first call."""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from itertools import product
from pathlib import Path, PurePath

import msgspec

from chesseval.core.attempt import Item, Job, Score
from chesseval.core.errors import DataUnavailable, UsageError
from chesseval.core.messages import Feature, Usage, Value, digest
from chesseval.core.prompting import TAG
from chesseval.core.provider import Agent, BatchProvider, Provider
from chesseval.core.registry import Registry, SweptKeys
from chesseval.core.settings import RunSettings
from chesseval.core.spec import INCIDENTAL_KEYS
from chesseval.core.suite import Suite, options_taken
from chesseval.reading.rewording import Examples
from chesseval.runner.money import price_of
from chesseval.store.store import Store


class Listing(Value, frozen=True):
    """A suite's items, as the broker hands them to an examiner."""

    items: tuple[Item, ...] = ()
    unavailable: str = ""
    """How to get the items, if they are not here."""
    uncovered: frozenset[Job] = frozenset()
    """The jobs for which a recording has no reply."""
    takes: frozenset[str] = frozenset()
    """The names of the options that it uses, of those that not every suite does."""


class Plan(Value, frozen=True):
    """The tests that were selected, as an examiner tells the broker of them."""

    jobs: dict[str, list[Job]] = {}
    """By test function."""
    models: list[str] = []
    unasked: list[Job] = []
    """The jobs that were selected too, but are skipped or missing from a recording."""
    tests: dict[str, Job] = {}
    """Each test's job, by node id. Only a gate needs them."""


class Catalogue:
    """A run's models and items. Reading it makes no call, and no file in the results folder."""

    def __init__(self, registry: Registry) -> None:
        self.registry = registry
        self.providers: dict[str, Provider] = {}
        """By name."""
        self.items: dict[str, dict[str, Item]] = {}
        """By suite and id."""
        self.examples: dict[str, Examples] = {}
        """By suite."""
        self._listings: dict[str, Listing] = {}

    @cached_property
    def models(self) -> list[str]:
        """The names of the models that the options give."""
        settings = self.registry.settings
        keys = [key for key, _ in settings.sweep]
        if len(set(keys)) < len(keys):
            raise UsageError("--chess-sweep: give all of a key's values at once, as in KEY=A,B")
        sweeps = list(product(*([(key, v) for v in values] for key, values in settings.sweep)))
        names = (self.add_model(spec, swept) for spec in settings.model for swept in sweeps)
        return list(dict.fromkeys(names))

    @cached_property
    def fingerprints(self) -> dict[str, str]:
        """By name, what stands for each of those models even if it is renamed or moved.

        It is a digest of the keys that shape its answers, and a number that tells like ones apart.
        """
        fingerprints, seen = {}, Counter[str]()
        for name in self.models:
            spec = self.providers[name].spec
            keys = msgspec.to_builtins(spec) | spec.extra | {"model": PurePath(spec.model).name}
            shaping = keys.keys() - INCIDENTAL_KEYS - {"extra"}
            shape = digest({key: keys[key] for key in shaping if not key.startswith(TAG)})
            seen[shape] += 1
            fingerprints[name] = f"{shape[:8]}-{seen[shape]}"
        return fingerprints

    def takes_several_calls(self, model: str, suite: str) -> bool:
        """Whether an attempt may take more than one call, as an agent's or a game does."""
        return isinstance(self.providers[model], Agent) or self.registry.suite(suite).several_calls

    def add_model(self, spec: str, swept: SweptKeys = ()) -> str:
        """Return the name of the model that a spec stands for."""
        provider = self.registry.provider(spec, swept)
        name = provider.spec.name
        if self.providers.setdefault(name, provider).spec != provider.spec:
            raise UsageError(f"two models are called {name!r}: tell them apart with name=")
        return name

    @property
    def listed_suites(self) -> list[str]:
        return list(self._listings)

    @property
    def empty_suites(self) -> list[str]:
        return [suite for suite, listing in self._listings.items() if not listing.items]

    def items_for(self, model: str, suite: str) -> list[Item]:
        return [item for item in self.items[suite].values() if item.is_for(model)]

    def listing(self, suite: str) -> Listing:
        """Return a suite's items, which are read only once."""
        if suite not in self._listings:
            self._listings[suite] = self._list(suite)
        return self._listings[suite]

    def _list(self, suite: str) -> Listing:
        models, source = self.models, self.registry.suite(suite)
        takes = frozenset([*options_taken(source), *source.variant])
        _check_score_types(suite, source)
        try:
            items = tuple(source.items_among([self.providers[model].spec for model in models]))
        except DataUnavailable as error:
            return Listing(unavailable=str(error), takes=takes)
        self.items[suite] = {item.id: item for item in items}
        self.examples[suite] = Examples(items)
        if len(self.items[suite]) < len(items):
            [(repeated, _)] = Counter(item.id for item in items).most_common(1)
            raise UsageError(
                f"suite {suite!r} has two items with the id {repeated!r}: give each its own"
            )
        uncovered = (
            Job(suite, item.id, model, trial)
            for model in models
            for item in items
            for trial in range(1, self.registry.settings.trials + 1)
            if not self.providers[model].covers(item.id, trial)
        )
        return Listing(items, uncovered=frozenset(uncovered), takes=takes)


def _check_score_types(name: str, suite: Suite) -> None:
    """Refuse a declaration that could be stored, but never read back."""
    try:
        msgspec.convert(msgspec.to_builtins(dict(suite.score_types)), dict[str, Score])
    except (ValueError, TypeError) as error:
        raise UsageError(f"suite {name!r} has a bad entry in score_types: {error}") from None


def preflight(catalogue: Catalogue, models: list[str], jobs: list[Job]) -> None:
    """Raise :class:`UsageError` for whatever would stop these jobs, before a call is paid for."""
    settings = catalogue.registry.settings
    for model, name in dict.fromkeys((job.model, job.suite) for job in jobs):
        suite = catalogue.registry.suite(name)
        catalogue.providers[model].require(suite.needs)
        models = [*models, *map(catalogue.add_model, suite.other_models)]
    check_prompting(catalogue, jobs)
    _check_rounds(catalogue, jobs)
    _check_writable(settings.dir)
    stored = _with_replies(settings.dir, models)
    for model in models:
        try:
            for provider in _called_by(catalogue.providers[model], catalogue.registry):
                # Stored replies need no key, so such a model is refused only when it needs a call.
                if settings.no_cache or model not in stored:
                    provider.check()
                _check_spending(provider, settings)
        except UsageError as error:
            raise UsageError(f"{model}: {error}") from None


def check_prompting(catalogue: Catalogue, jobs: list[Job]) -> None:
    """Refuse the prompt keys of a spec that a suite cannot honour."""
    for job in jobs:
        provider, suite = catalogue.providers[job.model], catalogue.registry.suite(job.suite)
        prompting = provider.prompting
        if not prompting.given:
            continue
        if prompting.board == "image":
            provider.require(frozenset({Feature.IMAGES}))
        if refused := [key for key in prompting.given if key not in suite.prompt_keys]:
            takes = ", ".join(sorted(suite.prompt_keys)) or "no such key"
            raise UsageError(
                f"{job.model}: {job.suite} has no use for {refused[0]}=; it takes {takes}"
            )
        if not suite.applies_prompt_keys:
            item = catalogue.items[job.suite][job.item]
            catalogue.examples[job.suite].for_item(item, prompting.shots)


def _check_rounds(catalogue: Catalogue, jobs: list[Job]) -> None:
    """Refuse a round whose earlier ones are not all selected. It would pay for other items."""
    items, selected = catalogue.items, set(jobs)
    in_rounds = [job for job in jobs if items[job.suite][job.item].round]
    in_rounds.sort(key=lambda job: items[job.suite][job.item].round)
    last_jobs = {(job.suite, job.model, job.trial): job for job in in_rounds}
    for last in last_jobs.values():
        for item in items[last.suite].values():
            is_earlier = 0 < item.round < items[last.suite][last.item].round
            if is_earlier and Job(last.suite, item.id, last.model, last.trial) not in selected:
                raise UsageError(
                    f"{last.item} depends on {item.id}, which is not selected: leave out -k, "
                    "--lf and --chess-sample. Stored replies cost nothing"
                )


def _called_by(provider: Provider, registry: Registry) -> Iterator[Provider]:
    """Yield a provider and, if it is an agent, all that it calls at any depth."""
    yield provider
    if isinstance(provider, Agent):
        for inner in (provider.wrapped, *map(registry.provider, provider.other_models)):
            yield from _called_by(inner, registry)


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(
            f"--chess-dir: {nearest} is not a folder that can be written to: name another"
        )


def _with_replies(folder: Path, models: list[str]) -> set[str]:
    """Return those of the models that have a stored reply."""
    if not Store.exists(folder):
        return set()
    with closing(Store(folder)) as store:
        return set(filter(store.has_replies, models))


def _check_spending(provider: Provider, settings: RunSettings) -> None:
    if not provider.paid:
        return
    if settings.budget is not None and price_of(Usage(1, 1), provider).usd is None:
        raise UsageError("its price is unknown, so --chess-budget needs price_in= and price_out=")
    if settings.batch and not isinstance(provider, BatchProvider):
        raise UsageError(
            "it has no batch API, and --chess-batch would pay the full price: "
            "run it without that option"
        )
