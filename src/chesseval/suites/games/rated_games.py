"""What a rating needs to know of a game, from stored results or from PGN, without replaying it."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from pathlib import PurePath
from typing import NamedTuple

from chesseval.board.pgn import GameText
from chesseval.core.attempt import Result
from chesseval.core.leaderboard import ModelResults
from chesseval.report.archive import UNSET
from chesseval.suites.games.performance import POINTS, Performance
from chesseval.suites.games.pgn import BOOK, FALLBACK, player_in
from chesseval.suites.games.record import OPPONENT, UNFINISHED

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


def other_side(points: float | None) -> float | None:
    """Return the opponent's points in a game, or None if it has no result."""
    return None if points is None else 1 - points


def from_text(record: GameText) -> RatedGame:
    """Read a game of a file. Only chesseval's own PGN says which moves were rescued."""
    tags = record.tags
    is_ours = tags.get("Site") == "chesseval"
    moves: list[str] = []
    chosen, rescued = Counter[str](), Counter[str]()
    last_mover = "White" if " b " in tags.get("FEN", "") else "Black"
    for token in _COMMENT_OR_MOVE.findall(record.movetext):
        if token[0] != "{":
            moves.append(token)
            last_mover = "Black" if last_mover == "White" else "White"
            chosen[last_mover] += 1
        elif is_ours:
            comment = " ".join(token.split())
            if BOOK in comment:
                chosen[last_mover] -= 1
            if FALLBACK in comment:
                rescued[last_mover] += 1

    def contestant(side: str) -> Contestant:
        player = player_in(tags, side)
        own_moves = chosen[side] if is_ours else None
        return Contestant(player.name, player.rung, player.engine, own_moves, rescued[side])

    result = tags.get("Result", UNFINISHED).replace("½", "1/2").replace("–", "-").replace(" ", "")
    return RatedGame(
        contestant("White"),
        contestant("Black"),
        points=_WHITE_POINTS.get(result),
        is_forfeit=bool(_FORFEIT.search(tags.get("Termination", ""))),
        moves=" ".join(moves),
        occasion=_occasion(tags.get("Item", ""), tags.get("Trial", "")) if is_ours else None,
    )


class StoredGames:
    """The games of some stored results. Players who share a name and differ get longer names."""

    def __init__(self, field: Sequence[ModelResults]) -> None:
        self._namesakes = defaultdict[str, list[dict[str, str]]](list)
        self._played = [
            (own, [(result, game) for result in own.results if (game := Performance.read(result))])
            for own in field
        ]
        for own, games in self._played:
            self._namesakes[own.model].append(_traits(own, own.model, is_opponent=False))
            for name in {game.opponent.name for _, game in games}:
                self._namesakes[name].append(_traits(own, name, is_opponent=True))

    @property
    def failed(self) -> int:
        """The attempts that a failed call cut short, and that no other run has finished."""
        asked = {result.job for own, _ in self._played for result in own.results}
        return len(asked - {result.job for _, games in self._played for result, _ in games})

    def name_of(self, own: ModelResults, name: str, *, is_opponent: bool = False) -> str:
        """Return what the pool calls a player of one model's games."""
        traits = _traits(own, name, is_opponent=is_opponent)
        telling = sorted(
            {
                key
                for namesake in self._namesakes[name]
                for key in {*namesake, *traits}
                if namesake.get(key) != traits.get(key)
            }
        )
        return "@".join([name, *(f"{key}={traits.get(key, UNSET)}" for key in telling)])

    def __iter__(self) -> Iterator[RatedGame]:
        for own, games in self._played:
            name = self.name_of(own, own.model)
            opponents = {
                opponent: self.name_of(own, opponent, is_opponent=True)
                for opponent in {game.opponent.name for _, game in games}
            }
            for result, game in games:
                yield _from_result(result, game, name, opponents[game.opponent.name])


def _from_result(result: Result, game: Performance, name: str, opponent: str) -> RatedGame:
    their_moves = game.moves if game.opponent_moves is None else game.opponent_moves
    white = Contestant(name, game.player.rung, game.player.engine, game.moves, game.fallbacks)
    black = Contestant(
        opponent, game.opponent.rung, game.opponent.engine, their_moves, game.opponent_fallbacks
    )
    points = POINTS[game.score]
    if game.colour == "black":
        white, black, points = black, white, other_side(points)
    moves = " ".join(_COMMENT_OR_MOVE.findall(result.answer or ""))
    occasion = _occasion(result.item, str(result.trial))
    return RatedGame(white, black, points, game.ending == "forfeit", moves, occasion)


def _occasion(item: str, trial: str) -> tuple[str, ...]:
    """Return the number in an item's id, such as ``white-001-vs-NAME``, and the trial."""
    return *item.split("-")[1:2], trial


def _traits(own: ModelResults, name: str, *, is_opponent: bool) -> dict[str, str]:
    """Return all that makes a player what it is, beside its name."""
    as_opponent = f"{OPPONENT} {name}".replace(",", " ")
    spec = own.specs.get(as_opponent if is_opponent and as_opponent in own.specs else name, {})
    is_engine = spec.get("provider") in _ENGINES
    rules = {key: own.variant[key] for key in _RULES if key in own.variant and not is_engine}
    traits = {**rules, **spec, "model": PurePath(spec.get("model", "")).name}
    return {key: str(value) for key, value in traits.items()}
