"""What an attempt keeps, so that grading and reports need no call."""

from msgspec import Struct

from chesseval.coach.notes import Route
from chesseval.coach.tutoring.judge import AnswerClaim, ClaimJudgement, Support


class TutorRecord(Struct, frozen=True, kw_only=True):
    route: Route
    in_primer: bool
    seated: bool
    """Whether the suite put the model into a coach."""
    by_words: bool
    """Whether the coach's word rules chose the route, and not the model."""
    passages: int
    cites: bool
    judge: str | None = None
    """None if the run has no judge."""
    judgement: ClaimJudgement | None = None
    """None if there was no tutor's answer to judge."""

    def claims(self, support: Support | None = None) -> list[AnswerClaim]:
        claims = self.judgement.claims if self.judgement else ()
        return [claim for claim in claims if support in (None, claim.support)]
