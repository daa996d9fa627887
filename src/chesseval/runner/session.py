"""Models for a program that runs outside pytest."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from msgspec.structs import replace

from chesseval.core.attempt import OWN_TESTS, Attempt, Job
from chesseval.core.errors import ProviderError
from chesseval.core.messages import Request
from chesseval.core.provider import Provider, innermost
from chesseval.core.registry import Registry
from chesseval.core.settings import RunSettings
from chesseval.runner.broker import Broker
from chesseval.runner.money import worst_case
from chesseval.runner.run import Run
from chesseval.runner.tracker import TRACKER, Tracker


class Session:
    """Asks models as a run does: each call is stored, priced and retried. Safe from any thread."""

    def __init__(self, dir: Path | str = "results", *, budget: float | None = None) -> None:
        self.dir = Path(dir)
        self._registry = Registry(RunSettings(dir=self.dir, budget=budget), Path.cwd())
        self._broker = Broker(self._registry)
        self._numbers = itertools.count(1)
        self._lock = threading.Lock()
        self._asking = self._unanswered = 0
        self._closed = False

    @property
    def spent(self) -> tuple[float, int]:
        """The dollars known to be spent, and how many more calls cost an unknown amount."""
        run = self._broker.run
        if not run:
            return 0.0, 0
        with self._lock:
            if not self._closed:
                self._count_unanswered(run)
        return run.meter.usd, run.meter.unpriced + self._unanswered

    def provider(self, spec: str) -> Provider:
        """Return what a spec stands for, to read its features. Only :meth:`ask` should call it."""
        with self._lock:
            return self._registry.provider(spec)

    def check(self, spec: str) -> str:
        """Return a model's name, or raise :class:`UsageError` if it cannot answer."""
        name = self._broker.add_model(spec)
        self._broker.check([name])
        return name

    def worst_case(self, spec: str, request: Request | str) -> float | None:
        """Return the dollars that a budget must have left for one call, if that has a bound.

        For an agent, it is one call of the model that it wraps.
        """
        provider = innermost(self.provider(spec))
        request = Request.of(request) if isinstance(request, str) else request
        cap = provider.spec.max_tokens or request.max_tokens or provider.spec.usual_cap
        return worst_case(replace(request, max_tokens=cap), provider, batched=False)

    def ask(
        self, spec: str, request: Request | str, *, trial: int = 1, tracker: Tracker | None = None
    ) -> Attempt:
        """Return the attempt, or raise :class:`ChessevalError` with what went wrong.

        A request that was asked before is answered from the store, unless ``trial`` is new.
        """
        request = Request.of(request) if isinstance(request, str) else request
        job = Job(OWN_TESTS, f"request-{next(self._numbers)}", self._broker.add_model(spec), trial)
        tracking = TRACKER.set(tracker)
        try:
            with self._resumed():
                attempt = self._broker.ask(job, request, 0)
        finally:
            TRACKER.reset(tracking)
            self._broker.forget(job)
        if attempt.error is not None:
            raise ProviderError(attempt.error)
        return attempt

    def close(self) -> None:
        """Wait for the calls in flight, and store their replies."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
        with self._broker:
            if run := self._broker.run:
                run.resume()  # What ended one request has not cut the session short.
                self._broker.finish()
                self._count_unanswered(run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @contextmanager
    def _resumed(self) -> Iterator[None]:
        """Count a request as under way, and resume a stopped run if no other is.

        So what stops a run, such as a bad key or the budget, ends only the requests under way.
        The budget still holds, for each later call must find room in it.
        """
        with self._lock:
            if self._broker.run and not (self._asking or self._closed):
                self._broker.run.resume()
            self._asking += 1
        try:
            yield
        finally:
            with self._lock:
                self._asking -= 1

    def _count_unanswered(self, run: Run) -> None:
        counts = run.store.unanswered(run.info.id).items()
        self._unanswered = sum(n for (_, state), n in counts if state.has_unknown_cost)
