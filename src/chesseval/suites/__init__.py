"""The built-in suites: an ordinary plugin, found through the ``chesseval`` entry points."""

from chesseval.core.hooks import hookimpl


@hookimpl
def chesseval_suites() -> dict[str, str]:
    return {
        "chessqa": "chesseval.suites.chessqa.suite:ChessQA",
        "fresh": "chesseval.suites.fresh.suite:Fresh",
        "retrochessbench": "chesseval.suites.retro.suite:RetroChessBench",
        "retrogen": "chesseval.suites.retro.suite:RetroGen",
        "games": "chesseval.suites.games.suite:Games",
    }


@hookimpl
def chesseval_commands() -> dict[str, str]:
    return {
        "audit": "chesseval.suites.chessqa.command",
        "generate": "chesseval.suites.fresh.command",
        "games": "chesseval.suites.games.command",
        "retro": "chesseval.suites.retro.command",
    }
