"""A folder's files, cut into passages."""

import os
import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import NoReturn

from chesseval import UsageError
from chesseval.coach.library.markup import (
    Paragraph,
    TooDeep,
    from_html,
    from_markdown,
    from_text,
    one_clean_line,
)
from chesseval.coach.notes import Passage
from chesseval.toolkit import read_lines

MOST_ENTRIES = 100_000
"""Files and folders of any kind, so that naming a home folder by mistake is refused soon."""
MOST_FILES = 5_000
LARGEST_FILE = 5_000_000
"""Characters, with their markup."""
MOST_PASSAGES = 50_000
LONGEST_PASSAGE = 1_000
"""Characters. The embedding model was trained on texts of up to about this length."""
LONGEST_TITLE = 120

_READERS = {
    ".txt": from_text,
    ".md": from_markdown,
    ".markdown": from_markdown,
    ".html": from_html,
    ".htm": from_html,
    ".xhtml": from_html,
}


def find_documents(folder: Path) -> list[Path]:
    """Return the files that can be read, at any depth, in an order that is the same everywhere."""
    if not folder.is_dir():
        raise UsageError(
            f"{folder}: not a folder of texts: name a folder with .md, .html or .txt files"
        )
    paths = [path for path in _files(folder) if _unpacked(path).suffix.lower() in _READERS]
    if not paths:
        raise UsageError(f"{folder}: no .txt, .md or .html file is in it")
    if len(paths) > MOST_FILES:
        raise UsageError(f"{folder}: a library takes {MOST_FILES:,} texts, not {len(paths):,}")
    return sorted(paths, key=lambda path: path.parts)


def read_documents(folder: Path, paths: Iterable[Path]) -> list[list[Passage]]:
    """Return the passages of each file that has any. A text that comes twice is kept once."""
    documents, seen = [], set[str]()
    for path in paths:
        passages = []
        for passage in _passages(path, one_clean_line(path.relative_to(folder).as_posix())):
            if passage.text not in seen:
                seen.add(passage.text)
                passages.append(passage)
            if len(seen) > MOST_PASSAGES:
                raise UsageError(f"{folder}: a library takes {MOST_PASSAGES:,} passages at most")
        documents.append(passages)
    return list(filter(None, documents))


def _files(folder: Path) -> Iterator[Path]:
    entries = 0
    for parent, folders, names in os.walk(folder, onerror=_refuse):
        entries += len(folders) + len(names)
        if entries > MOST_ENTRIES:
            raise UsageError(
                f"{folder}: it holds over {MOST_ENTRIES:,} files and folders: name a smaller one"
            )
        folders[:] = filter(_is_visible, folders)
        paths = (Path(parent, name) for name in names if _is_visible(name))
        yield from filter(Path.is_file, paths)


def _is_visible(name: str) -> bool:
    """Whether a file is the user's, and not one that a tool or macOS has left about."""
    return not name.startswith((".", "~$", "__MACOSX"))


def _refuse(error: OSError) -> NoReturn:
    raise UsageError(f"{error.filename}: {error.strerror}")


def _unpacked(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".zst") else path


def _passages(path: Path, source: str) -> Iterator[Passage]:
    name = _unpacked(path)
    try:
        paragraphs = _READERS[name.suffix.lower()](_read(path))
    except TooDeep as error:
        raise UsageError(f"{path}: {error}") from None
    for heading, section in groupby(paragraphs, lambda paragraph: paragraph.heading):
        title = one_clean_line(heading or name.stem.replace("_", " "))[:LONGEST_TITLE]
        for text in _packed(_pieces(section)):
            yield Passage(title, source, text)


def _read(path: Path) -> str:
    lines, size = [], 0
    for line in read_lines(path):
        size += len(line)
        if size > LARGEST_FILE:
            raise UsageError(f"{path}: a text takes {LARGEST_FILE:,} characters at most")
        lines.append(line)
    return "".join(lines)


def _pieces(paragraphs: Iterable[Paragraph]) -> Iterator[str]:
    """Yield whole paragraphs where they fit, or else sentences, each with its separator."""
    for text in filter(None, (one_clean_line(paragraph.text) for paragraph in paragraphs)):
        # The dot of a move number ends no sentence.
        parts = [text] if len(text) <= LONGEST_PASSAGE else re.split(r"(?<=[a-z)][.?!]) ", text)
        first, *rest = (piece for part in parts for piece in _wrapped(part))
        yield f"\n{first}"
        yield from (f" {piece}" for piece in rest)


def _wrapped(text: str) -> Iterator[str]:
    """Yield a text in pieces that fit a passage, cut at spaces where it has any."""
    start = 0
    while len(text) - start > LONGEST_PASSAGE:
        space = text.rfind(" ", start + 1, start + LONGEST_PASSAGE)
        end = space if space > 0 else start + LONGEST_PASSAGE
        yield text[start:end].strip()
        start = end
    yield text[start:].strip()


def _packed(pieces: Iterable[str]) -> Iterator[str]:
    """Yield passages, each of as many pieces as fit."""
    text = ""
    for piece in pieces:
        if text and len(text) + len(piece) > LONGEST_PASSAGE:
            yield text.strip()
            text = ""
        text += piece
    if text:
        yield text.strip()
