"""The model that a suite is given for one attempt, which notes every call that it makes."""

import dataclasses
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from msgspec.structs import replace

from chesseval.core.attempt import OWN_TESTS, Call, Item, Job
from chesseval.core.errors import ChessevalError, ProviderError
from chesseval.core.messages import Hint, Reply, Request, Stop, digest
from chesseval.core.prompting import Prompting
from chesseval.core.provider import Agent, Provider
from chesseval.core.spec import ModelSpec, named
from chesseval.core.text import describe_error
from chesseval.reading.rewording import reworded_request
from chesseval.runner import replies
from chesseval.runner.plan import Catalogue

MOST_PAUSES = 50
NO_ITEM = Item("")
"""The item of a user's own test. It has no id, so renaming the test buys no reply again."""


class ReplySource(Protocol):
    """Where an attempt's replies come from: a caller, or for an estimate the store alone."""

    provider: Provider

    async def call(self, request: Request, sample: object, account: str) -> Call: ...

    def keep(self, request: Request, sample: object, reply: Reply, account: str) -> Call: ...


@dataclass(frozen=True)
class AttemptModel:
    """The :class:`Model` that a suite gets for one attempt. It notes each call."""

    job: Job
    caller: ReplySource
    catalogue: Catalogue
    caller_of: Callable[[Provider], ReplySource]
    item: Item
    """As its suite chose it."""
    calls: list[Call] = field(default_factory=list)
    asked: Counter[str] = field(default_factory=Counter)
    """How often each request has been made, so that a repeated one gets a reply of its own."""
    agent: str = ""
    """The agent whose steps these calls are, if they are."""

    @property
    def spec(self) -> ModelSpec:
        return self.caller.provider.spec

    @property
    def prompting(self) -> Prompting:
        return self.caller.provider.prompting

    @property
    def features(self) -> frozenset[str]:
        return self.caller.provider.features

    @property
    def is_agent(self) -> bool:
        return isinstance(self.caller.provider, Agent)

    def other(self, spec: str, *, name: str | None = None) -> "AttemptModel":
        if spec == self.item.rival:
            return dataclasses.replace(self, caller=self.caller_of(self.catalogue.providers[spec]))
        spec = named(spec, name) if name else spec
        if not self.agent:  # Reports will tell it by its name, which must be its own.
            self.catalogue.add_model(spec)
        caller = self.caller_of(self.catalogue.registry.provider(spec))
        return dataclasses.replace(self, caller=caller)

    async def ask(self, request: Request) -> Reply:
        if self.prompting.given and not self.agent:  # An agent was handed the rewritten request.
            request = self._rewritten(request)
        turn = latest = await self._call(request)
        for _ in range(MOST_PAUSES):
            if latest.stop is not Stop.PAUSED:
                return turn
            request = replace(request, messages=(*request.messages, latest.message))
            latest = await self._call(request)
            turn = latest.following(turn)
        raise ProviderError(f"the provider paused the turn {MOST_PAUSES} times")

    def _rewritten(self, request: Request) -> Request:
        """Apply the prompt keys of the spec. A judge or an opponent is asked about no item."""
        prompting, job = self.prompting, self.job
        request = replace(request, system=prompting.system or request.system)
        if job.suite == OWN_TESTS:
            return reworded_request(request, Item(job.item, fen=request.hint.fen), prompting, [])
        is_under_test = self.spec.name == job.model
        if not is_under_test or self.catalogue.registry.suite(job.suite).applies_prompt_keys:
            return request
        shots = self.catalogue.examples[job.suite].for_item(self.item, prompting.shots)
        return reworded_request(request, self.item, prompting, shots)

    def _item_in_keys(self) -> str:
        """Return what stands for the item in the keys of its replies."""
        item = self.item.shared_id or self.item.id
        if not self.item.rival:
            return item
        # Both rivals' attempts share these replies, and no third model's do.
        rivals = (self.job.model, self.item.rival)
        return " ".join([item, *sorted(self.catalogue.fingerprints[name] for name in rivals)])

    async def _call(self, request: Request) -> Reply:
        item = self._item_in_keys()
        question = digest(self.spec.name, replace(request, hint=Hint()))
        self.asked[question] += 1
        request = replace(request, hint=replace(request.hint, item=item, trial=self.job.trial))
        sample = (item, self.job.trial, self.asked[question])
        account = self.agent or self.spec.name
        agent = self.caller.provider
        if isinstance(agent, Agent):
            first = len(self.calls)
            reply = await self._compose(agent, request, account)
            steps = [(step.reply.text, step.reply.latency) for step in self.calls[first:]]
            call = self.caller.keep(request, (sample, steps), reply, account)
        else:
            try:
                call = await self.caller.call(request, sample, account)
            except ProviderError as error:
                if self.item.rival:  # Both rivals' tests fail with it.
                    error.args = (f"{account}: {error}",)
                raise
        self.calls.append(replace(call, via=self.spec.name) if self.agent else call)
        return call.reply

    async def _compose(self, agent: Agent, request: Request, account: str) -> Reply:
        """Run an agent's code on a request, and return the reply that it puts together."""
        agent.require(request.features)
        wrapped = dataclasses.replace(self, caller=self.caller_of(agent.wrapped), agent=account)
        first = len(self.calls)
        try:
            reply = await agent.respond(request, wrapped)
            return replies.as_composed(reply, agent, self.calls[first:])
        except ChessevalError:
            raise
        except Exception as error:  # A fault in an agent's code is not the model's mistake.
            raise replies.safe_error(ProviderError(describe_error(error)), agent) from error
