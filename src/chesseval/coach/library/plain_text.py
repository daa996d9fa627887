"""Plain text, such as a book from Project Gutenberg, as paragraphs under headings."""

import re
from collections.abc import Iterator

from chesseval.coach.library.markup import Paragraph

_BOOK_BEGINS = re.compile(r"^\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG.*", re.M)
_BOOK_ENDS = re.compile(r"^\*\*\* ?END OF TH(?:E|IS) PROJECT GUTENBERG", re.M)
_PRINTERS_MARKS = re.compile(r"\[Illustration[^\]]{0,200}\]|\{\d{1,4}\}")
_UNDERLINE = re.compile(r"\n *(?:={3,}|-{3,}) *\Z")
_RULE = re.compile(r"[\W_]*")
_DIAGRAM_ROW = re.compile(r"(?:\|[^|]{0,6}){8}\||^ *A +B +C +D +E +F +G +H *$")
_NUMBERED = re.compile(r"(?:Chapter|Game|Lesson|Part) (?:No\. ?)?(?:\d+|[IVXL]+)\.?")
_FIGURE = re.compile(r"diag(?:ram|\.) ?\d+\.?", re.I)
_CAPTION = re.compile(r"(?:DIAG|DIAGRAM|EXAMPLE|FIG|WHITE|BLACK)\b")


def from_text(text: str) -> list[Paragraph]:
    """A heading is a short paragraph that is underlined, in capitals, or like "Chapter 2"."""
    paragraphs, heading = [], ""
    for block in _blocks(_BOOK_ENDS.split(_BOOK_BEGINS.split(text)[-1])[0]):
        words = " ".join(line.strip() for line in block.splitlines() if _has_words(line))
        underlined = block.count("\n") == 1 and _UNDERLINE.search(block)
        if words and len(words) <= 100 and (underlined or _is_heading(words)):
            heading = words
        elif words and not _FIGURE.fullmatch(words):
            paragraphs.append(Paragraph(heading, words))
    return paragraphs


def _blocks(text: str) -> Iterator[str]:
    lines = (line.rstrip() for line in _PRINTERS_MARKS.sub("", text).splitlines())
    return (block.strip("\n") for block in "\n".join(lines).split("\n\n"))


def _has_words(line: str) -> bool:
    """A board drawn in characters means nothing to the embedding model, and fills a passage."""
    return not (_RULE.fullmatch(line) or _DIAGRAM_ROW.search(line))


def _is_heading(words: str) -> bool:
    # Moves in descriptive notation are in capitals too, but make no word of four letters.
    in_capitals = words.isupper() and re.search(r"[^\W\d_]{4}", words)
    return bool(_NUMBERED.fullmatch(words) or (in_capitals and not _CAPTION.match(words)))
