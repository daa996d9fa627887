"""What several trials of each item show."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import comb

from msgspec import Struct

from chesseval.core.attempt import Outcome, Result
from chesseval.stats.intervals import Estimate, Observation, rate

USUAL_KS = (1, 2, 5, 10, 100)


class Trials(Struct):
    """How far a model's trials of the same items agree."""

    trials: int
    items: int
    """Those answered in every trial. Only they are counted here."""
    left_out: int
    always: int
    """Items that were right in every trial."""
    sometimes: int
    never: int
    same_answer: int
    """Items that got one and the same answer, letter for letter, in every trial."""
    agreement: Estimate | None
    """The share of items that were always right or never."""
    pass_at: dict[int, Estimate]

    @classmethod
    def of(
        cls,
        results: Iterable[Result],
        trials: int,
        *,
        complete: bool,
        weights: Mapping[str, float] | None = None,
    ) -> "Trials":
        """Count one model's results. There are rates only if no answer is missing.

        ``weights`` are by task type.
        """
        items = defaultdict(list)
        for result in results:
            items[result.item].append(result)
        whole = [tries for tries in items.values() if _answered(tries) == trials]
        rights = [(tries[0], _right(tries)) for tries in whole]
        rated = [
            Observation(result.group, right, (weights or {}).get(result.task_type, 1.0))
            for result, right in rights
            if complete and len(whole) == len(items)
        ]
        return cls(
            trials,
            items=len(whole),
            left_out=len(items) - len(whole),
            always=sum(right == trials for _, right in rights),
            sometimes=sum(0 < right < trials for _, right in rights),
            never=sum(right == 0 for _, right in rights),
            same_answer=sum(map(_same_answer, whole)),
            agreement=rate(each._replace(value=each.value in (0, trials)) for each in rated),
            pass_at=_pass_rates(rated, trials),
        )


def pass_at_k(trials: int, right: int, k: int) -> float:
    """Estimate, without bias, the chance that at least one of k trials is right."""
    return 1 - comb(trials - right, k) / comb(trials, k)


def _pass_rates(rights: list[Observation], trials: int) -> dict[int, Estimate]:
    """Return pass@k by k, given how many trials of each item were right."""
    rates = {}
    for k in (*(k for k in USUAL_KS if k < trials), trials):
        chances = (each._replace(value=pass_at_k(trials, int(each.value), k)) for each in rights)
        if estimate := rate(chances):
            rates[k] = estimate
    return rates


def _answered(tries: list[Result]) -> int:
    return sum(result.outcome is not Outcome.ERROR for result in tries)


def _right(tries: list[Result]) -> int:
    return sum(result.outcome is Outcome.CORRECT for result in tries)


def _same_answer(tries: list[Result]) -> bool:
    answers = {result.answer for result in tries}
    return len(answers) == 1 and None not in answers
