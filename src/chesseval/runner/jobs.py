"""Run each job's attempt on the broker's event loop, ahead of the test that waits for it."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Item, Job, own_item
from chesseval.core.errors import ChessevalError, ProviderError, Stopped, StoreError, UsageError
from chesseval.core.messages import Request
from chesseval.core.plugins import package_of
from chesseval.core.provider import Provider, innermost
from chesseval.core.secrets import hidden_option
from chesseval.core.text import well_formed
from chesseval.runner.caller import Caller
from chesseval.runner.limits import available_sockets
from chesseval.runner.model import AttemptModel
from chesseval.runner.plan import Catalogue
from chesseval.runner.run import Run

Work = Callable[[Job], Coroutine[Any, Any, None]]


STORE_EVERY = 0.25
"""Seconds."""


@dataclass
class ModelQueue:
    """One model's jobs, so that a slow model holds up no other."""

    waiting: deque[Job] = field(default_factory=deque)
    running: int = 0
    unclaimed: set[Job] = field(default_factory=set)
    """Started, but no test has asked for them yet."""


class Scheduler:
    """Starts each model's jobs in order, as many at a time as its calls can keep busy."""

    def __init__(self, work: Work, width: Callable[[str], int], lookahead: int | None) -> None:
        self._work = work
        self._width = width
        self._lookahead = lookahead
        self._queues: defaultdict[str, ModelQueue] = defaultdict(ModelQueue)
        self._tasks: dict[Job, asyncio.Task[None]] = {}

    def add(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._queues[job.model].waiting.append(job)
        for model in self._queues:
            self._fill(model)

    async def claim(self, job: Job) -> None:
        """Wait for a job, which starts now if it has not."""
        task = self._tasks.get(job) or self._start(job)
        self._queues[job.model].unclaimed.discard(job)
        self._fill(job.model)
        await asyncio.shield(task)

    def is_ready(self, job: Job) -> bool:
        """Whether a job has ended well, and claiming it would let no other start."""
        task = self._tasks.get(job)
        is_done = task is not None and task.done() and not task.cancelled() and not task.exception()
        return is_done and self._lookahead is None

    def clear(self) -> None:
        for queue in self._queues.values():
            queue.waiting.clear()

    def _fill(self, model: str) -> None:
        queue = self._queues[model]
        while queue.waiting and queue.running < self._width(model):
            if self._lookahead is not None and len(queue.unclaimed) >= self._lookahead:
                return
            job = queue.waiting.popleft()
            if job not in self._tasks:
                self._start(job)

    def _start(self, job: Job) -> asyncio.Task[None]:
        queue = self._queues[job.model]
        queue.running += 1
        queue.unclaimed.add(job)
        task = self._tasks[job] = asyncio.create_task(self._work(job))
        task.add_done_callback(lambda task: self._finish(job, task))
        return task

    def _finish(self, job: Job, task: asyncio.Task[None]) -> None:
        if not task.cancelled():
            task.exception()  # Else asyncio would log it, if no test comes to claim the job.
        self._queues[job.model].running -= 1
        self._fill(job.model)


class JobRunner:
    """Runs each job's attempt against the right model, and queues it for the store."""

    def __init__(self, run: Run, catalogue: Catalogue, lookahead: int | None) -> None:
        self._run = run
        self._catalogue = catalogue
        self._callers: dict[Provider, Caller] = {}
        self._sockets = available_sockets()
        self._planned: dict[Job, None] = {}
        self._conversations: dict[Job, AttemptModel] = {}
        self._scheduler = Scheduler(self._attempt, self._width, lookahead)

    async def plan(self, jobs: list[Job]) -> None:
        """Note what was selected, so that a run that is cut short can say what it lacks."""
        self._planned |= dict.fromkeys(jobs)
        run = self._run
        for (model, suite), number in Counter((j.model, j.suite) for j in self._planned).items():
            run.info.add_model(self._catalogue.providers[model])
            run.info.planned.setdefault(model, {})[suite] = number
            run.info.sizes[suite] = len(self._catalogue.items[suite])
            source = self._catalogue.registry.suite(suite)
            run.info.variants[suite] = well_formed(source.variant)
            run.info.score_types[suite] = dict(source.score_types)
            run.info.packages[suite] = package_of(type(source))
        for name, texts in self._catalogue.registry.written.items():
            run.info.options[name] = [hidden_option(well_formed(text)) for text in texts]
        run.meter.jobs = len(self._planned)
        try:
            run.store.save_run(run.info)
            if run.budget:
                self._count_waiting_batches()
        except StoreError as error:
            run.stop(str(error))

    def is_ready(self, job: Job) -> bool:
        """Whether the job's attempt can be read without :meth:`finish`. Safe from any thread."""
        return self._scheduler.is_ready(job)

    async def finish(self, job: Job, ahead: list[Job]) -> None:
        if job not in self._planned:
            await self.plan([job, *ahead])
        if ahead:
            self._scheduler.add(ahead)
        await self._scheduler.claim(job)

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
        return await self._recorded(own_item(job, request), model, self._say(model, request))

    def forget(self, job: Job) -> None:
        self._conversations.pop(job, None)

    async def drain(self, timeout: float | None) -> bool:
        self._scheduler.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while self._run.meter.in_flight:
                    await asyncio.sleep(0.02)
        return not self._run.meter.in_flight

    async def close(self) -> None:
        """Abandon what is still in flight, and release the clients."""
        self._scheduler.clear()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        for caller in self._callers.values():
            await caller.provider.aclose()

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

    def _model(self, job: Job) -> AttemptModel:
        caller = self._caller(self._catalogue.providers[job.model])
        return AttemptModel(job, caller, self._catalogue, self._caller)

    async def _attempt(self, job: Job) -> None:
        item, model = self._catalogue.items[job.suite][job.item], self._model(job)
        suite = self._catalogue.registry.suite(job.suite)
        attempt = await self._recorded(item, model, suite.attempt(item, model))
        self._run.meter.done += 1
        if not attempt.error and all(call.cached for call in attempt.calls):
            self._run.meter.reused += 1

    @staticmethod
    async def _say(model: AttemptModel, request: Request) -> None:
        await model.ask(request)

    async def _recorded(
        self, item: Item, model: AttemptModel, work: Awaitable[dict[str, Any] | None]
    ) -> Attempt:
        data = None
        failure: ChessevalError | None = None
        try:
            data = await work
        except (ProviderError, Stopped) as error:
            failure = error
        except ChessevalError as error:
            self._run.usage_error |= isinstance(error, UsageError) and not self._run.is_stopped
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
