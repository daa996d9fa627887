"""ChessMate, a coach for new players: a plugin like any third party's."""

from chesseval import hookimpl


@hookimpl
def chesseval_providers() -> dict[str, str]:
    return {
        "coach": "chesseval.coach.agent:Coach",
        "wikipedia": "chesseval.coach.library.web:Wikipedia",
        "tavily": "chesseval.coach.library.web:Tavily",
    }


@hookimpl
def chesseval_suites() -> dict[str, str]:
    return {
        "advice": "chesseval.coach.advice.suite:Advice",
        "tutor": "chesseval.coach.tutor_suite.suite:Tutoring",
    }


@hookimpl
def chesseval_commands() -> dict[str, str]:
    return {"coach": "chesseval.coach.command"}
