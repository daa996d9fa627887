"""Ask the engine what a position holds: its best line, a move's worth, and the threat."""

import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import chess
import msgspec

from chesseval import Reply, Request
from chesseval.coach.facts.material import (
    PIECE,
    Gain,
    after,
    exchange,
    lasting_gain,
    paying_captures,
    surplus,
    with_turn,
)
from chesseval.toolkit import EngineLine, analysis_request, game_outcome

MATE = 100_000
"""Centipawns, less one for each move that it takes."""
SLOPE = 0.00368208
"""Of Lichess's curve from centipawns to the chance of winning."""
NEARLY_A_PAWN = 80
"""Centipawns."""
DECIDED = 800
"""Centipawns. With such a lead, an engine hardly tells one winning move from another."""
SHORT_MATE = 5
"""Moves. A longer mate is no threat to meet at once, and no fault to miss."""
LONGEST_THREAT = 5
"""Plies."""


@dataclass(frozen=True)
class Outlook:
    """A line of moves from a position, and its score for the side to move."""

    board: chess.Board
    moves: tuple[chess.Move, ...]
    cp: int = 0
    mate: int | None = None
    """Moves to a forced mate, negative if the other side gives it."""

    def score(self, side: chess.Color) -> int:
        """Return centipawns. A mate outweighs any material."""
        own = self.cp
        if self.mate is not None:
            own = (MATE if self.mate > 0 else -MATE) - self.mate
        return own if side == self.board.turn else -own

    def chance(self, side: chess.Color) -> float:
        """Return the chance of winning, from 0 to 100. An even game has 50."""
        return 100 / (1 + math.exp(-SLOPE * self.score(side)))

    def mate_by(self, side: chess.Color) -> int:
        """Return in how many moves the side forces mate, or 0."""
        mate = self.mate or 0
        return max(0, mate if side == self.board.turn else -mate)

    def aims_at_mate(self, side: chess.Color) -> bool:
        """Whether a mate is the point. A piece that falls on the way to a long one is plainer."""
        return bool(self.mate_by(side)) and not self.gain_by(side)

    def gain_by(self, side: chess.Color) -> Gain | None:
        """Return the material that the side wins, unless the line ends in a short mate."""
        return self._gain if self._gain and self._gain.side == side else None

    def points(self, side: chess.Color) -> int:
        """Return the points of material that the side wins, or less than 0 if it loses some."""
        gain = self._gain
        if gain is None:
            return 0
        return gain.points if gain.side == side else -gain.points

    @property
    def is_wasteful(self) -> bool:
        """Whether the side to move, far ahead, gives up a piece's worth for no mate."""
        return self.cp >= DECIDED and self.points(self.board.turn) <= -PIECE

    @cached_property
    def _gain(self) -> Gain | None:
        is_short_mate = 0 < abs(self.mate or 0) <= SHORT_MATE
        return None if is_short_mate else lasting_gain(self.board, self.moves)


class MoveGrade(IntEnum):
    """How good a move is. Each value is the least that such a move drops the chance of winning.

    The last three steps are Lichess's.
    """

    GOOD = 0
    PLAYABLE = 2
    INACCURACY = 5
    MISTAKE = 10
    BLUNDER = 15


_BY_POINTS = {1: MoveGrade.INACCURACY, 3: MoveGrade.MISTAKE, 5: MoveGrade.BLUNDER}
"""The least grade of a move that gives away so many points of material."""


@dataclass(frozen=True)
class Judgement:
    """A move beside the best one. Both outlooks are from the position before it."""

    best: Outlook
    played: Outlook

    @property
    def board(self) -> chess.Board:
        return self.played.board

    @property
    def move(self) -> chess.Move:
        return self.played.moves[0]

    @property
    def is_best(self) -> bool:
        return self.best.moves[:1] == self.played.moves[:1]

    @property
    def is_flawed(self) -> bool:
        return self.grade >= MoveGrade.INACCURACY

    @property
    def centipawns(self) -> int:
        """What the move gives up."""
        return max(0, self.best.score(self.board.turn) - self.played.score(self.board.turn))

    @property
    def drop(self) -> float:
        """What it takes off the chance of winning."""
        return max(0, self.best.chance(self.board.turn) - self.played.chance(self.board.turn))

    @property
    def allowed_mate(self) -> int:
        """The moves to a mate that it allows and the best move avoids, or 0."""
        other = not self.board.turn
        return 0 if self.best.mate_by(other) else self.played.mate_by(other)

    @property
    def missed_mate(self) -> int:
        """The moves to a short mate that it lets go, or 0."""
        had, has = self.best.mate_by(self.board.turn), self.played.mate_by(self.board.turn)
        is_delayed = had <= 2 and has > had
        is_lost = had <= SHORT_MATE and not has
        return had if is_delayed or is_lost else 0

    @property
    def loss(self) -> Gain | None:
        """What it lets the other side win, if the best move would have cost less."""
        return self.played.gain_by(not self.board.turn) if self._points_dropped > 0 else None

    @property
    def missed_gain(self) -> Gain | None:
        """What the best move would have won, if this one wins less."""
        return self.best.gain_by(self.board.turn) if self._points_dropped > 0 else None

    @cached_property
    def grade(self) -> MoveGrade:
        """By the chance of winning. Where that is near 0 or 100, mates and material still count."""
        grade = max(grade for grade in MoveGrade if grade <= self.drop)
        if self.allowed_mate:
            is_short = self.allowed_mate <= SHORT_MATE
            grade = max(grade, MoveGrade.MISTAKE if is_short else MoveGrade.PLAYABLE)
        if self.missed_mate:
            grade = max(grade, MoveGrade.INACCURACY)
        least = NEARLY_A_PAWN if self._points_dropped < 2 else NEARLY_A_PAWN / 2
        if self.loss and (self.centipawns >= least or self.played.is_wasteful):
            reached = max(points for points in _BY_POINTS if points <= self._points_dropped)
            grade = max(grade, _BY_POINTS[reached])
        return grade

    @property
    def _points_dropped(self) -> int:
        return self.best.points(self.board.turn) - self.played.points(self.board.turn)


@dataclass
class GameAnalyst:
    """Searches each position once. Without an engine it sees only captures and mates in one."""

    engine: Callable[[Request], Awaitable[Reply]] | None
    searches: dict[str, list[Outlook]] = field(default_factory=dict)
    """What was found, by the text of its request."""

    async def best(self, board: chess.Board) -> Outlook:
        """Return the engine's line. Where all moves win, it is one that throws nothing away."""
        [best] = await self.best_few(board, 1)
        if best.is_wasteful:
            others = await self.best_few(board, 5)
            thrifty = (each for each in others if each.cp >= DECIDED and not each.is_wasteful)
            return next(thrifty, best)
        return best

    async def best_few(self, board: chess.Board, lines: int) -> list[Outlook]:
        """Return the engine's best lines. Where there is no legal move, one line has no moves."""
        if not any(board.legal_moves):
            return [Outlook(board, (), mate=0 if board.is_check() else None)]
        if self.engine is None:
            return [_at_a_glance(board)]
        request = analysis_request(board, lines)
        key = request.messages[0].text
        if key not in self.searches:
            found = msgspec.json.decode((await self.engine(request)).text, type=list[EngineLine])
            self.searches[key] = [
                Outlook(board, tuple(map(chess.Move.from_uci, line.moves)), line.cp or 0, line.mate)
                for line in found
            ]
        return self.searches[key]

    async def after(self, board: chess.Board, move: chess.Move) -> Outlook:
        """Return the best line that begins with a move."""
        then = after(board, move)
        if ended := game_outcome(then):
            return Outlook(board, (move,), mate=None if ended.winner is None else 1)
        reply = await self.best(then)
        # If the reply's side is mated, this move counts as one more towards that.
        mate = reply.mate and (1 - reply.mate if reply.mate < 0 else -reply.mate)
        return Outlook(board, (move, *reply.moves), -reply.cp, mate)

    async def judge(self, board: chess.Board, move: chess.Move) -> Judgement:
        best = await self.best(board)
        return Judgement(best, best if best.moves[:1] == (move,) else await self.after(board, move))

    async def threat(self, board: chess.Board, side: chess.Color) -> Outlook | None:
        """Return how a side mates or wins material if it has the next move, or is given it."""
        if board.is_check() and board.turn != side:
            return None
        start = with_turn(board, side)
        best = await self.best(start)
        if 0 < best.mate_by(side) <= SHORT_MATE:
            return best
        gain = best.gain_by(side)
        if gain and len(gain.moves) <= LONGEST_THREAT:
            first = gain.moves[0]
            if gain.points >= 2 or start.is_capture(first) or start.gives_check(first):
                return best
        # An engine often puts off a capture that will not run away.
        for capture in paying_captures(start)[:2]:
            if won := await self.winning_capture(board, capture, side):
                return won
        return best if best.mate_by(side) else None

    async def winning_capture(
        self, board: chess.Board, capture: chess.Move, side: chess.Color
    ) -> Outlook | None:
        """Return the line in which a side's capture wins material, unless it costs more."""
        now, taken = await self.best(board), await self.after(with_turn(board, side), capture)
        is_sound = taken.chance(side) > now.chance(side) - MoveGrade.INACCURACY
        return taken if is_sound and (taken.gain_by(side) or taken.mate_by(side)) else None


def _at_a_glance(board: chess.Board) -> Outlook:
    """Return what is seen without an engine: a mate in one, or else the best capture."""
    bare = board.copy(stack=False)
    if mating := next(filter(bare.gives_checkmate, list(bare.legal_moves)), None):
        return Outlook(board, (mating,), mate=1)
    captures = paying_captures(bare)
    won, line = exchange(bare, captures[0]) if captures else (0, ())
    return Outlook(board, line, 100 * (surplus(board, board.turn).points + won))
