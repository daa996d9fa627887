"""Retrograde analysis: RetroChessBench, and generated tasks with certificates."""

from chesseval.core.plugins import hookimpl
from chesseval.core.settings import Option


@hookimpl
def chesseval_suites() -> dict[str, str]:
    return {
        "retrochessbench": "chesseval.suites.retro.suite:RetroChessBench",
        "retrogen": "chesseval.suites.retro.suite:RetroGen",
    }


@hookimpl
def chesseval_options() -> dict[str, Option]:
    return {
        "condition": Option.choice(
            "no-tools",
            "retro suites: without tools, with hosted code, or each in turn",
            "no-tools",
            "code",
            "both",
        ),
        "diagnostic": Option.flag("retro suites: supply an ending, and ask whether it is forced"),
    }


@hookimpl
def chesseval_commands() -> dict[str, str]:
    return {"retro": "chesseval.suites.retro.command"}
