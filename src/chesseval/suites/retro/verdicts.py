"""Grade an attempt: the answer by the board, and the proof by the judge's stored reply."""

from collections.abc import Callable
from functools import reduce
from statistics import fmean
from typing import Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Outcome, Result, Verdict, unfinished
from chesseval.core.messages import Feature
from chesseval.core.text import one_line
from chesseval.judge import Unusable
from chesseval.retro.certificates.rubrics import HISTORIES
from chesseval.retro.grading.grades import Grade
from chesseval.retro.grading.histories import games_in, witnessed
from chesseval.suites.retro.answers import (
    CLAIMED_IMPOSSIBLE,
    grade_submission,
    rubric_reward,
    submission,
)
from chesseval.suites.retro.diagnostic import YES, read_yes_or_no
from chesseval.suites.retro.items import CLAIM, TaskKind
from chesseval.suites.retro.judge import Consultation, ProofJudgement, ProofStatus, read_marks
from chesseval.suites.retro.misses import game_scores, suffix_scores
from chesseval.suites.retro.problems import Problem
from chesseval.suites.retro.rubrics import Rubric

MOST_KEPT = 1000
"""Plies or notes of one answer that a verdict repeats."""
UNSURE = "the judge was unsure"


class MarkedObligation(Struct):
    """One line of a rubric, with the score that the board or the judge gave it."""

    id: str
    text: str
    weight: int
    by_board: bool
    score: float | None
    quote: str


class RetroRecord(Struct):
    """A verdict's data. That of a failed call is empty, and has only these defaults."""

    # What was asked, and how.
    contract: str = ""
    condition: str = ""
    tier: int | None = None
    placement: str = ""
    plies: int = 0
    credit: str = ""
    supplied: bool = False
    image: bool = False
    schema: bool = False
    max_tokens: int | None = None
    code_runs: int = 0
    reply_form: str = ""
    claim: list[str] | None = None
    # What the board made of the answer.
    read: list[str] = []
    played: list[str] = []
    breaks_at: int | None = None
    why: str = ""
    check_marks: list[str] = []
    review: bool = False
    witnessed: dict[str, bool] | None = None
    """For each of a set's endings, whether the submission has a legal game that ends with it."""
    reference_game: str | None = None
    """A game to the diagram, if the submission says that there is none."""
    # What the judge made of the proof.
    judge: str | None = None
    proof: ProofStatus | None = None
    reward: float | None = None
    null_reason: str | None = None
    rubric_origin: str | None = None
    rubric: list[MarkedObligation] | None = None

    @classmethod
    def of(cls, graded: Result | Verdict) -> Self:
        return msgspec.convert(graded.data, cls)

    def scores(self, expected: str | None) -> dict[str, float]:
        """Return the reward, if there is one, and the near-miss scores of this kind of task."""
        scores = {} if self.reward is None else {"reward": self.reward}
        if self.witnessed:
            return scores | {"witnesses": fmean(self.witnessed.values())}
        if self.contract == "game":
            return scores | game_scores(self.played, self.placement, self.plies)
        if self.contract == "suffix" and self.claim is None and expected:
            return scores | suffix_scores(self.read, expected, self.placement)
        return scores


def verdict_on(attempt: Attempt, reference_game: Callable[[Problem], str | None]) -> Verdict:
    """Grade an attempt. ``reference_game`` finds a game for a reply that says there is none."""
    problem = Problem.of(attempt.item.data)
    text, form = submission(attempt.text)
    record, cut_short = _as_asked(attempt, problem, form), unfinished(attempt)
    if record.claim is not None:
        verdict = cut_short or _on_claim(text, attempt.item.expected)
    else:
        grade = Grade("format_error") if cut_short else grade_submission(text, problem)
        verdict = cut_short or _on_answer(grade, problem)
        _add_answer(record, grade)
        if problem.contract == "set":
            _add_witnesses(record, "" if cut_short else text, problem)
        if grade == CLAIMED_IMPOSSIBLE:
            record.reference_game = reference_game(problem)
        _add_proof(record, attempt, text, right=grade.correct)
    scores = record.scores(attempt.item.expected)
    return replace(verdict, data=msgspec.to_builtins(record), scores=scores)


def _as_asked(attempt: Attempt, problem: Problem, reply_form: str) -> RetroRecord:
    """Begin a record with what was asked, as the request that was answered shows it."""
    request = attempt.own_calls[-1].request
    return RetroRecord(
        contract=problem.contract,
        condition=TaskKind.of(attempt.item.task_type).condition,
        tier=problem.tier or None,
        placement=problem.placement,
        plies=problem.plies,
        credit=problem.credit,
        supplied=problem.supplied,
        image=Feature.IMAGES in request.features,
        schema=Feature.SCHEMA in request.features,
        max_tokens=request.max_tokens,
        code_runs=len(attempt.reply.code_runs),
        reply_form=reply_form,
        claim=attempt.item.data.get(CLAIM),
    )


def _on_claim(text: str, truth: str) -> Verdict:
    said = read_yes_or_no(text)
    if said is None:
        message = "the answer is neither yes nor no"
        return Verdict(Outcome.FORMAT_ERROR, None, truth, "no_verdict", message)
    if said == truth:
        return Verdict(Outcome.CORRECT, said, truth)
    if said == YES:
        return Verdict(Outcome.WRONG, said, truth, "accepted_false", "the ending is not forced")
    return Verdict(Outcome.WRONG, said, truth, "rejected_true", "the ending is forced")


def _on_answer(grade: Grade, problem: Problem) -> Verdict:
    answer = (", " if problem.contract == "set" else " ").join(grade.read[:MOST_KEPT])
    expected = ", ".join(problem.answers)
    message = one_line(grade.message) + (" (flagged for review)" if grade.review else "")
    return Verdict(
        Outcome(grade.outcome), answer or None, expected or None, grade.detail, message.strip()
    )


def _add_answer(record: RetroRecord, grade: Grade) -> None:
    record.read = list(grade.read[:MOST_KEPT])
    record.played = list(grade.played[:MOST_KEPT])
    record.breaks_at = grade.breaks_at
    record.why = one_line(grade.message)
    record.check_marks = list(grade.notes[:MOST_KEPT])
    record.review = grade.review


def _add_witnesses(record: RetroRecord, text: str, problem: Problem) -> None:
    shown = witnessed(games_in(text, problem.placement), problem.answers, problem.placement)
    record.witnessed = {ending: ending in shown for ending in problem.answers}


def _add_proof(record: RetroRecord, attempt: Attempt, text: str, *, right: bool) -> None:
    record.judge = attempt.data.get("judge")
    if record.contract == "game":
        record.reward = float(right)
    elif "rubric" in attempt.data:
        _add_marks(record, attempt, text, right=right)
    elif record.judge is not None:  # There was nothing for it to read.
        record.proof, record.reward = "incomplete", 0.0


def _add_marks(record: RetroRecord, attempt: Attempt, text: str, *, right: bool) -> None:
    """Add the rubric with its scores and, unless the proof is unresolved, the reward."""
    consultation = msgspec.convert(attempt.data, Consultation)
    # In results of format 1, the judge marked the histories too.
    consultation = replace(consultation, rubric=consultation.rubric.with_histories(by_board=True))
    try:
        judgement = _judgement(attempt, consultation, text)
    except Unusable as error:
        judgement, record.null_reason = ProofJudgement((), "unresolved"), str(error)
    record.rubric_origin = consultation.rubric.origin
    by_board = {"answer": float(right), HISTORIES: _histories_score(record.witnessed or {})}
    record.rubric = _marked(consultation.rubric, judgement, by_board)
    record.proof = judgement.status
    if record.proof == "unresolved":
        return
    marks = [(row.weight, row.score or 0) for row in record.rubric]
    # Whatever the judge calls it, a proof with an open obligation is not complete.
    if record.proof == "complete" and any(score < 1 for _, score in marks):
        record.proof = "incomplete"
    record.reward = rubric_reward(marks, flawless=record.proof == "complete")


def _histories_score(has_game: dict[str, bool]) -> float:
    """Return full marks if every ending has a legal game, and half if only some have."""
    if all(has_game.values()):
        return 1.0
    return 0.5 if any(has_game.values()) else 0.0


def _judgement(attempt: Attempt, consultation: Consultation, text: str) -> ProofJudgement:
    """Read the judge's stored reply, or raise ``Unusable`` with the reason for a null reward."""
    if consultation.failure:
        raise Unusable(f"the judge's call failed: {consultation.failure}")
    replies = (call.reply for call in attempt.calls if call.model == consultation.judge)
    reply = reduce(lambda turn, reply: reply.following(turn), replies)
    judgement = read_marks(reply, consultation.rubric, text)
    if judgement.status == "unresolved":
        raise Unusable(UNSURE)
    return judgement


def _marked(
    rubric: Rubric, judgement: ProofJudgement, by_board: dict[str, float]
) -> list[MarkedObligation]:
    marks = {mark.id: (mark.score, mark.quote or "") for mark in judgement.obligations}
    rows = []
    for obligation in rubric.obligations:
        by_judge = marks.get(obligation.id, (None, ""))
        score, quote = (by_board[obligation.id], "") if obligation.by_board else by_judge
        rows.append(MarkedObligation(**obligation._asdict(), score=score, quote=quote))
    return rows
