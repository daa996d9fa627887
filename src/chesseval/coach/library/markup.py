"""HTML, Markdown and plain text as the paragraphs that a reader sees, under their headings."""

import re
import unicodedata
from collections.abc import Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from chesseval import DataUnavailable

_HEADINGS = {"h1", "h2", "h3", "h4", "h5", "h6", "title"}
_BLOCKS = _HEADINGS | {"p", "div", "li", "dt", "dd", "tr", "pre", "blockquote", "ul", "ol", "hr"}
_BLOCKS |= {"body", "main", "article", "section", "header", "table", "figure", "figcaption"}
_UNSEEN = {"script", "style", "template", "noscript", "svg", "nav", "footer", "select", "button"}
_DEEPEST = 20
_LONGEST_HEADING = 100
_FRONT_MATTER = re.compile(r"\A\s*---\n\w+:.{0,10000}?\n---\n", re.S)
_INVISIBLE = re.compile(
    r"\x1b\[[\d;]{0,20}m|"
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u202a-\u202e\u2066-\u2069\ufeff\ud800-\udfff]"
)


_BOOK_BEGINS = re.compile(r"^\*\*\* ?START OF TH(?:E|IS) PROJECT GUTENBERG.*", re.M)
_BOOK_ENDS = re.compile(r"^\*\*\* ?END OF TH(?:E|IS) PROJECT GUTENBERG", re.M)
_PRINTERS_MARKS = re.compile(r"\[Illustration[^\]]{0,200}\]|\{\d{1,4}\}")
_UNDERLINE = re.compile(r"\n *(?:={3,}|-{3,}) *\Z")
_RULE = re.compile(r"[\W_]*")
_DIAGRAM_ROW = re.compile(r"(?:\|[^|]{0,6}){8}\||^ *A +B +C +D +E +F +G +H *$")
_NUMBERED = re.compile(r"(?:Chapter|Game|Lesson|Part) (?:No\. ?)?(?:\d+|[IVXL]+)\.?")
_FIGURE = re.compile(r"diag(?:ram|\.) ?\d+\.?", re.I)
_CAPTION = re.compile(r"(?:DIAG|DIAGRAM|EXAMPLE|FIG|WHITE|BLACK)\b")


class TooDeep(ValueError):
    """The Markdown parser would leave text out, and say nothing."""


class Paragraph(NamedTuple):
    """A paragraph of a document, with the heading above it."""

    heading: str
    text: str


def one_clean_line(text: str) -> str:
    """Return the text on one line, without the characters that could steer a terminal."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def from_html(html: str) -> list[Paragraph]:
    reader = _HtmlReader()
    # The parser raises on an unknown <![section and on a huge number. And its close() takes
    # quadratic time over a tag that never ends, so a last paragraph flushes it instead.
    reader.feed(re.sub(r"&#\d{20,};?", "", html.replace("<![", "<! [")) + "\n<p>")
    reader.end_paragraph()
    return reader.paragraphs


def from_markdown(text: str) -> list[Paragraph]:
    try:
        from markdown_it import MarkdownIt
    except ImportError:
        raise DataUnavailable('Markdown needs an extra: pip install ".[coach]"') from None
    markdown = MarkdownIt(options_update={"maxNesting": _DEEPEST}).enable("table")
    tokens = markdown.parse(_FRONT_MATTER.sub("", text))
    if any(token.level >= _DEEPEST - 1 and token.nesting > 0 for token in tokens):
        raise TooDeep("its lists or quotations are nested too deeply")
    return from_html(markdown.renderer.render(tokens, markdown.options, {}))


class _HtmlReader(HTMLParser):
    """Gathers the visible paragraphs of an HTML page."""

    def __init__(self) -> None:
        super().__init__()
        self.paragraphs: list[Paragraph] = []
        self._heading = ""
        self._in_heading = False
        self._words: list[str] = []
        self._unseen: list[str] = []
        self._lists: list[int | None] = []
        """The next number of each open list. Markdown takes "1. e4 e5" for one."""
        self._number = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in _UNSEEN:
            self._unseen.append(tag)
        if self._unseen:
            return
        if tag in _BLOCKS:
            self.end_paragraph()
            self._in_heading = tag in _HEADINGS
        if tag in ("ol", "ul"):
            start = dict(attrs).get("start") or ""
            first = int(start) if start.isdecimal() and len(start) < 10 else 1
            self._lists.append(first if tag == "ol" else None)
        elif tag == "li" and self._lists and (number := self._lists[-1]) is not None:
            self._number, self._lists[-1] = f"{number}. ", number + 1
        elif tag in ("br", "td", "th"):
            self._words.append(" ")

    def handle_endtag(self, tag: str) -> None:
        if self._unseen:
            # It closes whatever was left open inside it.
            if tag in self._unseen[-_DEEPEST:]:
                while self._unseen.pop() != tag:
                    pass
        elif tag in _BLOCKS:
            self.end_paragraph()
            self._in_heading = False
            if tag in ("ol", "ul") and self._lists:
                self._lists.pop()

    def handle_data(self, data: str) -> None:
        if not self._unseen:
            self._words.append(data)

    def end_paragraph(self) -> None:
        text, self._words = one_clean_line("".join(self._words)), []
        if text and self._in_heading:
            self._heading = text
        elif text:
            self.paragraphs.append(Paragraph(self._heading, self._number + text))
            self._number = ""


def from_text(text: str) -> list[Paragraph]:
    """Return paragraphs, under headings that are underlined, in capitals or like "Chapter 2"."""
    paragraphs, heading = [], ""
    without_preamble = _BOOK_BEGINS.split(text)[-1]
    for block in _blocks(_BOOK_ENDS.split(without_preamble)[0]):
        words = " ".join(line.strip() for line in block.splitlines() if _has_words(line))
        underlined = block.count("\n") == 1 and _UNDERLINE.search(block)
        if words and len(words) <= _LONGEST_HEADING and (underlined or _is_heading(words)):
            heading = words
        elif words and not _FIGURE.fullmatch(words):
            paragraphs.append(Paragraph(heading, words))
    return paragraphs


def _blocks(text: str) -> Iterator[str]:
    lines = (line.rstrip() for line in _PRINTERS_MARKS.sub("", text).splitlines())
    return (block.strip("\n") for block in "\n".join(lines).split("\n\n"))


def _has_words(line: str) -> bool:
    """Whether a line is no rule or row of a drawn board, which would only fill a passage."""
    return not (_RULE.fullmatch(line) or _DIAGRAM_ROW.search(line))


def _is_heading(words: str) -> bool:
    # Moves in descriptive notation are in capitals too, but make no word of four letters.
    in_capitals = words.isupper() and re.search(r"[^\W\d_]{4}", words)
    return bool(_NUMBERED.fullmatch(words) or (in_capitals and not _CAPTION.match(words)))
