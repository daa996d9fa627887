"""When a failed call is tried again, and when its failure ends the run."""

import random
import time

from chesseval.core.errors import Failure, ProviderError
from chesseval.core.spec import ModelSpec

FIRST_CALLS = 10
OUTAGE = 100


class Retries:
    """The tries of one request."""

    def __init__(self, spec: ModelSpec) -> None:
        self.count = 0
        self._left = spec.retries
        self._billed = 0

    def delay(self, error: ProviderError) -> float | None:
        """Return the seconds to wait before the next try, or None if there is none."""
        self.count += 1
        self._billed += error.billed
        if error.failure is not Failure.RATE_LIMIT:
            self._left -= 1
        if error.failure is Failure.REJECTED or self._left < 0 or self._billed > 1:
            return None
        if error.retry_after is not None:
            return min(max(error.retry_after, 0.01 * self.count), 600.0)
        return random.uniform(0.25, 0.5) * 2.0 ** min(self.count - 1, 6)


class Breaker:
    """Tells one model's passing trouble from trouble that every further call would meet."""

    def __init__(self, spec: ModelSpec) -> None:
        self._patience = spec.patience
        self._works = False
        self._has_answered = False
        self._first_failures = 0
        self._failures_in_a_row = 0
        self._limited_since: float | None = None

    def works(self) -> None:
        """Note the beginning of a reply."""
        self._works = True
        self._limited_since = None

    def answered(self) -> None:
        """Note a usable reply, bought now or found in the store."""
        self.works()
        self._has_answered = True
        self._failures_in_a_row = 0

    def after_try(self, error: ProviderError) -> str | None:
        """Return why the run must stop after this failed try, if it must."""
        if error.failure is Failure.FATAL:
            return str(error)
        if error.failure is Failure.RATE_LIMIT:
            now = time.monotonic()
            self._limited_since = self._limited_since or now
            if now + (error.retry_after or 0) - self._limited_since > self._patience:
                return f"rate-limited for longer than patience={self._patience:g} s: {error}"
        return None

    def after_last_try(self, error: ProviderError, place: int) -> str | None:
        """Likewise, for a request that is given up. ``place`` is its order of sending.

        Going by that order keeps quick rejections of some items from outrunning slow replies.
        """
        self._first_failures += place < FIRST_CALLS
        self._failures_in_a_row += error.billed or error.failure is not Failure.REJECTED
        is_refused = error.failure in (Failure.REJECTED, Failure.UNREACHABLE) and not self._works
        is_wasted = error.billed and not self._has_answered
        if (is_refused or is_wasted) and self._first_failures >= FIRST_CALLS:
            return f"the first {FIRST_CALLS} calls all failed: {error}"
        if self._failures_in_a_row >= OUTAGE:
            return f"{OUTAGE} calls in a row failed: {error}"
        return None
