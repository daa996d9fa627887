"""Project a run's cost without making a call: rehearse each attempt against the store."""

import math
from collections import defaultdict
from contextlib import closing, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from statistics import fmean

from msgspec import Struct
from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Call, Item, Job, Result
from chesseval.core.messages import CHARS_PER_TOKEN, Reply, Request, Stop, Usage
from chesseval.core.provider import BatchProvider, Provider, innermost
from chesseval.core.spec import PLAIN_CAP, REASONING_CAP
from chesseval.runner.model import AttemptModel
from chesseval.runner.money import BATCH_SHARE, price_of, worst_case
from chesseval.runner.plan import Catalogue
from chesseval.runner.replies import Cache
from chesseval.runner.rounds import Rounds
from chesseval.stats.projection import Stratum, project
from chesseval.store.store import Store

GUESSED_SHARE = 0.25
"""The share of its token cap that a reply is taken to use, if the store has none of any model.

Likewise, a borrowed reply that was cut off is taken to use this share of the room that is left.
"""


class CostEstimate(Struct):
    """The range of what one model's remaining attempts at one suite will cost."""

    model: str
    suite: str
    stored: int
    to_ask: int
    from_replies: int
    """Of those to ask, how many have stored replies of their task type to go by."""
    samples: int
    low: float | None
    """None if the price is unknown."""
    high: float | None
    """None if nothing bounds it."""
    likely: float | None = None
    """None if the price is unknown, or there is nothing to go by."""
    borrowed: int = 0
    """Of those to ask, how many go by the tokens that other models used."""
    guessed: int = 0
    """Of those to ask, how many are taken to use :data:`GUESSED_SHARE` of their token cap."""


class NotStored(BaseException):
    """A request has no stored reply. This ends a rehearsal, whatever a suite or agent catches."""

    def __init__(self, request: Request, provider: Provider) -> None:
        self.request, self.provider = request, provider


@dataclass
class StoredReplies:
    """Stands in for a caller, and stops at the first request that would have to be bought."""

    provider: Provider
    cache: Cache

    async def call(self, request: Request, sample: object, account: str) -> Call:
        key, request = self.cache.prepare(request, sample)
        if stored := self.cache.find(key, request):
            return replace(stored, model=account)
        raise NotStored(request, self.provider)

    def keep(self, request: Request, sample: object, reply: Reply, account: str) -> Call:
        return Call(0, account, request, reply, cached=True)


@dataclass
class TaskTypeCosts:
    """The costs of one task type's stored attempts, and the requests that are still to buy."""

    costs: list[float] = field(default_factory=list)
    pending: list[NotStored] = field(default_factory=list)


async def estimate(catalogue: Catalogue, jobs: list[Job]) -> list[CostEstimate]:
    """Return an estimate for each model and suite among the jobs."""
    groups: defaultdict[tuple[str, str], set[Job]] = defaultdict(set)
    for job in jobs:
        groups[job.model, job.suite].add(job)
    folder = catalogue.registry.settings.dir
    with closing(Store(folder)) if Store.exists(folder) else nullcontext() as store:
        estimator = Estimator(catalogue, store)
        return [await estimator.estimate(*group, selected) for group, selected in groups.items()]


class Estimator:
    """Runs each attempt against the store alone, to find what it would still have to buy."""

    def __init__(self, catalogue: Catalogue, store: Store | None) -> None:
        self._catalogue = catalogue
        self._settings = catalogue.registry.settings
        self._store = store
        self._caches: dict[tuple[Provider, Store | None], Cache] = {}

    async def estimate(self, model: str, suite: str, selected: set[Job]) -> CostEstimate:
        types: defaultdict[str, TaskTypeCosts] = defaultdict(TaskTypeCosts)
        items = self._catalogue.items[suite]
        rounds = Rounds(self._catalogue, selected, _never_wait)
        # Items that are not selected may have replies too, as after a smoke run.
        others = {Job(suite, item.id, model, 1) for item in self._catalogue.items_for(model, suite)}
        for job in sorted(selected | others, key=lambda job: items[job.item].round):
            task_type, item = types[items[job.item].task_type], await rounds.item_of(job)
            if attempt := await self._rehearse(job, item, task_type, wanted=job in selected):
                rounds.note(attempt)
        to_ask = sum(len(task_type.pending) for task_type in types.values())
        informed = [task_type for task_type in types.values() if task_type.costs]
        several_calls = self._catalogue.takes_several_calls(model, suite)
        low, high = self._range(list(types.values()), several_calls)
        estimate = CostEstimate(
            model,
            suite,
            stored=len(selected) - to_ask,
            to_ask=to_ask,
            from_replies=sum(len(task_type.pending) for task_type in informed),
            samples=sum(len(task_type.costs) for task_type in informed),
            low=low,
            high=high,
        )
        self._add_likely(estimate, types, several_calls)
        return estimate

    def _add_likely(
        self, estimate: CostEstimate, types: dict[str, TaskTypeCosts], several_calls: bool
    ) -> None:
        """Set the central figure: by the model's own replies, other models' tokens or the cap."""
        own = [cost for task_type in types.values() for cost in task_type.costs]
        costs: list[float | None] = []
        # Not each call's own provider: the first call that a game lacks may be the opponent's.
        provider = innermost(self._catalogue.providers[estimate.model])
        for name, task_type in types.items():
            requests = [call.request for call in task_type.pending]
            if not requests:
                continue
            if own:
                costs.append(fmean(task_type.costs or own) * len(requests))
            elif results := self._results_to_borrow(estimate.model, estimate.suite, name):
                # A cap bounds one reply, and a result counts all of an attempt's.
                cap = None if several_calls else max(r.max_tokens or 0 for r in requests)
                costs += [self._price(provider, _mean_tokens(results, cap))] * len(requests)
                estimate.borrowed += len(requests)
            elif several_calls:
                costs.append(self._price(provider, None))
            else:
                costs += [self._price(provider, _guessed_tokens(request)) for request in requests]
                estimate.guessed += len(requests)
        likely = _sum(costs)
        if likely is not None and estimate.low is not None:
            estimate.likely = min(max(likely, estimate.low), estimate.high or math.inf)

    def _results_to_borrow(self, model: str, suite: str, task_type: str) -> list[Result]:
        """Return other models' results, of this task type and way of reasoning if there are any."""
        reasons = self._catalogue.providers[model].spec.usual_cap == REASONING_CAP
        results = self._counted_results.get(suite, [])
        alike = [r for r in results if bool(r.reasoning_tokens) == reasons] or results
        return [r for r in alike if r.task_type == task_type] or alike

    @cached_property
    def _counted_results(self) -> dict[str, list[Result]]:
        """By suite, the latest stored result of each job whose tokens were counted."""
        if self._store is None:
            return {}
        latest = {
            result.job: result
            for run in self._store.runs()
            for result in self._store.results(run.id)
            if result.input_tokens and result.output_tokens
        }
        suites = defaultdict(list)
        for result in latest.values():
            suites[result.suite].append(result)
        return suites

    def _price(self, provider: Provider, usage: Usage | None) -> float | None:
        if not provider.paid:
            return 0.0
        return price_of(usage, provider, batched=self._batched(provider)).usd if usage else None

    async def _rehearse(
        self, job: Job, item: Item, task_type: TaskTypeCosts, *, wanted: bool
    ) -> Attempt | None:
        """Note what a job has cost or still lacks, and return its attempt if that is stored."""
        if item.skip:
            return None
        suite = self._catalogue.registry.suite(job.suite)
        model = self._model(job, item, self._store)
        try:
            data = await suite.attempt(item, model)
            attempt = Attempt(job, item, tuple(model.calls), data or {})
            usd = self._cost_now(attempt.billed_calls)
            if usd is not None:
                task_type.costs.append(usd)
            if self._settings.no_cache:
                await suite.attempt(item, self._model(job, item, None))
        except NotStored as unanswered:
            if item.rival:  # The rival pays for its own calls.
                unanswered.provider = innermost(self._catalogue.providers[job.model])
            if wanted:
                task_type.pending.append(unanswered.with_traceback(None))
            return None
        return attempt

    def _model(self, job: Job, item: Item, store: Store | None) -> AttemptModel:
        def stored_replies(provider: Provider) -> StoredReplies:
            cache = self._caches.setdefault((provider, store), Cache(provider, store, None))
            return StoredReplies(provider, cache)

        caller = stored_replies(self._catalogue.providers[job.model])
        return AttemptModel(job, caller, self._catalogue, stored_replies, item)

    def _batched(self, provider: Provider) -> bool:
        return self._settings.batch and isinstance(innermost(provider), BatchProvider)

    def _cost_now(self, calls: list[Call]) -> float | None:
        """Return what these calls would cost in this run, which may differ in using batches."""
        total = 0.0
        for call in calls:
            if call.reply.cost.usd is None or call.reply.replayed:
                return None
            batched = self._batched(self._catalogue.providers[call.model])
            full_price = call.reply.cost.usd / (BATCH_SHARE if call.reply.batched else 1)
            total += full_price * (BATCH_SHARE if batched else 1)
        return total

    def _range(
        self, types: list[TaskTypeCosts], several_calls: bool
    ) -> tuple[float | None, float | None]:
        """Return the least and the most that the pending requests should cost.

        Task types with stored attempts are projected from those. The others run from the prompts
        alone to the worst case.
        """
        informed = [task_type for task_type in types if task_type.costs]
        low, high = project([Stratum(t.costs, len(t.pending)) for t in informed])
        if not several_calls:
            most = self._most([call for task_type in informed for call in task_type.pending])
            high = high if most is None else max(low, min(high, most))
        others = [call for task_type in types if not task_type.costs for call in task_type.pending]
        least = _sum([self._least(call) for call in others])
        most = None if others and several_calls else self._most(others)
        return (None if least is None else low + least), (None if most is None else high + most)

    def _least(self, call: NotStored) -> float | None:
        prompt = Usage(len(call.request.as_text()) // (2 * CHARS_PER_TOKEN), 0)
        return self._price(call.provider, prompt)

    def _most(self, calls: list[NotStored]) -> float | None:
        return _sum(
            [worst_case(c.request, c.provider, batched=self._batched(c.provider)) for c in calls]
        )


async def _never_wait(job: Job) -> None:
    """Do nothing, because a rehearsal chooses a round's items by the results that are stored."""


def _mean_tokens(results: list[Result], cap: int | None) -> Usage:
    inputs = fmean(result.input_tokens or 0 for result in results)
    outputs = fmean(_output_under(cap, result) for result in results)
    return Usage(round(inputs), round(outputs))


def _output_under(cap: int | None, result: Result) -> float:
    """Return the output tokens that a result's reply is expected to have under another cap."""
    tokens = result.output_tokens or 0
    if not cap:
        return tokens
    if result.stop is Stop.TRUNCATED and tokens < cap:
        return tokens + GUESSED_SHARE * (cap - tokens)
    return min(tokens, cap)


def _guessed_tokens(request: Request) -> Usage:
    output = GUESSED_SHARE * (request.max_tokens or PLAIN_CAP)
    return Usage(len(request.as_text()) // CHARS_PER_TOKEN, round(output))


def _sum(costs: list[float | None]) -> float | None:
    """Add costs up. The sum of none is 0, and a sum with an unknown part is unknown."""
    return None if None in costs else sum(cost or 0.0 for cost in costs)
