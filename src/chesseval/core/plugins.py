"""The hooks by which plugins add to chesseval, and the plugins that implement them.

Every pytest run of the environment imports this module, so it imports nothing heavy.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

import pluggy

from chesseval.core.errors import UsageError, unknown
from chesseval.core.settings import RUN_OPTIONS, Option, flag_of

if TYPE_CHECKING:
    from chesseval.core.datasets import DataSet
    from chesseval.core.provider import Provider
    from chesseval.core.suite import Suite

hookspec = pluggy.HookspecMarker("chesseval")
hookimpl = pluggy.HookimplMarker("chesseval")

Part = Literal["provider", "suite", "option", "dataset", "export", "command"]
"""What a plugin can add. The hook for each is ``chesseval_`` and its plural."""


class Hooks:
    """Each hook returns a table by name.

    In any table but that of the options, a value may be ``"module:name"``, which is imported only
    when it is used.
    """

    @hookspec
    def chesseval_providers(self) -> Mapping[str, type[Provider] | str]:
        """Return provider and agent classes, by the name that begins a model spec."""
        raise NotImplementedError

    @hookspec
    def chesseval_suites(self) -> Mapping[str, type[Suite] | str]:
        """Return suite classes, by the name that ``chesseval run`` and the marker take."""
        raise NotImplementedError

    @hookspec
    def chesseval_options(self) -> Mapping[str, Option]:
        """Return the suites' own options. ``max_plies`` becomes ``--chess-max-plies``."""
        raise NotImplementedError

    @hookspec
    def chesseval_datasets(self) -> Mapping[str, DataSet | str]:
        """Return the data sets that ``chesseval data`` fetches."""
        raise NotImplementedError

    @hookspec
    def chesseval_exports(self) -> Mapping[str, Any]:
        """Return formats for ``chesseval export``.

        Each is a function of a list of :class:`Series` and the ``--output`` path, and yields the
        paths that it writes.
        """
        raise NotImplementedError

    @hookspec
    def chesseval_commands(self) -> Mapping[str, Any]:
        """Return modules, each with a docstring, ``configure(parser)`` and ``main(args)``."""
        raise NotImplementedError


HOOK_NAMES = [name for name in vars(Hooks) if name.startswith("chesseval_")]


class Plugins:
    """The installed plugins, and any that are registered after them. The latest to use a name wins.

    :param load_more: registers further plugins, which are slow to load. It is called at most
        once, when a name is not found without them.
    """

    def __init__(self, load_more: Callable[[Plugins], None] | None = None) -> None:
        self.warnings: list[str] = []
        """What is amiss with the plugins, such as a misspelt hook."""
        self._load_more = load_more
        self._manager = pluggy.PluginManager("chesseval")
        self._manager.add_hookspecs(Hooks)
        for entry_point in _installed():
            try:
                self.register(entry_point.load())
            except Exception as error:  # One broken plugin must not end every pytest run.
                cause = f"{type(error).__name__}: {error}"
                self.warnings.append(f"the plugin {entry_point.value} cannot be loaded: {cause}")

    def register(self, plugin: object) -> bool:
        """Add a module or an object, and return whether it brings any hook.

        A function that seems meant as a hook, and would be ignored, draws a warning.
        """
        self.warnings += [text for text in _ignored_hooks(plugin) if text not in self.warnings]
        if self._manager.is_registered(plugin) or set(HOOK_NAMES).isdisjoint(dir(plugin)):
            return False
        self._manager.register(plugin, name=str(id(plugin)))  # Conftests share a name.
        return True

    def load_all(self) -> None:
        """Register the slow plugins too."""
        load_more, self._load_more = self._load_more, None
        if load_more:
            load_more(self)

    def table(self, part: Part) -> dict[str, Any]:
        """Return all that the plugins add of one kind, without importing any of it."""
        tables = getattr(self._manager.hook, f"chesseval_{part}s")()
        return {name: value for table in reversed(tables) for name, value in table.items()}

    def find(self, part: Part, name: str, *also_known: str) -> Any:
        """Return what a plugin adds under a name, or raise :class:`UsageError`."""
        if name not in self.table(part):
            self.load_all()
        table = self.table(part)
        if name not in table:
            error = unknown(part, name, [*table, *also_known])
            raise UsageError("\n".join([str(error), *self.warnings]))
        return resolve(table[name])

    @property
    def options(self) -> dict[str, Option]:
        """The suites' own options."""
        options = self.table("option")
        for name in options.keys() & RUN_OPTIONS.keys():
            del options[name]
            warning = f"{flag_of(name)} is chesseval's own option: a plugin cannot declare it"
            if warning not in self.warnings:
                self.warnings.append(warning)
        return options

    def short_name(self, provider: str, model: str) -> str:
        """Return a model's name as its provider shows it in labels."""
        table = self.table("provider")
        return str(resolve(table[provider]).short_name(model)) if provider in table else model


def resolve(value: Any) -> Any:
    """Import what ``"module:name"`` stands for. Any other value is returned as it is."""
    try:
        return resolve_name(value) if isinstance(value, str) else value
    except (ImportError, AttributeError) as error:
        raise UsageError(f"cannot import {value}: {error}") from None


@cache
def _installed() -> list[EntryPoint]:
    """Return the entry points, ours first, so that another package can replace one of ours."""
    found = entry_points(group="chesseval")
    return sorted(found, key=lambda entry_point: not entry_point.module.startswith("chesseval."))


def _ignored_hooks(plugin: object) -> Iterator[str]:
    """Yield a warning for each function that seems meant as a hook, and will never be called."""
    holder = plugin if inspect.ismodule(plugin) or inspect.isclass(plugin) else type(plugin)
    for name, function in vars(holder).items():
        if not inspect.isfunction(function):
            continue
        is_marked = hasattr(function, "chesseval_impl")
        place = f"{function.__code__.co_filename}:{function.__code__.co_firstlineno}"
        if name in HOOK_NAMES:
            if not is_marked and holder is not Hooks:
                yield f"{place}: {name} is ignored, because it lacks @chesseval.hookimpl"
        elif is_marked or (
            name.startswith("chesseval_") and get_close_matches(name, HOOK_NAMES, cutoff=0.85)
        ):
            yield f"{place}: {unknown('hook', name, HOOK_NAMES)}"
