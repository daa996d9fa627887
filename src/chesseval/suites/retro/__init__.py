"""Retrograde analysis: RetroChessBench, and generated tasks with certificates.

Every chess run imports this plugin, so the suites and the engine are loaded only on use.
"""

from collections.abc import Callable

from chesseval.core.hooks import hookimpl
from chesseval.core.settings import Settings
from chesseval.core.suite import Suite


@hookimpl
def chesseval_suites() -> dict[str, Callable[[Settings], Suite]]:
    return {"retrochessbench": _retrochessbench, "retrogen": _retrogen}


def _retrochessbench(settings: Settings) -> Suite:
    from chesseval.suites.retro.suites import RetroChessBench

    return RetroChessBench(settings)


def _retrogen(settings: Settings) -> Suite:
    from chesseval.suites.retro.suites import RetroGen

    return RetroGen(settings)
