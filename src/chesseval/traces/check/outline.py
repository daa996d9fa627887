"""The shape of a text: its rows, which heading or bullet each stands under, and its sentences."""

import re
import string
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

REACH = 240
"""Characters that are read on either side of a claim."""

_MARKUP = re.compile(
    r"""` | (?<![ \n])(?<!^)\* | \*(?!\ )  # A bullet is no emphasis.
    | (?<![^\W_])_ | _(?![^\W_])
    | (?<!\w)'(?=[KQRBN]?[a-h][1-8x]) | (?:(?<=[a-h][1-8])|(?<=[1-8][+\#]))'(?!s)
    | \ (?=-\ (?:[a-h][1-8]\b|pawn\b|file\b))(?:(?<=\b[a-h][1-8]\ )|(?<=\b[a-h]\ ))  # "e2 - e4"
    | \ (?=[a-h][1-8]\b|pawn\b|file\b)(?:(?<=\b[a-h][1-8]\ -\ )|(?<=\b[a-h]\ -\ ))""",
    re.X,
)
_LOWER = str.maketrans(f"{string.ascii_uppercase}’", f"{string.ascii_lowercase}'")
_HEAD = re.compile(
    r"(?P<indent>[ \t]*)"
    r"(?:(?P<hashes>#{1,6}) |(?P<bullet>[-*•–+] )|(?P<number>\**(?:\d{1,2}[.)]|[a-z]\)) ))?"
)
_TITLE = re.compile(r"\*\*[^*]+\*\*:?\s*")
_SENTENCE_END = re.compile(
    r"\n|[.!?](?<!\..)(?<![\s(]\d.)(?<![\s(]\d\d.)(?<!^\d.)(?<!e\.g.)(?<!vs.)\)?\s"
)
_TITLE_LEVEL, _PROSE_LEVEL, _LIST_LEVEL = 7, 8, 10

Span = tuple[int, int]


@dataclass(eq=False)
class Row:
    """One line of the text that is not blank."""

    start: int
    end: int
    level: int
    """How deep it lies: headings least, then titles in bold, prose, and lists by their indent."""
    parent: "Row | None" = None
    """The row that it stands under."""
    before: "Row | None" = None

    @property
    def is_listed(self) -> bool:
        return self.level >= _LIST_LEVEL

    @property
    def is_prose(self) -> bool:
        return self.level == _PROSE_LEVEL

    @property
    def sibling(self) -> "Row | None":
        """The entry before this one in its list."""
        before = self.before
        while before and before.level > self.level:
            before = before.parent
        return before if before and self.is_listed and before.level == self.level else None

    def ancestors(self) -> Iterator["Row"]:
        """Yield the rows that this one stands under, the nearest first."""
        row = self.parent
        while row:
            yield row
            row = row.parent


class Outline:
    """A text without its emphasis and quotation marks. All offsets are into this plain text."""

    def __init__(self, written: str) -> None:
        self.text = _MARKUP.sub("", written)
        self.words = self.text.translate(_LOWER)
        """The same in lower case."""
        marks = _MARKUP.finditer(written) if self.text != written else ()
        self._cuts = [mark.start() - count for count, mark in enumerate(marks)]
        """Where a character of markup was taken out."""
        ends = (end.end() for end in _SENTENCE_END.finditer(self.text))
        self._sentences = [0, *ends, len(self.text) + 1]
        self._rows, start = [Row(0, 0, 0)], 0
        for plain, marked in zip(self.text.split("\n"), written.split("\n"), strict=True):
            if plain.strip():
                self._add_row(start, start + len(plain), _level(marked))
            start += len(plain) + 1
        self._row_starts = [row.start for row in self._rows]

    def as_written(self, start: int, end: int) -> Span:
        """Return where a span is in the text as it was written."""
        return start + bisect_right(self._cuts, start), end + bisect_right(self._cuts, end - 1)

    def row(self, offset: int) -> Row:
        return self._rows[bisect_right(self._row_starts, offset) - 1]

    def sentence(self, offset: int) -> Span:
        """Return where the sentence begins, and where the next does."""
        index = bisect_right(self._sentences, offset)
        return self._sentences[index - 1], self._sentences[index]

    def lead_in(self, offset: int) -> str:
        """Return the words of the sentence up to here."""
        return self.words[max(self.sentence(offset)[0], offset - REACH) : offset]

    def rest(self, offset: int) -> str:
        """Return the words of the sentence from here."""
        return self.words[offset : min(self.sentence(max(offset - 1, 0))[1], offset + REACH)]

    def context(self, offset: int) -> str:
        """Return the words of the row up to here, after those of the row that introduces it."""
        row = self.row(offset)
        above = row.parent if row.is_listed else row.before
        heading = self.words[max(above.start, above.end - 60) : above.end] if above else ""
        return f"{heading}\n{self.words[max(row.start, offset - REACH) : offset]}"

    def _add_row(self, start: int, end: int, level: int) -> None:
        before = self._rows[-1]
        is_adjacent = start == before.end + 1
        has_colon = self.text[before.start : before.end].rstrip().endswith(":")
        # A paragraph has a list under it only if it leads into that list.
        parent = before if is_adjacent or has_colon or not before.is_prose else before.parent
        is_introduced = is_adjacent and has_colon and before.level == level == _PROSE_LEVEL
        while parent and parent.level >= level and not is_introduced:
            parent = parent.parent
        self._rows.append(Row(start, end, level, parent, before))


def _level(row: str) -> int:
    """Return how deep a row lies. A row stands under the last one that lies less deep."""
    head = _HEAD.match(row)
    assert head
    if head["hashes"]:
        return len(head["hashes"])
    indent = 2 * min(len(head["indent"].expandtabs(4)), 40)
    if head["bullet"] or head["number"] or indent > 2:
        return _LIST_LEVEL + indent + (0 if head["number"] else 1)  # Bullets go under a number.
    return _TITLE_LEVEL if _TITLE.fullmatch(row) else _PROSE_LEVEL
