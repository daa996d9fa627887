"""The built-in suites: an ordinary plugin, found through the ``chesseval`` entry points."""

from chesseval.core.hooks import hookimpl


@hookimpl
def chesseval_suites() -> dict[str, str]:
    return {
        "chessqa": "chesseval.suites.chessqa:ChessQA",
        "fresh": "chesseval.suites.fresh:Fresh",
        "retrochessbench": "chesseval.suites.retro.suites:RetroChessBench",
        "retrogen": "chesseval.suites.retro.suites:RetroGen",
        "games": "chesseval.suites.games.suite:Games",
    }
