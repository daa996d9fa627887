"""Decide when each job starts."""

import asyncio
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any

from chesseval.core.attempt import Job
from chesseval.runner.money import JOB_NUMBER, Budget

Work = Callable[[Job], Coroutine[Any, Any, None]]

COST_MARGIN = 2.0
"""An attempt of several calls may cost so many times as much as the costliest before it."""
LEAST_WINDOW = 8
WINDOW_SHARE = 0.1
"""A sequential gate may have this share of the jobs so far under way, or the least window."""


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
        """Queue jobs, and start those for which there is room."""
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

    async def complete(self, job: Job) -> None:
        """Wait for a job on behalf of another. It starts now, for the other may hold its slot."""
        await asyncio.shield(self._tasks.get(job) or self._start(job))

    def is_ready(self, job: Job) -> bool:
        """Whether a job has ended well, and claiming it would let no other start."""
        task = self._tasks.get(job)
        is_done = task is not None and task.done() and not task.cancelled() and not task.exception()
        return is_done and self._lookahead is None

    def clear(self) -> None:
        """Start no more of the queued jobs, unless they are claimed."""
        for queue in self._queues.values():
            queue.waiting.clear()

    def forget(self, job: Job) -> None:
        """Let a job that has ended start again, when it is next claimed."""
        self._tasks.pop(job, None)

    def drop(self, model: str, suite: str) -> None:
        """Start no more of a model's jobs of one suite, unless they are claimed."""
        queue = self._queues[model]
        queue.waiting = deque(job for job in queue.waiting if job.suite != suite)

    def has_started(self, job: Job) -> bool:
        return job in self._tasks

    def learn_cost(self, job: Job, usd: float) -> None:
        """Note what an attempt cost in all. Only a budget's scheduler uses it."""

    async def wait_for_turn(self, job: Job) -> None:
        """Wait until a job that a test asks for may start."""

    def _fill(self, model: str) -> None:
        queue = self._queues[model]
        while queue.waiting and queue.running < self._width(model) and self._may_run_ahead(model):
            job = queue.waiting.popleft()
            if job not in self._tasks:
                self._start(job)

    def _may_run_ahead(self, model: str) -> bool:
        return self._lookahead is None or len(self._queues[model].unclaimed) < self._lookahead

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


class WindowScheduler(Scheduler):
    """Keeps close to the earliest job that is unfinished, for a gate that may end the run there.

    The window widens as the run goes on, so that what is bought in vain stays a small share.
    """

    def __init__(self, work: Work, width: Callable[[str], int]) -> None:
        super().__init__(work, width, lookahead=LEAST_WINDOW)
        self._started = Counter[str]()
        self._running: defaultdict[str, dict[Job, int]] = defaultdict(dict)
        """By model, each running job with how many started before it. The earliest is first."""

    async def wait_for_turn(self, job: Job) -> None:
        # Else the other xdist workers would go on buying while one waits for a slow reply.
        while job not in self._tasks and not self._is_near(job.model):
            earliest = next(iter(self._running[job.model]))
            await asyncio.wait([self._tasks[earliest]])

    def _window(self, model: str) -> int:
        return max(LEAST_WINDOW, int(WINDOW_SHARE * self._started[model]))

    def _is_near(self, model: str) -> bool:
        """Whether the model's next job would be within the window of its earliest running one."""
        earliest = next(iter(self._running[model].values()), self._started[model])
        return self._started[model] - earliest < self._window(model)

    def _may_run_ahead(self, model: str) -> bool:
        return self._is_near(model) and len(self._queues[model].unclaimed) < self._window(model)

    def _start(self, job: Job) -> asyncio.Task[None]:
        self._running[job.model][job] = self._started[job.model]
        self._started[job.model] += 1
        return super()._start(job)

    def _finish(self, job: Job, task: asyncio.Task[None]) -> None:
        del self._running[job.model][job]
        super()._finish(job, task)


class BudgetScheduler(Scheduler):
    """Starts the jobs of all models in one order, so that a budget takes each equally far.

    An attempt of several calls starts only if the budget can finish it and all that are under way.
    """

    def __init__(
        self,
        work: Work,
        width: Callable[[str], int],
        budget: Budget,
        takes_several_calls: Callable[[str, str], bool],
    ) -> None:
        super().__init__(work, width, lookahead=None)
        self._budget = budget
        self._takes_several_calls = takes_several_calls
        self._waiting: deque[Job] = deque()
        self._turns: dict[Job, asyncio.Event] = {}
        self._under_way: set[Job] = set()
        """The running jobs whose attempts take several calls."""
        self._highest_costs: dict[tuple[str, str], float] = {}

    def add(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            if job not in self._turns:
                self._turns[job] = asyncio.Event()
                self._waiting.append(job)
        self._fill()

    async def claim(self, job: Job) -> None:
        """Wait for a job, which keeps its place in the order."""
        if turn := self._turns.get(job):
            await turn.wait()
        await super().claim(job)

    def clear(self) -> None:
        while self._waiting:
            self._turns[self._waiting.popleft()].set()

    def learn_cost(self, job: Job, usd: float) -> None:
        self._highest_costs[job.model, job.suite] = max(usd, self._expected(job))

    def _fill(self, model: str = "") -> None:
        while self._waiting and self._may_start(self._waiting[0]):
            job = self._waiting.popleft()
            self._turns[job].set()
            if job not in self._tasks:
                self._start(job)

    def _may_start(self, job: Job) -> bool:
        if self._queues[job.model].running >= self._width(job.model):
            return False
        if not (self._under_way and self._takes_several_calls(job.model, job.suite)):
            return True
        kind = (job.model, job.suite)
        if kind not in self._highest_costs:  # The first attempt runs alone, to show what one costs.
            return all((other.model, other.suite) != kind for other in self._under_way)
        expected = sum(map(self._expected, [job, *self._under_way]))
        return self._budget.has_room(COST_MARGIN * expected)

    def _expected(self, job: Job) -> float:
        return self._highest_costs.get((job.model, job.suite), 0.0)

    def _start(self, job: Job) -> asyncio.Task[None]:
        if self._takes_several_calls(job.model, job.suite):
            self._under_way.add(job)
        JOB_NUMBER.set(len(self._tasks))  # The new task takes a copy of it.
        return super()._start(job)

    def _finish(self, job: Job, task: asyncio.Task[None]) -> None:
        self._under_way.discard(job)
        super()._finish(job, task)
