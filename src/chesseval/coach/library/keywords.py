"""Passages by the words and signs that they share with a question.

The embedding model is nearly blind to notation, such as O-O-O, and to one rare word among many.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Sequence

_K1, _B = 1.2, 0.75
"""The usual constants of BM25."""
_TERM = re.compile(r"\w+(?:[-/=]\w+)+|\w+|[!?]{2}|[#+]")
_ASKING = re.compile(
    r"(?<![\w-])(?:what|whats|who|when|where|why|how|which|is|are|was|were|do|does|did|can|could"
    r"|should|would|i|me|my|you|a|an|the|of|to|in|on|it|s|that|this|and|or|please|tell|explain"
    r"|about|mean|chess)(?![\w-])"
)


def subject(question: str) -> str:
    """Return the question in small letters, without the words that any question has."""
    return _ASKING.sub(" ", question.casefold())


class Keywords:
    """Scores passages by the words and signs that they share with a question."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._lengths: list[int] = []
        self._places: dict[str, dict[int, int]] = defaultdict(dict)
        for number, text in enumerate(texts):
            terms = _terms(text)
            self._lengths.append(len(terms))
            for term, times in Counter(terms).items():
                self._places[term][number] = times
        self._usual_length = sum(self._lengths) / len(texts)

    def scores(self, question: str) -> list[float]:
        """Return each text's BM25 score, which is 0 if it shares no term."""
        scores = [0.0] * len(self._lengths)
        for term in dict.fromkeys(_terms(subject(question))):
            places = self._places.get(term, {})
            rarity = math.log(1 + (len(scores) - len(places) + 0.5) / (len(places) + 0.5))
            for number, times in places.items():
                length = 1 - _B + _B * self._lengths[number] / self._usual_length
                scores[number] += rarity * times * (_K1 + 1) / (times + _K1 * length)
        return scores

    def with_every_term(self, question: str) -> set[int]:
        """Return the numbers of the texts that hold all of the question's terms."""
        places = [set(self._places.get(term, ())) for term in _terms(subject(question))]
        return set.intersection(*places) if places else set()


def _terms(text: str) -> list[str]:
    return [term.removesuffix("s") for term in _TERM.findall(text.casefold())]
