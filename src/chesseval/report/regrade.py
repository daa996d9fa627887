"""Grade a stored run again, by today's rules, without a call."""

from chesseval.core.attempt import OWN_TESTS
from chesseval.core.hooks import Registry
from chesseval.core.result import Result
from chesseval.runner.store import Store


def regraded(store: Store, run: str, result: Result, registry: Registry) -> Result:
    """Return a new result, under the registry's scoring. The stored one stays as it was."""
    if result.suite == OWN_TESTS:  # Only the test itself can say.
        return result
    return Result.of(*registry.suite(result.suite).graded(store.attempt(run, result.job)))
