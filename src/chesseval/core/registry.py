"""The providers and suites of one run, each built once from what the plugins add."""

import tomllib
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from chesseval.core.errors import UsageError, unknown
from chesseval.core.files import read_text
from chesseval.core.messages import digest
from chesseval.core.plugins import Plugins
from chesseval.core.prompting import GENERAL_KEYS, is_general
from chesseval.core.provider import Agent, Provider
from chesseval.core.settings import RUN_OPTIONS, RunSettings
from chesseval.core.spec import KEYS, ModelSpec, parse_spec
from chesseval.core.suite import Suite

MOST_AGENTS = 8
"""The most agents that may wrap one model."""

SweptKeys = tuple[tuple[str, str], ...]
"""The keys and values that a sweep adds to a spec."""


class Registry:
    """Builds providers and suites by name. ``folders`` may hold tables of models."""

    def __init__(
        self, settings: RunSettings, *folders: Path, plugins: Plugins | None = None
    ) -> None:
        self.settings = settings
        self.plugins = plugins or Plugins()
        self.written: dict[str, list[str]] = {}
        """The suites' options as the user wrote them, which a run records."""
        self.command: list[str] = []
        """The arguments of the pytest run, which it records too."""
        self._folders = folders
        self._named: dict[tuple[str, SweptKeys], Provider] = {}
        self._providers: dict[str, Provider] = {}
        self._suites: dict[str, Suite] = {}

    def suite(self, name: str) -> Suite:
        """Return the suite of this name, set up with the run's settings."""
        if name not in self._suites:
            suite_type = self.plugins.find("suite", name)
            declared = self.plugins.options | RUN_OPTIONS
            for option in getattr(suite_type, "takes_options", ()):
                if option not in declared:
                    error = f"suite {name!r} takes an {unknown('option', option, declared)}"
                    raise UsageError("\n".join([error, *self.plugins.warnings]))
            # A conftest that was loaded after the settings were read may have added options.
            self._suites[name] = suite_type(self.plugins.settings_type()(**vars(self.settings)))
        return self._suites[name]

    def provider(self, text: str, swept: SweptKeys = ()) -> Provider:
        """Return the provider for a model spec, with the keys that a sweep gives it."""
        if (text, swept) not in self._named:
            spec = _named_for(self._parse(text, dict(swept)), swept)
            try:
                self._named[text, swept] = self._provider(spec, ())
            except UsageError as error:
                if spec.provider not in self.plugins.table("provider"):
                    raise
                label = f"{spec.provider}/{spec.model}".rstrip("/")
                raise UsageError(f"model {label!r}: {error}") from None
        return self._named[text, swept]

    def close(self) -> None:
        for suite in self._suites.values():
            suite.close()

    def _provider(self, spec: ModelSpec, around: tuple[Agent, ...]) -> Provider:
        """Return a spec's provider, inside the agents ``around`` it.

        Like specs share a provider, and so a rate limit and a local model's weights.
        """
        key = digest(spec)
        if key not in self._providers:
            factory = self.plugins.find("provider", spec.provider, *self._tables)
            if around and not issubclass(factory, Agent):
                known = KEYS.union(GENERAL_KEYS, factory.keys, *(agent.keys for agent in around))
                if strays := sorted(filterfalse(is_general, spec.extra.keys() - known)):
                    raise unknown("key", strays[0], known)
            provider = factory(spec)
            if isinstance(provider, Agent):
                provider.wrap(self._wrapped(provider, around))
            self._providers[key] = provider
        return self._providers[key]

    def _wrapped(self, agent: Agent, around: tuple[Agent, ...]) -> Provider:
        if len(around) == MOST_AGENTS:
            raise UsageError(f"more than {MOST_AGENTS} agents wrap one another: use fewer")
        spec = self._parse(agent.spec.model or agent.default_model, agent.handed_on)
        return self._provider(spec, (*around, agent))

    def _parse(self, text: str, more: dict[str, Any] | None = None) -> ModelSpec:
        return parse_spec(text, self._tables, more, short_name=self.plugins.short_name)

    @cached_property
    def _tables(self) -> dict[str, Any]:
        paths = (folder / "pyproject.toml" for folder in self._folders)
        return {name: table for path in paths for name, table in _model_tables(path).items()}


def _named_for(spec: ModelSpec, swept: SweptKeys) -> ModelSpec:
    """Add to a spec's name each of a sweep's settings that it does not show yet."""
    settings = sorted(f"{key}={value}" for key, value in swept)
    unnamed = [setting for setting in settings if f",{setting}," not in f"{spec.name},"]
    return replace(spec, name=",".join([spec.name, *unnamed]))


def _model_tables(path: Path) -> dict[str, Any]:
    """Return ``[tool.chesseval.models]`` of a pyproject.toml, if there is one."""
    if not path.is_file():
        return {}
    try:
        tool = tomllib.loads(read_text(path)).get("tool", {})
        return dict(tool.get("chesseval", {}).get("models", {}))
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{path}: cannot read [tool.chesseval.models]: {error}") from None
