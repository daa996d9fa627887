"""ChessQA: 3,500 questions in 50 task types (CSSLab, arXiv:2510.23948)."""

from chesseval.core.plugins import hookimpl
from chesseval.core.settings import Option


@hookimpl
def chesseval_suites() -> dict[str, str]:
    return {"chessqa": "chesseval.suites.chessqa.suite:ChessQA"}


@hookimpl
def chesseval_options() -> dict[str, Option]:
    return {
        "context": Option.flag("ChessQA: add the pieces and the legal moves to the prompt"),
        "format_example": Option.whole_number(
            1, "ChessQA: which format example to show, 1 or 2", 1, 2
        ),
    }


@hookimpl
def chesseval_datasets() -> dict[str, str]:
    return {"chessqa": "chesseval.suites.chessqa.questions:DATA"}


@hookimpl
def chesseval_exports() -> dict[str, str]:
    return {"chessqa": "chesseval.suites.chessqa.export:write"}


@hookimpl
def chesseval_commands() -> dict[str, str]:
    return {"audit": "chesseval.suites.chessqa.command"}
