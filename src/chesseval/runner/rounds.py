"""Items that are asked in rounds, each chosen by the model's results in the rounds before."""

from collections.abc import Awaitable, Callable, Collection

from chesseval.core.attempt import Attempt, Item, Job, Outcome, Result
from chesseval.core.errors import ProviderError
from chesseval.runner.plan import Catalogue


class Rounds:
    """Keeps the results that later rounds go by.

    :param planned: the run's jobs.
    :param complete: waits until a job's attempt has been noted here.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        planned: Collection[Job],
        complete: Callable[[Job], Awaitable[None]],
    ) -> None:
        self._catalogue, self._planned, self._complete = catalogue, planned, complete
        self._results: dict[Job, Result] = {}

    def note(self, attempt: Attempt) -> None:
        """Grade a finished attempt and keep its result, if its item belongs to a round."""
        if attempt.item.round:
            suite = self._catalogue.registry.suite(attempt.job.suite)
            self._results[attempt.job] = Result.of(*suite.graded(attempt))

    async def item_of(self, job: Job) -> Item:
        """Return what a job asks, once the rounds before it are over.

        :raises ProviderError: if a call failed in one of them. Going on without its result would
            choose other items than a rerun does.
        """
        items = self._catalogue.items[job.suite]
        item = items[job.item]
        if not item.round:
            return item
        earlier: list[Result] = []
        for other in items.values():
            before = Job(job.suite, other.id, job.model, job.trial)
            if 0 < other.round < item.round and before in self._planned:
                if before not in self._results:
                    await self._complete(before)
                if result := self._results.get(before):
                    earlier.append(result)
        if failed := next((result for result in earlier if result.outcome is Outcome.ERROR), None):
            raise ProviderError(f"not asked, because it depends on {failed.item}, which failed")
        return self._catalogue.registry.suite(job.suite).choose(item, earlier)
