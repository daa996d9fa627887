"""Ask ChessQA's questions, and grade each by the paper's scoring and by the audited one."""

from collections.abc import Iterator

from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Item, Verdict
from chesseval.core.suite import Suite
from chesseval.reading.marking import mark
from chesseval.suites.chessqa import paper
from chesseval.suites.chessqa.audit import corrected
from chesseval.suites.chessqa.questions import load


class ChessQA(Suite):
    """The suite of ChessQA's 3,500 questions."""

    takes_options = ("context", "format_example")
    has_published_prompts = True
    presenter = "chesseval.suites.chessqa.page:ChessQAPresenter"

    def items(self) -> Iterator[Item]:
        return load(context=self.settings.context, example=self.settings.format_example)

    def grade(self, attempt: Attempt) -> Verdict:
        return paper.grade(attempt)

    def audit(self, attempt: Attempt) -> Verdict:
        return mark(replace(attempt, item=corrected(attempt.item)))
