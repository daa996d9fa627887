"""Read users' files however they were saved, and write ours whole or not at all."""

import codecs
import io
import json
import os
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from chesseval.core.errors import UsageError

MAX_LINE = 16 * 2**20
"""Characters in one line of a file."""
MAX_TEXT = 64 * 2**20
"""Characters in a file that is held whole."""
SAMPLE = 2**16
"""Bytes from which an encoding is told."""
WESTERN = "cp1252"
WESTERN_ODDS = 1.6
"""How far a close call leans to Western European. chardet would read a lone Muñoz as Polish."""

_NOT_UTF_8 = re.compile("[\udc80-\udcff]+")
"""Bytes that are not UTF-8, as Python's ``surrogateescape`` keeps them."""
_NUL_AT_THE_END = re.compile(r"(?<=[^\0])\0$")
"""Some programs write the end of each C string into the file."""
_NUL_AT_A_LINES_END = re.compile(r"(?<=[^\0]{2})\0(?=\r|\n|$)")
"""The same, in several lines. Any other NUL is a sign of UTF-16 or UTF-32."""
_ZIP_MAGIC = b"PK\x03\x04"
_ZSTD_SKIPPABLE_MAGIC = b"\x2a\x4d\x18"
"""Follows the first byte of a skippable frame, which varies."""


def read_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a plain or compressed file in any encoding, in constant memory.

    Every line ends in ``\\n``, whatever the system that wrote it.

    :raises UsageError: if the file cannot be read, is not text, or has too long a line.
    """
    try:
        with path.open("rb") as packed, _unpacked(packed) as file:
            for number, line in enumerate(_decoded(file), 1):
                if line is None:
                    raise UsageError(
                        f"{path}:{number}: this is not a text file: "
                        "save it as text, such as CSV or JSON"
                    )
                if len(line) > MAX_LINE:
                    raise UsageError(
                        f"{path}:{number}: the line is longer than 16 MiB: "
                        "put each record on a line of its own"
                    )
                yield line.lstrip("\ufeff")  # Each of several joined files may begin with one.
    except UsageError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: Path) -> str:
    """Return all that :func:`read_lines` yields. A small compressed file can hold too much."""
    text = io.StringIO()
    for line in read_lines(path):
        text.write(line)
        if text.tell() > MAX_TEXT:
            raise UsageError(f"{path}: it holds more than 64 MiB of text: split it")
    return text.getvalue()


def read_json_lines(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield (line number, object) for each line that is not blank."""
    for number, line in enumerate(read_lines(path), 1):
        if line.strip(" \t\n\x1a\xa0"):
            row = parse_json(line, path, number)
            if not isinstance(row, dict):
                raise UsageError(f"{path}:{number}: expected a JSON object on each line")
            yield number, row


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    """Return the value of JSON that begins at a line of a file, or raise :class:`UsageError`."""
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UsageError(f"{path}:{line}: not JSON at column {error.colno}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path}:{first_line}: the JSON is too deep or too large") from None


def is_same_file(one: Path, other: Path) -> bool:
    """Whether two paths, or links, lead to one file that exists."""
    try:
        return one.samefile(other)
    except (OSError, ValueError):
        return False


@contextmanager
def atomic_write(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that takes the place of ``path`` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as file:
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _unpacked(packed: IO[bytes]) -> io.BufferedReader:
    """Return a reader of the file's content, decompressed if need be."""
    from xopen import xopen

    # Without a name, xopen goes by the content. A browser may have unpacked a file called .gz.
    file = io.BufferedReader(io.FileIO(packed.fileno(), closefd=False))
    magic = file.peek(4)[:4]
    if magic == _ZIP_MAGIC:
        return io.BufferedReader(_only_member(zipfile.ZipFile(file)), SAMPLE)
    # Lichess packs its files with pzstd, whose first frame xopen does not know.
    known = "zst" if magic[1:] == _ZSTD_SKIPPABLE_MAGIC else None
    unpacked: Any = xopen(file, "rb", threads=0, format=known)
    return io.BufferedReader(unpacked, SAMPLE)


def _only_member(archive: zipfile.ZipFile) -> Any:
    """Open the one file of an archive."""
    # macOS adds hidden files to every archive.
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in ("", ".")]
    if len(names) != 1:
        raise ValueError(
            f"this is a zip archive of {len(names)} files: unpack the one that you mean, "
            "or save a workbook as CSV"
        )
    return archive.open(names[0])


def _decoded(file: io.BufferedReader) -> Iterator[str | None]:
    """Yield each line as text, or None for one that is not text.

    Whatever is valid UTF-8 is read so, because files that were joined or edited mix encodings.
    """
    encoding = _encoding_of(file.peek(SAMPLE))
    is_wide = str(encoding).startswith(("utf-16", "utf-32"))
    text = io.TextIOWrapper(file, encoding if is_wide else "utf-8", "surrogateescape")
    for line in iter(lambda: text.readline(MAX_LINE + 1), ""):
        if not line.isascii() and _NOT_UTF_8.search(line):
            encoding = encoding or _encoding_of(_bytes_of(line) + file.peek(SAMPLE))
            line = _reread(line, encoding or WESTERN)
        if "\0" in line:
            line = _NUL_AT_THE_END.sub("", line)
        yield None if "\0" in line else line


def _reread(line: str, encoding: str) -> str:
    """Decode a line again, which turned out not to be all UTF-8."""
    if encoding != WESTERN:  # In other alphabets, part of a word may pass for UTF-8 by chance.
        return _bytes_of(line).decode(encoding, "replace")
    return _NOT_UTF_8.sub(lambda bad: _bytes_of(bad[0]).decode(WESTERN, "replace"), line)


def _bytes_of(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _encoding_of(sample: bytes) -> str | None:
    """Return chardet's guess for the lines that are not UTF-8, or None if all of them are."""
    # Unlike bytes.decode, this passes over a last character that the sample cuts in half.
    text = codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(sample)
    if "\0" not in _NUL_AT_A_LINES_END.sub("", text) and not _NOT_UTF_8.search(text):
        return None
    import chardet  # It takes a tenth of a second to load.

    lines = [line for line in text.split("\n") if line.isascii() or _NOT_UTF_8.search(line)]
    guesses = chardet.detect_all(
        _bytes_of("\n".join(lines)),
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
    )
    odds = {guess["encoding"] or "": guess["confidence"] for guess in guesses}
    odds[WESTERN] = WESTERN_ODDS * odds.get(WESTERN, 0)
    best = max(odds, key=odds.__getitem__)
    return WESTERN if best in ("", "utf-8", "utf-8-sig") else best
