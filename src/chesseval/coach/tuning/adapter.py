"""An adapter's folder: peft's two files, and a record of the training beside them."""

from collections.abc import Callable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
from msgspec import Struct

from chesseval import UsageError
from chesseval.coach.tuning.pairs import TrainingPair
from chesseval.coach.tuning.scores import HeldOutScores
from chesseval.toolkit import atomic_write

CONFIG = "adapter_config.json"
WEIGHTS = "adapter_model.safetensors"
RECORD = "training.json"


class TrainingSettings(Struct, frozen=True):
    """The base model and the settings with which an adapter is trained."""

    model: str
    epochs: int
    batch_size: int
    learning_rate: float
    rank: int
    seed: int

    def batches(self, pairs: list[TrainingPair]) -> Iterator[list[TrainingPair]]:
        for start in range(0, len(pairs), self.batch_size):
            yield pairs[start : start + self.batch_size]


class Training(Struct, kw_only=True):
    """The record of a training run, which is kept beside its adapter."""

    format: str = "chesseval-adapter"
    version: int = 1
    recipe: TrainingSettings
    prompt: str
    player: str | None
    pairs: int
    learnt: int = 0
    """Pairs that it has been shown, over all epochs."""
    familiar: int
    """Held-out prompts that also occur in training, as openings do."""
    before: HeldOutScores
    after: HeldOutScores | None = None
    """None if the command was interrupted."""

    def as_json(self) -> bytes:
        return msgspec.json.format(msgspec.json.encode(self)) + b"\n"


def prepare(folder: Path) -> None:
    """Make sure, before any work, that an adapter can be saved here and will displace no other."""
    is_adapter = (folder / CONFIG).is_file()
    if folder.exists() and not is_adapter and (folder.is_file() or any(folder.iterdir())):
        raise UsageError(f"{folder}: it is neither empty nor an adapter: name another folder")
    folder.mkdir(parents=True, exist_ok=True)
    TemporaryDirectory(dir=folder).cleanup()


def save_adapter(folder: Path, save: Callable[[Path], None], training: Training) -> None:
    """Write the adapter and its record. ``save`` puts peft's files into a folder."""
    with TemporaryDirectory(dir=folder, prefix=".") as partial:
        save(Path(partial))
        save_record(folder, training)  # First, or an earlier adapter's figures might stay.
        for name in (CONFIG, WEIGHTS):
            Path(partial, name).replace(folder / name)


def save_record(folder: Path, training: Training) -> None:
    with atomic_write(folder / RECORD) as file:
        file.write(training.as_json())
