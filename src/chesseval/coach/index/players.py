"""Tell whether two spellings name one player."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from chesseval.coach.index.famous import SPELLINGS

MAX_WORDS = 8
_TITLE = re.compile(r"^W?[GIFC]M\s+|\s*\(.*")
_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "'": "", "’": ""})
_NOBODY = {(), ("nn",), ("n", "n"), ("white",), ("black",), ("anonymous",), ("unknown",)}


class Name(NamedTuple):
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
    text = _TITLE.sub("", spelling.strip())
    text = _FAMOUS.get(words_of(text), text)
    words = words_of(text)[:MAX_WORDS]
    if words in _NOBODY:
        return Name((), {})
    surname, _, given = text.partition(",")
    if words_of(surname) and words_of(given):
        return Name(words, {"".join(words_of(surname)): words_of(given)}, has_comma=True)
    if not re.search(r"[\s.]", text):
        humps = words_of(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))[:MAX_WORDS]
        return Name((_plain(text),), _readings(humps), is_user_name=True)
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
    """Names that :func:`same_player` accepts share a key, which saves comparing every pair."""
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
    shelves = defaultdict(list)
    for spelling in spellings:
        for key in keys(spelling):
            shelves[key].append(spelling)
    fits = defaultdict(set)
    for spelling in spellings:
        for other in {other for key in keys(spelling) for other in shelves[key]}:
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
    """The user names that spell this name out."""
    spelled = {"".join(given) + surname for surname, given in name.readings.items()}
    return spelled | {"".join(words_of(" ".join(name.words)))}


def _given_names_fit(one: Name, other: Name, surname: str) -> bool:
    ours, theirs = one.readings[surname], other.readings[surname]
    return "".join(ours) == "".join(theirs) or all(
        a == b or _shortens(a, b, one, surname) or _shortens(b, a, other, surname)
        for a, b in zip(ours, theirs, strict=False)
    )


def _shortens(short: str, long: str, name: Name, surname: str) -> bool:
    # The Week in Chess numbers namesakes: "Fedoseev,Vl3" is a Vladimir, but not "Fedoseev,Vl".
    stem = short.rstrip("0123456789")
    if not (stem and long.isalpha() and long.startswith(stem) and len(long) > len(stem)):
        return False
    # "Nakamura,Hi" is cut short, but "Wang, Yu" is whole, and is not Wang Yue.
    may_be_whole = len(surname) <= 5 and stem[-1] in "aeioun"
    return len(stem) == 1 or (name.has_comma and len(stem) <= 3 and not may_be_whole)
