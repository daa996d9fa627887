"""Outside data sets, downloaded once into the user's cache and checked against their sums."""

import codecs
import hashlib
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from shutil import copyfileobj
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from chesseval.core.errors import DataUnavailable, UsageError
from chesseval.core.files import atomic_write

MAX_DOWNLOAD = 64 * 2**20
"""Bytes in one file of a data set."""
TIMEOUT = 10
"""Seconds for which a server may be silent."""
DEADLINE = 300
"""Seconds for the whole of one file."""


@dataclass(frozen=True)
class DataSet:
    """Files that are downloaded once into the user's cache, and checked against their sums."""

    name: str
    url: str
    """The address of the folder that holds the files."""
    sums: Mapping[str, str]
    """SHA-256, by file name."""

    @property
    def folder(self) -> Path:
        """Where its files are kept: under CHESSEVAL_DATA, or else in the user's cache."""
        if own := os.environ.get("CHESSEVAL_DATA"):
            return Path(own).expanduser() / self.name
        return user_cache_path("chesseval") / self.name

    @property
    def source(self) -> str:
        """Where its files are downloaded from: under CHESSEVAL_MIRROR, or else ``url``."""
        mirror = os.environ.get("CHESSEVAL_MIRROR")
        return f"{mirror.rstrip('/')}/{self.name}" if mirror else self.url

    def states(self) -> dict[str, str]:
        """Return the :meth:`state` of each file."""
        return {name: self.state(name) for name in self.sums}

    def state(self, name: str) -> str:
        """Return "ok", "missing" or "changed"."""
        path = self.folder / name
        try:
            content = path.read_bytes() if path.is_file() else None
        except OSError as error:
            raise UsageError(f"{path}: {error.strerror}") from None
        if content is None:
            return "missing"
        return "ok" if self._matches(name, content) else "changed"

    def paths(self) -> list[Path]:
        """Return the checked files in name order. Only the cache is filled by downloading."""
        if os.environ.get("CHESSEVAL_DATA"):
            self._require_all()
        else:
            self.fetch()
        return [self.folder / name for name in sorted(self.sums)]

    def fetch(self) -> None:
        """Download each file that is missing, or that has changed in the cache."""
        if os.environ.get("CHESSEVAL_DATA"):
            self._refuse_changed()  # The user's own folder is filled, but never overwritten.
        for name in self.sums:
            if self.state(name) != "ok":
                self._download(name)

    def _matches(self, name: str, content: bytes) -> bool:
        # Git on Windows changes the line ends, and editors add a byte order mark.
        content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
        return hashlib.sha256(content).hexdigest() == self.sums[name]

    def _refuse_changed(self) -> None:
        for name in self.sums:
            if self.state(name) == "changed":
                raise UsageError(
                    f"{self.folder / name} is not the published file: its checksum differs. "
                    "Remove it and run `chesseval data`"
                )

    def _require_all(self) -> None:
        self._refuse_changed()
        if missing := [name for name in self.sums if not (self.folder / name).is_file()]:
            raise DataUnavailable(
                f"{self.folder} (CHESSEVAL_DATA) lacks {', '.join(missing)}: run `chesseval data`"
            )

    def _download(self, name: str) -> None:
        url = f"{self.source}/{name}"
        advice = (
            "Run `chesseval data` when online, "
            f"or set CHESSEVAL_DATA to a folder that has the files in {self.name}/"
        )
        with _fetching(url, advice):
            content = _get(url)
            if not self._matches(name, content):
                raise ValueError("its checksum differs from the published file's")
            with atomic_write(self.folder / name) as file:
                file.write(content)


@dataclass(frozen=True)
class DrawnSet(DataSet, ABC):
    """A sample of a database that is too large to keep, and that changes and so has no sum."""

    database: str
    """The name of its file at ``url``."""

    @abstractmethod
    def draw(self, database: Path, seed: int, size: int | None) -> None:
        """Draw the sample from a copy of the database, and keep it in :attr:`folder`."""

    def download_and_draw(self, seed: int, size: int | None) -> None:
        """Download the database, :meth:`draw` the sample from it, and delete it again."""
        from urllib.request import urlopen

        url = f"{self.source}/{self.database}"
        self.folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.folder) as scratch:
            copy = Path(scratch, self.database)
            with (
                _fetching(url, "Try again when online, or name a copy of it with --from"),
                urlopen(url, timeout=TIMEOUT) as response,
                copy.open("wb") as file,
            ):
                copyfileobj(response, file)
                if getattr(response, "length", 0):  # What was announced and never came.
                    raise ValueError("the download broke off")
            self.draw(copy, seed, size)


@contextmanager
def _fetching(url: str, advice: str) -> Iterator[None]:
    """Turn a failed download into a :class:`DataUnavailable` that ends with the advice."""
    from http.client import HTTPException

    try:
        yield
    except (OSError, HTTPException, ValueError) as error:
        reason = getattr(error, "reason", error)
        raise DataUnavailable(f"cannot fetch {url}: {reason}. {advice}") from None


def _get(url: str) -> bytes:
    from urllib.request import urlopen  # Slow to import, and needed once in a cache's life.

    content, deadline = bytearray(), time.monotonic() + DEADLINE
    with urlopen(url, timeout=TIMEOUT) as response:
        while block := response.read1(2**16):
            content += block
            if len(content) > MAX_DOWNLOAD or time.monotonic() > deadline:
                raise ValueError("the download is too large or too slow")
    return bytes(content)
