"""What to generate, and the seeded chance that picks it."""

import hashlib
import random
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from msgspec.structs import replace

from chesseval.core.text import well_formed
from chesseval.reading.tasks import Task

T = TypeVar("T")


@dataclass(frozen=True)
class QuestionRecipe:
    """What to generate. The defaults, with Stockfish 15.1, make the questions that ship."""

    sources: tuple[Path, ...] = ()
    """With none, the engine plays games of its own."""
    seed: int = 0
    per_type: int = 36
    only: tuple[str, ...] = ()
    """Parts of the names of the task types to make; by default, all."""
    games: int | None = None
    """How many to play, or to draw from the PGN files."""
    limit: int | None = None
    """Games or rows to read of each file."""
    engine: bool = False
    """Whether to search the PGN files' positions for tactics and evaluations."""
    nodes: int = 100_000
    embedder: str = "sentence-transformers/all-MiniLM-L6-v2"

    def wanted(self, task_types: Iterable[str]) -> list[str]:
        """Return those of the task types that :attr:`only` asks for."""
        parts = self.only or ("",)
        return [name for name in task_types if any(part in name for part in parts)]

    def rng(self, purpose: str) -> random.Random:
        """Return a purpose's own random stream, so leaving out one task type changes no other."""
        return random.Random(f"{self.seed}:{purpose}")

    def shuffled(self, values: list[T], purpose: str) -> list[T]:
        return self.rng(purpose).sample(values, len(values))


def with_id(task: Task) -> Task:
    """Give a task an id from what it asks, so that no id ever stands for two questions."""
    asked = "\n".join([task.fen or "", task.question, *task.moves, *task.options])
    digest = hashlib.sha256(well_formed(asked, "?").encode()).hexdigest()
    return replace(task, id=f"{task.task_type}_{digest[:10]}")
