"""Rate all who played some games in one pool, on the ladder's scale or on one that is given."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from msgspec import Struct

from chesseval.board.levels import RUNGS, Level
from chesseval.core.errors import UsageError, unknown
from chesseval.core.leaderboard import Leaderboard, ModelResults, RatedPlayer, Rating
from chesseval.core.text import count
from chesseval.stats.bradley_terry import Match, fit_pool
from chesseval.suites.games.ladder import ladder
from chesseval.suites.games.rated_games import Contestant, RatedGame, StoredGames, other_side

MAX_PLAYERS = 5000
"""The fit holds a matrix of all pairs."""
SHORTEST_COPY = 20
"""Plies. Two of anyone's games that are the same for so long did not come about by chance."""
MOST_NAMED = 3
"""Groups, and players of each, that a warning names."""
_LADDER = (
    "They are on the ladder's scale, which is no human Elo: Stockfish's level 0 is put at 1350, "
    "and the games that calibrated the rungs are part of the fit."
)
_ODD_GAMES = {
    "unfinished": "Left out, for lack of a result: {}.",
    "self": "Left out, because a player met itself: {}.",
    "nameless": "Left out, because a player has no name: {}.",
    "copy": (
        "Copies of another, move for move, which the fit counts once: {}. "
        "--chess-openings varies them."
    ),
    "suspect": (
        "Copies of another, move for move: {}. They all count, so the intervals may be too narrow."
    ),
}
"""The note on each kind of game that is left out or in doubt."""


class PoolPlayer(Struct):
    """One player's rating, with the games that it rests on."""

    name: str
    games: int = 0
    """Those with a result."""
    rating: int | None = None
    """None where there is only a bound."""
    low: int | None = None
    high: int | None = None
    wins: int = 0
    draws: int = 0
    losses: int = 0
    unfinished: int = 0
    forfeits: int = 0
    """The games that it lost by forfeit."""
    wins_by_forfeit: int = 0
    moves: int | None = None
    """Its moves in those games that say which moves were rescued."""
    rescued_moves: int | None = None
    group: int | None = None
    """Only the ratings of one group can be compared. The anchored one is 1."""

    def add(self, side: Contestant, points: float | None, *, is_forfeit: bool) -> None:
        """Count one of its games, in which it got these points."""
        if points is None:
            self.unfinished += 1
            return
        self.games += 1
        if points == 1:
            self.wins += 1
            if is_forfeit:
                self.wins_by_forfeit += 1
        elif points == 0:
            self.losses += 1
            if is_forfeit:
                self.forfeits += 1
        else:
            self.draws += 1
        if side.moves is not None:
            self.moves = (self.moves or 0) + side.moves
            self.rescued_moves = (self.rescued_moves or 0) + side.rescued

    @property
    def rated(self) -> RatedPlayer:
        """Its rating and caveats, as tables show them."""
        rescued = "unknown" if self.moves is None else f"{self.rescued_moves:,}/{self.moves:,}"
        caveats = {
            "forfeited": f"{self.forfeits:,}/{self.games:,}",
            "won by forfeit": f"{self.wins_by_forfeit:,}/{self.games:,}",
            "rescued moves": rescued,
        }
        return RatedPlayer(self.name, Rating(self.rating, self.low, self.high), caveats)


class RatingPool(Struct):
    """All that ``chesseval ratings`` prints."""

    games: int
    players: list[PoolPlayer]
    """By group, and the best first."""
    white_advantage: Rating
    scales: list[str]
    """What each group's ratings are measured from."""
    notes: list[str]
    warnings: list[str]


def rate_pool(games: Iterable[RatedGame], anchors: Mapping[str, float]) -> RatingPool:
    """Rate the players. Without ``anchors``, any rungs among them bring in the ladder."""
    tally = _PoolTally()
    for game in games:
        tally.add(game)
    players = tally.players
    with_results = {name for name, player in players.items() if player.games}
    for name in anchors:
        if name not in with_results:
            raise unknown("player", name, with_results)
    rungs = {}
    if not anchors:
        rungs = {name: rung for name, rung in tally.rungs.items() if name in with_results}
    nodes = {name: _node(rungs[name]) if name in rungs else name for name in players}
    matches = [
        Match(nodes[white], nodes[black], len(points), sum(points))
        for (white, black), points in tally.points.items()
        if nodes[white] != nodes[black]
    ]
    if rungs:
        level_0 = RUNGS.index(Level(0))
        matches += _ladder_matches()
        anchors = {_node(level_0): ladder().rungs[level_0].value}
    fit = fit_pool(matches, anchors)
    group_of = {node: number for number, group in enumerate(fit.groups, 1) for node in group}
    for name, player in players.items():
        if rating := fit.ratings.get(nodes[name]):
            player.rating, player.low, player.high = rating.value, rating.low, rating.high
            player.group = group_of[nodes[name]]
    ranked = sorted(players.values(), key=_place)
    scales = [_own_scale({name: fit.ratings[name] for name in group}) for group in fit.groups]
    if anchors:
        scales[0] = _LADDER if rungs else _anchored(anchors)
    return RatingPool(
        games=_games_among(ranked),
        players=ranked,
        white_advantage=fit.white,
        scales=scales,
        notes=[*tally.notes(), *_notes(ranked), *_engine_notes(tally.engines if rungs else ())],
        warnings=list(_warnings(ranked)),
    )


def leaderboard(
    rows: Mapping[str, ModelResults], field: Sequence[ModelResults]
) -> Leaderboard | None:
    """Rate the rows of a table in the pool of all the games that were selected."""
    stored = StoredGames(field)
    pool = rate_pool(stored, {})
    players = {player.name: player for player in pool.players if player.group}
    names = {label: stored.name_of(row, row.model) for label, row in rows.items()}
    own = {label: players[name] for label, name in names.items() if name in players}
    if not own:
        return None
    # Rows of two groups cannot share a column.
    group = min(player.group or 1 for player in own.values())
    peers = [player for player in players.values() if player.group == group]
    games = count(_games_among(peers), "game")
    notes = [f"The ratings are from one pool of {games}. {pool.scales[group - 1]}"]
    return Leaderboard(
        "rating",
        {label: player.rated for label, player in own.items() if player.group == group},
        [player.rated for player in peers],
        [*notes, *_notes(peers), *(f"WARNING: {warning}" for warning in pool.warnings)],
    )


class _PoolTally:
    """Adds games up. One that is recorded twice counts once, and a copy is kept out of the fit."""

    def __init__(self) -> None:
        self.players: dict[str, PoolPlayer] = {}
        self.points = defaultdict[tuple[str, str], list[float]](list)
        """White's, in each game that the fit takes, by the players."""
        self.rungs: dict[str, int] = {}
        self.engines: set[str] = set()
        """Those that played as rungs."""
        self._occasions = defaultdict[int, set[object]](set)
        """The occasions on which each game was played, by a hash that saves keeping its moves."""
        self._odd = Counter[str]()

    def add(self, game: RatedGame) -> None:
        white, black = game.white.name, game.black.name
        occasions = self._occasions[hash((white, black, game.points, game.moves))]
        is_ours, is_copy = game.occasion is not None, bool(occasions)
        if is_ours and game.occasion in occasions:
            return
        occasions.add(game.occasion)
        if white == black:
            self._odd["self"] += 1
            return
        if white == "White" or black == "Black":  # As ``player_in`` calls an unknown player.
            self._odd["nameless"] += 1
            return
        self._add_players(game)
        if game.points is None:
            self._odd["unfinished"] += 1
        elif is_copy and is_ours:
            self._odd["copy"] += 1
        else:
            if is_copy and len(game.moves.split()) >= SHORTEST_COPY:
                self._odd["suspect"] += 1
            self.points[white, black].append(game.points)

    def notes(self) -> Iterator[str]:
        for kind, note in _ODD_GAMES.items():
            if games := self._odd[kind]:
                yield note.format(count(games, "game"))

    def _add_players(self, game: RatedGame) -> None:
        for side, points in ((game.white, game.points), (game.black, other_side(game.points))):
            player = self.players.setdefault(side.name, PoolPlayer(side.name))
            player.add(side, points, is_forfeit=game.is_forfeit)
            if side.rung is not None:
                self.rungs[side.name] = side.rung
                self.engines.add(side.engine)
        if len(self.players) > MAX_PLAYERS:
            raise UsageError(f"a pool has {MAX_PLAYERS:,} players at most: give fewer games")


def _place(player: PoolPlayer) -> tuple[object, ...]:
    """Sort by group and then by rating. Those without a group come last."""
    return not player.group, player.group, player.rated.rating.place


def _games_among(players: list[PoolPlayer]) -> int:
    return sum(player.games for player in players) // 2


def _node(rung: int) -> str:
    """Return a rung's name in the fit, which all its aliases share and no player can have."""
    return f"\0{rung}"


def _ladder_matches() -> Iterator[Match]:
    for match in ladder().matches:
        (first, second), (wins, draws, losses) = match.rungs, match.wins_draws_losses
        yield Match(_node(first), _node(second), wins + draws + losses, wins + draws / 2, False)


def _anchored(anchors: Mapping[str, float]) -> str:
    listed = ", ".join(f"{name} at {rating:g}" for name, rating in anchors.items())
    return f"They are anchored on {listed}."


def _own_scale(ratings: Mapping[str, Rating]) -> str:
    rated = [name for name, rating in ratings.items() if rating.value is not None]
    zero = f"{rated[0]} is put at 0" if len(rated) == 1 else "0 is their middle"
    return f"No rung or anchor took part, so {zero}, and only their differences count."


def _notes(players: list[PoolPlayer]) -> Iterator[str]:
    if any(player.group and player.rating is None for player in players):
        yield "One who won or lost every game against the rated players has only a bound."
    if any(player.forfeits or player.rescued_moves for player in players):
        yield "A rating counts a forfeit as a loss, and a rescued move as the player's own."


def _engine_notes(engines: Iterable[str]) -> Iterator[str]:
    for engine in sorted({*engines} - {"", ladder().engine}):
        yield f"The ladder was calibrated with {ladder().engine}, and rungs here are {engine}."


def _warnings(players: list[PoolPlayer]) -> Iterator[str]:
    groups = defaultdict[int, list[str]](list)
    for player in players:
        if player.group:
            groups[player.group].append(player.name)
    if len(groups) > 1:
        listed = _first_few([_first_few(names, ", ") for names in groups.values()], "; ")
        yield (
            f"{len(groups)} groups of players never met, so their ratings cannot be compared "
            f"({listed}). Let a player of each meet the same opponent."
        )


def _first_few(names: list[str], separator: str) -> str:
    return separator.join(names if len(names) <= MOST_NAMED else [*names[:MOST_NAMED], "…"])
