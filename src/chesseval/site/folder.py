"""A site's folder, and the files that are the same in every site."""

import base64
import gzip
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from chesseval.core.errors import UsageError
from chesseval.core.messages import digest
from chesseval.site.assets import assets

MARKER = "chesseval-site.txt"
_MARKER_TEXT = "`chesseval site` replaces index.html, assets and data in this folder.\n"
_ENTRIES = ("data", "assets", "index.html")
_BEFORE, _AFTER = b"Data.receive(", b");\n"
PART_SIZE = 500_000
"""Bytes of a long list that are kept in memory, and that a page loads at a time."""


class SiteDraft:
    """A site that is being written."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.files: list[str] = []
        """The data files that were written through this object."""

    def add(self, kind: str, key: object, value: object) -> str:
        """Write a data file and return its name."""
        name = file_name(kind, key)
        self.write(name, value)
        return name

    def picture(self, key: object, svg: str | None) -> str | None:
        """Write a drawing and return its address. As an image it can run no script."""
        if svg is None:
            return None
        name = f"{file_name('figures', key)}.svg"
        self.place_for(name).write_bytes(svg.encode())
        return f"data/{name}"

    def write(self, name: str, value: object) -> None:
        """Write a value as a script, which is all that a page from disk may load."""
        # JSON in a string is parsed faster than the same as code, and can only ever be data.
        literal = msgspec.json.encode(msgspec.json.encode(value).decode())
        self.place_for(f"{name}.js").write_bytes(_BEFORE + literal + _AFTER)

    def place_for(self, name: str) -> Path:
        """Return the path of a new data file, and note it among :attr:`files`."""
        path = self.root / "data" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        self.files.append(name)
        return path


def file_name(kind: str, key: object) -> str:
    """Return a name that no item's or model's name can spoil."""
    return f"{kind}/{digest(key)[:16]}"


def value_in(path: Path) -> str:
    """Return the JSON that a data file holds."""
    return msgspec.json.decode(path.read_bytes()[len(_BEFORE) : -len(_AFTER)], type=str)


class LongList:
    """A list that is written in compressed parts as it grows, and that a page reads in turn."""

    def __init__(self, draft: SiteDraft, kind: str, key: object) -> None:
        self._draft, self._name = draft, file_name(kind, key)
        self._parts, self._waiting = 0, bytearray()

    def append(self, entry: object) -> None:
        self._waiting += msgspec.json.encode(entry) + b","
        if len(self._waiting) >= PART_SIZE:
            self._write_part()

    def close(self) -> dict[str, str | int]:
        """Write the rest, and return what a page needs to find the parts."""
        if self._waiting:
            self._write_part()
        return {"name": self._name, "parts": self._parts}

    def _write_part(self) -> None:
        packed = gzip.compress(b"[" + self._waiting[:-1] + b"]", compresslevel=5, mtime=0)
        self._draft.write(f"{self._name}-{self._parts}", base64.b64encode(packed).decode())
        self._parts, self._waiting = self._parts + 1, bytearray()


def is_site(folder: Path) -> bool:
    return (folder / MARKER).is_file()


@contextmanager
def drafting(folder: Path) -> Iterator[SiteDraft]:
    """Replace a site once the new one is whole. What a user added, such as ``.git``, stays."""
    _claim(folder)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder) as scratch:
        root = Path(scratch)
        _write_assets(root)
        yield SiteDraft(root)
        for name in _ENTRIES:
            if (folder / name).exists():
                (folder / name).rename(root / f"old-{name}")
            (root / name).rename(folder / name)


def _claim(folder: Path) -> None:
    """Mark a new or empty folder as a site, and refuse one that holds anything else."""
    if is_site(folder):
        return
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} exists and is not a chesseval site: name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / MARKER).write_text(_MARKER_TEXT, "utf-8")


def _write_assets(root: Path) -> None:
    (root / "assets").mkdir()
    for name, content in assets().items():
        (root / "assets" / name).write_bytes(content)
    (root / "assets" / "index.html").rename(root / "index.html")
