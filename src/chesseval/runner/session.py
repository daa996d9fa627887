"""Models for a program that runs outside pytest."""

import itertools
from contextlib import closing
from pathlib import Path
from typing import Self

from chesseval.core.attempt import OWN_TESTS, Attempt, Job
from chesseval.core.errors import ProviderError
from chesseval.core.hooks import Registry
from chesseval.core.request import Request
from chesseval.core.settings import Settings
from chesseval.runner.broker import Broker


class Session:
    """Asks models as a run does: each call is stored, priced and retried. Safe from any thread."""

    def __init__(self, dir: Path | str = "results", *, budget: float | None = None) -> None:
        self._broker = Broker(Registry(Settings(dir=Path(dir), budget=budget), Path.cwd()))
        self._numbers = itertools.count(1)

    def check(self, spec: str) -> str:
        """Return a model's name, or raise :class:`UsageError` if it cannot answer."""
        name = self._broker.add_model(spec)
        self._broker.check([name])
        return name

    def ask(self, spec: str, request: Request | str, *, trial: int = 1) -> Attempt:
        """Return the attempt, or raise :class:`ChessevalError` with what went wrong.

        A request that was asked before is answered from the store, unless ``trial`` is new.
        """
        request = Request.of(request) if isinstance(request, str) else request
        job = Job(OWN_TESTS, f"request-{next(self._numbers)}", self._broker.add_model(spec), trial)
        try:
            attempt = self._broker.ask(job, request, 0)
        finally:
            self._broker.forget(job)
        if attempt.error is not None:
            raise ProviderError(attempt.error)
        return attempt

    def close(self) -> None:
        """Wait for the calls in flight, and store their replies."""
        self._broker.stop("the session is over")
        try:
            self._broker.drain()
        finally:
            self._broker.close()
            if run := self._broker.run:
                with closing(run.store):
                    run.end(complete=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()
