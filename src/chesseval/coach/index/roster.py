"""Find the player whom a person means, among those of an index."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from chesseval import UsageError
from chesseval.coach.index.famous import NICKNAMES
from chesseval.coach.index.players import keys, parse, same_player, words_of
from chesseval.toolkit import one_line

MAX_QUESTION = 4000
"""Characters of a question that are searched for a name."""
_WORD = re.compile(r"\w+(?:['’](?![sS]\b)\w+)?")
_CUE_BEFORE = re.compile(
    r"\b(?:like|as|would|might|does|did|(?:style|manner|games) of|imitate|copy|[aà] la)"
    r"\s+(?:GM\s+)?$",
    re.I,
)
_CUE_AFTER = re.compile(r"['’]s\b|[-\s](?:style|like|would|plays?|played)\b", re.I)
_OPENING = re.compile(
    r"(?:['’]s)?\s+(?:defen[cs]e|opening|gambit|attack|variation|system|mate|position)\b", re.I
)
_NO_NAME = re.compile(
    r"white|black|king|queen|rook|bishop|knight|pawn|castle|check|master|engine|chess|[a-h]\d"
)


class Roster:
    """Players by number, each a list of spellings of which the first is shown."""

    def __init__(self, players: Sequence[Sequence[str]]) -> None:
        self._players = players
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
        for phrase in _phrases(text):
            if len(found := self._matches(phrase)) == 1:
                return found[0]
        return None

    def _matches(self, name: str) -> list[int]:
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
    """Yield the runs of words that may name a player, longest first.

    Surnames such as So and King are words too, so a run needs a cue around it.
    """
    words = list(_WORD.finditer(text))
    for length in (4, 3, 2, 1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            start, end = first.start(), last.end()
            phrase = text[start:end]
            cued = _CUE_BEFORE.search(text[max(start - 24, 0) : start]) or _CUE_AFTER.match(
                text, end
            )
            is_name = length == len(words) or (cued and not _OPENING.match(text, end))
            if is_name and _looks_like_name(phrase):
                yield phrase


def _looks_like_name(phrase: str) -> bool:
    words = _WORD.findall(phrase)
    if _NO_NAME.fullmatch(phrase.lower()) or re.search(r"[?!;:\n]", phrase):
        return False
    # In lower case, "so what" must not be taken for "So,W".
    if all(word[0].isupper() or len(word) > 2 for word in words):
        return phrase[0].isupper() or len(phrase) > 3
    return len(words) > 2 or phrase.lower().split()[0] in NICKNAMES
