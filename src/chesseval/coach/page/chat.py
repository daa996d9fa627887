"""The conversation with the coach about one game."""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress

import chess
import msgspec
from msgspec import Struct

from chesseval import ChessevalError, Hint, Message, Request, Session, Tracker
from chesseval.coach.agent import Coach
from chesseval.coach.facts.situation import Briefing, GameSoFar
from chesseval.coach.notes import Route
from chesseval.coach.page.answers import CoachAnswer, answer_of, bill
from chesseval.coach.page.failures import explained
from chesseval.coach.prompting import assistant_turn
from chesseval.coach.routing.question import REMEMBERED

STOPPED = "You stopped this answer."
INTERRUPTED = (
    "The server ended before this answer came. If you ask again, no reply is bought twice."
)


class Exchange(Struct):
    """One question to the coach, with its answer or error once that has come."""

    id: int
    question: str
    fen: str
    """Of the board when the question was asked."""
    moment: str
    """That position in words, such as "after 2... Nc6"."""
    game: GameSoFar
    asked: float
    """Seconds since 1970."""
    answer: CoachAnswer | None = None
    error: str | None = None
    preview: CoachAnswer | None = None
    """What the board says, until a model has added to it."""
    cost: str | None = None
    """Of an answer that failed."""

    @property
    def is_open(self) -> bool:
        return not (self.answer or self.error)


class Chat:
    """The questions and answers so far."""

    def __init__(self, exchanges: Iterable[Exchange] = ()) -> None:
        self.exchanges = list(exchanges)
        self._trackers: dict[int, Tracker] = {}
        """Of the exchanges whose calls have not ended, stopped or not."""
        for exchange in self.exchanges:
            if exchange.is_open:
                exchange.error = INTERRUPTED

    @property
    def is_waiting(self) -> bool:
        return any(exchange.is_open for exchange in self.exchanges)

    @property
    def has_calls(self) -> bool:
        return bool(self._trackers)

    def begin(self, question: str, board: chess.Board, game: GameSoFar) -> Exchange:
        number = len(self.exchanges) + 1
        self.exchanges.append(
            Exchange(number, question, board.fen(), _moment(board), game, time.time())
        )
        self._trackers[number] = Tracker()
        return self.exchanges[-1]

    def stop(self) -> None:
        """Send no more calls for the open question. One in flight is paid for, so it runs on."""
        for exchange in self.exchanges:
            if exchange.is_open:
                exchange.error = STOPPED
                self._trackers[exchange.id].stop()

    async def answer(
        self, exchange: Exchange, session: Session, coach: str, announce: Callable[[], None]
    ) -> None:
        """Fill in an exchange. If a model has a say, the board's part is announced before it."""
        tracker, agent = self._trackers[exchange.id], session.provider(coach)

        async def ask(*, facts_only: bool) -> CoachAnswer:
            request = self._request(exchange, facts_only)
            attempt = await asyncio.to_thread(session.ask, coach, request, tracker=tracker)
            return answer_of(attempt, tracker, chess960=exchange.game.chess960)

        try:
            if isinstance(agent, Coach) and agent.adds_to_facts:
                with suppress(ChessevalError):
                    facts = await ask(facts_only=True)
                    exchange.preview = None if facts.route == Route.DECLINE else facts
                    announce()
            exchange.answer = await ask(facts_only=False)
            exchange.error = exchange.preview = None
        except Exception as error:
            exchange.error = exchange.error or f"The coach could not answer: {explained(error)}"
            exchange.cost = bill(tracker.usd, tracker.unpriced)
        del self._trackers[exchange.id]

    def _request(self, exchange: Exchange, facts_only: bool) -> Request:
        earlier = []
        for each in self.exchanges[: exchange.id - 1]:
            # Without its failed tries, a question that is asked again finds its stored replies.
            preview = None if each.question == exchange.question else each.preview
            if shown := each.answer or preview:
                earlier.append((each, shown.text))
        earlier = earlier[-REMEMBERED:]
        turns = []
        for each, said in earlier:
            turns += [Message("user", each.question), assistant_turn(said)]
        briefing = Briefing((*(each.game for each, _ in earlier), exchange.game), facts_only)
        hint = Hint(fen=exchange.fen, notes=msgspec.to_builtins(briefing))
        return Request((*turns, Message("user", exchange.question)), hint=hint)


def _moment(board: chess.Board) -> str:
    if not board.move_stack:
        return "at the start"
    before = board.copy(stack=1)
    last = before.pop()
    return f"after {before.variation_san([last])}"
