"""Find the player whom a person means, among those of an index."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from chesseval import UsageError
from chesseval.coach.index.famous import NICKNAMES
from chesseval.coach.index.players import keys, parse, same_player, words_of
from chesseval.toolkit import one_line

MAX_QUESTION = 4000
"""Characters of a question that are searched for a name."""
_WORD = re.compile(r"\w+(?:['’](?![sS]\b)\w+)?")
_CUE_BEFORE = re.compile(
    r"\b(?:like|as|would|might|does|did|(?:style|manner|games) of|according to|imitate|[aà] la)"
    r"\s+(?:GM\s+)?$",
    re.I,
)
_CUE_AFTER = re.compile(r"['’]s\b|[-\s](?:style|like|would|plays?|played)\b", re.I)
_OPENING = re.compile(
    r"(?:['’]s)?\s+(?:defen[cs]e|opening|gambit|attack|variation|system|mate|position)\b", re.I
)
_GIVEN_NAME = re.compile(r"\w\s+[A-Z]\w+\s+$")
_NO_NAME = re.compile(
    r"white|black|king|queen|rook|bishop|knight|pawn|castle|check|master|engine|chess|[a-h]\d"
    r"|the|this|that|you|she|her|him|his|do|be|go|have|play|move|make|choose|try|here|now|in",
    re.I,
)


class Roster:
    """Players by number, each a list of spellings of which the first is shown."""

    def __init__(self, players: Sequence[Sequence[str]]) -> None:
        self._players = players
        self._spellings = {name: number for number, names in enumerate(players) for name in names}
        self._by_key, self._by_surname = defaultdict(set), defaultdict(set)
        for number, spellings in enumerate(players):
            for spelling in spellings:
                for key in keys(spelling):
                    self._by_key[key].add(number)
                if not parse(spelling).is_user_name:
                    for surname in parse(spelling).readings:
                        self._by_surname[surname].add(number)

    def find(self, name: str) -> int:
        """Return the number of the one player that the name fits, or raise ``UsageError``."""
        found = self._matches(name)
        if len(found) == 1:
            return found[0]
        numbers = found or range(len(self._players))
        names = "; ".join(self._players[number][0] for number in numbers[:8])
        names += "; ..." * (len(numbers) > 8)
        problem = "could be any of" if found else "is not among the players"
        raise UsageError(one_line(f"{name[:80]!r} {problem}: {names}", 400))

    def named_in(self, text: str) -> int | None:
        """Return the player whose style the text asks for, if it is clear who that is."""
        text = text.strip()[:MAX_QUESTION]
        for phrase in chain([text] if self._is_bare_name(text) else [], _phrases(text)):
            if len(found := self._matches(phrase)) == 1:
                return found[0]
        return None

    def _is_bare_name(self, text: str) -> bool:
        words = _WORD.findall(text)
        is_short = len(words) <= 3 and not any(map(_NO_NAME.fullmatch, words[1:]))
        return text in self._spellings or (is_short and not text.endswith("?"))

    def _matches(self, name: str) -> list[int]:
        if name in self._spellings:
            return [self._spellings[name]]
        words = words_of(name)
        return (
            self._spelled(NICKNAMES.get(" ".join(words), name))
            or self._spelled(name)
            or sorted(self._by_surname.get("".join(words), ()))
        )

    def _spelled(self, name: str) -> list[int]:
        """The players who are spelled just so, or failing that, whom the name fits."""
        near = sorted({number for key in keys(name) for number in self._by_key.get(key, ())})
        words = parse(name).words
        same = [n for n in near if any(parse(other).words == words for other in self._players[n])]
        return same or [n for n in near if all(same_player(name, s) for s in self._players[n])]


def _phrases(text: str) -> Iterator[str]:
    """Yield the runs of words that may name a player, longest first."""
    words = list(_WORD.finditer(text))
    for length in (4, 3, 2, 1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            start, end = first.start(), last.end()
            if _is_name(text[max(start - 40, 0) : start], text[start:end], text[end : end + 40]):
                yield text[start:end]


def _is_name(before: str, phrase: str, after: str) -> bool:
    """So and King are surnames too, and "So, what" fits "So,W": a name needs a cue beside it."""
    words = _WORD.findall(phrase)
    if _OPENING.match(after) or re.search(r"[?!;:\n]", phrase):
        return False
    in_capitals = words[0][0].isupper() and words[-1][0].isupper()
    starts_clearly = (in_capitals or len(words) == 1) and not _GIVEN_NAME.search(before)
    if not (_CUE_BEFORE.search(before) or (starts_clearly and _CUE_AFTER.match(after))):
        return False
    if in_capitals and len(words) > 1:
        return not _NO_NAME.fullmatch(words[0]) or not _NO_NAME.fullmatch(words[-1])
    return not any(map(_NO_NAME.fullmatch, words)) and (in_capitals or len(phrase) > 2)
