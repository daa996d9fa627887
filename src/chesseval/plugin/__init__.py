"""The pytest plugin. It loads into every run, so it only listens until a test uses it.

It then brings in each process's role. The *controller* is the top process: it owns the broker, and
reports. An *examiner* collects and grades: it is each xdist worker or, without xdist, the top
process too.
"""

from __future__ import annotations

import threading
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from chesseval.plugin import options
from chesseval.plugin.options import Options, options_of

if TYPE_CHECKING:
    from chesseval.core.attempt import Item
    from chesseval.plugin.controller import Controller
    from chesseval.plugin.examiner import ChessModel, Examiner

_FIXTURES = ("chess_model", "chess_provider", "chess_item")
_CONTROLLER: pytest.StashKey[Controller] = pytest.StashKey()
_EXAMINER: pytest.StashKey[Examiner] = pytest.StashKey()
_lock = threading.Lock()


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.register(Options(parser), options.NAME)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "chess_suite(name): run the test for each item of a suite, model and trial"
    )
    config.addinivalue_line("markers", "smoke: one item of each of a chess suite's task types")
    if hasattr(config, "workerinput") or not options_of(config).is_any_given(config):
        return
    from chesseval.plugin.interrupts import INTERRUPTS

    INTERRUPTS.listen()
    config.add_cleanup(INTERRUPTS.close)
    if options_of(config).settings(config).is_gated:  # It must fail even if no benchmark turns up.
        _controller(config)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    """Give an xdist worker our options, and a channel that needs no port and no shared disk."""
    options_of(node.config).hand_over(node.config, node.workerinput)
    gate = options_of(node.config).settings(node.config).gate
    if gate == "sequential" or (gate and node.config.getoption("maxfail")):
        # A worker that held a long stretch of tests would go on buying after the gate had decided.
        node.config.option.maxschedchunk = node.config.getoption("maxschedchunk") or 1
    channel = node.workerinput["chesseval"] = node.gateway.newchannel()

    def answer(call: tuple[int, str, bytes]) -> None:
        from chesseval.plugin.remote import serve

        serve(lambda: _controller(node.config).broker, channel, call)

    # The callback runs in execnet's receiver thread, which must never wait for a model.
    channel.setcallback(
        lambda call: threading.Thread(target=answer, args=[call], daemon=True).start()
    )


def pytest_pycollect_makemodule(module_path: Path, parent: pytest.Collector) -> Any:
    if parent.config.getoption("chesseval_run") and module_path.match(
        "chesseval/benchmarks/any_suite.py"
    ):
        from chesseval.plugin.collection import NamedSuites

        return NamedSuites.from_parent(parent, path=module_path)
    return None


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if used := [name for name in _FIXTURES if name in metafunc.fixturenames]:
        _examiner(metafunc.config).parametrizer.parametrize(metafunc, used[0])


@pytest.fixture(scope="session")
def _chess_examiner(pytestconfig: pytest.Config) -> Examiner:
    """The examiner knows the running test. Asking for ``request`` would slow each by a tenth."""
    return _examiner(pytestconfig)


@pytest.fixture
def chess_item(_chess_examiner: Examiner) -> Item:
    """An item of the suite that the test's ``chess_suite`` marker names."""
    item = _chess_examiner.case().item
    if item is None:
        pytest.fail('chess_item needs a marker: @pytest.mark.chess_suite("NAME")', pytrace=False)
    return item


@pytest.fixture
def chess_model(_chess_examiner: Examiner) -> ChessModel:
    """A model given by ``--chess-model``. The test runs once for each."""
    return _chess_examiner.model()


@pytest.fixture
def chess_provider(_chess_examiner: Examiner) -> Callable[[str], ChessModel]:
    """A factory for a model that is named in code: ``chess_provider("PROVIDER/MODEL")``."""
    return lambda spec: _chess_examiner.model(_chess_examiner.link.add_model(spec))


def _controller(config: pytest.Config) -> Controller:
    with _lock:  # Each worker's calls arrive in threads of their own.
        if _CONTROLLER not in config.stash:
            from chesseval.plugin.controller import Controller

            config.stash[_CONTROLLER] = Controller(config)
            config.pluginmanager.register(config.stash[_CONTROLLER], "chesseval-controller")
    return config.stash[_CONTROLLER]


def _examiner(config: pytest.Config) -> Examiner:
    if _EXAMINER not in config.stash:
        from chesseval.plugin.examiner import Examiner
        from chesseval.plugin.remote import RemoteLink

        worker = getattr(config, "workerinput", None)
        link = RemoteLink(worker["chesseval"]) if worker else _controller(config).broker
        config.stash[_EXAMINER] = Examiner(config, link)
        config.pluginmanager.register(config.stash[_EXAMINER], "chesseval-examiner")
    return config.stash[_EXAMINER]
