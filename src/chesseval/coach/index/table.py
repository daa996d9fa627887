"""The index on disk: one file of NumPy arrays, with a row for each move that was played."""

import os
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from chesseval import UsageError
from chesseval.toolkit import atomic_write

FORMAT = 1
FILE = "chesseval-index.npz"
DOWNLOADS = "chesscom-archives"
NOBODY = -1


class Contents(msgspec.Struct):
    """What an index says of itself: its method, players and games."""

    method: str
    players: list[list[str]]
    """Each player's spellings. The player with the most moves is first."""
    games: list[str]
    """Each game's title."""


@dataclass
class MoveTable:
    """A row for each move that was played, sorted by move, which puts Black's before White's."""

    contents: Contents
    move: NDArray[np.uint32]
    planes: NDArray[np.uint64]
    """Four rows, with a column for each move."""
    rights: NDArray[np.uint32]
    player: NDArray[np.int32]
    game: NDArray[np.uint32]
    vectors: NDArray[np.float32]
    """Empty unless the method embeds."""

    def save(self, folder: Path) -> None:
        contents = np.frombuffer(msgspec.json.encode(self.contents), np.uint8)
        arrays: dict[str, Any] = vars(self) | {"contents": contents, "format": FORMAT}
        with atomic_write(folder / FILE) as file:
            np.savez(file, allow_pickle=False, **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        if not (folder / FILE).is_file():
            raise UsageError(f"{folder} is not a game index: `chesseval coach index` builds one")
        try:
            with (folder / FILE).open("rb") as file, np.load(file, allow_pickle=False) as stored:
                found = int(stored["format"])
                if found > FORMAT:
                    raise UsageError(
                        f"{folder} is an index of format {found}, and this chesseval reads format "
                        f"{FORMAT}: upgrade chesseval, or build the index again"
                    )
                arrays = {name: stored[name] for name in stored if name != "format"}
            contents = msgspec.json.decode(arrays.pop("contents").tobytes(), type=Contents)
            return cls(contents, **arrays)
        except (zipfile.BadZipFile, EOFError, KeyError, TypeError, ValueError):
            raise UsageError(f"{folder / FILE} is damaged: build the index again") from None
        except OSError as error:
            raise UsageError(f"{folder / FILE}: {error.strerror}") from None


def check_writable(folder: Path) -> None:
    """Refuse a folder of other things. A killed build may have left downloads, or half a file."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise UsageError(f"--folder: {nearest} is not a folder that can be written: name another")
    if not folder.exists() or (folder / FILE).is_file():
        return
    if any(
        path.name not in (DOWNLOADS, ".DS_Store") and not path.name.startswith(f".{FILE}.")
        for path in folder.iterdir()
    ):
        raise UsageError(f"{folder} is not a game index, nor empty: name another --folder")
