"""What an attempt keeps for reports: where the question went, and how faithful the answer was."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec
from msgspec import Struct

from chesseval import Outcome, Result, Section
from chesseval.coach.notes import Route
from chesseval.coach.tutor_suite.judge import AnswerClaim, ClaimJudgement, Support
from chesseval.toolkit import count, out_of

_NO_REPLY = "no reply"


class TutorRecord(Struct, frozen=True, kw_only=True):
    """A verdict's data: where the question went, and what the judge made of the answer."""

    route: Route
    in_primer: bool
    seated: bool
    """Whether the suite put the model into a coach."""
    by_words: bool
    """Whether the coach's own router chose the route, and not the model."""
    passages: int
    cites: bool
    judge: str | None = None
    """None if the run has no judge."""
    judgement: ClaimJudgement | None = None
    """None if there was no tutor's answer to judge."""

    def claims(self, support: Support | None = None) -> list[AnswerClaim]:
        claims = self.judgement.claims if self.judgement else ()
        return [claim for claim in claims if support in (None, claim.support)]

    @property
    def scores(self) -> dict[str, float]:
        """The share of its claims that the passages support, if it was judged and made any."""
        claims, supported = self.claims(), self.claims(Support.SUPPORTED)
        return {"faithfulness": len(supported) / len(claims)} if claims else {}


class _TutorResult(NamedTuple):
    """A result with its data read."""

    result: Result
    record: TutorRecord


def sections(results: list[Result]) -> list[Section]:
    answered = [result for result in results if result.outcome is not Outcome.ERROR]
    cases = [_TutorResult(result, msgspec.convert(result.data, TutorRecord)) for result in answered]
    return [_routing(results, cases), _faithfulness(results, cases)] if cases else []


def routing_caveats(results: list[Result]) -> list[str]:
    """Return why the routes may measure the coach, and not the model."""
    notes = []
    if any(result.data.get("seated") for result in results):
        notes.append("The model tells no route of its own, so it was seated in a default coach.")
    if any(result.data.get("by_words") for result in results):
        notes.append("The coach's own router chose the routes, so they do not measure the model.")
    return notes


def _routing(results: list[Result], cases: list[_TutorResult]) -> Section:
    went = Counter((result.expected, result.answer or _NO_REPLY) for result in results)
    routes = [route.value for route in Route]
    columns = [*routes, _NO_REPLY] if len(cases) < len(results) else routes
    table = {due: {column: went[due, column] for column in columns} for due in routes}
    rows = [[f"labelled {due}", *map(str, row.values())] for due, row in table.items()]
    right = out_of((result.group, result.answer == result.expected) for result, _ in cases)
    notes = [f"Routed as labelled: {right}. The questions are model-labelled."]
    notes += routing_caveats(results)
    header = ["went to", *columns]
    return Section("Routing", [header, *rows], notes, {"routes": table})


def _faithfulness(results: list[Result], cases: list[_TutorResult]) -> Section:
    tutored = [case for case in cases if case.result.expected == case.record.route == Route.TUTOR]
    due = sum(result.expected == Route.TUTOR for result in results)
    citing = sum(record.cites for _, record in tutored)
    reached = f"The tutor answered {len(tutored)}/{due} of its questions"
    notes = [f"{reached}, and cited a passage in {citing}/{len(tutored)}."] if tutored else []
    data = {"questions": due, "answered": len(tutored), "citing": citing}
    judge = cases[0].record.judge
    if not judge:
        notes.append("Faithfulness was not measured: name a judge with --chess-judge.")
        return Section("Faithfulness", [], notes, data)
    if not tutored:
        return Section("Faithfulness", [], [f"{reached}, so there was nothing to judge."], data)
    parts = {
        "in the primer": [case for case in tutored if case.record.in_primer],
        "not in the primer": [case for case in tutored if not case.record.in_primer],
        "all": tutored,
    }
    header = ["topic", "answers judged", "claims supported", "unsupported", "unverified"]
    rows = [[name, *_row(part)] for name, part in parts.items() if part]
    notes += [f"Judged by {judge}, whose quotes were looked up.", *_caveats(tutored)]
    data |= {"judged": _judged(tutored), "judge_failed": len(_failures(tutored))}
    data |= {support.value: _claims(tutored, support) for support in Support}
    return Section("Faithfulness", [header, *rows], notes, data)


def _row(cases: list[_TutorResult]) -> list[str]:
    claims = [
        (result.group, claim.support is Support.SUPPORTED)
        for result, record in cases
        for claim in record.claims()
    ]
    others = [str(_claims(cases, support)) for support in (Support.UNSUPPORTED, Support.UNVERIFIED)]
    return [f"{_judged(cases)}/{len(cases)}", out_of(claims) if claims else "-", *others]


def _caveats(cases: list[_TutorResult]) -> Iterator[str]:
    if unverified := _claims(cases, Support.UNVERIFIED):
        most, claims = unverified + _claims(cases, Support.SUPPORTED), _claims(cases)
        yield (
            f"The judge backed {count(unverified, 'claim')} with a quote that is in no passage. "
            f"That is the judge's fault; at its word, {most}/{claims} are supported."
        )
    if failures := _failures(cases):
        yield (
            f"The judge failed on {count(len(failures), 'answer')}, whose claims are not counted "
            f"(most often: {Counter(failures).most_common(1)[0][0]}). Run again to ask it again."
        )
    if bare := sum(not record.claims() for _, record in cases) - len(failures):
        yield f"{count(bare, 'answer')} made no claim."
    if unsourced := sum(not record.passages for _, record in cases):
        yield f"{count(unsourced, 'answer')} had no passage, and so no support."


def _claims(cases: list[_TutorResult], support: Support | None = None) -> int:
    return sum(len(record.claims(support)) for _, record in cases)


def _failures(cases: list[_TutorResult]) -> list[str]:
    judgements = filter(None, (record.judgement for _, record in cases))
    return [judgement.failure for judgement in judgements if judgement.failure]


def _judged(cases: list[_TutorResult]) -> int:
    return sum(record.judgement is not None for _, record in cases) - len(_failures(cases))
