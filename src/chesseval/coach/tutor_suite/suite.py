"""Put a beginner's questions to a coach. The route decides the outcome."""

import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from chesseval import (
    Attempt,
    DataUnavailable,
    Item,
    Model,
    Outcome,
    Reply,
    Result,
    Score,
    Section,
    Settings,
    Stop,
    Suite,
    Verdict,
)
from chesseval.coach.agent import seat
from chesseval.coach.library import is_search_installed
from chesseval.coach.notes import OWN_ROUTER, Notes, Route
from chesseval.coach.tutor import UNSOURCED
from chesseval.coach.tutor_suite.judge import judge_answer
from chesseval.coach.tutor_suite.sections import TutorRecord, routing_caveats, sections
from chesseval.toolkit import FallbackSender, judge_name, named, request_for, split_thinking

JUDGE = "tutor-judge"
"""Calls are told apart by name, so even a model that judges itself has one of its own."""

_UNFINISHED = {
    Stop.TRUNCATED: (Outcome.TRUNCATED, "the reply ran out of tokens"),
    Stop.REFUSED: (Outcome.REFUSED, "the model refused"),
}
_SHOULD = {
    Route.TUTOR: "go to the tutor",
    Route.MOVE: "go to the move agent",
    Route.DECLINE: "be declined",
}
_DID = {
    Route.TUTOR: "went to the tutor",
    Route.MOVE: "went to the move agent",
    Route.DECLINE: "was declined",
}
_CATEGORIES = {Route.TUTOR: "Tutor", Route.MOVE: "Move", Route.DECLINE: "Not chess"}


class Tutoring(Suite):
    """The suite that puts a beginner's questions to a coach."""

    takes_judge = True
    several_calls = True
    prompt_keys = ()
    score_types = {"faithfulness": Score("higher", is_rate=True, optional=True)}

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._sender = FallbackSender(0) if settings.batch else FallbackSender()
        self._judge = settings.judge and judge_name(settings.judge)

    @property
    def variant(self) -> dict[str, Any]:
        return {"judge": self._judge} if self._judge else {}

    @property
    def other_models(self) -> list[str]:
        return [named(self.settings.judge, JUDGE)] if self.settings.judge else []

    def items(self) -> list[Item]:
        if not is_search_installed():
            raise DataUnavailable('the tutor needs an extra: pip install ".[coach]" in a clone')
        return [question.item for question in shipped_questions()]

    async def attempt(self, item: Item, model: Model) -> dict[str, Any]:
        reply, seated = await _coached(item, model)
        notes = Notes.of(reply)
        assert notes.route is not None
        answer = split_thinking(reply.text.removeprefix(UNSOURCED))[1].strip()
        judgement = None
        if self._judge and answer and notes.route == item.expected == Route.TUTOR:
            judge = model.other(self.other_models[0])
            judgement = await judge_answer(judge, self._sender, item.prompt, answer, notes.sources)
        cited = {int(number) for number in re.findall(r"\[(\d{1,4})[\],]", answer)}
        record = TutorRecord(
            route=notes.route,
            in_primer=item.data["in_primer"],
            seated=seated,
            by_words=OWN_ROUTER in notes.tools,
            passages=len(notes.sources),
            cites=any(0 < number <= len(notes.sources) for number in cited),
            judge=self._judge,
            judgement=judgement,
        )
        kept = {"record": record, "stop": reply.stop, "answer": answer, "sources": notes.sources}
        return dict(msgspec.to_builtins(kept))

    def grade(self, attempt: Attempt) -> Verdict:
        record, due = attempt.data["record"], Route(attempt.item.expected)
        route, detail = Route(record["route"]), ""
        if route is not due:
            outcome, message = Outcome.WRONG, f"it {_DID[route]}, but should {_SHOULD[due]}"
            detail = f"{due}_as_{route}"
        else:
            outcome, message = _UNFINISHED.get(Stop(attempt.data["stop"]), (Outcome.CORRECT, ""))
        scores = msgspec.convert(record, TutorRecord).scores
        return Verdict(outcome, route.value, due.value, detail, message, record, scores)

    def scores_of(self, result: Result) -> dict[str, float]:
        return msgspec.convert(result.data, TutorRecord).scores

    def sections(self, results: list[Result]) -> list[Section]:
        return sections(results)

    def table_notes(self, results: list[Result]) -> list[str]:
        return routing_caveats(results)


async def _coached(item: Item, model: Model) -> tuple[Reply, bool]:
    """Return a reply that tells its route, and whether the model had to be seated for that."""
    request = request_for(item, model)
    if model.is_agent:
        reply = await model.ask(request)
        if Notes.of(reply).route:
            return reply, False
    return await seat(model).respond(request, model), True


class TutorQuestion(Struct, frozen=True):
    """One of the suite's questions, with the route that it should take."""

    id: str
    kind: str
    route: Route
    question: str
    fen: str | None = None
    """The position on the board beside the chat, which the question may not be about."""
    heading: str | None = None
    """The section of the primer that answers it, if one does."""

    @property
    def item(self) -> Item:
        category, data = _CATEGORIES[self.route], {"in_primer": self.heading is not None}
        return Item(
            self.id, self.question, self.route.value, self.kind, category, self.fen, data=data
        )


def shipped_questions() -> list[TutorQuestion]:
    lines = Path(__file__).with_name("questions.jsonl").read_bytes()
    return msgspec.json.Decoder(TutorQuestion).decode_lines(lines)
