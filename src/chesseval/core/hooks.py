"""The hooks by which providers and suites are added, and the registry that calls them."""

import tomllib
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pluggy

from chesseval.core.errors import UsageError, unknown
from chesseval.core.files import read_text
from chesseval.core.provider import Provider
from chesseval.core.settings import Settings
from chesseval.core.spec import ModelSpec, parse_spec
from chesseval.core.suite import Suite

hookspec = pluggy.HookspecMarker("chesseval")
hookimpl = pluggy.HookimplMarker("chesseval")


class Hooks:
    @hookspec
    def chesseval_providers(self) -> Mapping[str, Callable[[ModelSpec], Provider]]:
        """Return provider classes, by the name that begins a model spec."""
        raise NotImplementedError

    @hookspec
    def chesseval_suites(self) -> Mapping[str, Callable[[Settings], Suite]]:
        """Return suite classes, by the name that the ``chess_suite`` marker takes."""
        raise NotImplementedError


class Registry:
    """Builds providers and suites, each once, from the installed and the registered plugins."""

    def __init__(self, settings: Settings, *folders: Path) -> None:
        self.settings = settings
        self._folders = folders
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
            self._suites[name] = self._factory("suite", name)(self.settings)
        return self._suites[name]

    def provider(self, text: str) -> Provider:
        """Return the provider for a model spec."""
        if text not in self._providers:
            spec = parse_spec(text, self._tables)
            factory = self._factory("provider", spec.provider, *self._tables)
            try:
                self._providers[text] = factory(spec)
            except UsageError as error:
                label = f"{spec.provider}/{spec.model}".rstrip("/")
                raise UsageError(f"model {label!r}: {error}") from None
        return self._providers[text]

    def _factory(self, kind: str, name: str, *also_known: str) -> Any:
        hook = getattr(self._plugins.hook, f"chesseval_{kind}s")
        # The plugin that was registered last answers first, and wins.
        factories = {key: value for found in reversed(hook()) for key, value in found.items()}
        if name not in factories:
            raise unknown(kind, name, [*factories, *also_known])
        return factories[name]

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
