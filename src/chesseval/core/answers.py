"""Find the final answer in a reply, as a reader would."""

import json
import re
from collections import deque
from collections.abc import Callable, Iterator
from itertools import chain, pairwise, takewhile
from typing import Any, NamedTuple

from chesseval.core.text import well_formed
from chesseval.core.thinking import split_thinking

MAX_ANSWER = 4_000
"""Characters read after a marker. The longest list of legal moves needs about 1,500."""

FINAL_ANSWER = r"final[ _\xa0\u202f]answer"
"""A pattern for the two words, between which some models write a non-breaking space."""

MOST_MARKS = 20
"""Marks of each kind that are read, counting from the end of a reply."""
_MOST_OBJECTS = 500
"""Openings of JSON objects that are tried, likewise."""
_MOST_REREAD = 2_000_000
"""Characters of broken JSON that are read in search of an object inside it."""
_LOOKBEHIND = 40
"""Characters before a mark that can change its meaning."""
_SHORT_BLOCK = 24
"""Characters in a fenced block that may be an answer, though it does not fit the question."""

MARKER = re.compile(FINAL_ANSWER + r"[*_` ]{0,4}(?:(?P<colon>[:：]|$)|is\b:?)", re.I | re.M)
_LEAD_IN = re.compile(r"[\s*_`#>\-\d.]*")
BOXED = re.compile(r"\\boxed\s?\{(?P<body>(?:[^{}]|\{[^{}]{0,2000}\}){0,2000})\}")
_TAG = r"(?:final[ _]?|best[ _]?)?(?:answer|move)>"
# An answer's closing tag may have been the stop sequence, which servers leave out.
_TAGGED = re.compile(
    rf"<{_TAG}(?P<body>(?:(?!</?{_TAG}).)*+)(?:</{_TAG}|(?<![^\s\w+#])\Z)", re.I | re.S
)
_COMMAND = re.compile(r"""make_move\s+(?P<body>[^\s"'`<]+?)[.,]?(?![^\s"'`<])""")
_FIELD_NAMES = (
    *("finalanswer", "finalmove", "answer", "bestmove", "chosenmove", "nextmove", "move"),
    *("moveuci", "uci", "movesan", "san", "moves"),
)
_FIELD = re.compile(
    rf"""["'](?P<name>{"|".join("[ _]?".join(name) for name in _FIELD_NAMES)})["']\s*:\s*"""
    r"""(?P<value>"[^"\n]{0,4000}"|'[^'\n]{0,4000}'|\[[^\[\]{}]{0,4000}\]|[-+]?[\d.]+)""",
    re.I,
)
_FENCE = "```"
_LANGUAGE = re.compile(r"\A[A-Za-z]{2,12}[ \t]*\n(?=\s*\S)")
_NO_WORD = re.compile(r"\W*(?:and\W+)?")
_OR_BEFORE = re.compile(r"\b(?:or|alternatively)\W*\Z", re.I)
_OR_AFTER = re.compile(r"\W{0,8}or\b", re.I)
_LATEX = re.compile(r"\\(?:boxed|text(?:bf|tt|it|rm)?|math(?:rm|bf|tt|it))\s?\{([^{}]*)\}")
_NOISE = re.compile(r"\\[()\[\],;! ]|[$\u200b\ufeff]|</?(?:b|strong|code|answer)>")
_BULLET = re.compile(r"^\s*(?:[-*•]|[1-9]\d?[.)])\s+")  # No list begins at 0 or at 200.
_SPACED_MINUS = re.compile(r"^[ *]*- (?=\d)")
_MEMBER = (  # A square, a move or a motif; or a piece and its square.
    r"[\w>=-]{0,3}[a-h][1-8][\w>=+#-]{0,30}|O-O(?:-O)?[+#]?"
    r"|(?i:(?:white |black )?(?:king|queen|rook|bishop|knight|pawn)) (?:at|on) [a-h][1-8]"
)
_MEMBERS = re.compile(rf"(?>{_MEMBER})(?:, ?(?>{_MEMBER}))*,?")
_WRAPPERS = {"<>", '""', "''", "“”", "‘’", "__", "«»"}


class MarkedAnswer(NamedTuple):
    """A place where a reply says that this is its answer."""

    is_firm: bool
    """Whether it was written as the answer, and is no mention in passing."""
    start: int
    text: str
    """The answer, without its markup."""
    body: str = ""
    """All that the mark encloses or introduces, as it was written."""


def final_answer(text: str) -> str | None:
    """Return the answer that a reply marks outside its thinking, without markup, or else None.

    See :func:`marked_answer` for the marks.
    """
    marked = marked_answer(split_thinking(text)[1])
    return marked.text if marked else None


def marked_answer(
    visible: str, fits: Callable[[str], bool] = lambda answer: False
) -> MarkedAnswer | None:
    """Return the last answer that is marked firmly, or else the last that is marked at all.

    Firm marks are a ``FINAL ANSWER:`` line, ``<answer>`` tags, a field of JSON, ``make_move``, and
    a fenced block that ends the reply and ``fits`` the question. The others are "my final answer
    is", ``\\boxed{}`` and any short text in such a block. An answer that "or" joins to other
    text keeps that word, so that the hedge shows.
    """
    marks = [
        *_after_markers(visible),
        *_enclosed(_TAGGED, visible, is_firm=True),
        *_enclosed(_COMMAND, visible, is_firm=True),
        *_enclosed(BOXED, visible, is_firm=False),
        *_in_json(visible),
    ]
    # Beside a firm mark, a block is an illustration.
    fenced = list(_in_closing_fence(visible, fits))
    if fenced and not any(mark.is_firm and fits(mark.text) for mark in marks):
        marks += fenced
    filled = (mark for mark in marks if mark.text)
    last = max(filled, key=lambda mark: (mark.is_firm, mark.start, mark.text), default=None)
    if last and _OR_BEFORE.search(visible, max(last.start - _LOOKBEHIND, 0), last.start):
        return last._replace(text=f"or {last.text}", body="")
    return last


def _after_markers(text: str) -> Iterator[MarkedAnswer]:
    for marker in deque(MARKER.finditer(text), maxlen=MOST_MARKS):
        body = text[marker.end() : marker.end() + MAX_ANSWER]
        yield MarkedAnswer(is_answer_line(marker), marker.start(), first_statement(body), body)


def _enclosed(pattern: re.Pattern[str], text: str, *, is_firm: bool) -> Iterator[MarkedAnswer]:
    """Yield the answers that a pattern encloses.

    Those with no word between them are offered side by side, and so are joined by commas.
    """
    answer, end = "", 0
    for match in deque(pattern.finditer(text), maxlen=MOST_MARKS):
        body = match["body"]
        said = first_statement(body[:MAX_ANSWER])
        is_beside = answer not in ("", said) and _NO_WORD.fullmatch(text, end, match.start())
        answer = f"{answer}, {said}" if is_beside else said
        end = match.end()
        is_hedged = answer and _OR_AFTER.match(text, end)
        yield MarkedAnswer(is_firm, match.start(), f"{answer} or" if is_hedged else answer, body)


def _in_json(text: str) -> Iterator[MarkedAnswer]:
    """Yield the outermost field that names an answer, even if the JSON is broken."""

    def rank(field: re.Match[str]) -> tuple[int, int]:
        depth = text.count("{", 0, field.start()) - text.count("}", 0, field.start())
        return depth, _FIELD_NAMES.index(re.sub("[ _]", "", field["name"].lower()))

    ranks = {field: rank(field) for field in deque(_FIELD.finditer(text), maxlen=MOST_MARKS)}
    if not ranks:
        return
    best_rank = min(ranks.values())
    best = [field for field in ranks if ranks[field] == best_rank]
    last = best[-1]
    is_listed = text.count("[", 0, last.start()) > text.count("]", 0, last.start())
    values = dict.fromkeys(field["value"] for field in (best if is_listed else [last]))
    answer = unwrap(re.sub(r"[\[\]\"]|\\n|^'|'$", " ", ", ".join(values))).replace(" ,", ",")
    if not answer and "[" in last["value"]:
        answer = "[]"
    yield MarkedAnswer(True, last.start(), answer)


def _in_closing_fence(text: str, fits: Callable[[str], bool]) -> Iterator[MarkedAnswer]:
    """Yield the fenced block that ends a text, joined to a fitting one directly before it."""
    *parts, after = text.rsplit(_FENCE, 4)
    if len(parts) < 2 or unwrap(after[:100]) or len(parts[-1]) > MAX_ANSWER:
        return
    block = parts[-1]
    start = len(text) - len(after) - len(block) - 2 * len(_FENCE)
    answer = _fenced(block)
    if len(parts) == 4:
        _, earlier_block, between, _ = parts
        if _NO_WORD.fullmatch(between):
            beside = _fenced(earlier_block[:MAX_ANSWER])
            if beside != answer and fits(beside):
                answer = f"{beside}, {answer}"
    if answer and (fits(answer) or len(answer) <= _SHORT_BLOCK):
        yield MarkedAnswer(fits(answer), start, answer)


def _fenced(block: str) -> str:
    """Return a fenced block's text without the name of its language."""
    return unwrap(_LANGUAGE.sub("", block))


def json_object(text: str, field: str) -> dict[str, Any] | None:
    """Return the last JSON object that has this field, though prose or a fence surround it."""
    decoder = json.JSONDecoder(strict=False)
    openings = re.finditer(r'(?:^|\s|`)\{\s*"|\{\s*"' + field, text)
    found, end, allowance = None, 0, _MOST_REREAD
    for opening in deque(openings, maxlen=_MOST_OBJECTS):
        start = text.index("{", opening.start())
        if allowance < 0:
            break
        if start < end:
            continue
        try:
            value, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            allowance -= getattr(error, "pos", len(text)) - start
            continue
        if field in value:
            found = value
    return well_formed(found, "?")  # Format 1 wrote "?", and it is in the keys of judges' replies.


def unwrap(answer: str) -> str:
    """Strip Markdown, LaTeX, quotes and a trailing full stop."""
    answer = answer.replace("−", "-")
    for _ in range(4):  # Wrappers nest, but not deeply.
        before = answer
        answer = _NOISE.sub(" ", _LATEX.sub(r"\1", answer).replace("*", "").replace("`", ""))
        answer = " ".join(answer.split()).rstrip(".。")
        if answer[:1] + answer[-1:] in _WRAPPERS:
            answer = answer[1:-1]
        if answer == before:
            break
    return answer


def unlisted(line: str) -> str:
    """Strip the bullet or number with which a line begins."""
    return _BULLET.sub("", line, count=1)


def is_answer_line(marker: re.Match[str]) -> bool:
    """Whether a :data:`MARKER` labels a line, and is no mention in passing."""
    before = marker.string[max(marker.start() - _LOOKBEHIND, 0) : marker.start()].rpartition("\n")[
        2
    ]
    begins_line = _LEAD_IN.fullmatch(before) is not None
    return marker["colon"] is not None and (begins_line or marker[0].isupper())


def first_statement(rest: str) -> str:
    """Return the answer with which a text begins, without its markup."""
    rest = _SPACED_MINUS.sub("-", rest)  # On the marker's own line, "- 200" is no bullet.
    lines = (line for line in rest.splitlines() if not line.strip().startswith(_FENCE))
    return unwrap(_continued(line for line in lines if unwrap(line)))


def _continued(lines: Iterator[str]) -> str:
    """Return the first line with those that continue it: a list, or a hedge."""
    first = next(lines, "")
    if _BULLET.match(first):
        points = [first, *takewhile(_BULLET.match, lines)]
        return ", ".join(unwrap(unlisted(point)).rstrip(",") for point in points)
    statement = first
    for line, following in pairwise(chain([first], lines)):
        line = unwrap(line)
        if line.endswith((",", " or")) or re.match(r"\W*or\b", following, re.I):
            statement += f" {following}"
        elif _MEMBERS.fullmatch(line) and _MEMBERS.fullmatch(unwrap(following)):
            statement = f"{statement.rstrip()}, {following}"
        else:
            break
    return statement
