"""The hooks by which plugins add to chesseval, and the plugins that implement them.

Every pytest run of the environment imports this module, so it imports nothing heavy.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Iterator, Mapping
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, Literal

import pluggy

from chesseval.core.errors import UsageError, unknown
from chesseval.core.settings import RUN_OPTIONS, Option, RunSettings, flag_of, with_options

if TYPE_CHECKING:
    from chesseval.core.datasets import DataSet
    from chesseval.core.provider import Provider
    from chesseval.core.suite import Suite

hookspec = pluggy.HookspecMarker("chesseval")
hookimpl = pluggy.HookimplMarker("chesseval")

Part = Literal["provider", "suite", "dataset", "export", "command"]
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
        self.options: dict[str, Option] = {}
        """The suites' own options."""
        self._load_more = load_more
        self._manager = pluggy.PluginManager("chesseval")
        self._manager.add_hookspecs(Hooks)
        for entry_point in _installed():
            with self._guarded(entry_point.value):
                self.register(entry_point.load())

    def register(self, plugin: object) -> bool:
        """Add a module or an object, and return whether it brings any hook.

        A function that seems meant as a hook, and would be ignored, draws a warning.
        """
        for warning in _ignored_hooks(plugin):
            self.warn(warning)
        if self._manager.is_registered(plugin) or set(HOOK_NAMES).isdisjoint(dir(plugin)):
            return False
        with self._guarded(getattr(plugin, "__name__", type(plugin).__name__)):
            self._manager.register(plugin, name=str(id(plugin)))  # Conftests share a name.
            if hasattr(getattr(plugin, "chesseval_options", None), "chesseval_impl"):
                self._declare(plugin.chesseval_options())  # type: ignore[attr-defined]
        return True

    def warn(self, warning: str) -> None:
        """Add to :attr:`warnings`, unless the same words are there."""
        if warning not in self.warnings:
            self.warnings.append(warning)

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

    def settings_type(self) -> type[RunSettings]:
        """Return ``Settings``, with a field for each option of the registered plugins too."""
        return with_options(installed_settings_type(), self.options)

    def short_name(self, provider: str, model: str) -> str:
        """Return a model's name as its provider shows it in labels."""
        table = self.table("provider")
        return str(resolve(table[provider]).short_name(model)) if provider in table else model

    def _declare(self, options: Mapping[str, Option]) -> None:
        """Add options. The first to declare a name keeps it, for its suite relies on it."""
        for name, option in options.items():
            if not (name.isidentifier() and isinstance(option, Option)):
                raise TypeError(f"{name!r} must be a Python name, and its value an Option")
            if option.default is True or not isinstance(option.default, Hashable):
                raise TypeError(f"the default of {name!r} can be neither True nor mutable")
            first = RUN_OPTIONS.get(name) or self.options.setdefault(name, option)
            if (first.default, first.help) != (option.default, option.help):
                self.warn(f"{flag_of(name)} is declared twice, and the first counts")

    @contextmanager
    def _guarded(self, plugin: str) -> Iterator[None]:
        """Turn a plugin's error into a warning. It must not end every pytest run."""
        try:
            yield
        except Exception as error:
            self.warn(f"the plugin {plugin} is faulty: {type(error).__name__}: {error}")


@cache
def installed_settings_type() -> type[RunSettings]:
    """Return the class that is ``chesseval.Settings``."""
    return with_options(RunSettings, Plugins().options)


def package_of(suite_type: type) -> str:
    """Return the top package in which a class is defined, which tells a conftest's from ours."""
    return suite_type.__module__.partition(".")[0]


def resolve(value: Any) -> Any:
    """Import what ``"module:name"`` stands for. Any other value is returned as it is."""
    try:
        return resolve_name(value) if isinstance(value, str) else value
    except (ImportError, AttributeError) as error:
        raise UsageError(f"cannot import {value}: {error}. Install or mend its plugin") from None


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
