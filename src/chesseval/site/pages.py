"""What an item's page is made from. The scripts in ``static`` read these fields by name."""

from collections.abc import Iterable
from typing import Any

import chess
from msgspec import Struct

from chesseval.site.shapes import Shape


class ShownMove(Struct, omit_defaults=True):
    """A move in a line on the site's board."""

    uci: str
    san: str
    kind: str = ""
    """Its class in the list of moves."""
    sign: str = ""
    remark: str = ""
    shapes: list[Shape] = []


class BrokenMove(Struct):
    """A move that cannot be played."""

    text: str
    reason: str
    shapes: list[Shape]


class BoardView(Struct):
    """Something to put on the board, and to step through if it has moves."""

    title: str
    caption: str
    fen: str
    moves: list[ShownMove] = []
    broken: BrokenMove | None = None
    shapes: list[Shape] = []
    first: int = 0
    """The ply at which it opens."""
    sure: bool = True
    """False if the text does not say where the line begins, so that its position is a guess."""
    tags: dict[str, str] = {}
    """For its PGN, such as the players and the result."""


class Span(Struct, omit_defaults=True):
    """A marked piece of a text. Offsets would not do, for a browser counts in UTF-16 units."""

    text: str
    line: str | None = None
    ply: int | None = None
    fault: int | None = None
    breaks: bool = False
    """Whether its line breaks here, though that is not counted as a fault."""


class ShownText(Struct):
    """A titled text on an item's page, such as a trace or a reply."""

    title: str
    parts: list[str | Span]
    fidelity: str | None = None
    remark: str | None = None
    turn: int | None = None
    """In a game, the ply that it belongs to."""
    searched: bool = True
    """Whether a search of the model's words covers it. Another's words are left out."""


class ShownFault(Struct):
    """A mistake that the trace checks found, and where the board shows it."""

    kind: str
    message: str
    fidelity: str
    line: str
    ply: int
    turn: int | None = None
    shapes: list[Shape] = []
    taken_back: bool = False
    repeats: int | None = None
    """The index of the fault that first made the same claim."""


class ItemView(Struct):
    """An item as one attempt met it. Variants of a suite word one item differently."""

    prompts: list[tuple[str, str]]
    key: str
    fen: str | None = None
    asks: str | None = None
    credit: str | None = None
    audited_key: str | None = None
    findings: list[tuple[str, str]] = []
    shapes: list[Shape] = []
    views: dict[str, BoardView] = {}
    single: bool = False
    """Whether the answer is one move."""
    check: bool = False
    flipped: bool = False
    target: bool = False
    """Whether the position is a diagram to be reached, and so stays beside the board."""


class AttemptView(Struct):
    """All that is shown of an attempt, beyond its result."""

    texts: list[ShownText] = []
    steps: list[ShownText] = []
    """An agent's. In a game they are among the texts of their turn."""
    prompts: list[ShownText] = []
    """In a game, what the model was asked at each of its turns."""
    lines: dict[str, BoardView] = {}
    """Those that the texts calculate."""
    positions: dict[str, BoardView] = {}
    """Those in which the texts' statements are false."""
    faults: list[ShownFault] = []
    checked: list[str] | None = None
    """What the checks covered. None if there was nothing to check."""
    unsound: bool = False
    shapes: list[Shape] = []
    views: dict[str, BoardView] = {}
    opens: str | None = None
    """The view that is shown first."""
    facts: list[tuple[str, str]] = []
    proof: dict[str, Any] | None = None
    graph: dict[str, Any] | None = None


def shown_moves(board: chess.Board, moves: Iterable[str], kind: str = "") -> list[ShownMove]:
    """Make legal moves, given in UCI, on the board, and return them as the site shows them."""
    return [ShownMove(uci, board.san_and_push(chess.Move.from_uci(uci)), kind) for uci in moves]


def whole(text: str) -> list[str | Span]:
    """Return the parts of a text in which nothing is marked."""
    return [text] if text else []


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def joined_text(parts: Iterable[str | Span]) -> str:
    """Return the text that these parts add up to."""
    return "".join(part if isinstance(part, str) else part.text for part in parts)
