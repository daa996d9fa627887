"""The broker: a blocking front over the one asyncio thread that makes every call."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from typing import Any, Self, TypeVar

from msgspec.structs import replace

from chesseval.core.attempt import OWN_TESTS, Attempt, Job, Result
from chesseval.core.errors import NotNeeded, Stopped, StoreError
from chesseval.core.messages import Request
from chesseval.core.registry import Registry
from chesseval.runner.estimate import CostEstimate, estimate
from chesseval.runner.jobs import JobRunner, Pace
from chesseval.runner.plan import Catalogue, Listing, Plan, check_prompting, preflight
from chesseval.runner.run import Run

T = TypeVar("T")

ANY_MODEL = ""
"""In a plan, stands for whichever model the test names in its code."""


class Broker:
    """Makes every call of a run, and stores it. Safe from any thread.

    Nothing is sent or written until an attempt is first asked for. As a context manager, it
    finishes the run and closes its store.

    :param on_plan: is called after each :meth:`plan`, and may raise to refuse it.
    """

    def __init__(
        self,
        registry: Registry,
        pace: Pace | None = None,
        on_plan: Callable[[], None] = lambda: None,
    ) -> None:
        self.run: Run | None = None
        self._settings = registry.settings
        self.catalogue = Catalogue(registry)
        self._pace = pace or Pace()
        self._on_plan = on_plan
        self.selected = Plan()
        self._started: set[tuple[str, str]] = set()
        self._lock = threading.RLock()
        self._closed = self._was_told_to_stop = False
        self._unusable = ""
        """Why the results folder can take no run, if it cannot."""

    def models(self) -> list[str]:
        with self._lock:
            return self.catalogue.models

    def listing(self, suite: str) -> Listing:
        with self._lock:
            return self.catalogue.listing(suite)

    def add_model(self, spec: str) -> str:
        with self._lock:
            return self.catalogue.add_model(spec)

    def plan(self, plan: Plan) -> None:
        """Take the selected jobs, and refuse models that cannot answer."""
        with self._lock:
            self.selected = plan
            if plan.jobs and not self._settings.estimate:
                preflight(self.catalogue, plan.models, self.planned)
            self._on_plan()

    def check(self, models: list[str]) -> None:
        """Raise :class:`UsageError` if one of these models cannot answer."""
        with self._lock:
            preflight(self.catalogue, models, [])

    @property
    def planned(self) -> list[Job]:
        """The selected jobs whose models are known."""
        return [job for jobs in self.selected.jobs.values() for job in jobs if job.model]

    def jobs_of(self, model: str, suite: str) -> list[Job]:
        """Return a model's jobs of one suite, with those for which a test has named it in code."""
        jobs = self._jobs.planned if self.run else self.planned
        return [job for job in jobs if (job.model, job.suite) == (model, suite)]

    @property
    def planned_suites(self) -> set[str]:
        return {job.suite for jobs in self.selected.jobs.values() for job in jobs}

    def plans_for(self, test: str) -> bool:
        """Whether this test function is in the plan."""
        return test in self.selected.jobs

    def estimate(self) -> list[CostEstimate]:
        """Project the cost of the planned jobs, without making a call."""
        check_prompting(self.catalogue, self.planned)
        return asyncio.run(estimate(self.catalogue, self.planned))

    def attempt(self, job: Job, test: str) -> Attempt:
        """Return an attempt. The first that a test function asks for starts all its others.

        :raises NotNeeded: if its model and suite were settled before it started.
        """
        with self._lock:
            jobs = self._start()
            ahead = self._ahead(test, job.model)
        if (ahead or not jobs.is_ready(job)) and not self.wait_for(jobs.finish(job, ahead)):
            raise NotNeeded("the sequential gate has decided")
        assert self.run is not None
        # Finished jobs wait in the store, so memory does not grow with their traces.
        return self.run.writes.attempt(job)

    def retry(self, job: Job) -> None:
        """Let the next :meth:`attempt` at a job ask again for the replies that it lacks."""
        self.wait_for(self._start().retry(job))

    def settle(self, model: str, suite: str) -> None:
        """Buy no more of a model's attempts at a suite. Those under way go on.

        A test that attempts a second model needs both, so nothing is settled where there is one.
        """
        with self._lock:
            if not (self._closed or self._has_shared_tests(suite)):
                self.wait_for(self._start().settle(model, suite))

    def ask(self, job: Job, request: Request, turn: int) -> Attempt:
        """Add a question to a test's own attempt, and return that. Turn 0 begins it."""
        return self.wait_for(self._start().ask(job, request, turn))

    def amend(self, job: Job, data: dict[str, Any]) -> None:
        """Replace the ``data`` of a job's attempt, as after an analysis."""
        if self.run:
            self.run.writes.amend(job, data)

    def analysis(self, key: str) -> bytes | None:
        return self.run.store.analysis(key) if self.run else None

    def save_analysis(self, key: str, analysis: bytes) -> None:
        if self.run:
            self.run.store.save_analysis(key, analysis)

    def record(self, result: Result) -> None:
        """Queue a graded attempt's result for the store."""
        if self.run:
            self.run.writes.add_result(result)
            self.forget(result.job)

    def forget(self, job: Job) -> None:
        """Let go of a finished conversation."""
        if self.run and job.suite == OWN_TESTS and not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._jobs.forget, job)

    def stop(self, cause: str) -> None:
        """Send nothing more. The calls in flight go on."""
        self._closed = self._was_told_to_stop = True
        if self.run:
            self.run.stop(cause)

    def finish(self, cause: str = "", keep_waiting: Callable[[], bool] = lambda: True) -> None:
        """Wait for the calls in flight, store their replies, and record how the run ended.

        The store stays open for reports. An interrupt abandons the calls, but still ends the run.

        :param cause: why the run is cut short, if it is and has not been stopped already.
        :param keep_waiting: is asked ten times a second, and abandons the calls by saying no.
        """
        self._closed = True
        if self.run is None or self._loop.is_closed():
            return
        is_complete = not (cause or self.run.is_stopped)
        was_stopped = self.run.is_stopped and not self._was_told_to_stop
        self.run.stop(cause or "the run is over")
        try:
            while keep_waiting() and not self.wait_for(self._jobs.drain(0.1)):
                pass
            if was_stopped and not self._settings.no_cache:
                self.wait_for(self._jobs.reuse_stored(keep_waiting))
        finally:
            self.wait_for(self._jobs.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
            self.run.writes.flush()
            self.run.end(complete=is_complete)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        try:
            self.finish("interrupted" if error else "")
        finally:
            if self.run:
                self.run.store.close()

    def _ahead(self, test: str, model: str) -> list[Job]:
        """Return the test's jobs that have not been started, now that it is known to ask."""
        if (test, model) in self._started:
            return []
        self._started.add((test, model))
        return [replace(job, model=job.model or model) for job in self.selected.jobs.get(test, [])]

    def _has_shared_tests(self, suite: str) -> bool:
        """Whether a test function of the suite has named a second model in its code."""
        for test, jobs in self.selected.jobs.items():
            asked = {model for function, model in self._started if function == test}
            named = {job.model for job in jobs if job.suite == suite}
            if named and len(asked) > 1 and asked - named:
                return True
        return False

    def _start(self) -> JobRunner:
        """Return the job runner. The first call begins the run and starts its thread."""
        with self._lock:
            if self._closed:
                raise Stopped(self._unusable or "the run is over")
            if self.run is None:
                run = self._begin()
                self._jobs = JobRunner(run, self.catalogue, self._pace)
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
