"""Keep the benchmarks, which can spend money, out of any run that does not name them."""

from pathlib import Path

import pytest

BENCHMARKS = Path(__file__).parent.resolve() / "benchmarks"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


def pytest_configure(config):
    if not config.pluginmanager.has_plugin("chesseval"):
        raise pytest.UsageError(
            "chesseval is not installed here: run `make install`, and use .venv"
        )


def pytest_ignore_collect(collection_path):
    # pytest does not ask about a path that is on the command line, nor about its parents.
    return True if collection_path.resolve() == BENCHMARKS else None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    """Without Stockfish, skip the games against it, so that the other benchmarks still run."""
    games = [item for item in items if item.path.resolve() == BENCHMARKS / "test_games.py"]
    if not games or len(games) == len(items) or config.getoption("--chess-opponent"):
        return
    from chesseval import UsageError
    from chesseval.toolkit import find_stockfish

    try:
        find_stockfish()
    except UsageError as error:
        for item in games:
            item.add_marker(pytest.mark.skip(reason=str(error)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome, report.longrepr = "failed", str(report.longrepr)
    return report
