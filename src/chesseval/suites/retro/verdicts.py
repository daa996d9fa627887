"""Grade an attempt: the answer by the board, and the proof by the judge's stored reply."""

from functools import reduce
from typing import Any

import msgspec
from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Outcome, Verdict, unfinished
from chesseval.core.text import one_line
from chesseval.retro.grading.grades import Grade
from chesseval.suites.retro.answers import grade_submission, rubric_reward, submission
from chesseval.suites.retro.diagnostic import read_verdict
from chesseval.suites.retro.items import CLAIM, TaskKind
from chesseval.suites.retro.judge import Consultation, ProofJudgement, Unusable, read_judgement
from chesseval.suites.retro.problems import Problem
from chesseval.suites.retro.rubrics import Rubric

MOST_KEPT = 1000
"""Plies or notes of one answer that a verdict repeats."""
UNSURE = "the judge was unsure"

Data = dict[str, Any]


def verdict_on(attempt: Attempt) -> Verdict:
    problem = Problem.of(attempt.item.data)
    text, form = submission(attempt.text)
    data = _record(attempt, problem) | {"reply_form": form}
    if CLAIM in attempt.item.data:
        verdict = unfinished(attempt) or _on_claim(text, attempt.item.expected)
        return replace(verdict, data=data | {CLAIM: attempt.item.data[CLAIM]})
    cut_short = unfinished(attempt)
    grade = Grade("format_error") if cut_short else grade_submission(text, problem)
    verdict = cut_short or _on_answer(grade, problem)
    data |= _reading(grade) | _proof(attempt, problem, text, right=grade.correct)
    return replace(verdict, data=data)


def _record(attempt: Attempt, problem: Problem) -> Data:
    """What was asked, and how: read from the request that was answered."""
    request = attempt.own_calls[-1].request
    return {
        "contract": problem.contract,
        "condition": TaskKind.of(attempt.item.task_type).condition,
        "tier": problem.tier or None,
        "placement": problem.placement,
        "plies": problem.plies,
        "credit": ", ".join(filter(None, (problem.composer, problem.source))),
        "supplied": problem.supplied,
        "image": "images" in request.features,
        "schema": "schema" in request.features,
        "max_tokens": request.max_tokens,
        "code_runs": len(attempt.reply.code_runs),
    }


def _on_claim(text: str, truth: str) -> Verdict:
    if (said := read_verdict(text)) is None:
        message = "the answer is neither yes nor no"
        return Verdict(Outcome.FORMAT_ERROR, None, truth, "no_verdict", message)
    if said == truth:
        return Verdict(Outcome.CORRECT, said, truth)
    if said == "yes":
        return Verdict(Outcome.WRONG, said, truth, "accepted_false", "the ending is not forced")
    return Verdict(Outcome.WRONG, said, truth, "rejected_true", "the ending is forced")


def _on_answer(grade: Grade, problem: Problem) -> Verdict:
    answer = (", " if problem.contract == "set" else " ").join(grade.read[:MOST_KEPT])
    expected = ", ".join(problem.answers)
    message = one_line(grade.message) + " (flagged for review)" * grade.review
    return Verdict(
        Outcome(grade.outcome), answer or None, expected or None, grade.detail, message.strip()
    )


def _reading(grade: Grade) -> Data:
    return {
        "read": list(grade.read[:MOST_KEPT]),
        "played": list(grade.played[:MOST_KEPT]),
        "breaks_at": grade.breaks_at,
        "why": one_line(grade.message),
        "check_marks": list(grade.notes[:MOST_KEPT]),
        "review": grade.review,
    }


def _proof(attempt: Attempt, problem: Problem, text: str, *, right: bool) -> Data:
    data: Data = dict.fromkeys(("proof", "reward", "null_reason", "rubric_origin", "rubric"))
    data["judge"] = attempt.data.get("judge")
    if problem.contract == "game":
        return data | {"reward": float(right)}
    if data["judge"] is None:
        return data
    if "rubric" not in attempt.data:  # There was nothing to read.
        return data | {"proof": "incomplete", "reward": 0.0}
    consultation = msgspec.convert(attempt.data, Consultation)
    data["rubric_origin"] = consultation.rubric.origin
    try:
        judgement = _judgement(attempt, consultation, text)
    except Unusable as error:
        rubric = _marked(consultation.rubric, ProofJudgement((), "unresolved"), right)
        return data | {"proof": "unresolved", "null_reason": str(error), "rubric": rubric}
    return data | _scored(_marked(consultation.rubric, judgement, right), judgement.status)


def _judgement(attempt: Attempt, consultation: Consultation, text: str) -> ProofJudgement:
    if consultation.failure:
        raise Unusable(f"the judge's call failed: {consultation.failure}")
    replies = (call.reply for call in attempt.calls if call.model == consultation.judge)
    reply = reduce(lambda turn, reply: reply.following(turn), replies)
    judgement = read_judgement(reply, consultation.rubric, text)
    if judgement.status == "unresolved":
        raise Unusable(UNSURE)
    return judgement


def _marked(rubric: Rubric, judgement: ProofJudgement, right: bool) -> list[Data]:
    marks = {m.id: {"score": m.score, "quote": m.quote} for m in judgement.obligations}
    unmarked: Data = {"score": None, "quote": ""}
    return [
        o._asdict() | unmarked | ({"score": float(right)} if o.by_board else marks.get(o.id, {}))
        for o in rubric.obligations
    ]


def _scored(rubric: list[Data], status: str) -> Data:
    # Whatever the judge calls it, a proof with an open obligation is not complete.
    if status == "complete" and any(row["score"] < 1 for row in rubric):
        status = "incomplete"
    marks = ((row["weight"], row["score"]) for row in rubric)
    reward = rubric_reward(marks, flawless=status == "complete")
    return {"proof": status, "reward": reward, "rubric": rubric}
