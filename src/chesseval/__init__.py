"""Measure what language models understand of chess.

pytest imports this package in every run, so the public names in ``api`` load on first use.
``chesseval run`` imports it before pytest does, hence PYTEST_DONT_REWRITE.
"""

from importlib import import_module
from typing import TYPE_CHECKING

# A plugin's hooks are imported in every pytest run too, and need no more than these.
from chesseval.core.plugins import hookimpl as hookimpl
from chesseval.core.settings import Option as Option

if TYPE_CHECKING:
    from chesseval.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        # pytest probes every plugin's package for names of its own.
        if name == "__all__" or not name.startswith(("_", "pytest")):
            api = import_module("chesseval.api")
            if name == "__all__" or name in api.__all__:
                return getattr(api, name)
        raise AttributeError(f"module 'chesseval' has no attribute {name!r}")
