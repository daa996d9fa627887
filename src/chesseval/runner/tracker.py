"""Follow the calls that one request leads to."""

from contextvars import ContextVar
from dataclasses import dataclass


@dataclass
class Tracker:
    """What a request to a :class:`Session` has cost so far, even if it fails. It can be stopped."""

    usd: float = 0.0
    unpriced: int = 0
    """Calls that cost an unknown amount: they have no price, or broke off and may be billed."""
    is_stopped: bool = False

    def stop(self) -> None:
        """Send no further call. One in flight runs to its end, and is stored."""
        self.is_stopped = True

    def add(self, usd: float | None) -> None:
        """Count one call's cost. None is an unknown amount."""
        if usd is None:
            self.unpriced += 1
        else:
            self.usd += usd


TRACKER: ContextVar[Tracker | None] = ContextVar("tracker", default=None)
"""The tracker of the request that the current task serves. A thread's new tasks inherit it."""
