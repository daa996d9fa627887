"""Route a question by the examples that it is most like, in meaning and in words."""

import math
import re
import threading
from collections import defaultdict
from collections.abc import Collection
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chesseval.coach.library.vectors import embed, embed_stored
from chesseval.coach.notes import Route
from chesseval.coach.routing.intents import Intent
from chesseval.toolkit import looks_like_move

EXAMPLES = Path(__file__).with_name("examples.txt")
LONGEST = 300
"""Characters at the end of a question that are read."""
SMOOTHING = 0.2
"""The ridge of the regression. More of it trusts a single example less."""
SHARPNESS = 3
"""How quickly likeness in meaning falls off."""
DOUBT = 0.1
"""The lead that a less likely reading needs: another subject, or a game that is not there."""

_MAKING = threading.Lock()


def intent_of(
    question: str, unfit: Collection[Intent] = (), *, has_board: bool, by_meaning: bool
) -> Intent:
    """Return what a question asks for. Without ``by_meaning``, no embedding model is loaded."""
    with _MAKING:
        router = _router(by_meaning)
    scores = router.scores(question[-LONGEST:])
    scores[Intent.OTHER] -= DOUBT
    if has_board:
        scores[Intent.GENERAL] -= DOUBT
    else:
        for intent in Intent:
            if intent.route is Route.MOVE:
                scores[intent] -= 2 * DOUBT
    return max((each for each in scores if each not in unfit), key=scores.__getitem__)


def read_examples() -> list[tuple[Intent, str]]:
    """Return the examples. In their file, each stands under a line such as ``[hint]``."""
    examples, intent = [], Intent.OTHER
    for line in filter(None, EXAMPLES.read_text("utf-8").splitlines()):
        if line.startswith("["):
            intent = Intent(line.strip("[]"))
        else:
            examples.append((intent, line))
    return examples


class Router:
    """A kernel ridge regression from examples to their intents."""

    def __init__(self, examples: list[tuple[Intent, str]], by_meaning: bool) -> None:
        texts = [_plain(text) for _, text in examples]
        rows_with = defaultdict(list)
        for row, text in enumerate(texts):
            for term in _terms(text):
                rows_with[term].append(row)
        self._rows_with = {term: np.array(rows) for term, rows in rows_with.items()}
        self._size = len(texts)
        self._lengths = np.array([self._length(_terms(text)) for text in texts])
        self._meanings = embed_stored(texts) if by_meaning else None
        labels = np.array([[intent is each for each in Intent] for intent, _ in examples], float)
        kernel = self._likeness(texts, self._meanings) + SMOOTHING * np.eye(len(texts))
        self._weights = np.linalg.solve(kernel, labels)

    def scores(self, question: str) -> dict[Intent, float]:
        texts = [_plain(question)]
        likeness = self._likeness(texts, None if self._meanings is None else embed(texts))
        return dict(zip(Intent, (likeness @ self._weights)[0].tolist(), strict=True))

    def _likeness(self, texts: list[str], meanings: Any) -> NDArray[np.float64]:
        """Return how like each example each text is: the cosine of tf-idf, and of meaning."""
        likeness = np.zeros((len(texts), self._size))
        for row, terms in zip(likeness, map(_terms, texts), strict=True):
            for term in terms & self._rows_with.keys():
                row[self._rows_with[term]] += self._rarity(term) ** 2
            row /= self._lengths * self._length(terms)
        if self._meanings is not None and meanings is not None:
            likeness += np.exp(SHARPNESS * (meanings @ self._meanings.T - 1))
        return likeness

    def _length(self, terms: set[str]) -> float:
        return math.hypot(*map(self._rarity, terms))

    def _rarity(self, term: str) -> float:
        return math.log(1 + self._size / len(self._rows_with.get(term, [0])))


@cache
def _router(by_meaning: bool) -> Router:
    return Router(read_examples(), by_meaning)


def _plain(text: str) -> str:
    """Return the words in lower case, with one move in the place of any: all are of a kind."""
    words = re.findall(r"[^\W_][\w=+#-]*", text.lower().replace("'", "").replace("’", ""))
    return " ".join("nf3" if looks_like_move(word) and word != "00" else word for word in words)


def _terms(text: str) -> set[str]:
    """Return words, pairs of words, and runs of four letters, which survive a typo."""
    words = text.split()
    pairs = {f"{one} {other}" for one, other in pairwise(["^", *words, "$"])}
    runs = {f"_{word}_"[at : at + 4] for word in words for at in range(len(word) - 1)}
    return {f"={word}" for word in words} | pairs | runs
