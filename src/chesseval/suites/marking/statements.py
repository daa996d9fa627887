"""Tell what an answer states from the remarks around it."""

import re
from collections.abc import Callable
from typing import NamedTuple

_HEDGE = re.compile(r"\b(?:or|either|alternatively|maybe|perhaps|possibly|otherwise|vs)\b", re.I)
_DENIAL = re.compile(r"\b(?:not|never|wrong|illegal)\b|n['’]t\b", re.I)
_BRACKETED = re.compile(r"\((?!(?:[a-h][1-8][, ]*)+\))([^()]*)\)")  # But not "knight (f6)".
_TRAILING = re.compile(
    r"(?: [-–—] |—|(?<=\D)\. |(?<=\d\d)\. |(?<=[a-h]\d)\. |[,;] (?=because|since|as |which|the ))"
    r"(?=[^\W\d]+[ ,'’])| (?=because |since )"
)
_LANDMARK = re.compile(r"\b(?:on|at|to|from|by|of|the|via) [a-h][1-8]\b(?![->x])")
_WORD = re.compile(r"[^\W_]+|±")
# Words that may stand among the members of an answer, and say nothing against them.
_FILLER = re.compile(
    r"and|the|is|are|only|just|both|on|at|in|of|by|my|so|answer|option|choice|letter|white|black"
    r"|(?:king|queen|rook|bishop|knight|pawn|piece|square|move|pin|skewer|fork|check)s?"
    r"|batter(?:y|ies)|legal|checking|checkmate|mate|discovered|double|absolute|uci|fen|position"
    r"|resulting|final|cp|centipawns?|about|approximately|approx|evaluation|i|think"
    r"|definitely|clearly|giv(?:es|ing)|deliver(?:s|ing)",
    re.I,
)


class Hedge(Exception):
    """The answer offers alternatives."""


class Unreadable(Exception):
    """The answer is not of the kind that was asked for. The message completes "The answer …"."""


class Statement(NamedTuple):
    """The members that a text names, each in one spelling, and the text around them."""

    members: set[str]
    rest: str

    @property
    def strays(self) -> set[str]:
        """Words that are neither members nor filler."""
        return {word for word in _WORD.findall(self.rest) if not _FILLER.fullmatch(word)}

    @property
    def is_list(self) -> bool:
        return bool(self.members) and not self.strays


StatementReader = Callable[[str], Statement]


def scan(pattern: re.Pattern[str], text: str, spell: Callable[[str], str] = str) -> Statement:
    return Statement({spell(match[0]) for match in pattern.finditer(text)}, pattern.sub(" ", text))


def read_statement(answer: str, read: StatementReader) -> Statement:
    """Read an answer, passing over remarks that name nothing new.

    :raises Hedge: if it offers alternatives, or a remark brings in one more.
    """
    statement, remarks = _split(answer)
    members, rest = read(statement)
    if members and _HEDGE.search(rest):
        raise Hedge
    for remark in remarks:
        if _HEDGE.match(remark.lstrip()):
            raise Hedge
        aside = read(_LANDMARK.sub(" ", remark))
        if aside.is_list:
            members |= aside.members
        elif aside.members - members:
            raise Hedge
    return Statement(members, rest)


def is_doubtful(answer: str) -> bool:
    """Whether the answer wavers, or takes itself back, outside its remarks."""
    statement = _split(answer)[0]
    return bool(_HEDGE.search(statement) or _DENIAL.search(statement))


def _split(answer: str) -> tuple[str, list[str]]:
    statement, *trailing = _TRAILING.split(_BRACKETED.sub(" ", answer), maxsplit=1)
    return statement, [*_BRACKETED.findall(answer), *trailing]
