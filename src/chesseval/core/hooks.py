"""The hooks by which plugins add to chesseval, and the registry that calls them."""

import tomllib
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import pluggy

from chesseval.core.errors import UsageError, unknown
from chesseval.core.files import read_text
from chesseval.core.messages import digest
from chesseval.core.provider import Agent, Provider
from chesseval.core.settings import Settings
from chesseval.core.spec import KEYS, ModelSpec, parse_spec
from chesseval.core.suite import Suite

MOST_AGENTS = 8
"""Around one model."""

hookspec = pluggy.HookspecMarker("chesseval")
hookimpl = pluggy.HookimplMarker("chesseval")


class Hooks:
    """Each returns a table. A value may be ``"module:name"``, which is imported only on use."""

    @hookspec
    def chesseval_providers(self) -> Mapping[str, type[Provider] | str]:
        """Return provider and agent classes, by the name that begins a model spec."""
        raise NotImplementedError

    @hookspec
    def chesseval_suites(self) -> Mapping[str, type[Suite] | str]:
        """Return suite classes, by the name that the ``chess_suite`` marker takes."""
        raise NotImplementedError

    @hookspec
    def chesseval_commands(self) -> Mapping[str, Any]:
        """Return modules, each with a docstring, ``configure(parser)`` and ``main(args)``."""
        raise NotImplementedError


class Registry:
    """Builds providers and suites, each once, from the installed and the registered plugins."""

    def __init__(self, settings: Settings, *folders: Path) -> None:
        self.settings = settings
        self._folders = folders
        self._named: dict[str, Provider] = {}
        self._providers: dict[str, Provider] = {}
        self._suites: dict[str, Suite] = {}
        self._plugins = pluggy.PluginManager("chesseval")
        self._plugins.add_hookspecs(Hooks)
        self._plugins.load_setuptools_entrypoints("chesseval")

    def register(self, plugin: object) -> None:
        if not self._plugins.is_registered(plugin):
            self._plugins.register(plugin, name=str(id(plugin)))  # Conftests share a name.

    def suite(self, name: str) -> Suite:
        if name not in self._suites:
            self._suites[name] = self._find("suite", name)(self.settings)
        return self._suites[name]

    def provider(self, text: str) -> Provider:
        """Return the provider for a model spec."""
        if text not in self._named:
            spec = parse_spec(text, self._tables)
            try:
                self._named[text] = self._provider(spec, ())
            except UsageError as error:
                if spec.provider not in self._table("provider"):
                    raise
                label = f"{spec.provider}/{spec.model}".rstrip("/")
                raise UsageError(f"model {label!r}: {error}") from None
        return self._named[text]

    def commands(self) -> dict[str, Any]:
        return {name: self._find("command", name) for name in self._table("command")}

    def close(self) -> None:
        for suite in self._suites.values():
            suite.close()

    def _provider(self, spec: ModelSpec, around: tuple[Agent, ...]) -> Provider:
        """Like specs share a provider, and so a rate limit and a local model's weights."""
        if (key := digest(spec)) not in self._providers:
            factory = self._find("provider", spec.provider, *self._tables)
            if around and not issubclass(factory, Agent):
                known = KEYS.union(factory.keys, *(agent.keys for agent in around))
                if strays := sorted(spec.extra.keys() - known):
                    raise unknown("key", strays[0], known)
            provider = factory(spec)
            if isinstance(provider, Agent):
                provider.wrap(self._wrapped(provider, around))
            self._providers[key] = provider
        return self._providers[key]

    def _wrapped(self, agent: Agent, around: tuple[Agent, ...]) -> Provider:
        if len(around) == MOST_AGENTS:
            raise UsageError(f"more than {MOST_AGENTS} agents wrap one another")
        spec = parse_spec(agent.spec.model or agent.default_model, self._tables, agent.handed_on)
        return self._provider(spec, (*around, agent))

    def _table(self, kind: str) -> dict[str, Any]:
        hook = getattr(self._plugins.hook, f"chesseval_{kind}s")
        # The plugin that was registered last answers first, and wins.
        return {key: value for found in reversed(hook()) for key, value in found.items()}

    def _find(self, kind: str, name: str, *also_known: str) -> Any:
        if name not in (table := self._table(kind)):
            raise unknown(kind, name, [*table, *also_known])
        return resolve_name(table[name]) if isinstance(table[name], str) else table[name]

    @cached_property
    def _tables(self) -> dict[str, Any]:
        paths = (folder / "pyproject.toml" for folder in self._folders)
        return {name: table for path in paths for name, table in _model_tables(path).items()}


def _model_tables(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        tool = tomllib.loads(read_text(path)).get("tool", {})
        return dict(tool.get("chesseval", {}).get("models", {}))
    except (ValueError, TypeError, AttributeError) as error:
        raise UsageError(f"{path}: cannot read [tool.chesseval.models]: {error}") from None
