"""The built-in suites: an ordinary plugin, found through the ``chesseval`` entry points."""

from chesseval.core.hooks import hookimpl
from chesseval.core.suite import Suite
from chesseval.suites.chessqa import ChessQA
from chesseval.suites.fresh import Fresh


@hookimpl
def chesseval_suites() -> dict[str, type[Suite]]:
    return {"chessqa": ChessQA, "fresh": Fresh}
