"""A retrograde problem, and the twelve that make up RetroChessBench."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec

from chesseval.core.files import read_json_lines
from chesseval.retro.certificates.tasks import RetroTask

INVENTORY = Path(__file__).with_name("inventory.jsonl")


@dataclass(frozen=True)
class Problem(RetroTask):
    """A task with its provenance. Only generated tasks have a tier above 0."""

    family: str = ""
    composer: str = ""
    source: str = ""
    own: bool = False
    """It is not one of the suite's own tasks, but came from the user's file."""
    supplied: bool = False
    """It is one of the benchmark's, and its diagram came from the user's file."""

    @classmethod
    def of(cls, fields: dict[str, Any]) -> Self:
        """Return the problem of an item's data, or of a row of the inventory."""
        unstated = {"tier": 0, "placement": "", "mover": None, "answers": ()}
        return msgspec.convert(unstated | fields, cls)

    @property
    def credit(self) -> str:
        """Its composer and source, as far as they are known."""
        return ", ".join(filter(None, (self.composer, self.source)))


def inventory() -> dict[str, Problem]:
    """Return the benchmark's tasks by id. One whose diagram is not known has no placement."""
    return {row["id"]: Problem.of(row) for _, row in read_json_lines(INVENTORY)}
