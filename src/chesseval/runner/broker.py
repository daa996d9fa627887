"""The broker: a blocking front over the one asyncio thread that makes every call."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

from msgspec.structs import replace

from chesseval.core.attempt import OWN_TESTS, Attempt, Job, Result
from chesseval.core.errors import Stopped, StoreError
from chesseval.core.hooks import Registry
from chesseval.core.messages import Request
from chesseval.runner.estimate import CostEstimate, estimate
from chesseval.runner.jobs import JobRunner
from chesseval.runner.plan import Catalogue, Listing, preflight
from chesseval.runner.run import Run

T = TypeVar("T")

ANY_MODEL = ""
"""In a plan, stands for whichever model the test names in its code."""


class Broker:
    """Safe from any thread. Nothing is sent or written until a test first asks."""

    def __init__(self, registry: Registry, lookahead: int | None = None) -> None:
        self.run: Run | None = None
        self._settings = registry.settings
        self._catalogue = Catalogue(registry)
        self._lookahead = lookahead
        self._plan: dict[str, list[Job]] = {}
        self._started: set[tuple[str, str]] = set()
        self._lock = threading.RLock()
        self._closed = False
        self._unusable = ""
        """Why the results folder can take no run, if it cannot."""

    def models(self) -> list[str]:
        with self._lock:
            return self._catalogue.models

    def listing(self, suite: str) -> Listing:
        with self._lock:
            return self._catalogue.listing(suite)

    def add_model(self, spec: str) -> str:
        with self._lock:
            return self._catalogue.add_model(spec)

    def plan(self, jobs: dict[str, list[Job]], models: list[str]) -> None:
        """Take the selected jobs, by test function, and refuse models that cannot answer."""
        with self._lock:
            self._plan = jobs
            if jobs and not self._settings.estimate:
                preflight(self._catalogue, models, self.planned)

    def check(self, models: list[str]) -> None:
        with self._lock:
            preflight(self._catalogue, models, [])

    @property
    def planned(self) -> list[Job]:
        """The selected jobs whose models are known."""
        return [job for jobs in self._plan.values() for job in jobs if job.model]

    def estimate(self) -> list[CostEstimate]:
        return asyncio.run(estimate(self._catalogue, self.planned))

    def attempt(self, job: Job, test: str) -> Attempt:
        """Return an attempt. The first that a test function asks for starts all its others."""
        with self._lock:
            jobs = self._start()
            ahead = self._ahead(test, job.model)
        if ahead or not jobs.is_ready(job):
            self.wait_for(jobs.finish(job, ahead))
        assert self.run is not None
        # Finished jobs wait in the store, so memory does not grow with their traces.
        return self.run.backlog.attempt(job)

    def ask(self, job: Job, request: Request, turn: int) -> Attempt:
        return self.wait_for(self._start().ask(job, request, turn))

    def amend(self, job: Job, data: dict[str, Any]) -> None:
        if self.run:
            self.run.backlog.amend(job, data)

    def analysis(self, key: str) -> bytes | None:
        return self.run.store.analysis(key) if self.run else None

    def save_analysis(self, key: str, analysis: bytes) -> None:
        if self.run:
            self.run.store.save_analysis(key, analysis)

    def record(self, result: Result) -> None:
        if self.run:
            self.run.backlog.add_result(result)
            self.forget(result.job)

    def forget(self, job: Job) -> None:
        """Let go of a finished conversation."""
        if self.run and job.suite == OWN_TESTS and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._jobs.forget, job)

    def stop(self, cause: str) -> None:
        self._closed = True
        if self.run:
            self.run.stop(cause)

    def drain(self, timeout: float | None = None) -> bool:
        """After :meth:`stop`, wait for the calls in flight. Return whether all have ended."""
        return self.run is None or self.wait_for(self._jobs.drain(timeout))

    def close(self) -> None:
        """Abandon what is in flight, and end the thread. The store stays open for reports."""
        self._closed = True
        if self.run:
            self.wait_for(self._jobs.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
            self.run.backlog.flush()

    def _ahead(self, test: str, model: str) -> list[Job]:
        """Return the test's jobs that have not been started, now that it is known to ask."""
        if (test, model) in self._started:
            return []
        self._started.add((test, model))
        return [replace(job, model=job.model or model) for job in self._plan.get(test, [])]

    def _start(self) -> JobRunner:
        with self._lock:
            if self._closed:
                raise Stopped(self._unusable or "the run is over")
            if self.run is None:
                run = self._begin()
                self._jobs = JobRunner(run, self._catalogue, self._lookahead)
                self._loop = asyncio.new_event_loop()
                self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
                self._thread.start()
                self.run = run
                self.wait_for(self._jobs.plan(self.planned))
                asyncio.run_coroutine_threadsafe(self._jobs.keep_storing(), self._loop)
            return self._jobs

    def _begin(self) -> Run:
        try:
            return Run(self._settings)
        except StoreError as error:  # Else each test would meet it afresh.
            self._closed, self._unusable = True, str(error)
            raise Stopped(self._unusable) from None

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """Run a coroutine in the thread that makes the calls, and return its result."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()
