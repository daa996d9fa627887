"""The ``--chess-`` options and their ini twins: those of any run, and those that plugins add."""

from __future__ import annotations

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import pytest

from chesseval.core.arguments import Unexpected, given_twice
from chesseval.core.plugins import Plugins
from chesseval.core.settings import RUN_OPTIONS, Option, RunSettings, flag_of

if TYPE_CHECKING:
    from chesseval.core.registry import Registry

NAME = "chesseval-options"
_HANDED_OVER = "chesseval_settings"


class Given(NamedTuple):
    """An option as it was written. Unlike its value, this can be sent to another machine."""

    texts: list[str]
    source: str
    """The flag or the ini key."""
    folder: str
    """What a relative path starts from."""


class Options:
    """Adds each plugin's options to pytest's parser as the plugin appears, conftest.py included."""

    def __init__(self, parser: pytest.Parser) -> None:
        self.plugins = Plugins()
        self._parser = parser
        self._declared: dict[str, Option] = {}
        self._declare(RUN_OPTIONS)
        # `chesseval run` names here the suites that have no test module of their own.
        parser.getgroup("chesseval").addoption(
            "--chesseval-run", action="append", default=[], help=argparse.SUPPRESS
        )

    def pytest_plugin_registered(self, plugin: object) -> None:
        if self.plugins.register(plugin) or plugin is self:
            self._declare(self.plugins.options)

    def is_any_given(self, config: pytest.Config) -> bool:
        """Whether the command line, or ``addopts``, gives any of these options."""
        return any(config.getoption(f"chess_{name}") is not None for name in self._declared)

    def typed(self, config: pytest.Config) -> Counter[str]:
        """Count each option on the command line itself. ``addopts`` is a default for any run."""
        names = {flag_of(name): name for name in self._declared}
        flags = (word.partition("=")[0] for word in map(str, config.invocation_params.args))
        return Counter(names[flag] for flag in flags if flag in names)

    def repeats(self, config: pytest.Config) -> Iterator[str]:
        """Yield a warning for each option that takes one value and was given several."""
        for name, times in self.typed(config).items():
            option = self._declared[name]
            if times > 1 and not (option.repeatable or option.is_flag):
                yield given_twice(flag_of(name), times)

    def given(self, config: pytest.Config) -> dict[str, Given]:
        """Return the options that are set, on the command line or else in the ini file."""
        if worker := getattr(config, "workerinput", None):
            return {name: Given(*given) for name, given in worker[_HANDED_OVER].items()}
        here = config.invocation_params.dir
        # One results folder serves a whole project, so a run from a subfolder pays nothing again.
        home = config.rootpath if here.is_relative_to(config.rootpath) else here
        found = {name: _given(config, name) for name in self._declared}
        for name in ("dir", "snapshots"):
            found[name] = found[name] or Given([str(RUN_OPTIONS[name].default)], name, str(home))
        return {name: given for name, given in found.items() if given}

    def settings(self, config: pytest.Config) -> RunSettings:
        """Return the run's settings, or raise ``pytest.UsageError`` for a bad value."""
        given = self.given(config)
        known = given.keys() & self._declared.keys()
        values = {name: _value(self._declared[name], given[name]) for name in known}
        return self.plugins.settings_type()(**values)

    def hand_over(self, config: pytest.Config, workerinput: dict[str, Any]) -> None:
        """Give a worker our options. Another machine lacks our ini file and environment."""
        self.settings(config)  # A bad value is named once, and not by each worker.
        workerinput[_HANDED_OVER] = {name: tuple(each) for name, each in self.given(config).items()}

    def _declare(self, options: dict[str, Option]) -> None:
        group = self._parser.getgroup("chesseval", "chess benchmarks for language models")
        for name, option in options.items():
            if name not in self._declared:
                group.addoption(flag_of(name), **argument_of(option))
                self._parser.addini(f"chess_{name}", option.description, _ini_type(option), None)
            self._declared[name] = option


def options_of(config: pytest.Config) -> Options:
    options = config.pluginmanager.get_plugin(NAME)
    assert isinstance(options, Options)
    return options


_REGISTRY: pytest.StashKey[Registry] = pytest.StashKey()


def registry_of(config: pytest.Config) -> Registry:
    """Return this process's providers and suites."""
    from chesseval.core.registry import Registry

    if _REGISTRY not in config.stash:
        options, folders = options_of(config), (config.rootpath, config.invocation_params.dir)
        registry = Registry(options.settings(config), *folders, plugins=options.plugins)
        for name, given in options.given(config).items():
            if name in (*options.plugins.options, "judge", "tasks"):
                value = getattr(registry.settings, name)
                values = value if isinstance(value, tuple) else (value,)
                paths = [str(each) for each in values if isinstance(each, Path)]
                registry.written[name] = paths or given.texts
        registry.command = ["pytest", *map(str, config.invocation_params.args)]
        config.stash[_REGISTRY] = registry
    return config.stash[_REGISTRY]


def argument_of(option: Option) -> dict[str, Any]:
    """Return what argparse needs to know of an option. Its text is left unread."""
    if option.is_flag:
        return {"action": "store_true", "default": None, "help": option.description}
    action = "append" if option.repeatable else "store"
    return {"action": action, "metavar": option.metavar, "help": option.description}


def _ini_type(option: Option) -> Literal["bool", "linelist", "int", "float", "string"]:
    """TOML has types, and pytest holds a value to the one that was declared."""
    if option.is_flag:
        return "bool"
    if option.repeatable:
        return "linelist"
    if option.number_type is None:
        return "string"
    return "int" if option.number_type is int else "float"


def _given(config: pytest.Config, name: str) -> Given | None:
    raw, source = config.getoption(f"chess_{name}"), flag_of(name)
    folder = config.invocation_params.dir
    if raw is None:
        source, folder = f"chess_{name}", config.inipath.parent if config.inipath else folder
        try:
            raw = config.getini(source)
        except (TypeError, ValueError, pytest.UsageError) as error:
            raise pytest.UsageError(f"{source}: {error}") from None
    if raw is None or raw is False or raw == []:
        return None
    return Given(raw if isinstance(raw, list) else [str(raw)], source, str(folder))


def _value(option: Option, given: Given) -> Any:
    if option.is_flag:
        return True
    values = tuple(_read(option, text, given) for text in given.texts)
    return values if option.repeatable else values[0]


def _read(option: Option, text: str, given: Given) -> Any:
    try:
        value = option.read(text)
    except Unexpected as error:
        raise pytest.UsageError(f"{given.source} takes {error.expected}, not {text!r}") from None
    except (ValueError, argparse.ArgumentTypeError) as error:
        raise pytest.UsageError(f"{given.source} cannot take {text!r}: {error}") from None
    return Path(given.folder, value.expanduser()) if isinstance(value, Path) else value
