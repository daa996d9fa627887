"""The kinds of question."""

from enum import StrEnum

from chesseval.coach.notes import Route


class Intent(StrEnum):
    """What a question asks for. ``examples.txt`` has examples of each."""

    BEST = "best"
    HINT = "hint"
    CANDIDATE = "candidate"
    """How good a move would be."""
    MY_MOVE = "my_move"
    THEIR_MOVE = "their_move"
    THREATS = "threats"
    SAFETY = "safety"
    TACTIC = "tactic"
    STANDING = "standing"
    STATUS = "status"
    """Whose move it is, and what the rules allow now."""
    PLAN = "plan"
    STYLE = "style"
    """What one player would play."""
    MASTERS = "masters"
    OPENING = "opening"
    GAME = "game"
    WHY = "why"
    """More on the last answer."""
    GENERAL = "general"
    """Chess, but no game."""
    GREETING = "greeting"
    OTHER = "other"

    @property
    def route(self) -> Route:
        if self in (Intent.GENERAL, Intent.GREETING, Intent.WHY):
            return Route.TUTOR
        return Route.DECLINE if self is Intent.OTHER else Route.MOVE
