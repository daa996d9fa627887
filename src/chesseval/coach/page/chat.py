"""The conversation with the coach, and what it costs."""

from collections import deque
from itertools import count as numbers
from typing import Any
from urllib.parse import urlsplit

import chess
from msgspec import Struct

from chesseval import Attempt, Hint, Message, Request, Stop
from chesseval.coach.notes import Notes, Passage, ToolUse
from chesseval.toolkit import count, dollars

MOST_EXCHANGES = 50
"""That the page shows."""
REMEMBERED = 3
"""How many earlier exchanges go with a question."""
MOST_CHARACTERS = 20_000
"""Of any one text on the page. The store has the rest."""
CUT_SHORT = {Stop.TRUNCATED: "The answer ran out of tokens.", Stop.REFUSED: "The model refused."}


class Source(Passage, frozen=True):
    """A passage as the page shows it, with its link if it has one."""

    link: str | None


class CoachAnswer(Struct, rename="camel"):
    """The coach's answer as the page shows it."""

    text: str
    route: str | None
    sources: list[Source]
    uses: list[ToolUse]
    move: dict[str, Any] | None
    warning: str | None
    cost: str


class Exchange(Struct):
    """One question to the coach, with its answer or error once that has come."""

    id: int
    question: str
    fen: str
    """Of the board when the question was asked."""
    moment: str
    """That position in words, such as "after 2... Nc6"."""
    answer: CoachAnswer | None = None
    error: str | None = None


class Chat:
    """The questions and answers so far."""

    def __init__(self) -> None:
        self.exchanges: deque[Exchange] = deque(maxlen=MOST_EXCHANGES)
        self._ids = numbers(1)

    @property
    def is_waiting(self) -> bool:
        return any(not (exchange.answer or exchange.error) for exchange in self.exchanges)

    def begin(self, question: str, board: chess.Board) -> tuple[Exchange, Request]:
        answered = [(e.question, e.answer.text) for e in self.exchanges if e.answer]
        turns: list[Message] = []
        for asked, said in answered[-REMEMBERED:]:
            # Providers refuse an empty turn.
            turns += [Message("user", asked), Message("assistant", said or "(no reply)")]
        self.exchanges.append(Exchange(next(self._ids), question, board.fen(), _moment(board)))
        request = Request((*turns, Message("user", question)), hint=Hint(fen=board.fen()))
        return self.exchanges[-1], request


def answer_of(attempt: Attempt) -> CoachAnswer:
    notes = Notes.of(attempt.reply)
    return CoachAnswer(
        text=_clipped(attempt.text.strip()),
        route=notes.route,
        sources=[Source(p.title, p.source, _clipped(p.text), _link(p)) for p in notes.sources],
        uses=[ToolUse(use.tool, use.arguments, _clipped(use.result)) for use in notes.uses],
        move=_recommendation(notes),
        warning=CUT_SHORT.get(attempt.reply.stop),
        cost=_cost(attempt),
    )


def bill(usd: float, unpriced: int) -> str:
    """An unknown cost is never $0."""
    if not unpriced:
        return dollars(usd)
    unknown = f"an unknown amount ({count(unpriced, 'call')})"
    return f"{dollars(usd)} and {unknown}" if usd else unknown


def _cost(attempt: Attempt) -> str:
    calls = [call for call in attempt.calls if not call.reply.composed]
    bought = [call.reply.cost.usd for call in calls if not (call.cached or call.reply.replayed)]
    if calls and not bought:
        return "nothing: it was stored"
    return bill(sum(filter(None, bought)), bought.count(None))


def _recommendation(notes: Notes) -> dict[str, Any] | None:
    """Any agent may write the notes, so the move is checked."""
    try:
        board = chess.Board(notes.fen or "")
        move = board.parse_uci(notes.move or "")
    except ValueError:
        return None
    found = {"fen": board.fen(), "uci": move.uci(), "san": board.san(move), "by": notes.chosen_by}
    return found if move else None


def _link(passage: Passage) -> str | None:
    try:
        url = urlsplit(passage.source)
    except ValueError:
        return None
    return url.geturl() if url.scheme in ("http", "https") and url.netloc else None


def _moment(board: chess.Board) -> str:
    if not board.move_stack:
        return "at the start"
    before = board.copy(stack=1)
    last = before.pop()
    return f"after {before.variation_san([last])}"


def _clipped(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
