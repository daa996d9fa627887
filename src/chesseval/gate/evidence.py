"""What a run has found of one model on one suite, for a gate to judge or a baseline to record."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from chesseval.core.attempt import Job, Outcome, Result
from chesseval.core.text import count
from chesseval.gate.baseline import RecordedWeights
from chesseval.store.records import RunInfo
from chesseval.store.store import Store

FROM_THE_STORE = "answered wholly from the store"


@dataclass
class Evidence:
    """The jobs that were selected, their results, and the weights that answered them."""

    jobs: list[Job]
    unasked: list[Job] = field(default_factory=list)
    """Selected too, but skipped or missing from a recording."""
    results: dict[Job, Result] = field(default_factory=dict)
    servers: set[tuple[str, str]] = field(default_factory=set)
    """Each model that was called, with what its server called it."""
    revision: str | None = None
    replaced: dict[Job, Result] = field(default_factory=dict)
    """The first answers to the jobs that ``--lf`` ran again."""

    def take(self, store: Store, run: RunInfo, model: str, suite: str) -> None:
        """Add what a run has found. Its answers replace those of the runs before it."""
        answered = self.answered
        for result in store.results(run.id, (model, suite)):
            if result.job in answered:
                if result.outcome is Outcome.ERROR:
                    continue
                self.replaced.setdefault(result.job, self.results[result.job])
            self.results[result.job] = result
        self.servers |= own_servers(store, run, model, suite)
        self.revision = run.revision_of(model)

    @property
    def answered(self) -> dict[Job, Result]:
        return {j: r for j, r in self.results.items() if r.outcome is not Outcome.ERROR}

    @property
    def weights(self) -> RecordedWeights:
        return RecordedWeights(tuple(sorted({served for _, served in self.servers})), self.revision)

    @property
    def mixture(self) -> str | None:
        """Why the replies are of no one model, if they are not."""
        names = defaultdict(list)
        for called, served in sorted(self.servers):
            names[called].append(served)
        for mixed in names.values():
            if len(mixed) > 1:
                return (
                    f"the replies are of {len(mixed)} served models ({', '.join(mixed)}); "
                    "give these weights a revision=, or ask afresh with --chess-no-cache"
                )
        return None

    @property
    def is_from_the_store(self) -> bool:
        return bool(self.results) and all(result.cached for result in self.results.values())

    def cache_note(self) -> Iterator[str]:
        cached, attempts = sum(r.cached for r in self.results.values()), len(self.results)
        reused = f"{cached:,} of {count(attempts, 'attempt')} came from the cache"
        if self.is_from_the_store:
            reused = f"{FROM_THE_STORE}: {reused}"
        if cached:
            yield f"{reused}; --chess-no-cache asks the model afresh"


def own_servers(store: Store, run: RunInfo, model: str, suite: str) -> set[tuple[str, str]]:
    """Return the servers of a model and of its agent's steps: no judge's, and no opponent's."""
    others = run.models.keys() - {model}
    servers = store.servers(run.id).get((model, suite), ())
    return {(called, served) for called, served in servers if served and called not in others}
