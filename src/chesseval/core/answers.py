"""Find the final answer in a reply, as a reader would."""

import json
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain, pairwise, takewhile
from typing import Any

from chesseval.core.text import well_formed

MAX_ANSWER = 4_000
"""Characters read after a marker. The longest list of legal moves needs about 1,500."""

FINAL_ANSWER = r"final[ _\xa0\u202f]answer"
"""A pattern. Some models write non-breaking spaces."""

_MOST_REREAD = 2_000_000
"""Characters of broken JSON that are read in search of an object inside it."""
_MARKER = re.compile(FINAL_ANSWER + r"[*_` ]{0,4}(?:(?P<colon>[:：]|$)|is\b:?)", re.I | re.M)
_LEAD_IN = re.compile(r"[\s*_`#>\-\d.]*")
_BOXED = re.compile(r"\\boxed\s?\{((?:[^{}]|\{[^{}]{0,2000}\}){0,2000})\}")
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


def split_thinking(text: str) -> tuple[str, str]:
    """Return (thinking, visible text) of a reply that may hold ``<think>`` tags.

    Thinking that was never closed leaves no visible text.
    """
    thinking, closed, visible = text.partition("</think>")
    if closed:
        # A chat template may have written the opening tag into the prompt.
        return thinking.strip().removeprefix("<think>").strip(), visible.lstrip()
    if text.lstrip().startswith("<think>"):
        return text.strip().removeprefix("<think>").strip(), ""
    return "", text


def final_answer(text: str) -> str | None:
    """Return what follows the reply's ``FINAL ANSWER:``, without its markup.

    The last marker wins, but a mention in passing never overrules a line that was written as the
    answer. With no marker, the last ``\\boxed{}`` counts.
    """
    text = split_thinking(text)[1]
    markers = deque(_MARKER.finditer(text), maxlen=20)
    for marker in sorted(markers, key=lambda m: (_is_answer_line(m), m.start()), reverse=True):
        if answer := _answer_in(text[marker.end() : marker.end() + MAX_ANSWER]):
            return answer
    boxed = _BOXED.match(text, max(text.rfind("\\boxed"), 0))
    return unwrap(boxed[1]) or None if boxed else None


def json_object(text: str, field: str) -> dict[str, Any] | None:
    """Return the last JSON object that has this field, though prose or a fence surround it."""
    decoder, found, end, allowance = json.JSONDecoder(strict=False), None, 0, _MOST_REREAD
    for opening in deque(re.finditer(r'(?:^|\s|`)\{\s*"|\{\s*"' + field, text), maxlen=500):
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
        found = value if field in value else found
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


def _is_answer_line(marker: re.Match[str]) -> bool:
    before = marker.string[max(marker.start() - 40, 0) : marker.start()].rpartition("\n")[2]
    begins_line = _LEAD_IN.fullmatch(before) is not None
    return marker["colon"] is not None and (begins_line or marker[0].isupper())


def _answer_in(rest: str) -> str:
    rest = _SPACED_MINUS.sub("-", rest)  # On the marker's own line, "- 200" is no bullet.
    lines = (line for line in rest.splitlines() if not line.strip().startswith("```"))
    return unwrap(_first_statement(line for line in lines if unwrap(line)))


def _first_statement(lines: Iterator[str]) -> str:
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
