"""Find the passages that are nearest to a question, in meaning and in words."""

import threading
from importlib.util import find_spec
from pathlib import Path

from chesseval import UsageError
from chesseval.coach.library.documents import find_documents, read_documents
from chesseval.coach.library.keywords import Keywords
from chesseval.coach.library.vectors import embed, embed_passages
from chesseval.coach.notes import Passage

PRIMER = Path(__file__).with_name("primer")
LEAST_COSINE = 0.3
"""Tells most other subjects from chess. It cannot tell whether a passage holds the answer."""
KEYWORD_BONUS = 0.3
"""What the best match by keywords adds to its cosine. The others add their share of it."""
LONGEST_QUESTION = 2_000


def is_search_installed() -> bool:
    """Whether the `coach` extra is installed."""
    return all(map(find_spec, ("torch", "transformers", "markdown_it")))


class Library:
    """A folder of text, Markdown and HTML, the shipped primer, or both. Safe from any thread.

    Building one only checks the folder. The first search reads and embeds it.
    """

    def __init__(self, folder: Path | None = None, *, with_primer: bool = False) -> None:
        folders = [PRIMER] if with_primer or not folder else []
        if folder:
            folders.append(folder.expanduser())
        self._paths = {each: find_documents(each) for each in folders}
        self._lock = threading.Lock()
        self._index: _Index | None = None

    def search(self, question: str, limit: int = 4) -> list[Passage]:
        """Return the nearest passages, best first, or none if none is near enough."""
        if not question.strip():
            return []
        with self._lock:
            self._index = self._index or _Index(self._documents())
        return self._index.nearest(question[:LONGEST_QUESTION])[:limit]

    def _documents(self) -> list[list[Passage]]:
        documents = []
        for folder, paths in self._paths.items():
            if not (own := read_documents(folder, paths)):
                raise UsageError(f"{folder}: its files hold no text: add .md, .html or .txt files")
            documents += own
        return documents


class _Index:
    """A library's passages, ready to be searched by meaning and by words."""

    def __init__(self, documents: list[list[Passage]]) -> None:
        import numpy

        self._passages = [passage for document in documents for passage in document]
        self._vectors = numpy.concatenate([embed_passages(document) for document in documents])
        self._keywords = Keywords([f"{passage.title} {passage.text}" for passage in self._passages])

    def nearest(self, question: str) -> list[Passage]:
        import numpy

        cosines = self._vectors @ embed([question])[0]
        matches = numpy.array(self._keywords.scores(question))
        # Passages go into a prompt, so the last digit of a sum must not change their order.
        scores = (cosines + KEYWORD_BONUS * matches / (matches.max() or 1)).round(4)
        is_near = cosines >= LEAST_COSINE
        is_near[list(self._keywords.with_every_term(question))] = True
        return [self._passages[n] for n in (-scores).argsort(kind="stable") if is_near[n]]
