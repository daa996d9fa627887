"""Hand pytest's plugins, every conftest.py among them, to chesseval's own registry."""

import pytest

from chesseval.core.hooks import Registry
from chesseval.plugin import options

_REGISTRY = pytest.StashKey[Registry]()


class Forwarder:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    def pytest_plugin_registered(self, plugin: object) -> None:
        if any(name.startswith("chesseval_") for name in dir(plugin)):
            self._registry.register(plugin)


def registry(config: pytest.Config) -> Registry:
    if _REGISTRY not in config.stash:
        folders = config.rootpath, config.invocation_params.dir
        config.stash[_REGISTRY] = Registry(options.settings(config), *folders)
        config.pluginmanager.register(Forwarder(config.stash[_REGISTRY]))
    return config.stash[_REGISTRY]
