"""A model across the board. Whatever it says, the move that is played is legal."""

import asyncio
import random
from dataclasses import dataclass
from typing import NamedTuple, Self

import chess
from msgspec.structs import replace

from chesseval import Form, Hint, Message, Provider, Request, Session, Stop, Tracker, read_move
from chesseval.coach.position import legal_moves
from chesseval.coach.prompting import assistant_turn, can_be_constrained
from chesseval.coach.tuning.prompts import move_request
from chesseval.toolkit import one_line, position_command, side_name

TRIES = 3
TEMPERATURE = 0.7
"""Of a model that is held to the legal moves, so that its games differ."""
SYSTEM = (
    'You are playing a game of chess. End your reply with a line "FINAL ANSWER: MOVE", '
    "giving one of the legal moves."
)


class Choice(NamedTuple):
    """An opponent's move, with an excuse if it could not choose one itself."""

    move: chess.Move
    excuse: str = ""
    """Why a random move stands in, if one does."""


@dataclass(frozen=True)
class Opponent:
    """A model that plays against the person."""

    session: Session
    spec: str
    name: str
    provider: Provider

    @classmethod
    def of(cls, session: Session, spec: str, name: str = "") -> Self:
        checked = session.check(spec)
        return cls(session, spec, name or checked, session.provider(spec))

    async def choose(self, board: chess.Board, trial: int, tracker: Tracker) -> Choice:
        """Return a legal move. A provider's failure is raised, for it is no fault of the model."""
        request = replace(self._request(board), hint=Hint(fen=board.fen(), form=Form.MOVE))
        for _ in range(TRIES):
            attempt = await asyncio.to_thread(
                self.session.ask, self.spec, request, trial=trial, tracker=tracker
            )
            try:
                if attempt.reply.stop is Stop.TRUNCATED:
                    raise ValueError("it ran out of tokens")
                return Choice(read_move(attempt.text, board))
            except ValueError as error:
                reason = one_line(str(error))
            correction = Message("user", f"That plays no legal move: {reason}. Choose again.")
            request = request.continued(assistant_turn(attempt.text), correction)
        excuse = f"{self.name} named no legal move in {TRIES} tries ({reason})"
        return Choice(random.choice(list(board.legal_moves)), excuse)

    def _request(self, board: chess.Board) -> Request:
        if "uci" in self.provider.features:
            return Request.of(position_command(board))
        moves = legal_moves(board)
        if can_be_constrained(self.provider):
            return replace(move_request(board), choices=moves, temperature=TEMPERATURE)
        return Request.of(_question(board, moves), system=SYSTEM)


def _question(board: chess.Board, moves: tuple[str, ...]) -> str:
    played = board.root().variation_san(board.move_stack) or "none"
    side = side_name(board.turn)
    return (
        f"FEN: {board.fen()}\nMoves so far: {played}\nLegal moves: {' '.join(moves)}\n"
        f"You are {side}. What is your move?"
    )
