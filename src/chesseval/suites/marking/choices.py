"""Mark a choice among letters, numbers or phrases."""

import re
from collections.abc import Sequence
from functools import partial

from chesseval.core.answers import unwrap
from chesseval.core.assertions import compare_values
from chesseval.core.attempt import Item, Verdict
from chesseval.suites.marking.statements import (
    Hedge,
    Statement,
    StatementReader,
    Unreadable,
    read_statement,
    scan,
)

_NUMBER = re.compile(r"(?<![\w.])(?:[-+–‑] ?)?\d{1,12}(?:\.\d{1,12})?(?=cp\b|\b)")
_LISTED_OPTION = re.compile(r"^\(?([A-Z])[.):] (.+)$", re.M)
# Neither the article in "A quiet move", nor the pronoun in "I think", nor the D of "Don't".
_LETTER = re.compile(r"(?<![\w'’-])(?![AI] (?!or\b|and\b|is\b)[a-z])[A-Z](?![\w'’])")
_LABEL = re.compile(r"^((?:option )?)\(?([a-z])(?:[).:]|$)", re.I)


def mark_choice(answer: str, key: str, item: Item) -> Verdict:
    options = item.options or (key,)
    text, read = answer, _phrase_reader(options)
    if all(_NUMBER.fullmatch(option) for option in options):
        read = partial(scan, _NUMBER, spell=_number)
        text = _without_conversions(answer, set(map(_number, options)))
    elif all(_LETTER.fullmatch(option) for option in options):
        text, read = _lettered(answer, item.prompt), partial(scan, _LETTER)
    chosen = _exactly(answer, options) or _one(read_statement(text, read), options)
    return compare_values(answer, key, same=read(chosen).members == read(unwrap(key)).members)


def _exactly(answer: str, options: Sequence[str]) -> str | None:
    """An option may itself hold an "or", or a remark in brackets."""
    return answer if answer in map(unwrap, options) else None


def _one(reading: Statement, options: Sequence[str]) -> str:
    if len(reading.members) > 1:
        raise Hedge
    if not reading.is_list or re.search("[<>≤≥%+]", reading.rest):
        raise Unreadable(f"is none of {', '.join(options)}")
    return reading.members.pop()


def _number(text: str) -> str:
    value = float(re.sub("[–‑]", "-", text).replace(" ", ""))
    return f"{value + 0.0:.12g}"  # The sum makes 0 of -0.


def _without_conversions(answer: str, options: set[str]) -> str:
    """Drop a bracketed "(about +2.0 pawns)", but not one that names an option."""

    def kept(remark: re.Match[str]) -> str:
        return remark[0] if scan(_NUMBER, remark[0], _number).members & options else ""

    return re.sub(r"(?<=.)\([^()]*\)", kept, answer)


def _lettered(answer: str, prompt: str) -> str:
    """Put letters for options that are quoted, and set off what follows a label as a remark."""
    if _LETTER.fullmatch(answer):
        return answer
    listed = {unwrap(text): letter for letter, text in _LISTED_OPTION.findall(prompt)}
    for text in sorted(filter(None, listed), key=len, reverse=True):
        if text in answer:  # Compiling a pattern for every option is slow.
            answer = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", f" {listed[text]} ", answer)
    if label := _LABEL.match(answer):
        remark = re.sub("[()]", " ", answer[label.end() :])
        return f"{label[2].upper()} ({remark})"
    return answer


def _phrase_reader(options: Sequence[str]) -> StatementReader:
    phrases = sorted(map(unwrap, options), key=len, reverse=True)
    pattern = re.compile(rf"(?<![\w-])(?:{'|'.join(map(re.escape, phrases))})(?!\w)", re.I)
    # Letter case counts only where it tells two options apart, as in bxc3 and Bxc3.
    distinct = len({phrase.casefold() for phrase in phrases}) == len(phrases)
    return partial(scan, pattern, spell=str.casefold if distinct else str)
