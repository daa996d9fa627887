"""Grade a stored run again, by today's rules, without a call."""

from collections.abc import Iterator

from chesseval.core.attempt import OWN_TESTS
from chesseval.core.hooks import Registry
from chesseval.core.result import Result
from chesseval.runner.store import Store


def regrade(store: Store, run: str, registry: Registry) -> Iterator[Result]:
    """Yield new results, under the registry's scoring. The stored ones stay as they were."""
    for result in store.results(run):
        if result.suite == OWN_TESTS:  # Only the test itself can say.
            yield result
        else:
            yield Result.of(*registry.suite(result.suite).graded(store.attempt(run, result.job)))
