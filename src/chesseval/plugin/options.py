"""The ``--chess-`` options and their ini twins, made from the fields of ``Settings``."""

from dataclasses import fields
from pathlib import Path
from typing import Any

import pytest

from chesseval.core.settings import Option, Settings

OPTIONS: dict[str, Option] = {field.name: field.metadata["option"] for field in fields(Settings)}
_SETTINGS = pytest.StashKey[Settings]()
_HANDED_OVER = "chesseval_settings"


def flag(name: str) -> str:
    return f"--chess-{name.replace('_', '-')}"


def add_options(parser: pytest.Parser) -> None:
    group = parser.getgroup("chesseval", "chess benchmarks for language models")
    for name, option in OPTIONS.items():
        if option.metavar is None:
            group.addoption(flag(name), action="store_true", default=None, help=option.help)
            parser.addini(f"chess_{name}", option.help, "bool", None)
        else:
            action = "append" if option.repeatable else "store"
            group.addoption(flag(name), action=action, metavar=option.metavar, help=option.help)
            kind: Any = "linelist" if option.repeatable else option.ini_type
            parser.addini(f"chess_{name}", option.help, kind, None)


def given(config: pytest.Config) -> bool:
    return any(config.getoption(f"chess_{name}") is not None for name in OPTIONS)


def settings(config: pytest.Config) -> Settings:
    if _SETTINGS not in config.stash:
        worker = getattr(config, "workerinput", None)
        config.stash[_SETTINGS] = _received(worker) if worker else _read(config)
    return config.stash[_SETTINGS]


def hand_over(config: pytest.Config, workerinput: dict[str, Any]) -> None:
    """xdist sends only the command line, and another machine lacks our ini file and environment."""
    workerinput[_HANDED_OVER] = _with_paths_as(str, vars(settings(config)))


def _received(workerinput: dict[str, Any]) -> Settings:
    return Settings(**_with_paths_as(Path, workerinput[_HANDED_OVER]))


def _with_paths_as(kind: type, values: dict[str, Any]) -> dict[str, Any]:
    paths = {
        name: tuple(map(kind, value)) if OPTIONS[name].repeatable else kind(value)
        for name, value in values.items()
        if value and OPTIONS[name].parse is Path
    }
    return values | paths


def _read(config: pytest.Config) -> Settings:
    folders = {name: _home(config) / getattr(Settings, name) for name in ("dir", "snapshots")}
    values = {name: _value(config, name, option) for name, option in OPTIONS.items()}
    return Settings(**folders | {name: v for name, v in values.items() if v is not None})


def _home(config: pytest.Config) -> Path:
    """One results folder serves a whole project, so a run from a subfolder pays nothing again."""
    here = config.invocation_params.dir
    return config.rootpath if here.is_relative_to(config.rootpath) else here


def _value(config: pytest.Config, name: str, option: Option) -> Any:
    raw, source, base = config.getoption(f"chess_{name}"), flag(name), config.invocation_params.dir
    if raw is None:
        source, base = f"chess_{name}", config.inipath.parent if config.inipath else base
        try:
            raw = config.getini(source)
        except (TypeError, ValueError, pytest.UsageError) as error:
            raise pytest.UsageError(f"{source}: {error}") from None
    if raw is None or raw == [] or option.metavar is None:
        return raw or None
    if option.repeatable:
        return tuple(_parse(option, text, source, base) for text in raw)
    return _parse(option, str(raw), source, base)


def _parse(option: Option, text: str, source: str, base: Path) -> Any:
    try:
        value = option.parse(text)
    except ValueError as error:
        raise pytest.UsageError(f"{source} takes {error}, not {text!r}") from None
    return base / value.expanduser() if isinstance(value, Path) else value
