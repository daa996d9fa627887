"""The site that a build replaces, as a source for the models whose results have not changed."""

import shutil
import sys
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import Raw, Struct

from chesseval.core.messages import digest
from chesseval.site.folder import SiteDraft, value_in

T = TypeVar("T")

MANIFEST = "manifest.json"


class BuiltModel(Struct):
    """One model on one suite in a site: its line of the index, and the files that are its own."""

    overview: Raw
    files: list[str]


class Manifest(Struct):
    """What a site holds."""

    models: dict[str, BuiltModel] = {}
    """By a digest of all that each was made from."""
    sizes: dict[str, int] = {}
    """Of every data file."""


class EarlierSite:
    """The site that is in a folder now. It offers no model if any file has changed its size."""

    def __init__(self, folder: Path) -> None:
        self._data = folder / "data"
        try:
            manifest = msgspec.json.decode((self._data / MANIFEST).read_bytes(), type=Manifest)
            is_whole = manifest.sizes == _sizes(self._data, list(manifest.sizes))
        except (OSError, ValueError):
            is_whole = False
        self.models = manifest.models if is_whole else {}

    def read(self, name: str, kind: type[T]) -> T:
        return msgspec.json.decode(value_in(self._data / f"{name}.js"), type=kind)

    def take_over(self, signature: str, draft: SiteDraft) -> BuiltModel:
        """Copy a model's own files into the new site."""
        for name in self.models[signature].files:
            shutil.copyfile(self._data / name, draft.place_for(name))
        return self.models[signature]


def write_manifest(draft: SiteDraft, models: dict[str, BuiltModel]) -> None:
    data = draft.root / "data"
    files = [*draft.files, *(name for model in models.values() for name in model.files)]
    (data / MANIFEST).write_bytes(msgspec.json.encode(Manifest(models, _sizes(data, files))))


def _sizes(folder: Path, names: list[str]) -> dict[str, int]:
    return {name: (folder / name).stat().st_size for name in names}


@cache
def version_of(module: str) -> str:
    """Return what changes with any edit to chesseval, or to a module of a plugin."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    paths += map(Path, filter(None, [getattr(sys.modules.get(module), "__file__", None)]))
    return digest(module, [(path.stat().st_size, path.stat().st_mtime_ns) for path in paths])
