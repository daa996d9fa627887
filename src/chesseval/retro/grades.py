"""The result of grading an answer."""

from dataclasses import dataclass
from typing import Literal

from chesseval.retro.notation import MAX_ANSWER


@dataclass(frozen=True)
class Grade:
    outcome: Literal["correct", "wrong", "illegal", "format_error"]
    detail: str = ""
    """A finer class, such as ``wrong_length``."""
    message: str = ""
    """One line that a chess player can act on."""
    read: tuple[str, ...] = ()
    """The moves as they were written, in the order of play."""
    played: tuple[str, ...] = ()
    """For a game, its legal beginning in UCI."""
    breaks_at: int | None = None
    """The first ply that is at fault, counted from 1."""
    notes: tuple[str, ...] = ()
    """Missing or wrong check marks, which never fail an answer."""
    review: bool = False
    """The answer can be read in two ways."""

    @property
    def correct(self) -> bool:
        return self.outcome == "correct"


TOO_LONG = Grade("format_error", "too_long", f"the answer is over {MAX_ANSWER:,} characters")

_MARKS = {"": "no check", "+": "check", "#": "mate"}


def mark_note(label: str, written: str, due: str) -> list[str]:
    """A note if the check mark in *written* is not the one that is *due*."""
    given = "#" if "#" in written or "‡" in written else "+" * ("+" in written or "†" in written)
    return [] if given == due else [f"{label}, {written}: it gives {_MARKS[due]}"]
