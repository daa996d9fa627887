"""Full games against an engine or another model."""

from collections.abc import Callable

from chesseval.core.hooks import hookimpl
from chesseval.core.settings import Settings
from chesseval.core.suite import Suite


@hookimpl
def chesseval_suites() -> dict[str, Callable[[Settings], Suite]]:
    return {"games": _games}


def _games(settings: Settings) -> Suite:
    from chesseval.suites.games.suite import Games  # Every chess run imports this package.

    return Games(settings)
