"""Questions that no model has seen: those that ship with the package, or the user's own."""

from chesseval.core.plugins import hookimpl
from chesseval.core.settings import Option


@hookimpl
def chesseval_suites() -> dict[str, str]:
    return {"fresh": "chesseval.suites.fresh.suite:Fresh"}


@hookimpl
def chesseval_options() -> dict[str, Option]:
    return {
        "board": Option.choice(
            "fen",
            "fresh and your own items: how the position is shown",
            "fen",
            "diagram",
            "words",
            "image",
        )
    }


@hookimpl
def chesseval_commands() -> dict[str, str]:
    return {
        "generate": "chesseval.suites.fresh.generate_command",
        "tasks": "chesseval.suites.fresh.tasks_command",
    }
