"""The calls of one attempt, and the face that a model shows to a suite."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import replace

from chesseval.core.attempt import OWN_TESTS, Call, Job
from chesseval.core.errors import ProviderError
from chesseval.core.provider import Provider
from chesseval.core.reply import Reply, Stop
from chesseval.core.request import Hint, Request, digest
from chesseval.core.spec import ModelSpec

MOST_PAUSES = 50


class Caller(Protocol):
    provider: Provider

    async def call(self, request: Request, sample: object) -> Call: ...


@dataclass(frozen=True)
class Transcript:
    """A :class:`~chesseval.core.suite.Model` that notes each call."""

    job: Job
    caller: Caller
    find_caller: Callable[[str], Caller]
    calls: list[Call] = field(default_factory=list)
    asked: Counter[str] = field(default_factory=Counter)

    @property
    def spec(self) -> ModelSpec:
        return self.caller.provider.spec

    @property
    def features(self) -> frozenset[str]:
        return self.caller.provider.features

    def other(self, spec: str) -> "Transcript":
        caller = self.find_caller(spec)
        return Transcript(self.job, caller, self.find_caller, self.calls, self.asked)

    async def ask(self, request: Request) -> Reply:
        turn = latest = await self._call(request)
        for _ in range(MOST_PAUSES):
            if latest.stop is not Stop.PAUSED:
                return turn
            request = replace(request, messages=(*request.messages, latest.message))
            latest = await self._call(request)
            turn = latest.following(turn)
        raise ProviderError(f"the provider paused the turn {MOST_PAUSES} times")

    async def _call(self, request: Request) -> Reply:
        # Renaming or moving a test of one's own must not buy its replies again.
        item = "" if self.job.suite == OWN_TESTS else self.job.item
        question = digest(self.spec.name, replace(request, hint=Hint()))
        self.asked[question] += 1
        request = replace(request, hint=replace(request.hint, item=item, trial=self.job.trial))
        call = await self.caller.call(request, (item, self.job.trial, self.asked[question]))
        self.calls.append(call)
        return call.reply
