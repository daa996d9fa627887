"""How far two labellers agree on each class of mistake."""

from collections import Counter
from collections.abc import Iterable

from msgspec import Struct

from chesseval.analysis.traces.findings import Mistake


class Agreement(Struct, frozen=True):
    mistake: Mistake
    both: int
    only_ours: int
    only_theirs: int
    neither: int
    kappa: float | None
    """Cohen's. None where it is undefined: both gave every attempt the same one label."""


def agreement(mistake: Mistake, pairs: Iterable[tuple[bool, bool]]) -> Agreement:
    """Each pair is whether we, and whether they, found the mistake in one attempt."""
    cells = Counter(pairs)
    both, ours = cells[True, True], cells[True, False]
    theirs, neither = cells[False, True], cells[False, False]
    chance = (both + ours) * (ours + neither) + (both + theirs) * (theirs + neither)
    kappa = 2 * (both * neither - ours * theirs) / chance if chance else None
    return Agreement(mistake, both, ours, theirs, neither, kappa)
