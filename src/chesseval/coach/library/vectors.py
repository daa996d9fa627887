"""Passages as vectors, kept in the user's cache folder."""

import hashlib
import re
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from platformdirs import user_cache_path

from chesseval import DataUnavailable
from chesseval.coach.notes import Passage
from chesseval.toolkit import Embedder, atomic_write, well_formed

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
FORMAT = 1
"""A file is a SHA-256 sum, then rows of little-endian float32. Each format has its own folder."""
_CHECKSUM_BYTES = 32
_BATCH = 8
_LOADING = threading.Lock()


def embed(texts: Sequence[str]) -> Any:
    with _LOADING:
        embedder = _embedder()
    return embedder.embed([well_formed(text) for text in texts])


def embed_passages(passages: Sequence[Passage]) -> Any:
    """Return a row for each of a document's passages."""
    return embed_stored([f"{passage.title}. {passage.text}" for passage in passages])


def embed_stored(texts: list[str]) -> Any:
    """Return a row for each text, from the cache if it has them. The key is the texts."""
    import numpy

    key = hashlib.sha256(msgspec.json.encode([MODEL, texts])).hexdigest()
    path = user_cache_path("chesseval") / f"library-{FORMAT}" / key
    rows = _stored(path)
    if not rows:
        rows = _embed_by_length(texts).astype("<f4").tobytes()
        with suppress(OSError), atomic_write(path) as file:  # Without a cache it is only slower.
            file.write(hashlib.sha256(rows).digest() + rows)
    return numpy.frombuffer(rows, "<f4").reshape(len(texts), -1)


def _embed_by_length(texts: list[str]) -> Any:
    """Embed texts of like length together, for a batch costs as if all were its longest."""
    import numpy

    order = numpy.argsort([len(re.findall(r"\w+|\S", text)) for text in texts], kind="stable")
    batches = (order[start : start + _BATCH] for start in range(0, len(texts), _BATCH))
    rows = numpy.concatenate([embed([texts[number] for number in batch]) for batch in batches])
    return rows[order.argsort()]


def _stored(path: Path) -> bytes | None:
    with suppress(OSError):
        content = path.read_bytes()
        if hashlib.sha256(content[_CHECKSUM_BYTES:]).digest() == content[:_CHECKSUM_BYTES]:
            return content[_CHECKSUM_BYTES:]
    return None


@cache
def _embedder() -> Embedder:
    try:
        return Embedder(MODEL)
    except DataUnavailable as error:
        raise DataUnavailable(f"the library: {error}".replace("[local]", "[coach]")) from None
