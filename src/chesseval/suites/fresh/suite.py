"""Questions that no model has seen: those that ship with the package, or the user's own."""

import asyncio
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from chesseval.board.drawing import png
from chesseval.core.attempt import Attempt, Item, Verdict
from chesseval.core.messages import Image
from chesseval.core.suite import Model, Suite, request_for
from chesseval.reading.marking import mark
from chesseval.reading.prompts import as_item
from chesseval.reading.tasks import Task, read_tasks, read_written

SHIPPED = Path(__file__).with_name("items.jsonl")


class Fresh(Suite):
    takes_tasks = True

    @property
    def variant(self) -> dict[str, Any]:
        # Names without their folders, so that runs on two machines are alike.
        files = ", ".join(path.name for path in self.settings.tasks)
        return {"board": self.settings.board} | ({"tasks": files} if files else {})

    @property
    def needs(self) -> frozenset[str]:
        return frozenset({"images"} if self.settings.board == "image" else ())

    def items(self) -> list[Item]:
        return [as_item(task, self.settings.board) for task in self._tasks()]

    async def attempt(self, item: Item, model: Model) -> None:
        images: tuple[Image, ...] = ()
        if placement := item.data.get("picture"):
            images = (Image(await asyncio.to_thread(png, placement)),)
        await model.ask(request_for(item, model, images=images))

    def grade(self, attempt: Attempt) -> Verdict:
        return mark(attempt)

    def _tasks(self) -> Iterable[Task]:
        return read_tasks(self.settings.tasks) if self.settings.tasks else read_written(SHIPPED)
