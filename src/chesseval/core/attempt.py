"""An item, a model's attempt at it, the verdict on that attempt, and the result that is kept."""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import reduce
from typing import Any, Literal, TypeVar

from msgspec import Struct

from chesseval.core.answers import final_answer
from chesseval.core.messages import FREE, Fidelity, Form, Reply, Request, Stop, Value, digest

CORRECT = "correct"
"""The name of the score that every verdict has: 1 if it is right, and otherwise 0."""
OWN_TESTS = "own"
"""The suite name under which a user's unmarked tests are recorded."""

N = TypeVar("N", int, float)


class Item(Value, frozen=True):
    """One question or game of a suite. ``expected`` is its key."""

    id: str
    prompt: str = ""
    expected: str = ""
    task_type: str = "general"
    category: str = "General"
    fen: str | None = None
    form: Form = Form.TEXT
    options: tuple[str, ...] = ()
    group: str = ""
    """Items of one group, such as one position, are not independent evidence."""
    skip: str = ""
    """Why the item cannot run, if so."""
    data: dict[str, Any] = {}
    """Whatever else the suite needs, as JSON."""
    metadata: dict[str, Any] = {}
    """Facts for an analysis, such as a puzzle's rating. The model never sees them."""
    rival: str = ""
    """Another model under test, against which this item is played. The rival does not get the
    item, and pays for its own calls."""
    shared_id: str = ""
    """If given, its replies are stored under this in place of its id, for other items to share."""
    round: int = 0
    """An item of a later round waits for those of the earlier ones: see :meth:`Suite.choose`."""

    def is_for(self, model: str) -> bool:
        """Whether a model gets this item. No model plays against itself."""
        return not self.rival or self.rival != model

    @property
    def given_moves(self) -> tuple[str, ...]:
        """The moves that the question plays, if ``data["moves"]`` is a list of them."""
        moves = self.data.get("moves")
        return tuple(moves) if isinstance(moves, list | tuple) else ()

    @property
    def fingerprint(self) -> str:
        """A short digest of its prompt, position and key."""
        return digest(self.prompt, self.fen, self.expected)[:8]


class Job(Value, frozen=True):
    """One item for one model, in one trial."""

    suite: str
    item: str
    model: str
    trial: int


class Call(Value, frozen=True):
    """A request and its stored reply."""

    id: int
    model: str
    request: Request
    reply: Reply
    cached: bool
    via: str = ""
    """In an agent's step, the model that was called. ``model`` is then the agent."""


class Outcome(StrEnum):
    """How an attempt ended."""

    CORRECT = "correct"
    WRONG = "wrong"
    ILLEGAL = "illegal"
    TRUNCATED = "truncated"
    FORMAT_ERROR = "format_error"
    REFUSED = "refused"
    ERROR = "error"  # The model never got its say.


class Score(Value, frozen=True):
    """Declares a kind of number that a suite puts on its verdicts."""

    better: Literal["higher", "lower"] | None = "higher"
    """None where the suite has not said."""
    unit: str = ""
    is_rate: bool = False
    """Whether it runs from 0 to 1, so that its mean has an interval."""
    optional: bool = False
    """Whether some attempts have none by their nature. Otherwise a mean needs every attempt's."""
    least: float | None = None
    """The lowest value that it can take, if there is one. The interval of its mean ends there."""


class Verdict(Value, frozen=True):
    """An attempt's outcome, with the answer that was read and the reason."""

    outcome: Outcome
    answer: str | None = None
    expected: str | None = None
    detail: str = ""
    """A finer class of the outcome, such as ``extra_items``."""
    message: str = ""
    """One line that a chess player can act on."""
    data: dict[str, Any] = {}
    """Whatever else the suite measured, as JSON."""
    scores: dict[str, float] = {}
    """Numbers by name, as :attr:`Suite.score_types` declares them. Grading adds ``correct``."""


class Attempt(Value, frozen=True):
    """All the calls that one model made on one item, in one trial."""

    job: Job
    item: Item
    calls: tuple[Call, ...] = ()
    data: dict[str, Any] = {}
    """What the suite noted on the way, such as a game's moves."""
    error: str | None = None
    """Why the model never got its say, if so."""
    verdict: Verdict | None = None

    @property
    def own_calls(self) -> list[Call]:
        """The calls of the model under test: no judge's or opponent's, and no agent's steps."""
        return [call for call in self.charged_calls if not call.via]

    @property
    def turns(self) -> list["Attempt"]:
        """Each of the model's turns as an attempt. One that was paused takes several calls."""
        turns: list[Attempt] = []
        for call in self.own_calls:
            is_resumed = turns and turns[-1].calls[-1].reply.stop is Stop.PAUSED
            earlier = turns.pop().calls if is_resumed else ()
            turns.append(Attempt(self.job, self.item, (*earlier, call)))
        return turns

    @property
    def charged_calls(self) -> list[Call]:
        """The calls that count towards the model's tokens and time, an agent's steps included."""
        return [call for call in self.calls if call.model == self.job.model]

    @property
    def billed_calls(self) -> list[Call]:
        """The calls that its cost counts: a judge's and an opponent's too, but not a rival's."""
        rival = self.item.rival
        return [call for call in self.calls if call.model != rival and not call.reply.composed]

    @property
    def reply(self) -> Reply:
        """The model's last turn."""
        calls = self.own_calls
        if not calls:
            raise LookupError(f"{self.job.model} gave no reply: {self.error}")
        return reduce(lambda turn, reply: reply.following(turn), (call.reply for call in calls))

    @property
    def text(self) -> str:
        return self.reply.text

    @property
    def answer(self) -> str | None:
        """The final answer, or None if the reply has none or was cut short."""
        if self.verdict is not None:
            return self.verdict.answer
        return None if self.reply.stop is Stop.TRUNCATED else final_answer(self.text)


def own_item(job: Job, request: Request) -> Item:
    """Return the item that stands for a user's own test."""
    return Item(job.item, request.messages[-1].text, task_type="tests", category="Own tests")


def unfinished(attempt: Attempt) -> Verdict | None:
    """Return the verdict on a reply that was refused or ran out of tokens."""
    reply, expected = attempt.reply, attempt.item.expected or None
    if reply.stop is Stop.REFUSED:
        return Verdict(Outcome.REFUSED, None, expected, reply.stop_detail, "the model refused")
    if reply.stop is Stop.TRUNCATED:
        return Verdict(Outcome.TRUNCATED, None, expected, message="the reply ran out of tokens")
    return None


class Result(Struct, frozen=True):
    """An attempt's verdict, tokens and cost, without its texts."""

    suite: str
    item: str
    model: str
    trial: int
    outcome: Outcome
    detail: str | None
    answer: str | None
    expected: str | None
    message: str
    paper: Outcome
    audited: Outcome | None
    """None where the suite has one scoring, or the call failed."""
    category: str
    task_type: str
    group: str
    fingerprint: str
    """The item's :attr:`Item.fingerprint`."""
    cost_usd: float | None
    """The cost of all its replies, bought now or reused; None if any is unknown."""
    cost_source: str
    cached: bool
    fidelity: Fidelity
    stop: Stop | None
    input_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    latency_s: float
    data: dict[str, Any]
    scores: dict[str, float] = {}

    @property
    def job(self) -> Job:
        return Job(self.suite, self.item, self.model, self.trial)

    @classmethod
    def of(
        cls, attempt: Attempt, verdict: Verdict, paper: Verdict, audited: Verdict | None
    ) -> "Result":
        """Sum up an attempt, given the verdict that decides and those of the two scorings."""
        job, item = attempt.job, attempt.item
        replies = [call.reply for call in attempt.charged_calls]
        billed = attempt.billed_calls
        costs = [call.reply.cost for call in billed]
        # An attempt that needed no call is free, but one whose call failed may have been billed.
        if not costs and not attempt.error:
            costs = [FREE]
        return cls(
            job.suite,
            job.item,
            job.model,
            job.trial,
            outcome=verdict.outcome,
            detail=verdict.detail or None,
            answer=verdict.answer,
            expected=verdict.expected,
            message=verdict.message,
            paper=paper.outcome,
            audited=audited.outcome if audited else None,
            category=item.category,
            task_type=item.task_type,
            group=item.group or item.id,
            fingerprint=item.fingerprint,
            cost_usd=total(cost.usd for cost in costs),
            cost_source="+".join(sorted({cost.source for cost in costs})) or "unknown",
            cached=bool(attempt.calls) and all(call.cached for call in billed or attempt.calls),
            fidelity=(replies[-1].fidelity if replies else None) or Fidelity.NONE,
            stop=replies[-1].stop if replies else None,
            input_tokens=total(reply.usage.input for reply in replies),
            output_tokens=total(reply.usage.output for reply in replies),
            reasoning_tokens=total(reply.usage.reasoning for reply in replies),
            latency_s=round(sum(reply.latency for reply in replies), 3),
            data=verdict.data,
            scores=with_correct(verdict.scores, verdict.outcome),
        )


def with_correct(scores: Mapping[str, float], outcome: Outcome) -> dict[str, float]:
    """Return an attempt's scores with ``correct`` among them. A failed call has no score at all."""
    if outcome is Outcome.ERROR:
        return {}
    return {**scores, CORRECT: float(outcome is Outcome.CORRECT)}


def total(values: Iterable[N | None]) -> N | None:
    """Add values up. A sum with an unknown part is unknown, and so is the sum of nothing."""
    parts = list(values)
    known = [part for part in parts if part is not None]
    return sum(known) if parts and len(known) == len(parts) else None
