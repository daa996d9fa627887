"""Measure what language models understand of chess.

pytest imports this package in every run, so the public names in ``api`` load on first use.
``chesseval run`` imports it before pytest does, hence PYTEST_DONT_REWRITE.
"""

from importlib import import_module
from typing import TYPE_CHECKING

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
