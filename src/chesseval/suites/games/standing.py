"""One player's games, added up and rated on the ladder."""

from collections import Counter
from collections.abc import Iterator
from statistics import median_low
from typing import Self

import msgspec
from msgspec import Struct

from chesseval.core.leaderboard import Rating
from chesseval.core.suite import Section
from chesseval.core.text import count
from chesseval.stats.rating import Encounter, performance_rating
from chesseval.suites.games.ladder import ladder
from chesseval.suites.games.performance import BLUNDER, POINTS, Performance, count_copies
from chesseval.suites.games.record import MoveFault


class Standing(Struct, frozen=True):
    """One player's games, added up."""

    player: str
    opponents: list[str]
    games: int
    wins: int
    draws: int
    losses: int
    unfinished: int
    """Stopped at the ply cap, or recorded without a result."""
    errors: int
    """Cut short by a failed call."""
    endings: dict[str, int]
    moves: int
    retries: int
    fallbacks: int
    faults: dict[MoveFault, int]
    first_illegal: list[int]
    """A move number for each game that had an illegal move."""
    analysed: int
    centipawn_loss: float | None
    """The mean over the analysed moves of all games."""
    blunders: int | None
    rating: Rating | None
    """None unless every opponent is a rung of the ladder."""
    notes: list[str]

    @classmethod
    def of(cls, games: list[Performance], errors: int = 0) -> Self:
        """Add up one game or more. ``errors`` counts those that a failed call cut short."""
        scores = Counter(game.score for game in games)
        analysed = sum(game.analysed for game in games)
        centipawns_lost = sum(game.centipawns_lost for game in games)
        return cls(
            player=games[0].player.name,
            opponents=list(dict.fromkeys(game.opponent.name for game in games)),
            games=len(games) + errors,
            wins=scores["win"],
            draws=scores["draw"],
            losses=scores["loss"],
            unfinished=scores["unfinished"],
            errors=errors,
            endings=dict(Counter(game.ending for game in games).most_common()),
            moves=sum(game.moves for game in games),
            retries=sum(game.retries for game in games),
            fallbacks=sum(game.fallbacks for game in games),
            faults=dict(sum((Counter(game.faults) for game in games), Counter[MoveFault]())),
            first_illegal=sorted(game.first_illegal for game in games if game.first_illegal),
            analysed=analysed,
            centipawn_loss=centipawns_lost / analysed if analysed else None,
            blunders=sum(game.blunders for game in games) if analysed else None,
            rating=_rating(games, errors),
            notes=[*_play_notes(games), *_analysis_notes(games), *_rating_notes(games, errors)],
        )

    def section(self, *, knows_retries: bool = True) -> Section:
        """Return it as part of a report. For games from a file, the retries are not known."""
        opponent = self.opponents[0] if len(self.opponents) == 1 else None
        title = f"Against {opponent or count(len(self.opponents), 'opponent')}"
        rows = [("games", f"{self.games:,}"), *self._results()]
        data = msgspec.to_builtins(self)
        if knows_retries:
            rows += self._rescues()
        else:
            data |= dict.fromkeys(("retries", "fallbacks", "faults", "first_illegal"))
        rows += self._strength()
        return Section(title, [list(row) for row in rows], self.notes, data)

    def _results(self) -> Iterator[tuple[str, str]]:
        yield "wins, draws, losses", f"+{self.wins} ={self.draws} -{self.losses}"
        for label, games in (
            ("unfinished", self.unfinished),
            ("cut short by a failed call", self.errors),
            ("decided by forfeit", self.endings.get("forfeit")),
        ):
            if games:
                yield label, f"{games}/{self.games}"

    def _rescues(self) -> Iterator[tuple[str, str]]:
        yield "retries", f"{self.retries:,} in {count(self.moves, 'move')}"
        yield "random fallbacks", f"{self.fallbacks:,}/{self.moves:,}"
        for fault, replies in sorted(self.faults.items()):
            yield f"{fault} replies", f"{replies:,}"
        yield "games with an illegal move", f"{len(self.first_illegal)}/{self.games - self.errors}"
        if self.first_illegal:
            yield "their first, at the median", f"move {median_low(self.first_illegal)}"

    def _strength(self) -> Iterator[tuple[str, str]]:
        if self.centipawn_loss is not None:
            yield "average centipawn loss", f"{self.centipawn_loss:.0f}"
            yield f"blunders ({BLUNDER} or more)", f"{self.blunders:,}/{self.analysed:,}"
        if self.rating:
            yield "ladder rating (95%)", str(self.rating)


def _rating(games: list[Performance], errors: int) -> Rating | None:
    """Rate the games on the ladder, with copies counted once, if every opponent is a rung."""
    games = list({game.fingerprint: game for game in games}.values())
    rungs = [ladder().rungs[game.opponent.rung] for game in games if game.opponent.rung is not None]
    if len(rungs) < len(games):
        return None
    encounters = [
        Encounter(rung.value, POINTS[game.score]) for rung, game in zip(rungs, games, strict=True)
    ]
    encounters += [Encounter(rungs[0].value, None)] * errors
    doubt = max(rung.high - rung.low for rung in rungs) / 2
    return performance_rating(encounters, doubt)


def _play_notes(games: list[Performance]) -> Iterator[str]:
    held = [game for game in games if game.player.constrained]
    if any(MoveFault.ILLEGAL in game.faults for game in held):
        yield "Its provider was asked to hold it to the legal moves, and did not."
    elif held:
        yield "Its provider held it to the legal moves, so it could make no illegal one."
    if retries := sum(game.opponent_retries for game in games):
        yield f"The opponent had {count(retries, 'retry')}."
    if fallbacks := sum(game.opponent_fallbacks for game in games):
        yield f"The opponent had {count(fallbacks, 'random fallback')}."
    if misread := sum(game.misread for game in games):
        yield (
            f"An earlier chesseval misread {count(misread, 'reply')}, and these games stand as "
            "they were played. --chess-no-cache plays them anew, and pays again."
        )
    if copies := count_copies(games):
        yield (
            f"Copies of another game, move for move: {copies}/{len(games)}. "
            "They count once in the rating and the intervals."
        )


def _analysis_notes(games: list[Performance]) -> Iterator[str]:
    for analyst, number in Counter(game.analyst for game in games if game.curve).items():
        yield f"{count(number, 'game')} evaluated by {analyst}."
    for reason, number in Counter(game.analyst for game in games if not game.curve).items():
        yield f"{count(number, 'game')} not evaluated: {reason}."


def _rating_notes(games: list[Performance], errors: int) -> Iterator[str]:
    if any(game.opponent.rung is None for game in games):
        yield "No ladder rating, for not every opponent is a rung: see `chesseval ratings`."
        return
    yield "A ladder rating is not a human Elo: it puts Stockfish's level 0 at 1350."
    if errors or any(game.score == "unfinished" for game in games):
        yield "The rating allows for any result of the games that have none."
    if any(game.fallbacks for game in games):
        yield "The rating is that of the model together with its random fallbacks."
    for engine in sorted({game.opponent.engine for game in games} - {"", ladder().engine}):
        yield f"The ladder was calibrated with {ladder().engine}, and this is {engine}."
