"""Chess puzzles, played to the end of their line, and the rating that they give a model."""

from chesseval.core.plugins import hookimpl
from chesseval.core.settings import Option


@hookimpl
def chesseval_suites() -> dict[str, str]:
    return {"puzzles": "chesseval.suites.puzzles.suite:Puzzles"}


@hookimpl
def chesseval_options() -> dict[str, Option]:
    return {
        "adaptive": Option.whole_number(
            None, "puzzles: ask N, chosen in rounds near each model's rating so far", 1, 1000
        )
    }


@hookimpl
def chesseval_datasets() -> dict[str, str]:
    return {"puzzles": "chesseval.suites.puzzles.pool:POOL"}
