"""Start jobs ahead of the tests that wait for them."""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Iterable
from dataclasses import dataclass, field
from typing import Any

from chesseval.core.attempt import Job

Work = Callable[[Job], Coroutine[Any, Any, None]]


@dataclass
class ModelQueue:
    """One model's jobs, so that a slow model holds up no other."""

    queue: deque[Job] = field(default_factory=deque)
    running: int = 0
    unclaimed: set[Job] = field(default_factory=set)
    """Started, but no test has asked for them yet."""


class Scheduler:
    def __init__(self, work: Work, width: Callable[[str], int], lookahead: int | None) -> None:
        self._work = work
        self._width = width
        self._lookahead = lookahead
        self._lanes: defaultdict[str, ModelQueue] = defaultdict(ModelQueue)
        self._tasks: dict[Job, asyncio.Task[None]] = {}

    def add(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            self._lanes[job.model].queue.append(job)
        for model in self._lanes:
            self._fill(model)

    async def claim(self, job: Job) -> None:
        """Wait for a job, which starts now if it has not."""
        task = self._tasks.get(job) or self._start(job)
        self._lanes[job.model].unclaimed.discard(job)
        self._fill(job.model)
        await asyncio.shield(task)

    def is_ready(self, job: Job) -> bool:
        """Whether a job has ended well, and claiming it would let no other start."""
        task = self._tasks.get(job)
        is_done = task is not None and task.done() and not task.cancelled() and not task.exception()
        return is_done and self._lookahead is None

    def clear(self) -> None:
        for lane in self._lanes.values():
            lane.queue.clear()

    def _fill(self, model: str) -> None:
        lane = self._lanes[model]
        while lane.queue and lane.running < self._width(model):
            if self._lookahead is not None and len(lane.unclaimed) >= self._lookahead:
                return
            if (job := lane.queue.popleft()) not in self._tasks:
                self._start(job)

    def _start(self, job: Job) -> asyncio.Task[None]:
        lane = self._lanes[job.model]
        lane.running += 1
        lane.unclaimed.add(job)
        task = self._tasks[job] = asyncio.create_task(self._work(job))
        task.add_done_callback(lambda task: self._finish(job, task))
        return task

    def _finish(self, job: Job, task: asyncio.Task[None]) -> None:
        if not task.cancelled():
            task.exception()  # Else asyncio would log it, if no test comes to claim the job.
        self._lanes[job.model].running -= 1
        self._fill(job.model)
