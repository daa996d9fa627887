"""What a proof must show, and whose word that is."""

from chesseval.core.messages import Value
from chesseval.retro.certificates import rubrics
from chesseval.retro.certificates.rubrics import HISTORIES, Obligation
from chesseval.retro.certificates.tasks import Certificate
from chesseval.suites.retro.problems import Problem

PUBLISHED = "published weights"
MODEL_WRITTEN = "model-written"
CERTIFIED = "model-written, filled from the certificate"

# The topics and weights are from Pricope, arXiv:2610.39341. The wording is not.
_R02 = (
    Obligation("answer", "Gives the five plies.", 22, by_board=True),
    Obligation("rook", "Shows that the checking rook came from f2, and captured.", 8),
    Obligation("budgets", "Accounts for both sides' captures and the origins of the pawns.", 16),
    Obligation("promotion", "Shows the promotion on b1, and that the rook took a knight.", 14),
    Obligation("lock", "Shows that the position is locked, and the b-pawn's tempi limited.", 10),
    Obligation("a-pawn", "Shows that Black's a-pawn offers no release.", 6),
    Obligation("h8", "Shows that un-promoting on h8 is too slow.", 8),
    Obligation("knight", "Shows that the knight's release comes in time.", 8),
    Obligation("bishop", "Shows that the bishop's deadline fixes the order of its moves.", 8),
)
_R01 = (
    Obligation("answer", "Gives the six plies, with a bishop as both victims.", 25, by_board=True),
    Obligation("budgets", "Accounts for both sides' captures.", 15),
    Obligation("mate", "Shows that a5-a6 came last, after the king had come from b8.", 10),
    Obligation("bishop", "Shows that the king took a bishop on b7, which had come from c8.", 10),
    Obligation("promotion", "Shows that Kb7-b8+ and c7-c8=B+ came before.", 10),
    Obligation("b8", "Shows that nothing more was captured on b8.", 5),
    Obligation("b6", "Shows that the king had come to b7 from b6.", 8),
    Obligation("victim", "Shows that its victim there was a bishop, and not a knight.", 12),
    Obligation("checks", "Verifies the alternating checks, the diagram and the mate.", 5),
)
_PUBLISHED = {"R01": _R01, "R02": _R02}
_SUFFIX = (
    Obligation("answer", "Gives the ending.", 25, by_board=True),
    Obligation("last-move", "Shows who moved last, and rules out every other last move.", 25),
    Obligation(
        "captures",
        "Shows for each ply what it captured, or that it captured nothing, with such counts of "
        "missing men, pawn captures and promotions as that takes.",
        20,
    ),
    Obligation(
        "history",
        "Shows that play can go on backwards before the ending, and that no other choice or order "
        "of the earlier plies allows it.",
        30,
    ),
)
_SET = (
    Obligation("answer", "Gives the endings.", 25, by_board=True),
    Obligation(
        HISTORIES, "Shows for each ending a legal game that ends with it.", 30, by_board=True
    ),
    Obligation("candidates", "Lists all that might have been played last, by either side.", 15),
    Obligation("exclusions", "Rules out each other candidate, and each other victim.", 30),
)


class Rubric(Value, frozen=True):
    """What a proof must show, and who wrote that down."""

    origin: str
    obligations: tuple[Obligation, ...]

    def with_histories(self, *, by_board: bool) -> "Rubric":
        """Return the rubric with a set's histories marked by the board, or by the judge."""
        obligations = tuple(
            obligation._replace(by_board=by_board) if obligation.id == HISTORIES else obligation
            for obligation in self.obligations
        )
        return Rubric(self.origin, obligations)


def rubric_for(problem: Problem, certificate: Certificate | None) -> Rubric:
    """Return the rubric of a certificate, or else the published one, or else a general one."""
    if certificate:
        return Rubric(CERTIFIED, tuple(rubrics.rubric(problem, certificate)))
    if problem.id in _PUBLISHED and not problem.own:
        return Rubric(PUBLISHED, _PUBLISHED[problem.id])
    return Rubric(MODEL_WRITTEN, _SET if problem.contract == "set" else _SUFFIX)
