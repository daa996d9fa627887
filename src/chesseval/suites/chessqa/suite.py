"""ChessQA: 3,500 questions in 50 task types (CSSLab, arXiv:2510.23948)."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Item, Verdict
from chesseval.core.suite import Suite
from chesseval.reading.marking import mark
from chesseval.suites.chessqa import paper
from chesseval.suites.chessqa.audit import corrected
from chesseval.suites.chessqa.questions import load


class ChessQA(Suite):
    @property
    def variant(self) -> dict[str, Any]:
        return {"context": self.settings.context, "format_example": self.settings.format_example}

    def items(self) -> Iterator[Item]:
        return load(context=self.settings.context, example=self.settings.format_example)

    def grade(self, attempt: Attempt) -> Verdict:
        return paper.grade(attempt)

    def audit(self, attempt: Attempt) -> Verdict:
        return mark(replace(attempt, item=corrected(attempt.item)))
