"""Ask the generated questions that ship with the package, or those in the user's files."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from chesseval.core.attempt import Attempt, Item, Result, Verdict
from chesseval.core.messages import Feature
from chesseval.core.suite import Model, Section, Suite, file_names, request_for
from chesseval.core.text import count
from chesseval.reading.marking import mark
from chesseval.reading.prompts import as_item, pictures_in_thread
from chesseval.reading.tasks import Task, read_tasks, read_written

SHIPPED = Path(__file__).with_name("items.jsonl")
NOTES = {
    "stale_castling": "In {}, castling rights were dropped: the king or rook is not at home.",
    "avoid": "In {}, every legal move is right but those to avoid.",
}
"""What a reader of the results should know of some tasks, by the field of their data."""


def notes_on(tasks: Iterable[dict[str, Any]]) -> list[str]:
    """Return the notes that apply to tasks with this data, each with its count."""
    counts = Counter(name for data in tasks for name in NOTES if name in data)
    return [NOTES[name].format(count(number, "task")) for name, number in counts.items()]


class Fresh(Suite):
    """The suite of generated questions, or of the user's own."""

    takes_options = ("board",)
    takes_tasks = True

    @property
    def variant(self) -> dict[str, Any]:
        files = file_names(self.settings.tasks)
        return {"board": self.settings.board} | ({"tasks": files} if files else {})

    @property
    def needs(self) -> frozenset[str]:
        return frozenset({Feature.IMAGES} if self.settings.board == "image" else ())

    def items(self) -> list[Item]:
        return [as_item(task, self.settings.board) for task in self._tasks()]

    async def attempt(self, item: Item, model: Model) -> None:
        images = await pictures_in_thread(item)
        await model.ask(request_for(item, model, images=images))

    def grade(self, attempt: Attempt) -> Verdict:
        verdict = mark(attempt)
        noted = {name: True for name in NOTES if name in attempt.item.data}
        return replace(verdict, data=verdict.data | noted)

    def sections(self, results: list[Result]) -> list[Section]:
        notes = self.table_notes(results)
        return [Section("Task files", notes=notes)] if notes else []

    def table_notes(self, results: list[Result]) -> list[str]:
        return notes_on({result.item: result.data for result in results}.values())

    def _tasks(self) -> Iterable[Task]:
        return read_tasks(self.settings.tasks) if self.settings.tasks else read_written(SHIPPED)
