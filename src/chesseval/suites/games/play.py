"""Play one game. Every move is a call, so playing it again replays what is stored."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import chess
from msgspec.structs import replace

from chesseval.board.levels import random_move
from chesseval.board.referee import game_outcome, position_command
from chesseval.core.messages import Feature, Form, Hint, Message, Reply, Request
from chesseval.core.suite import Model
from chesseval.suites.games import prompts, reading
from chesseval.suites.games.ladder import rung_of
from chesseval.suites.games.record import UNFINISHED, Game, Player, Ply, Rejection, ending_of

OPEN_TEMPERATURE = 0.7
"""For open models, which are those that can be held to a list of replies."""
MOVE_TOKENS = 12
"""Enough for any move, a character at a time."""


@dataclass(frozen=True)
class Rules:
    """How the players are asked, and what happens when one names no legal move."""

    prompt: prompts.Prompt
    tries: int
    forfeits: bool
    constrains: bool
    max_plies: int | None


class Seat:
    """A model at the board: how it is asked, and how its replies are read."""

    def __init__(self, model: Model, name: str, rules: Rules) -> None:
        self.model, self._name, self._rules = model, name, rules
        self._prompt = rules.prompt.for_player(model.prompting)
        self._style, self._engine = rules.prompt.style, ""
        self._is_engine = Feature.UCI in model.features
        # Only a bare score can do without the system prompt, which says how to answer.
        is_base = model.spec.extra.get("api") == "completions"
        self._continues_score = is_base and self._style == "score"
        self._is_open = Feature.CHOICES in model.features and not self._is_engine
        # A constraint would leave no room to reason, or to repeat the game.
        only_a_move = self._style == "score" and not model.spec.reasons
        self._is_constrained = self._is_open and rules.constrains and only_a_move

    @property
    def player(self) -> Player:
        return Player(self._name, rung_of(self.model.spec), self._engine, self._is_constrained)

    @property
    def readers(self) -> Sequence[reading.MoveReader]:
        """How the reply to each try at a move is read."""
        tries = self._rules.tries
        if self._is_engine:
            return [reading.answered_move] * tries
        if self._style == "repeat":
            return [reading.repeated] * tries + [reading.answered_move] * tries
        return [reading.continued if self._continues_score else reading.answered_move] * tries

    async def ask(self, board: chess.Board, earlier: list[Message]) -> Reply:
        """Ask for a move. ``earlier`` has this turn's rejected replies and their corrections."""
        request = self._request(board)
        # In the other styles, a retry is a new sample of the same prompt.
        if self._style in prompts.DIALOGUES:
            request = replace(request, messages=(*request.messages, *earlier))
        reply = await self.model.ask(replace(request, hint=Hint(fen=board.fen(), form=Form.MOVE)))
        self._engine = reply.served_model if self._is_engine else ""
        return reply

    def _request(self, board: chess.Board) -> Request:
        if self._is_engine:
            return Request.of(position_command(board))
        is_brief = self._continues_score or self._is_constrained
        return replace(
            self._prompt.request(board, chat=not self._continues_score),
            max_tokens=MOVE_TOKENS if is_brief else self.model.spec.usual_cap,
            temperature=OPEN_TEMPERATURE if self._is_open else None,
            choices=prompts.choices(board) if self._is_constrained else (),
        )


class _Turn(NamedTuple):
    """What came of a player's tries at one move."""

    move: chess.Move | None
    """None if every try was rejected."""
    calls: list[int]
    """The index of each try among the attempt's calls."""
    rejections: list[Rejection]


class Referee:
    """Plays one game between two seats, and notes every try at a move."""

    def __init__(self, white: Seat, black: Seat, rules: Rules, seed: str) -> None:
        self._seats = {chess.WHITE: white, chess.BLACK: black}
        self._rules, self._seed = rules, seed
        self._misread = 0

    async def play(self, opening: chess.Board) -> Game:
        """Play on from the opening until the game ends, is forfeited or reaches the ply cap."""
        board, plies = opening.root(), list[Ply]()
        for move in opening.move_stack:
            plies.append(Ply(move.uci(), board.san_and_push(move), book=True))
        while not (ended := game_outcome(board)):
            if self._rules.max_plies and len(plies) >= self._rules.max_plies:
                return self._game(board, plies, UNFINISHED, "ply cap")
            chosen, calls, rejections = await self._turn(board)
            if chosen is None and self._rules.forfeits:
                result = "0-1" if board.turn == chess.WHITE else "1-0"
                return replace(self._game(board, plies, result, "forfeit"), forfeit=rejections)
            move = chosen or self._fallback(board)
            san = board.san_and_push(move)
            plies.append(Ply(move.uci(), san, calls, rejections, fallback=chosen is None))
        return self._game(board, plies, ended.result(), ending_of(ended))

    async def _turn(self, board: chess.Board) -> _Turn:
        seat = self._seats[board.turn]
        calls: list[int] = []
        rejections: list[Rejection] = []
        earlier: list[Message] = []
        for read in seat.readers:
            reply = await seat.ask(board, earlier)
            calls.append(len(seat.model.calls) - 1)  # An agent's steps come before it.
            if reading.is_misread(read, reply, board):
                self._misread += 1
            try:
                return _Turn(read(reply, board), calls, rejections)
            except reading.NoMove as error:
                rejections.append(Rejection(calls[-1], error.fault, error.reason))
                # Providers refuse an empty turn.
                said = Message("assistant", reply.text.strip() or "(no reply)")
                earlier += [said, prompts.correction(error.reason)]
        return _Turn(None, calls, rejections)

    def _fallback(self, board: chess.Board) -> chess.Move:
        """Return a random move, which is the same whenever this game is replayed."""
        return random_move(board, random.Random(f"{self._seed} {position_command(board)}"))

    def _game(self, board: chess.Board, plies: list[Ply], result: str, ending: str) -> Game:
        white, black = (self._seats[side].player for side in (chess.WHITE, chess.BLACK))
        return Game(
            white, black, plies, result, ending, fen=board.root().fen(), misread=self._misread
        )
