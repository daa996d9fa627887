"""What the coach tells of its work, in :attr:`Reply.notes`. Any agent may give the same."""

from enum import StrEnum
from typing import Any, Self

import msgspec
from msgspec import Struct

from chesseval import Reply

OWN_ROUTER = "word routing"
"""Listed among the tools when the coach's own router chooses the route, and not the model."""


class Route(StrEnum):
    """Who takes a question."""

    MOVE = "move"
    TUTOR = "tutor"
    DECLINE = "decline"


class Passage(Struct, frozen=True):
    """A piece of text that the tutor may cite, with its title and source."""

    title: str
    source: str
    """A file's path in its library, or a page's address."""
    text: str


class ToolUse(Struct, frozen=True):
    """One use of a tool, with its result."""

    tool: str
    arguments: dict[str, Any]
    result: str


class QuotedLine(Struct, frozen=True):
    """Moves that an answer quotes, for a page to show on its board."""

    text: str
    fen: str
    moves: list[str]
    """In UCI."""


class Notes(Struct, kw_only=True):
    """What the coach tells of its work on one question."""

    route: Route | None = None
    tools: list[str] = []
    """Those that were switched on, used or not."""
    uses: list[ToolUse] = []
    sources: list[Passage] = []
    """All that was retrieved. The answer cites them as [1], [2] and so on."""
    fen: str | None = None
    move: str | None = None
    """The recommendation, in UCI. It is legal in ``fen``."""
    chosen_by: str | None = None
    """``model``, or the tool whose move stood in when the model named no legal one."""
    withheld: str | None = None
    """Why the model's move was illegal, if the coach therefore recommends none."""
    intent: str | None = None
    """The kind of question, such as ``hint``, if the board answered it."""
    lines: list[QuotedLine] = []
    added: str = ""
    """The end of the answer, where that is a model's words and not the board's."""
    struck: int = 0
    """The model's sentences that were left out, because the board does not bear them out."""

    @classmethod
    def of(cls, reply: Reply) -> Self:
        """Return a reply's notes. Those of a plain model, or of another form, are empty."""
        try:
            return msgspec.convert(reply.notes, cls)
        except msgspec.ValidationError:
            return cls()
