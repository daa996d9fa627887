"""What a check finds. ``start`` and ``end`` index the unedited text, by code point."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct

from chesseval.core.messages import Fidelity


class FaultKind(StrEnum):
    """The kinds of false statement that the checks find."""

    ILLEGAL_MOVE = "illegal_move"
    PHANTOM_PIECE = "phantom_piece"
    FALSE_CHECK = "false_check"
    FALSE_MATE = "false_mate"
    FALSE_ATTACK = "false_attack"
    """Of an attack, a defence or a pin."""
    WRONG_VICTIM = "wrong_victim"
    WRONG_SIDE = "wrong_side"
    WRONG_MATERIAL = "wrong_material"
    OTHER = "other"
    """An occupied square that is called empty, or a pawn that is wrongly called passed."""

    @property
    def label(self) -> str:
        """Its name in plain words, in the singular."""
        names = {"wrong_material": "wrong material count", "other": "other false statement"}
        return names.get(self, self.replace("_", " "))


class Cause(StrEnum):
    """Why a move is illegal."""

    NO_PIECE = "no_piece"
    OUT_OF_REACH = "out_of_reach"
    BLOCKED = "blocked"
    OWN_PIECE = "own_piece"
    NO_VICTIM = "no_victim"
    KING_IN_CHECK = "king_in_check"
    PINNED = "pinned"
    CASTLING = "castling"
    OTHER = "other"


class Mistake(StrEnum):
    """The classes of mistake by which wrong answers are explained."""

    ORIENTATION = "orientation"
    STATE_DRIFT = "state_drift"
    PHANTOM_PIECE = "phantom_piece"
    IMPOSSIBLE_GEOMETRY = "impossible_geometry"
    PIECE_VALUES = "piece_values"
    WRONG_EXECUTION = "wrong_execution"
    CHASING_CHECKS = "chasing_checks"


class LineStep(Struct, frozen=True):
    """One written move."""

    start: int
    end: int
    uci: str | None = None
    """None for the move that breaks its line, and for those after it."""


class Break(Struct, frozen=True):
    """Where a calculated line becomes illegal, and why."""

    ply: int
    """Of the illegal move, from the trace's position: 1 is the first move there."""
    step: int
    """Its index in the line's steps."""
    cause: Cause
    reason: str


class CalculatedLine(Struct, frozen=True):
    """Moves that are written one after another."""

    fen: str
    """Where the first step is played."""
    before: tuple[str, ...]
    """The moves, in UCI, that lead there from the trace's position."""
    steps: tuple[LineStep, ...]
    sure: bool
    """Whether the text fixes the start. If not, the line is legal from there, and no more."""
    broken: Break | None = None

    @property
    def moves(self) -> tuple[str, ...]:
        """Its legal moves, from the trace's position."""
        return (*self.before, *(step.uci for step in self.steps if step.uci))


class TraceFault(Struct, frozen=True):
    """One false statement in a trace, with its place and the reason."""

    kind: FaultKind
    start: int
    end: int
    reason: str
    claim: str
    """The same for each repetition of one error."""
    mistake: Mistake | None = None
    """Its class, where the board can tell."""
    moves: tuple[str, ...] | None = None
    """From the trace's position to the one that shows the claim to be false, in UCI."""


class TraceCheck(Struct, frozen=True):
    """All that the checks found in one text."""

    fen: str
    lines: tuple[CalculatedLine, ...] = ()
    faults: tuple[TraceFault, ...] = ()
    """In the order of the text. No two overlap."""
    unplaced: int = 0
    """Written moves that were not checked, because their position is unclear."""
    set_aside: int = 0
    """Written moves that claim no line: threats, plans, history, names, and rejected moves."""
    pieces: int = 0
    """Statements of where a piece stands that were checked."""
    given: tuple[str, ...] = ()
    """The moves that the prompt plays from ``fen``."""
    corrections: tuple[TraceFault, ...] = ()
    """The false statements that the trace itself takes back. They are not among the faults."""
    claims: int = 0
    """Moves and statements that the board judged, true or false. A repetition counts once."""
    unread: int = 0
    """Characters beyond the size limit."""

    @property
    def mistakes(self) -> int:
        """How many of the claims are false, and are not taken back."""
        return len({fault.claim for fault in self.faults})


class Label(Struct, frozen=True):
    """A class of mistake, and the words that show it."""

    mistake: Mistake
    by: Literal["rule", "judge"]
    start: int
    end: int
    reason: str


class JudgedMistakes(Struct, frozen=True):
    """What a judge model made of one miss."""

    judge: str
    labels: tuple[Label, ...] = ()
    misquoted: int = 0
    """Labels that were dropped, because the reasoning does not hold their quotes."""


class AttemptCheck(Struct, frozen=True):
    """The check of an attempt's reasoning, weighed against its answer."""

    source: Literal["trace", "text"]
    """The field of the reply that was checked."""
    fidelity: Fidelity
    trace: TraceCheck
    rests_on: int | None = None
    """If the answer is right but its last calculated line is illegal, the index of that line."""
    labels: tuple[Label, ...] = ()
    """By rule, one for each class that was found."""
