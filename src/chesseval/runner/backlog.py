"""Attempts and verdicts on their way to the store, which takes many at once far more cheaply.

A reply never waits here. What does can be made again from the stored replies, for free.
"""

import threading
from typing import Any

from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Job
from chesseval.core.result import Result
from chesseval.runner.store import Store

MOST_QUEUED = 256


class WriteQueue:
    """Safe from any thread."""

    def __init__(self, store: Store, run: str) -> None:
        self._store, self._run = store, run
        self._attempts: dict[Job, Attempt] = {}
        self._results: list[Result] = []
        self._lock = threading.RLock()

    def add_attempt(self, attempt: Attempt) -> None:
        with self._lock:
            self._attempts[attempt.job] = attempt
            if len(self._attempts) >= MOST_QUEUED:
                self.flush()

    def add_result(self, result: Result) -> None:
        with self._lock:
            self._results.append(result)

    def attempt(self, job: Job) -> Attempt:
        return self._attempts.get(job) or self._store.attempt(self._run, job)

    def amend(self, job: Job, data: dict[str, Any]) -> None:
        self.add_attempt(replace(self.attempt(job), data=data))

    def flush(self) -> None:
        with self._lock:
            if self._attempts or self._results:
                self._store.save(self._run, list(self._attempts.values()), self._results)
                self._attempts, self._results = {}, []
