"""One side's play in one game, in numbers: :class:`Performance` is a verdict's data."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple, Self

import chess
import msgspec
from msgspec import Struct

from chesseval.board.evaluation import Evaluation
from chesseval.core.attempt import Result
from chesseval.core.messages import digest
from chesseval.suites.games.record import COLOURS, WINNERS, Colour, Game, MoveFault, Player, Ply

BLUNDER = 300
"""Centipawns lost by one move."""

GameResult = Literal["win", "draw", "loss", "unfinished"]
POINTS = {"win": 1.0, "draw": 0.5, "loss": 0.0, "unfinished": None}


class PlacedPly(NamedTuple):
    """A ply in its place in the game."""

    ply: Ply
    side: chess.Color
    number: int
    before: Evaluation | None

    @property
    def loss(self) -> int | None:
        """Centipawns, from the mover's side. None unless a player chose it and it was analysed."""
        before, after = self.before, self.ply.evaluation
        if before is None or after is None or self.ply.book or self.ply.fallback:
            return None
        if self.ply.uci == before.best:  # Any drop is only the engine seeing one ply further.
            return 0
        return max(0, before.cp - after.cp if self.side == chess.WHITE else after.cp - before.cp)

    @property
    def is_blunder(self) -> bool:
        return (self.loss or 0) >= BLUNDER


def moves_of(game: Game) -> Iterator[PlacedPly]:
    """Yield each ply with its mover, its move number and the evaluation before it."""
    before = game.start
    for index, ply in enumerate(game.plies, game.root().ply()):
        yield PlacedPly(ply, index % 2 == 0, index // 2 + 1, before)
        before = ply.evaluation


class Performance(Struct, frozen=True):
    """One side's play in one game, in numbers. It is a verdict's data."""

    player: Player
    opponent: Player
    colour: Colour
    score: GameResult
    ending: str
    moves: int
    """How often it was its turn, after the opening that was set."""
    retries: int
    """Tries beyond the first at a move."""
    fallbacks: int
    faults: dict[MoveFault, int]
    """Its rejected replies."""
    first_illegal: int | None
    """The number of the first move at which it named one that the rules forbid."""
    opponent_retries: int
    opponent_fallbacks: int
    analysed: int
    """Its own moves that have a centipawn loss. Fallbacks are not its own."""
    centipawns_lost: int
    blunders: int
    analyst: str
    curve: list[int]
    """The evaluation from its side: at the start, then after each turn of two plies. The last is
    the result's, if there is one. Empty if the game was not analysed."""
    fingerprint: str
    """Of the moves, to tell games that repeat each other."""
    misread: int = 0
    """As :attr:`Game.misread`."""
    opponent_moves: int | None = None
    """Format 1 did not count them."""

    @classmethod
    def of(cls, game: Game, side: chess.Color) -> Self:
        """Measure how one side played."""
        own = [move for move in moves_of(game) if move.side == side]
        losses = [move.loss for move in own if move.loss is not None]
        turns, theirs = _turns(game, side), _turns(game, not side)
        illegal = (turn.number for turn in turns if MoveFault.ILLEGAL in turn.faults)
        return cls(
            player=game.player(side),
            opponent=game.player(not side),
            colour=COLOURS[side],
            score=_score(game, side),
            ending=game.ending,
            moves=len(turns),
            retries=sum(turn.retries for turn in turns),
            fallbacks=sum(turn.fallback for turn in turns),
            faults=dict(Counter(fault for turn in turns for fault in turn.faults)),
            first_illegal=next(illegal, None),
            opponent_retries=sum(turn.retries for turn in theirs),
            opponent_fallbacks=sum(turn.fallback for turn in theirs),
            analysed=len(losses),
            centipawns_lost=sum(losses),
            blunders=sum(move.is_blunder for move in own),
            analyst=game.analyst,
            curve=[cp if side == chess.WHITE else -cp for cp in _curve(game)],
            fingerprint=digest(side, game.fen, [ply.uci for ply in game.plies])[:12],
            misread=game.misread,
            opponent_moves=len(theirs),
        )

    @property
    def scores(self) -> dict[str, float]:
        """Its points, if the game was finished, and its mean loss on its analysed moves."""
        loss = self.centipawns_lost / self.analysed if self.analysed else None
        scores = {"result": POINTS[self.score], "centipawn_loss": loss}
        return {name: value for name, value in scores.items() if value is not None}

    @classmethod
    def read(cls, result: Result) -> Self | None:
        """Return a result's data, or None if a failed call cut its game short."""
        return msgspec.convert(result.data, cls) if result.data else None


def performances_in(results: Iterable[Result]) -> list[Performance]:
    """Return the results' data, without the games that a failed call cut short."""
    return [game for game in map(Performance.read, results) if game]


def count_copies(games: list[Performance]) -> int:
    """Count the games that repeat an earlier one, move for move."""
    return len(games) - len({game.fingerprint for game in games})


class _PlayedTurn(NamedTuple):
    """One side's tries at one move."""

    number: int
    faults: list[MoveFault]
    retries: int
    fallback: bool


def _turns(game: Game, side: chess.Color) -> list[_PlayedTurn]:
    """Return each turn at which a side had to choose a move, even the one that it forfeited."""
    turns = []
    for ply, mover, number, _ in moves_of(game):
        if mover == side and not ply.book:
            faults = [rejection.fault for rejection in ply.rejections]
            turns.append(_PlayedTurn(number, faults, ply.retries, ply.fallback))
    if game.forfeit and _score(game, side) == "loss":
        faults = [rejection.fault for rejection in game.forfeit]
        turns.append(_PlayedTurn(game.board().fullmove_number, faults, len(faults) - 1, False))
    return turns


def _score(game: Game, side: chess.Color) -> GameResult:
    if game.result not in WINNERS:
        return "unfinished"
    winner = WINNERS[game.result]
    if winner is None:
        return "draw"
    return "win" if winner == side else "loss"


def _curve(game: Game) -> list[int]:
    """Return :attr:`Performance.curve` from White's side."""
    if game.start is None:
        return []
    values = [game.start.cp, *(ply.evaluation.cp for ply in game.plies if ply.evaluation)]
    final = game.final_centipawns
    if final is None:
        return values[::2]  # Half a turn would count a capture without the recapture.
    return [*(values[:-1:2] or values), final]
