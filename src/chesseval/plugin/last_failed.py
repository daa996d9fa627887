"""Make ``--lf`` rerun what a gate has lost, and let the gate remember the rest."""

from collections.abc import Collection, Mapping, Sequence

import msgspec
import pytest
from msgspec import Struct

from chesseval.core.attempt import Job
from chesseval.runner.broker import ANY_MODEL
from chesseval.runner.run import Run
from chesseval.store.records import RunInfo

_FAILED_TESTS = "cache/lastfailed"
_GATES = "chesseval/gates"


class LastGate(Struct):
    """What a model's last gate on a suite rested on."""

    runs: list[str]
    attempts: int
    """How many were selected."""
    passed: bool


class LastFailed:
    """Keeps in pytest's cache the tests that a failed gate needs, and the runs behind each gate."""

    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._changed: dict[str, LastGate | None] = {}
        self._jobs: set[Job] = set()

    def narrows(self, node_ids: Collection[str]) -> bool:
        """Whether ``--lf`` has picked these tests from among others. Ask before it saves anew."""
        failed = self._read(_FAILED_TESTS) if self._config.getoption("lf", False) else {}
        return bool(failed) and all(node_id in failed for node_id in node_ids)

    def all_passed(self) -> bool:
        gates = self._gates().values()
        return bool(gates) and all(gate and gate.passed for gate in gates)

    def last_gate(self, model: str, suite: str) -> LastGate | None:
        return self._gates().get(f"{suite} {model}")

    def runs_before(self, run: Run, model: str, suite: str) -> list[RunInfo]:
        """Return the runs of the gate that this run retries, if they are here and are like it."""
        last, asked = self.last_gate(model, suite), _asked(run.info, model, suite)
        runs = (info for info in run.store.runs() if last and info.id in last.runs)
        return [info for info in runs if _asked(info, model, suite) == asked]

    def note(self, model: str, suite: str, gate: LastGate | None, to_rerun: Sequence[Job]) -> None:
        """Remember a gate or, after a run that had none, forget the one before."""
        if gate or self.last_gate(model, suite):
            self._changed[f"{suite} {model}"] = gate
        self._jobs.update(to_rerun)

    def save(self, tests: Mapping[str, Job]) -> None:
        """Add to the failures that pytest has saved. ``tests`` gives each node id's job."""
        if not (self._changed and hasattr(self._config, "cache")):
            return
        self._config.cache.set(_GATES, msgspec.to_builtins(self._gates() | self._changed))
        # A test that names its model in code is planned for any.
        jobs = self._jobs | {Job(j.suite, j.item, ANY_MODEL, j.trial) for j in self._jobs}
        if failed := {node_id: True for node_id, job in tests.items() if job in jobs}:
            self._config.cache.set(_FAILED_TESTS, self._read(_FAILED_TESTS) | failed)

    def _gates(self) -> dict[str, LastGate | None]:
        return msgspec.convert(self._read(_GATES), dict[str, LastGate | None])

    def _read(self, key: str) -> dict[str, object]:
        return dict(self._config.cache.get(key, {})) if hasattr(self._config, "cache") else {}


def _asked(run: RunInfo, model: str, suite: str) -> object:
    return run.models.get(model), run.prompting.get(model), run.variants.get(suite), run.scoring
