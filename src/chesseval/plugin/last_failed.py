"""Make ``--lf`` rerun what a gate has lost, and let the gate remember the rest."""

from collections.abc import Mapping, Sequence

import pytest

from chesseval.core.attempt import Job
from chesseval.runner.broker import ANY_MODEL
from chesseval.runner.run import Run
from chesseval.store.records import RunInfo

_FAILED_TESTS = "cache/lastfailed"
_FAILED_GATES = "chesseval/failed_gates"


class LastFailed:
    """Keeps in pytest's cache the tests that a failed gate needs, and the runs behind it."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._runs: dict[str, list[str]] = {}
        self._jobs: set[Job] = set()

    def runs_before(self, run: Run, model: str, suite: str) -> list[RunInfo]:
        """Return the runs of the failed gate that this run retries, if they are like it."""
        if not self._config.getoption("lf", False):
            return []
        ids = self._config.cache.get(_FAILED_GATES, {}).get(f"{suite} {model}", [])
        runs = [info for info in run.store.runs() if info.id in ids]
        return [
            info for info in runs if _asked(info, model, suite) == _asked(run.info, model, suite)
        ]

    def note(
        self, model: str, suite: str, runs: Sequence[RunInfo], to_rerun: Sequence[Job]
    ) -> None:
        self._runs[f"{suite} {model}"] = [info.id for info in runs] if to_rerun else []
        self._jobs.update(to_rerun)

    def save(self, tests: Mapping[str, Job]) -> None:
        """Add to the failures that pytest has saved. ``tests`` gives each node id's job."""
        cache = getattr(self._config, "cache", None)
        if cache is None or not self._runs:
            return
        cache.set(_FAILED_GATES, cache.get(_FAILED_GATES, {}) | self._runs)
        # A test that names its model in code is planned for any.
        jobs = self._jobs | {Job(j.suite, j.item, ANY_MODEL, j.trial) for j in self._jobs}
        failed = {node_id: True for node_id, job in tests.items() if job in jobs}
        if failed:
            cache.set(_FAILED_TESTS, cache.get(_FAILED_TESTS, {}) | failed)


def _asked(run: RunInfo, model: str, suite: str) -> object:
    return run.models.get(model), run.prompting.get(model), run.variants.get(suite), run.scoring
