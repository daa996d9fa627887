"""Rate all players at once from their games against each other: the Bradley–Terry model.

A player's expected score follows Elo's curve of its lead, to which White adds an advantage. A draw
is half a point.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from chesseval.core.leaderboard import UNKNOWN, Rating
from chesseval.stats.rating import ELO, TWO_SIDED, Encounter, performance_rating

WHITE_PRIOR = 50
"""The standard deviation of White's advantage before any game. Without it, a model that only had
White could not be rated."""
_Z = (2 * TWO_SIDED) ** 0.5
_LONGEST_STEP = 2.0
"""In log-odds. Newton's method overshoots from a start that is far off."""
_SHORTEST_STEP, _MOST_STEPS = 1e-5, 200
"""Either of these ends Newton's method."""

Graph = Mapping[str, Iterable[str]]


class Match(NamedTuple):
    """Some games between two players, and the first one's points from them."""

    first: str
    second: str
    games: int
    points: float
    first_is_white: bool = True
    """If not, the colours were even."""


class PoolFit(NamedTuple):
    """The ratings of a pool."""

    ratings: dict[str, Rating]
    groups: list[list[str]]
    """The players who are linked by games. The anchors' group is first, or else the largest."""
    white: Rating
    """White's advantage."""


def fit_pool(matches: Sequence[Match], anchors: Mapping[str, float]) -> PoolFit:
    """Rate the players of some matches, of whom the anchors have fixed ratings.

    A group without an anchor averages 0. Results fix the gap between two players only if each has
    scored against the other, directly or through others. A player who is not linked so to the
    group's core gets a bound.
    """
    scored = _scored_against(matches, anchors)
    conceded = _reversed(scored)
    tiers = _components(reversed(_finishing_order(scored)), conceded)
    groups = _components(scored, {name: [*scored[name], *conceded[name]] for name in scored})
    groups.sort(key=lambda group: (anchors.keys().isdisjoint(group), -len(group)))
    tier_of = {name: tier for tier in tiers for name in tier}

    def fitness(name: str) -> tuple[bool, int, bool, int]:
        """Rank a player's tier as the core of its group."""
        met = len(scored[name]) + len(conceded[name])
        return name in anchors, len(tier_of[name]), bool(scored[name] and conceded[name]), met

    cores = [tier_of[max(group, key=fitness)] for group in groups]
    in_core = {name for core in cores for name in core}
    within_cores = [match for match in matches if {match.first, match.second} <= in_core]
    ratings, white = _fit_cores(within_cores, cores, anchors)
    ratings |= _bounds(matches, [tier for tier in tiers if tier[0] not in in_core], ratings, white)
    for (pivot, *others), group in zip(cores, groups, strict=True):
        if not (others or pivot in anchors or (scored[pivot] and conceded[pivot])):
            ratings |= _around_a_gap(pivot, {name: ratings[name] for name in group})
    return PoolFit(ratings, groups, white)


def _scored_against(
    matches: Sequence[Match], anchors: Mapping[str, float]
) -> dict[str, dict[str, None]]:
    """Return for each player those from whom it took a point or a half, as an ordered set.

    The gaps between anchors are known, so each counts as having scored against all of them.
    """
    scored: dict[str, dict[str, None]] = {
        name: {} for match in matches for name in (match.first, match.second)
    }
    for match in matches:
        if match.points > 0:
            scored[match.first][match.second] = None
        if match.points < match.games:
            scored[match.second][match.first] = None
    for anchor in anchors:
        scored[anchor] |= dict.fromkeys(anchors)
    return scored


def _fit_cores(
    matches: list[Match], cores: list[list[str]], anchors: Mapping[str, float]
) -> tuple[dict[str, Rating], Rating]:
    """Return the most likely ratings of the cores' players, and White's advantage."""
    places = {name: place for place, name in enumerate(name for core in cores for name in core)}
    size, floating = len(places) + 1, [core for core in cores if anchors.keys().isdisjoint(core)]
    # A match's lead is the sum of three unknowns with these signs: two players and the advantage.
    terms = np.array([(places[m.first], places[m.second], size - 1) for m in matches], dtype=int)
    signs = np.array([(1, -1, m.first_is_white) for m in matches], dtype=float)
    terms, signs = terms.reshape(-1, 3), signs.reshape(-1, 3)
    games, points = np.array([(m.games, m.points) for m in matches], dtype=float).reshape(-1, 2).T
    prior = np.append(np.zeros(size - 1), (ELO / WHITE_PRIOR) ** 2)
    values = np.append(np.full(size - 1, fmean(anchors.values() or [0]) / ELO), 0)
    values[[places[name] for name in anchors]] = [rating / ELO for rating in anchors.values()]
    pinned = [places[name] for name in (*anchors, *(core[0] for core in floating))]
    free = np.setdiff1d(np.arange(size), pinned)
    for _ in range(_MOST_STEPS):
        leads = (values[terms] * signs).sum(axis=1)
        chances = np.exp(-np.logaddexp(0, -leads))
        gradient, curvature = -prior * values, np.diag(prior + 1e-12)
        np.add.at(gradient, terms, signs * (points - games * chances)[:, None])
        weights = signs * np.sqrt(games * chances * (1 - chances))[:, None]
        pairs = terms[:, :, None], terms[:, None, :]
        np.add.at(curvature, pairs, weights[:, :, None] * weights[:, None, :])
        step = np.linalg.solve(curvature[np.ix_(free, free)], gradient[free])
        values[free] += step / max(1, abs(step).max() / _LONGEST_STEP)
        if abs(step).max() < _SHORTEST_STEP:
            break
    covariance = np.zeros((size, size))
    covariance[np.ix_(free, free)] = np.linalg.inv(curvature[np.ix_(free, free)])
    variances, played = covariance.diagonal().copy(), np.zeros(size)
    np.add.at(played, terms, games[:, None])
    for core in floating:  # Its 0 moves from the pinned player to the mean, weighted by games.
        own = [places[name] for name in core]
        shares = (played[own] + 1e-9) / (played[own] + 1e-9).sum()
        with_mean = covariance[np.ix_(own, own)] @ shares
        variances[own] += shares @ with_mean - 2 * with_mean
        values[own] -= shares @ values[own]

    def limits(direction: int) -> np.ndarray:
        """Return one end of each interval. A lopsided score bounds one side more tightly."""
        alone = 1 / curvature.diagonal()
        reach = _reach(direction * signs, terms, leads, games, prior) / _Z
        spread = variances + (reach**2 - alone) * np.minimum(1, variances / alone)
        return np.asarray(values + direction * _Z * np.sqrt(spread.clip(0)))

    rows = (ELO * np.array([values, limits(-1), limits(1)]).T).round().astype(int).tolist()
    *ratings, white = (Rating(*row) for row in rows)
    return dict(zip(places, ratings, strict=True)), white


def _reach(
    signs: np.ndarray,
    terms: np.ndarray,
    leads: np.ndarray,
    games: np.ndarray,
    prior: np.ndarray,
) -> np.ndarray:
    """Return how far each unknown can move, with all others held, and stay plausible."""
    chances = np.exp(-np.logaddexp(0, -leads))
    near, far = np.zeros(len(prior)), np.full(len(prior), 32.0)
    for _ in range(20):
        middle = (near + far) / 2
        moves = signs * middle[terms]
        falls = np.logaddexp(0, leads[:, None] + moves) - np.logaddexp(0, leads[:, None])
        falls = games[:, None] * (falls - chances[:, None] * moves)
        fall = np.bincount(terms.ravel(), falls.ravel(), len(prior)) + prior * middle**2 / 2
        near, far = np.where(fall < TWO_SIDED, (middle, far), (near, middle))
    return near


def _bounds(
    matches: Sequence[Match],
    best_first: list[list[str]],
    rated: Mapping[str, Rating],
    white: Rating,
) -> dict[str, Rating]:
    """Bound the tiers that stand above or below the rated, each by the players nearer to them."""
    played = defaultdict[str, list[tuple[str, float, Match]]](list)
    for match in matches:
        advantage = (white.value or 0) if match.first_is_white else 0
        played[match.first].append((match.second, -advantage, match))
        played[match.second].append((match.first, advantage, match))
    margins = {name: ((r.high or 0) - (r.low or 0)) / 2 for name, r in rated.items()}

    def bound(name: str, known: Mapping[str, int], is_above: bool) -> int | None:
        met, doubts = list[Encounter](), list[float]()
        for opponent, handicap, match in played[name]:
            if opponent in known:
                share = match.points / match.games
                points = share if name == match.first else 1 - share
                met += match.games * [Encounter(known[opponent] + handicap, points)]
                doubts += match.games * [margins.get(opponent, 0)]
        rating = performance_rating(met, fmean(doubts)) if met else UNKNOWN
        return rating.low if is_above else rating.high

    found = {name: UNKNOWN for tier in best_first for name in tier}
    for is_above, tiers in ((True, best_first[::-1]), (False, best_first)):
        known = {name: rating.value or 0 for name, rating in rated.items()}
        for tier in tiers:
            # Some of a tier's players may be linked to the rated only through the others.
            while bounds := {
                name: end
                for name in tier
                if name not in known and (end := bound(name, known, is_above)) is not None
            }:
                known |= bounds
        for name in known.keys() - rated.keys():
            ends = (known[name], None) if is_above else (None, known[name])
            found[name] = Rating(None, *ends)
    return found


def _around_a_gap(pivot: str, ratings: dict[str, Rating]) -> dict[str, Rating]:
    """Move 0 from a player who won or lost everything to midway between it and the next."""
    others = [rating for name, rating in ratings.items() if name != pivot]
    highs = [rating.high for rating in others if rating.high is not None]
    nearest = max(highs) if highs else min(r.low for r in others if r.low is not None)
    ratings = ratings | {pivot: Rating(None, 0, None) if highs else Rating(None, None, 0)}

    def moved(end: int | None) -> int | None:
        return None if end is None else end - nearest // 2

    return {name: Rating(None, moved(each.low), moved(each.high)) for name, each in ratings.items()}


def _reversed(graph: Graph) -> dict[str, list[str]]:
    sources: dict[str, list[str]] = {name: [] for name in graph}
    for name, targets in graph.items():
        for target in targets:
            sources[target].append(name)
    return sources


def _finishing_order(graph: Graph) -> list[str]:
    """Return the nodes as a depth-first search leaves them.

    Searched backwards from the last, the components are the strong ones (Kosaraju's method).
    """
    order, seen = [], set[str]()
    path = [("", iter(graph))]
    while path:
        following = next((name for name in path[-1][1] if name not in seen), None)
        if following is None:
            order.append(path.pop()[0])
        else:
            seen.add(following)
            path.append((following, iter(graph[following])))
    return order[:-1]


def _components(starts: Iterable[str], graph: Graph) -> list[list[str]]:
    """Return for each start in turn all that can be reached from it, and from no earlier one."""
    components, seen = [], set[str]()
    for start in starts:
        if start in seen:
            continue
        component = [start]
        seen.add(start)
        for name in component:
            reached = [target for target in dict.fromkeys(graph[name]) if target not in seen]
            seen.update(reached)
            component += reached
        components.append(component)
    return components
