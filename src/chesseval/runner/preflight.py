"""Find what would stop a run before its first call is paid for."""

import os
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from chesseval.core.agent import Agent
from chesseval.core.attempt import Job
from chesseval.core.errors import UsageError
from chesseval.core.hooks import Registry
from chesseval.core.provider import BatchProvider, Provider
from chesseval.core.reply import Usage
from chesseval.core.settings import Settings
from chesseval.runner.catalogue import Catalogue
from chesseval.runner.prices import price_of
from chesseval.runner.store import Store


def preflight(catalogue: Catalogue, models: list[str], jobs: list[Job]) -> None:
    settings = catalogue.registry.settings
    for model, name in dict.fromkeys((job.model, job.suite) for job in jobs):
        suite = catalogue.registry.suite(name)
        catalogue.providers[model].require(suite.needs)
        models = [*models, *map(catalogue.add_model, suite.other_models)]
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


def _called_by(provider: Provider, registry: Registry) -> Iterator[Provider]:
    yield provider
    if isinstance(provider, Agent):
        for inner in (provider.wrapped, *map(registry.provider, provider.other_models)):
            yield from _called_by(inner, registry)


def _check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"--chess-dir: {nearest} is not a folder that can be written to")


def _with_replies(folder: Path, models: list[str]) -> set[str]:
    if not Store.exists(folder):
        return set()
    with closing(Store(folder)) as store:
        return set(filter(store.has_replies, models))


def _check_spending(provider: Provider, settings: Settings) -> None:
    if not provider.paid:
        return
    if settings.budget is not None and price_of(Usage(1, 1), provider).usd is None:
        raise UsageError("its price is unknown, so --chess-budget needs price_in= and price_out=")
    if settings.batch and not isinstance(provider, BatchProvider):
        raise UsageError("it has no batch API, and --chess-batch would pay the full price")
