"""Find the plugins of the project in the current folder, as pytest would."""

import io
import sys
from contextlib import redirect_stderr, redirect_stdout

import pytest

from chesseval.core.plugins import Plugins


class _Listener:
    """Ends a pytest run as soon as its configuration and its first conftests are loaded."""

    def __init__(self, plugins: Plugins) -> None:
        self._plugins = plugins
        self.import_path: list[str] | None = None
        self.targets: list[str] = []

    @pytest.hookimpl(tryfirst=True)
    def pytest_cmdline_main(self, config: pytest.Config) -> int:
        for _, plugin in config.pluginmanager.list_name_plugin():
            self._plugins.register(plugin)
        self.import_path = list(sys.path)
        self.targets = config.getoption("file_or_dir")
        return 0


def register_conftests(plugins: Plugins, *arguments: str) -> list[str]:
    """Register the plugins and conftests that pytest loads with these arguments. No test runs.

    Return the arguments that pytest takes for tests, as opposed to options and their values.
    """
    listener, said = _Listener(plugins), io.StringIO()
    with redirect_stdout(said), redirect_stderr(said):
        pytest.main(["--capture=no", *arguments], plugins=[listener])
    if listener.import_path is None:
        lines = said.getvalue().strip().splitlines() or [""]
        plugins.warnings.append(f"pytest cannot load this project: {lines[0]} {lines[-1]}")
    else:
        sys.path[:] = listener.import_path  # pytest has taken `pythonpath` off it again.
    return listener.targets
