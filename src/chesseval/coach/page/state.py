"""What one person's page shows: a game and a chat. It lives on the server's event loop."""

import asyncio
import logging
import random
from datetime import date
from typing import Annotated, Any, Literal

import chess
from msgspec import Meta

from chesseval import ChessevalError, Request, Session, UsageError
from chesseval.coach.page.chat import Chat, Exchange, answer_of, bill
from chesseval.coach.page.game import LiveGame
from chesseval.coach.page.models import ModelChoices
from chesseval.coach.page.opponent import Opponent
from chesseval.toolkit import dollars, one_line, parse_move

QuestionText = Annotated[str, Meta(max_length=2000)]
Side = Literal["white", "black"]


class PageState:
    """Each action takes effect at once, and starts whatever model must then think."""

    def __init__(
        self, session: Session, choices: ModelChoices, budget: float | None = None
    ) -> None:
        self._session, self._choices, self._budget = session, choices, budget
        self._chat = Chat()
        self._version = 0
        self._changed = asyncio.Event()
        self._turn: asyncio.Task[None] | None = None
        self._coaching: asyncio.Task[None] | None = None
        self.new_game(0, "white")

    @property
    def is_busy(self) -> bool:
        return bool(self._turn) or self._chat.is_waiting

    @property
    def spent(self) -> str:
        return bill(*self._session.spent) + (
            "" if self._budget is None else f" of {dollars(self._budget)}"
        )

    def new_game(self, opponent: int | None, side: Side) -> None:
        """``opponent`` is a place in the list. With none, the person moves for both sides."""
        tags = {"Event": "Casual game", "Date": f"{date.today():%Y.%m.%d}"}
        self._sit(LiveGame(chess.Board(), tags), self._opponent_at(opponent), side)

    def load(self, content: bytes, opponent: int | None) -> None:
        """The person takes the side to move, so that loading asks no model."""
        game = LiveGame.read(content)
        self._sit(game, self._opponent_at(opponent), "white" if game.board.turn else "black")

    def move(self, text: str, fen: str) -> None:
        self._require(fen)
        if not self._is_persons_turn:
            raise UsageError("the game is over" if self._game.is_over else "it is not your turn")
        try:
            self._game.play(parse_move(text, self._game.board))
        except ValueError as error:
            raise UsageError(f"cannot play {one_line(text, 24)}: {error}") from None
        self._go_on()

    def undo(self) -> None:
        """Take back the person's last move, and any answer to it."""
        plies = self._plies_to_undo
        if not plies:
            raise UsageError("there is no move to take back")
        for _ in range(plies):
            self._game.take_back()
        self._go_on()

    def retry(self) -> None:
        """Ask the opponent again, after a call that failed."""
        if not self._turn:
            self._go_on()

    def ask(self, question: QuestionText, fen: str) -> None:
        if not question.strip():
            raise UsageError("the question is empty")
        if self._chat.is_waiting:
            raise UsageError("the coach is still on your last question")
        self._require(fen)
        exchange, request = self._chat.begin(question.strip(), self._game.board)
        self._coaching = asyncio.create_task(self._answer(exchange, request))
        self._announce()

    async def wait(self, version: int) -> None:
        """Return once there is something newer to show, or nothing to wait for."""
        if version == self._version and self.is_busy:
            await self._changed.wait()

    def view(self) -> dict[str, Any]:
        board, opponents = self._game.board, self._choices.opponents
        return {
            "version": self._version,
            "coach": self._choices.introduction,
            "opponents": [opponent.name for opponent in opponents],
            "notices": self._choices.notices,
            "spent": self.spent,
            "game": self._game.view() | {"id": self._trial},
            "side": self._side,
            "opponent": opponents.index(self._opponent) if self._opponent else None,
            "legal": [move.uci() for move in board.legal_moves if self._is_persons_turn],
            "canUndo": bool(self._plies_to_undo),
            "thinking": {"opponent": bool(self._turn), "coach": self._chat.is_waiting},
            "excuse": self._excuse,
            "failure": self._failure,
            "chat": list(self._chat.exchanges),
        }

    @property
    def _has_the_move(self) -> bool:
        return not self._opponent or chess.COLOR_NAMES[self._game.board.turn] == self._side

    @property
    def _is_persons_turn(self) -> bool:
        return self._has_the_move and not self._game.is_over

    @property
    def _plies_to_undo(self) -> int:
        plies = 2 if self._opponent and self._has_the_move else 1
        return plies if plies <= len(self._game.board.move_stack) else 0

    def _opponent_at(self, place: int | None) -> Opponent | None:
        if place is not None and place not in range(len(self._choices.opponents)):
            raise UsageError("there is no such opponent")
        return None if place is None else self._choices.opponents[place]

    def _require(self, fen: str) -> None:
        if fen != self._game.board.fen():
            raise UsageError("the position has changed: look again")

    def _sit(self, game: LiveGame, opponent: Opponent | None, side: Side) -> None:
        self._game, self._opponent, self._side = game, opponent, side
        for colour in chess.COLOR_NAMES:
            name = opponent.name if opponent and colour != side else "You"
            game.tags.setdefault(colour.title(), name)
        self._trial = random.randrange(1, 2**31)  # Or the store would replay the last game.
        self._go_on()

    def _go_on(self) -> None:
        if self._turn:  # Its call runs to the end, and is stored and counted.
            self._turn.cancel()
        self._turn, self._excuse, self._failure = None, "", ""
        if self._opponent and not (self._has_the_move or self._game.is_over):
            self._turn = asyncio.create_task(self._reply(self._opponent))
        self._announce()

    async def _reply(self, opponent: Opponent) -> None:
        try:
            move, excuse = await opponent.choose(self._game.board.copy(), self._trial)
        except Exception as error:
            self._failure = f"{opponent.name} could not move: {_explained(error)}"
        else:
            san = self._game.board.san(move)
            self._excuse = excuse and f"{excuse}, so {san} was played for it at random."
            self._game.play(move, stands_in=bool(excuse))
        self._turn = None
        self._announce()

    async def _answer(self, exchange: Exchange, request: Request) -> None:
        try:
            attempt = await asyncio.to_thread(self._session.ask, self._choices.coach, request)
            exchange.answer = answer_of(attempt)
        except Exception as error:
            exchange.error = f"The coach could not answer: {_explained(error)}"
        self._announce()

    def _announce(self) -> None:
        self._version += 1
        self._changed.set()
        self._changed = asyncio.Event()


def _explained(error: Exception) -> str:
    """Even a fault in the code must end the page's wait."""
    if isinstance(error, ChessevalError):
        return one_line(str(error), 1000)
    logging.getLogger(__name__).error("a fault in chesseval", exc_info=error)
    return f"{type(error).__name__} (the terminal has more)"
