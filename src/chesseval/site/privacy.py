"""Keep keys, addresses and local paths off a site, which is made to be published.

This is for what the harness recorded about a run. Prompts and replies are never edited.
"""

import re
from typing import Any

from chesseval.core.plugins import Plugins
from chesseval.core.secrets import hidden_settings
from chesseval.report.series import flat_spec

_URL = re.compile(r"\b[a-z][a-z+]*://[^\s,\"']+", re.I)
_ROOT = r"(?:(?<![\w.…)\]>])(?:~|\.{1,2})?/|(?<![\w])[A-Za-z]:[\\/])"
_WORD = r"[^\s,\"'/\\]+"
_PATH = re.compile(rf"{_ROOT}(?:{_WORD}(?: {_WORD}){{0,2}}[/\\]+)+")  # A folder may have spaces.
_LOCAL = {"base_url", "api_key_env", "client_cert", "path", "profile", "project"}


def public(text: str) -> str:
    """Return the text without addresses, and with only the last part of each path."""
    return _PATH.sub("…/", _URL.sub("[address]", text))


def public_value(value: Any) -> Any:
    """Return a JSON value with :func:`public` applied to each text, and its credentials hidden."""
    return _without_places(hidden_settings(value))


def _without_places(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _without_places(member) for name, member in value.items()}
    if isinstance(value, list):
        return [_without_places(member) for member in value]
    return public(value) if isinstance(value, str) else value


def public_spec(spec: dict[str, Any], plugins: Plugins) -> dict[str, Any]:
    """Return a recorded model spec without what says where the model was reached."""
    keys = flat_spec(spec)
    if "model" in keys:
        keys["model"] = plugins.short_name(keys["provider"], keys["model"])
    return dict(public_value({key: keys[key] for key in keys if key not in _LOCAL}))
