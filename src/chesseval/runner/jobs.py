"""Run each job's attempt on the broker's event loop, ahead of the test that waits for it."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Item, Job, own_item
from chesseval.core.errors import ChessevalError, ProviderError, Stopped, StoreError, UsageError
from chesseval.core.messages import Request
from chesseval.core.plugins import package_of
from chesseval.core.provider import Provider, innermost
from chesseval.core.sampling import Selection, order_of_run
from chesseval.core.secrets import hidden_option
from chesseval.core.text import well_formed
from chesseval.runner.caller import Caller
from chesseval.runner.limits import available_sockets
from chesseval.runner.model import NO_ITEM, AttemptModel
from chesseval.runner.plan import Catalogue
from chesseval.runner.rounds import Rounds
from chesseval.runner.run import Run
from chesseval.runner.scheduling import BudgetScheduler, Scheduler, WindowScheduler

STORE_EVERY = 0.25
"""Seconds between writes of the queued attempts."""
TURNS_BEFORE_A_TEST = 8
"""Turns of the event loop, in which a reply that has come is stored and the next call leaves.

A running test holds the interpreter's lock, for which the calls would wait at each read and write.
"""


class Pace(NamedTuple):
    """How far a run's calls may go ahead of its tests."""

    lookahead: int | None = None
    """How many of a model's jobs may have started that no test has asked for."""
    is_sequential: bool = False
    """Whether a gate may settle a model's suite at any job."""


class JobRunner:
    """Runs each job's attempt against the right model, and queues it for the store."""

    def __init__(self, run: Run, catalogue: Catalogue, pace: Pace) -> None:
        self._run = run
        self._catalogue = catalogue
        self._callers: dict[Provider, Caller] = {}
        self._sockets = available_sockets()
        self._planned: dict[Job, None] = {}
        self._selections: dict[tuple[str, frozenset[str]], str] = {}
        self._conversations: dict[Job, AttemptModel] = {}
        self._settled: set[tuple[str, str]] = set()
        self._scheduler = self._scheduler_for(pace)
        self._rounds = Rounds(catalogue, self._planned, self._scheduler.complete)

    async def plan(self, jobs: list[Job]) -> None:
        """Note what was selected, so that a run that is cut short can say what it lacks."""
        self._planned |= dict.fromkeys(jobs)
        run = self._run
        selected: defaultdict[tuple[str, str], list[Job]] = defaultdict(list)
        for job in self._planned:
            selected[job.model, job.suite].append(job)
        self._describe_run(selected)
        run.meter.jobs = len(self._planned)
        try:
            for (model, suite), own in selected.items():
                selection = self._save_selection(model, suite, frozenset(job.item for job in own))
                run.info.selections.setdefault(model, {})[suite] = selection
            run.store.save_run(run.info)
            if run.budget:
                self._count_waiting_batches()
        except StoreError as error:
            run.stop(str(error))

    def is_ready(self, job: Job) -> bool:
        """Whether the job's attempt can be read without :meth:`finish`. Safe from any thread."""
        return self._scheduler.is_ready(job) and not self._run.meter.in_flight

    @property
    def planned(self) -> list[Job]:
        """The jobs that were selected, and any others that a test has asked for."""
        return list(self._planned)

    async def finish(self, job: Job, ahead: list[Job]) -> bool:
        """Wait for a job's attempt. Return False if it is not needed any more.

        :param ahead: other jobs to start, whose tests will ask for them later.
        """
        if job not in self._planned:
            await self.plan([job, *ahead])
        if ahead:
            self._scheduler.add(j for j in ahead if (j.model, j.suite) not in self._settled)
        await self._scheduler.wait_for_turn(job)
        if (job.model, job.suite) in self._settled and not self._scheduler.has_started(job):
            return False
        await self._scheduler.claim(job)
        if self._run.meter.in_flight:
            for _ in range(TURNS_BEFORE_A_TEST):
                await asyncio.sleep(0)
        return True

    async def settle(self, model: str, suite: str) -> None:
        """Start no more of a model's jobs of one suite."""
        self._settled.add((model, suite))
        self._scheduler.drop(model, suite)

    async def retry(self, job: Job) -> None:
        """Let a job whose call failed be attempted again."""
        self._scheduler.forget(job)
        self._run.meter.jobs += 1

    async def keep_storing(self) -> None:
        """Write the queued attempts often, so that a report during the run sees them."""
        while True:
            await asyncio.sleep(STORE_EVERY)
            self._run.stop_if_disk_is_full()
            try:
                self._run.writes.flush()
            except StoreError as error:
                self._run.stop(str(error))

    async def ask(self, job: Job, request: Request, turn: int) -> Attempt:
        """Add a question to a test's own attempt. Turn 0 begins it, or begins it again."""
        if turn == 0:
            self._conversations[job] = self._model(job)
        model = self._conversations[job]
        request = replace(request, max_tokens=request.max_tokens or model.spec.usual_cap)
        return await self._recorded(model, self._say(model, request), own_item(job, request))

    def forget(self, job: Job) -> None:
        """Let go of a test's own conversation."""
        self._conversations.pop(job, None)

    async def drain(self, timeout: float) -> bool:
        """Start no more jobs, and wait for the calls in flight. Return whether all have ended."""
        self._scheduler.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while self._run.meter.in_flight:
                    await asyncio.sleep(0.02)
        return not self._run.meter.in_flight

    async def reuse_stored(self, keep_going: Callable[[], bool]) -> None:
        """After a stop, make those of the remaining attempts that earlier runs have paid for."""
        self._run.writes.flush()
        made = self._run.store.stored_attempts(self._run.info.id)
        for job in self._run.store.graded_jobs() & (self._planned.keys() - made.keys()):
            if not keep_going():
                return
            with suppress(Stopped):
                await self._attempt(job)

    async def close(self) -> None:
        """Abandon what is still in flight, and release the clients."""
        self._scheduler.clear()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for caller in self._callers.values():
            await caller.provider.aclose()

    def _scheduler_for(self, pace: Pace) -> Scheduler:
        if pace.is_sequential:
            return WindowScheduler(self._attempt, self._width)
        if self._run.budget and pace.lookahead is None:
            return BudgetScheduler(
                self._attempt, self._width, self._run.budget, self._catalogue.takes_several_calls
            )
        return Scheduler(self._attempt, self._width, pace.lookahead)

    def _describe_run(self, selected: dict[tuple[str, str], list[Job]]) -> None:
        """Put the models, suites and options in the run's record."""
        info, registry = self._run.info, self._catalogue.registry
        for (model, name), jobs in selected.items():
            suite = registry.suite(name)
            info.add_model(self._catalogue.providers[model])
            info.planned.setdefault(model, {})[name] = len(jobs)
            info.sizes[name] = len(self._catalogue.items_for(model, name))
            info.variants[name] = well_formed(suite.variant)
            info.score_types[name] = dict(suite.score_types)
            info.packages[name] = package_of(type(suite))
        for option, texts in registry.written.items():
            info.options[option] = [hidden_option(well_formed(text)) for text in texts]
        info.command = [hidden_option(well_formed(word)) for word in registry.command]

    def _save_selection(self, model: str, suite: str, ids: frozenset[str]) -> str:
        """Store the selected items in the order of asking, and return the selection's key."""
        if (suite, ids) not in self._selections:
            items = list(self._catalogue.items[suite].values())
            settings = self._run.settings
            order = (i.id for i in order_of_run(items, settings) if i.id in ids and not i.skip)
            own = self._catalogue.items_for(model, suite)
            selection = replace(Selection.of(own, ids, settings.seed), items=tuple(order))
            self._selections[suite, ids] = self._run.store.save_selection(selection)
        return self._selections[suite, ids]

    def _count_waiting_batches(self) -> None:
        """Give the batches that earlier runs left their room in the budget, before any new call."""
        for name, provider in list(self._catalogue.providers.items()):
            for batch in self._run.store.waiting_batches(name):
                if batches := self._caller(innermost(provider)).batches:
                    batches.adopt(batch)

    def _caller(self, provider: Provider) -> Caller:
        if provider not in self._callers:
            share = max(1, self._sockets // len(self._catalogue.providers))
            self._callers[provider] = Caller(provider, self._run, share)
        info, name = self._run.info, provider.spec.name
        # A model that only agents call has no name in the catalogue, and no report of its own.
        if name not in info.models and self._catalogue.providers.get(name) is provider:
            info.add_model(provider)
            self._run.store.save_run(info)
        return self._callers[provider]

    def _width(self, model: str) -> int:
        return self._caller(innermost(self._catalogue.providers[model])).width

    def _model(self, job: Job, item: Item = NO_ITEM) -> AttemptModel:
        caller = self._caller(self._catalogue.providers[job.model])
        return AttemptModel(job, caller, self._catalogue, self._caller, item)

    async def _attempt(self, job: Job) -> None:
        try:
            item = await self._rounds.item_of(job)
        except (ProviderError, Stopped) as error:
            item, model = self._catalogue.items[job.suite][job.item], self._model(job)
            attempt = await self._recorded(model, self._fail(error), item)
        else:
            model, suite = self._model(job, item), self._catalogue.registry.suite(job.suite)
            attempt = await self._recorded(model, suite.attempt(item, model), item)
        self._rounds.note(attempt)
        self._run.meter.done += 1
        if not attempt.error:
            self._scheduler.learn_cost(job, sum(call.reply.cost.usd or 0 for call in attempt.calls))
            if all(call.cached for call in attempt.calls):
                self._run.meter.reused += 1

    @staticmethod
    async def _say(model: AttemptModel, request: Request) -> None:
        await model.ask(request)

    @staticmethod
    async def _fail(error: ChessevalError) -> None:
        raise error

    async def _recorded(
        self, model: AttemptModel, work: Awaitable[dict[str, Any] | None], item: Item
    ) -> Attempt:
        """Await an attempt's work, and queue the attempt for the store however that ends.

        :raises Stopped: if the run has stopped. A failed call is only the attempt's ``error``.
        """
        data = None
        failure: ChessevalError | None = None
        try:
            data = await work
        except (ProviderError, Stopped) as error:
            failure = error
        except ChessevalError as error:
            if isinstance(error, UsageError) and not self._run.is_stopped:
                self._run.usage_error = True
            failure = self._run.stop(str(error))
        cause = str(failure) if failure else None
        attempt = Attempt(model.job, item, tuple(model.calls), data or {}, cause)
        try:
            self._run.writes.add_attempt(attempt)
        except StoreError as error:
            failure = self._run.stop(str(error))
        if isinstance(failure, Stopped):
            self._scheduler.clear()
            raise failure
        return attempt
