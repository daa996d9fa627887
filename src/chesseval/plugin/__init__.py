"""The pytest plugin. It loads into every run, so it only listens until a test uses it.

Then :func:`~chesseval.plugin.roles.examiner` brings in the rest.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import pytest

from chesseval.plugin import options, roles

if TYPE_CHECKING:
    from chesseval.core.attempt import Item
    from chesseval.plugin.examiner import ChessModel

_FIXTURES = ("chess_model", "chess_provider", "chess_item")


def pytest_addoption(parser: pytest.Parser) -> None:
    options.add_options(parser)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "chess_suite(name): run the test for each item of a suite, model and trial"
    )
    # A gate must fail even if no benchmark turns up.
    if (
        options.given(config)
        and options.settings(config).gate
        and not hasattr(config, "workerinput")
    ):
        roles.controller(config)


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    roles.connect(node)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if used := [name for name in _FIXTURES if name in metafunc.fixturenames]:
        roles.examiner(metafunc.config).collection.parametrize(metafunc, used[0])


@pytest.fixture
def chess_item(request: pytest.FixtureRequest) -> Item:
    """An item of the suite that the test's ``chess_suite`` marker names."""
    if (item := roles.examiner(request.config).case(request.node).item) is None:
        pytest.fail('chess_item needs a marker: @pytest.mark.chess_suite("chessqa")', pytrace=False)
    return item


@pytest.fixture
def chess_model(request: pytest.FixtureRequest) -> ChessModel:
    """A model given by ``--chess-model``. The test runs once for each."""
    return roles.examiner(request.config).model(request.node)


@pytest.fixture
def chess_provider(request: pytest.FixtureRequest) -> Callable[[str], ChessModel]:
    """A factory for a model that is named in code: ``chess_provider("stockfish,depth=8")``."""
    examiner = roles.examiner(request.config)
    return lambda spec: examiner.model(request.node, examiner.link.add_model(spec))
