"""Choose a round's puzzles near a model's rating so far."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping, Sequence

from chesseval.core.messages import digest
from chesseval.stats.puzzle_rating import fit_puzzles

ROUND = 10
"""Puzzles in a round."""
SPREAD = 400
"""A round reaches so far to each side of the estimate. With less, the slope would stay unknown."""
NEAR = 50
"""Of the puzzles that lie so near a wanted rating, the seed picks one."""


class PuzzlePicker:
    """Picks puzzles by their ratings, always the same for the same results."""

    def __init__(self, ratings: Mapping[str, int], seed: int) -> None:
        self._ranks = {puzzle: digest(seed, puzzle) for puzzle in ratings}
        self._ids = sorted(ratings, key=lambda puzzle: (ratings[puzzle], self._ranks[puzzle]))
        self._ratings = [ratings[puzzle] for puzzle in self._ids]

    def round(self, solved: Sequence[tuple[int, float]], asked: Collection[str]) -> list[str]:
        """Return the next puzzles. The first round is spread over the whole pool."""
        low, high = float(self._ratings[0]), float(self._ratings[-1])
        if solved:
            # One made-up result at each end keeps a few lucky answers from throwing the next round.
            centre = fit_puzzles([*solved, (round(low), 1), (round(high), 0)]).centre
            centre = min(max(centre, low), high)
            low, high = max(low, centre - SPREAD), min(high, centre + SPREAD)
        chosen: list[str] = []
        for place in range(min(ROUND, len(self._ids) - len(asked))):
            wanted = low + (high - low) * (place + 0.5) / ROUND
            chosen.append(self._near(wanted, {*asked, *chosen}))
        return chosen

    def _near(self, wanted: float, taken: Collection[str]) -> str:
        """Return a puzzle that is not taken, from the narrowest reach around a rating."""
        reach = NEAR
        while True:
            first = bisect_left(self._ratings, wanted - reach)
            near = self._ids[first : bisect_right(self._ratings, wanted + reach)]
            if free := [puzzle for puzzle in near if puzzle not in taken]:
                return min(free, key=self._ranks.__getitem__)
            reach += NEAR
