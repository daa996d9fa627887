"""The coach's answer as the page shows it, and what it cost."""

from typing import Any
from urllib.parse import urlsplit

import chess
from msgspec import Struct

from chesseval import Attempt, Stop, Tracker
from chesseval.coach.notes import Notes, Passage, ToolUse
from chesseval.coach.page.lines import ShownLine, shown_lines
from chesseval.toolkit import count, dollars

MOST_CHARACTERS = 20_000
"""How much of any one text the page shows. The store has the rest."""
CUT_SHORT = {Stop.TRUNCATED: "The answer ran out of tokens.", Stop.REFUSED: "The model refused."}


class Source(Passage, frozen=True):
    """A passage as the page shows it, with its link if it has one."""

    link: str | None


class CoachAnswer(Struct, rename="camel"):
    """The coach's answer as the page shows it. Saved games hold it too."""

    text: str
    route: str | None
    sources: list[Source]
    uses: list[ToolUse]
    move: dict[str, Any] | None
    warning: str | None
    cost: str
    lines: list[ShownLine]
    added: str
    """The end of the text, where that is a model's words."""
    struck: int


def answer_of(attempt: Attempt, tracker: Tracker, *, chess960: bool) -> CoachAnswer:
    """Return the coach's reply as the page shows it. Any agent may have written its notes."""
    notes = Notes.of(attempt.reply)
    return CoachAnswer(
        text=_clipped(attempt.text.strip()),
        route=notes.route,
        sources=[
            Source(each.title, each.source, _clipped(each.text), _link(each))
            for each in notes.sources
        ],
        uses=[ToolUse(use.tool, use.arguments, _clipped(use.result)) for use in notes.uses],
        move=_recommendation(notes, chess960),
        warning=CUT_SHORT.get(attempt.reply.stop),
        cost=_cost(attempt, tracker),
        lines=shown_lines(notes.lines, chess960=chess960),
        added=_clipped(notes.added),
        struck=notes.struck,
    )


def bill(usd: float, unpriced: int) -> str:
    """Return an amount in words. Calls of unknown cost are named, and never counted as $0."""
    if not unpriced:
        return dollars(usd)
    unknown = f"an unknown amount ({count(unpriced, 'call')})"
    return f"{dollars(usd)} and {unknown}" if usd else unknown


def _cost(attempt: Attempt, tracker: Tracker) -> str:
    was_paid_for = any(call.cached and call.reply.cost.usd != 0 for call in attempt.calls)
    if was_paid_for and not (tracker.usd or tracker.unpriced):
        return "nothing: it was stored"
    return bill(tracker.usd, tracker.unpriced)


def _recommendation(notes: Notes, chess960: bool) -> dict[str, Any] | None:
    """Return the move that the notes recommend, if it is legal."""
    try:
        board = chess.Board(notes.fen or "", chess960=chess960)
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


def _clipped(text: str) -> str:
    return text if len(text) <= MOST_CHARACTERS else text[:MOST_CHARACTERS] + "…"
