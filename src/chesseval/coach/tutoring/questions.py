"""The suite's questions. A model wrote and labelled them for this project."""

from pathlib import Path

import msgspec
from msgspec import Struct

from chesseval import Item
from chesseval.coach.notes import Route

_CATEGORIES = {Route.TUTOR: "Tutor", Route.MOVE: "Move", Route.DECLINE: "Not chess"}


class TutorQuestion(Struct, frozen=True):
    id: str
    kind: str
    route: Route
    question: str
    fen: str | None = None
    """The position on the board beside the chat, which the question may not be about."""
    heading: str | None = None
    """The section of the primer that answers it, if one does."""

    @property
    def item(self) -> Item:
        category, data = _CATEGORIES[self.route], {"in_primer": self.heading is not None}
        return Item(
            self.id, self.question, self.route.value, self.kind, category, self.fen, data=data
        )


def shipped_questions() -> list[TutorQuestion]:
    lines = Path(__file__).with_name("questions.jsonl").read_bytes()
    return msgspec.json.Decoder(TutorQuestion).decode_lines(lines)
