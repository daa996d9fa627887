"""The broker: a blocking front over the one asyncio thread that makes every call."""

import asyncio
import os
import threading
from collections.abc import Coroutine
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Job
from chesseval.core.errors import Stopped, UsageError
from chesseval.core.hooks import Registry
from chesseval.core.request import Request
from chesseval.core.result import Result
from chesseval.runner.catalogue import Catalogue, Listing
from chesseval.runner.jobs import Jobs
from chesseval.runner.run import Run
from chesseval.runner.store import Store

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
            for model in models:
                self._check(model)
            if jobs:
                _check_store(self._settings.dir)
            self._plan = jobs

    def attempt(self, job: Job, test: str) -> Attempt:
        """Return an attempt. The first that a test function asks for starts all its others."""
        with self._lock:
            jobs = self._start()
            ahead = self._ahead(test, job.model)
        return self._wait(jobs.attempt(job, ahead))

    def ask(self, job: Job, request: Request, turn: int) -> Attempt:
        return self._wait(self._start().ask(job, request, turn))

    def record(self, result: Result) -> None:
        if self.run:
            self.run.store.save_result(self.run.info.id, result)
            self._loop.call_soon_threadsafe(self._jobs.forget, result.job)

    def stop(self, cause: str) -> None:
        self._closed = True
        if self.run:
            self.run.stop(cause)

    def drain(self, timeout: float | None = None) -> bool:
        """After :meth:`stop`, wait for the calls in flight. Return whether all have ended."""
        return self.run is None or self._wait(self._jobs.drain(timeout))

    def close(self) -> None:
        """Abandon what is in flight, and end the thread. The store stays open for reports."""
        self._closed = True
        if self.run:
            self._wait(self._jobs.close())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()

    def _check(self, model: str) -> None:
        try:
            self._catalogue.providers[model].check()
        except UsageError as error:
            # Stored replies need no key, so such a model is refused only when it needs a call.
            if not self._has_replies(model):
                raise UsageError(f"{model}: {error}") from None

    def _has_replies(self, model: str) -> bool:
        if self._settings.no_cache or not Store.exists(self._settings.dir):
            return False
        with closing(Store(self._settings.dir)) as store:
            return store.has_replies(model)

    def _ahead(self, test: str, model: str) -> list[Job]:
        """Return the test's jobs that have not been started, now that it is known to ask."""
        if (test, model) in self._started:
            return []
        self._started.add((test, model))
        return [replace(job, model=job.model or model) for job in self._plan.get(test, [])]

    def _start(self) -> Jobs:
        with self._lock:
            if self._closed:
                raise Stopped("the run is over")
            if self.run is None:
                run = Run(self._settings)
                self._jobs = Jobs(run, self._catalogue, self._lookahead)
                self._loop = asyncio.new_event_loop()
                self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
                self._thread.start()
                self.run = run
                planned = [job for jobs in self._plan.values() for job in jobs if job.model]
                self._wait(self._jobs.plan(planned))
            return self._jobs

    def _wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()


def _check_store(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"--chess-dir: {nearest} is not a folder that can be written to")
    if Store.exists(folder):
        Store(folder).close()
