"""What a rating needs to know of a game, from stored results or from PGN, without replaying it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from chesseval.board.pgn import GameText
from chesseval.core.attempt import Result
from chesseval.core.leaderboard import ModelResults
from chesseval.report.archive import UNSET
from chesseval.suites.games.performance import POINTS, Performance
from chesseval.suites.games.pgn import BOOK, FALLBACK, player_in
from chesseval.suites.games.record import OPPONENT

_WHITE_POINTS = {"1-0": 1.0, "1/2-1/2": 0.5, "1/2": 0.5, "0.5-0.5": 0.5, "0-1": 0.0}
_RULES = (
    *("prompt", "tries", "on_illegal", "examples"),
    *("legal_moves", "trailing_space", "unconstrained"),
)
"""The settings under which a language model is another player."""
_ENGINES = ("random", "stockfish", "uci")
_FORFEIT = re.compile("forfeit|illegal|infraction", re.I)
_COMMENT_OR_MOVE = re.compile(r"\{[^}]*\}|\b[A-Za-z][\w=-]*")


class Contestant(NamedTuple):
    """One side of a game."""

    name: str
    rung: int | None = None
    engine: str = ""
    moves: int | None = None
    """None where the game does not say which of them were rescued."""
    rescued: int = 0


class RatedGame(NamedTuple):
    """A game as a pool counts it."""

    white: Contestant
    black: Contestant
    points: float | None
    """White's. None if the game was not finished."""
    is_forfeit: bool
    moves: str
    occasion: Hashable = None
    """Of a game that chesseval played: its number and trial, which two records of it share."""


def from_text(record: GameText) -> RatedGame:
    tags, is_ours = record.tags, record.tags.get("Site") == "chesseval"
    moves, sides = list[str](), [player_in(tags, side) for side in ("White", "Black")]
    chosen, rescued, side = [0, 0], [0, 0], int(" b " not in tags.get("FEN", ""))
    for token in _COMMENT_OR_MOVE.findall(record.movetext):
        if token[0] != "{":
            moves.append(token)
            side = 1 - side
            chosen[side] += 1
        elif is_ours:
            comment = " ".join(token.split())
            chosen[side] -= BOOK in comment
            rescued[side] += FALLBACK in comment
    white, black = (
        Contestant(player.name, player.rung, player.engine, count if is_ours else None, fallbacks)
        for player, count, fallbacks in zip(sides, chosen, rescued, strict=True)
    )
    points = _WHITE_POINTS.get(
        tags["Result"].replace("½", "1/2").replace("–", "-").replace(" ", "")
    )
    is_forfeit = bool(_FORFEIT.search(tags.get("Termination", "")))
    occasion = _occasion(tags.get("Item", ""), tags.get("Trial", "")) if is_ours else None
    return RatedGame(white, black, points, is_forfeit, " ".join(moves), occasion)


class StoredGames:
    """The games of some stored results. Players who share a name and differ get longer names."""

    def __init__(self, field: Sequence[ModelResults]) -> None:
        self._namesakes = defaultdict[str, list[dict[str, str]]](list)
        self._played = [
            (own, [(r, game) for r in own.results if (game := Performance.read(r))])
            for own in field
        ]
        for own, games in self._played:
            self._namesakes[own.model].append(_traits(own, own.model, False))
            for name in {game.opponent.name for _, game in games}:
                self._namesakes[name].append(_traits(own, name, True))

    @property
    def failed(self) -> int:
        """The attempts that a failed call cut short, and that no other run has finished."""
        asked = {result.job for own, _ in self._played for result in own.results}
        return len(asked - {result.job for _, games in self._played for result, _ in games})

    def name_of(self, own: ModelResults, name: str, *, is_opponent: bool = False) -> str:
        """Return what the pool calls a player of one model's games."""
        traits, namesakes = _traits(own, name, is_opponent), self._namesakes[name]
        keys = {key for other in namesakes for key in {*other, *traits}}
        telling = sorted(k for k in keys if any(o.get(k) != traits.get(k) for o in namesakes))
        return "@".join([name, *(f"{key}={traits.get(key, UNSET)}" for key in telling)])

    def __iter__(self) -> Iterator[RatedGame]:
        for own, games in self._played:
            name, opponents = self.name_of(own, own.model), {g.opponent.name for _, g in games}
            names = {each: self.name_of(own, each, is_opponent=True) for each in opponents}
            yield from (_stored(r, game, name, names[game.opponent.name]) for r, game in games)


def _stored(result: Result, game: Performance, name: str, opponent: str) -> RatedGame:
    their_moves = game.moves if game.opponent_moves is None else game.opponent_moves
    white = Contestant(name, game.player.rung, game.player.engine, game.moves, game.fallbacks)
    black = Contestant(
        opponent, game.opponent.rung, game.opponent.engine, their_moves, game.opponent_fallbacks
    )
    points = POINTS[game.score]
    if game.colour == "black":
        white, black, points = black, white, None if points is None else 1 - points
    moves = " ".join(_COMMENT_OR_MOVE.findall(result.answer or ""))
    occasion = _occasion(result.item, str(result.trial))
    return RatedGame(white, black, points, game.ending == "forfeit", moves, occasion)


def _occasion(item: str, trial: str) -> tuple[str, ...]:
    return *item.split("-")[1:2], trial


def _traits(own: ModelResults, name: str, is_opponent: bool) -> dict[str, str]:
    """Return all that makes a player what it is, beside its name."""
    as_opponent = f"{OPPONENT} {name}".replace(",", " ")
    spec = own.specs.get(as_opponent if is_opponent and as_opponent in own.specs else name, {})
    is_engine = spec.get("provider") in _ENGINES
    rules = {key: own.variant[key] for key in _RULES if key in own.variant and not is_engine}
    traits = {**rules, **spec, "model": PurePath(spec.get("model", "")).name}
    return {key: str(value) for key, value in traits.items()}
