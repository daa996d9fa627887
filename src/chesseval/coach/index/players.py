"""Tell whether two spellings name one player, and find the player whom a person means."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from chesseval import UsageError
from chesseval.toolkit import one_line

SPELLINGS = {
    "Carlsen, Magnus": ("Carlsen,M", "MagnusCarlsen", "DrNykterstein"),
    "Caruana, Fabiano": ("Caruana,F", "FabianoCaruana"),
    "Erigaisi, Arjun": ("Erigaisi,A", "Ghandeevam2003"),
    "Firouzja, Alireza": ("Firouzja,A", "Firouzja2003"),
    "Gukesh, Dommaraju": ("Gukesh,D", "Dommaraju, Gukesh", "GukeshDommaraju"),
    "Nakamura, Hikaru": ("Nakamura,Hi", "Hikaru"),
    "So, Wesley": ("So,W", "GMWSO"),
}
"""Short forms and user names that stand for one player, whoever else they might fit."""

NICKNAMES = {
    "alireza": "Firouzja, Alireza",
    "anand": "Anand, Viswanathan",
    "arjun": "Erigaisi, Arjun",
    "bobby fischer": "Fischer, Robert",
    "carlsen": "Carlsen, Magnus",
    "caruana": "Caruana, Fabiano",
    "fabi": "Caruana, Fabiano",
    "fabiano": "Caruana, Fabiano",
    "garry": "Kasparov, Garry",
    "judit": "Polgar, Judit",
    "levon": "Aronian, Levon",
    "magnus": "Carlsen, Magnus",
    "mvl": "Vachier-Lagrave, Maxime",
    "naka": "Nakamura, Hikaru",
    "nakamura": "Nakamura, Hikaru",
    "nepo": "Nepomniachtchi, Ian",
    "pragg": "Praggnanandhaa, Rameshbabu",
    "vishy": "Anand, Viswanathan",
    "wesley": "So, Wesley",
}
"""Whom a person means by these. They are never applied to the names in a file."""

MAX_WORDS = 8
"""Words of a name that are read."""
MAX_LISTED = 8
"""Players that an error names."""
_TITLE = re.compile(r"^W?[GIFC]M\s+|\s*\(.*")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "'": "", "’": ""})
_NOBODY = {(), ("nn",), ("n", "n"), ("white",), ("black",), ("anonymous",), ("unknown",)}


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


class Name(NamedTuple):
    """A player's name, split into words."""

    words: tuple[str, ...]
    """In lower case and without accents. Empty for a placeholder such as "?"."""
    readings: dict[str, tuple[str, ...]]
    """Each possible surname with its given names. Without a comma it may stand at either end."""
    has_comma: bool = False
    is_user_name: bool = False


def words_of(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"[^\W_]+", _plain(text)))


def _plain(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().translate(_LETTERS))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


_FAMOUS = {words_of(short): name for name, shorts in SPELLINGS.items() for short in shorts}


@lru_cache(maxsize=2**16)
def parse(spelling: str) -> Name:
    """Return a spelling as words, with each way to tell its surname from its given names."""
    text = _TITLE.sub("", spelling.strip())
    text = _FAMOUS.get(words_of(text), text)
    words = words_of(text)[:MAX_WORDS]
    if words in _NOBODY:
        return Name((), {})
    surname, _, given = text.partition(",")
    if words_of(surname) and words_of(given):
        return Name(words, {"".join(words_of(surname)): words_of(given)}, has_comma=True)
    if not re.search(r"[\s.]", text):
        parts = words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))[:MAX_WORDS]
        return Name((_plain(text),), _readings(parts), is_user_name=True)
    return Name(words, _readings(words))


def same_player(a: str, b: str) -> bool:
    """Whether the names may be one player's: "Carlsen,M" and "Magnus Carlsen".

    A surname alone is nobody's, and a placeholder such as "?" matches nothing.
    """
    one, other = parse(a), parse(b)
    if not (one.words and other.words):
        return False
    if one.is_user_name and other.is_user_name:
        return one.words == other.words
    if (one.is_user_name or other.is_user_name) and _run_together(one) & _run_together(other):
        return True
    return one.words == other.words or any(
        _given_names_fit(one, other, surname) for surname in one.readings.keys() & other.readings
    )


def keys(spelling: str) -> set[str]:
    """Return keys, one of which any spelling of the same player shares, to look it up by."""
    name = parse(spelling)
    initials = {f"{surname} {given[0][0]}" for surname, given in name.readings.items()}
    return initials | _run_together(name)


def group(
    spellings: Iterable[str], apart: Callable[[str, str], bool] = lambda a, b: False
) -> list[list[str]]:
    """Sort spellings into players, keeping their order. ``apart`` knows of namesakes.

    Two spellings are one player's if they fit the very same spellings. So "Tang,A" joins
    "Tang, Andrew", unless there is a "Tang, Austin" too.
    """
    spellings = [spelling for spelling in spellings if parse(spelling).words]
    by_key = defaultdict(list)
    for spelling in spellings:
        for key in keys(spelling):
            by_key[key].append(spelling)
    fits = defaultdict(set)
    for spelling in spellings:
        for other in {other for key in keys(spelling) for other in by_key[key]}:
            if same_player(spelling, other) and not apart(spelling, other):
                fits[parse(spelling).words].add(parse(other).words)
    players = defaultdict(list)
    for spelling in spellings:
        words = parse(spelling).words
        players[frozenset(fits[words] | {words})].append(spelling)
    return list(players.values())


def _readings(words: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    first = {"".join(words[:cut]): words[cut:] for cut in range(1, len(words))}
    last = {"".join(words[cut:]): words[:cut] for cut in range(1, len(words))}
    return {surname: given for surname, given in (first | last).items() if len(surname) > 1}


def _run_together(name: Name) -> set[str]:
    """Return the user names that spell this name out."""
    spelled = {"".join(given) + surname for surname, given in name.readings.items()}
    return spelled | {"".join(words_of(" ".join(name.words)))}


def _given_names_fit(one: Name, other: Name, surname: str) -> bool:
    ours, theirs = one.readings[surname], other.readings[surname]
    return "".join(ours) == "".join(theirs) or all(
        a == b or _shortens(a, b, one, surname) or _shortens(b, a, other, surname)
        for a, b in zip(ours, theirs, strict=False)
    )


def _shortens(short: str, long: str, name: Name, surname: str) -> bool:
    """Whether a given name of ``name`` is an abbreviation of another."""
    # The Week in Chess numbers namesakes: "Fedoseev,Vl3" is a Vladimir, but not "Fedoseev,Vl".
    stem = short.rstrip("0123456789")
    if not (stem and long.isalpha() and long.startswith(stem) and len(long) > len(stem)):
        return False
    # "Nakamura,Hi" is cut short, but "Wang, Yu" is whole, and is not Wang Yue.
    may_be_whole = len(surname) <= 5 and stem[-1] in "aeioun"
    return len(stem) == 1 or (name.has_comma and len(stem) <= 3 and not may_be_whole)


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
        names = "; ".join(self._players[number][0] for number in numbers[:MAX_LISTED])
        if len(numbers) > MAX_LISTED:
            names += "; ..."
        problem = "could be any of" if found else "is not among the players"
        raise UsageError(one_line(f"{name[:80]!r} {problem}: {names}", 400))

    def named_in(self, text: str) -> int | None:
        """Return the player whose style the text asks for, if it is clear who that is."""
        text = text.strip()[:MAX_QUESTION]
        for phrase in chain([text] if self._is_bare_name(text) else [], _phrases(text)):
            found = self._matches(phrase)
            if len(found) == 1:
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
        """Return the players who are spelled just so, or failing that, whom the name fits."""
        near = sorted({number for key in keys(name) for number in self._by_key.get(key, ())})
        words = parse(name).words
        same = [
            number
            for number in near
            if any(parse(spelling).words == words for spelling in self._players[number])
        ]
        return same or [
            number
            for number in near
            if all(same_player(name, spelling) for spelling in self._players[number])
        ]


def _phrases(text: str) -> Iterator[str]:
    """Yield the runs of words that may name a player, longest first."""
    words = list(_WORD.finditer(text))
    for length in (4, 3, 2, 1):
        for first, last in zip(words, words[length - 1 :], strict=False):
            start, end = first.start(), last.end()
            if _is_name(text[max(start - 40, 0) : start], text[start:end], text[end : end + 40]):
                yield text[start:end]


def _is_name(before: str, phrase: str, after: str) -> bool:
    """Whether a phrase names a player, which takes a cue beside it.

    So and King are surnames too, and "So, what" fits "So,W".
    """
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
