"""Read users' files however they were saved, and write ours whole or not at all."""

import codecs
import gzip
import io
import json
import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from chesseval.core.errors import UsageError

MAX_LINE = 16 * 2**20
"""Characters in one line of a file."""
MAX_TEXT = 64 * 2**20
"""Characters in a file that is held whole."""


def _as_windows_text(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return bytes(error.object[error.start : error.end]).decode("cp1252", "replace"), error.end


# Byte by byte, because files that were joined together mix UTF-8 with Latin-1.
codecs.register_error("chesseval-windows", _as_windows_text)


def read_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a plain, gzip or Zstandard file, in constant memory.

    UTF-8, UTF-16 and Latin-1 are told apart whatever the locale, and every line ends in ``\\n``.
    """
    import zstandard

    try:
        with ExitStack() as stack:
            text = stack.enter_context(_decoded(_unpacked(stack.enter_context(path.open("rb")))))
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE + 1), ""), 1):
                if len(line) > MAX_LINE:
                    raise UsageError(f"{path}:{number}: the line is longer than 16 MiB")
                if "\0" in line:
                    raise UsageError(f"{path}:{number}: this is not a text file")
                yield line.lstrip("\ufeff")
    except (OSError, EOFError, UnicodeError, zlib.error, zstandard.ZstdError) as error:
        raise UsageError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def read_text(path: Path) -> str:
    """Return all that :func:`read_lines` yields. A small compressed file can hold too much."""
    text = io.StringIO()
    for line in read_lines(path):
        text.write(line)
        if text.tell() > MAX_TEXT:
            raise UsageError(f"{path}: it holds more than 64 MiB of text")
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
    try:
        return json.loads(text.rstrip(), strict=False)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UsageError(f"{path}:{line}: not JSON at column {error.colno}: {error.msg}") from None
    except (RecursionError, ValueError):
        raise UsageError(f"{path}:{first_line}: the JSON is too deep or too large") from None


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


def _unpacked(file: io.BufferedReader) -> io.BufferedReader:
    import zstandard

    magic = file.peek(4)[:4]
    stream: Any
    if magic[:2] == b"\x1f\x8b":
        stream = gzip.GzipFile(fileobj=file)
    elif magic == b"\x28\xb5\x2f\xfd" or magic[1:] == b"\x2a\x4d\x18":  # The latter is pzstd's.
        stream = zstandard.ZstdDecompressor(max_window_size=2**31).stream_reader(
            file, read_across_frames=True
        )
    else:
        return file
    return io.BufferedReader(stream)


def _decoded(file: io.BufferedReader) -> io.TextIOWrapper:
    if file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        return io.TextIOWrapper(file, "utf-16")
    return io.TextIOWrapper(file, "utf-8", "chesseval-windows")
