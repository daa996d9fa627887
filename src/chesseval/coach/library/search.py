"""Find the passages that are nearest in meaning to a question."""

import threading
from pathlib import Path
from typing import Any

from chesseval import UsageError
from chesseval.coach.library.documents import find_documents, read_documents
from chesseval.coach.library.vectors import embed, embed_passages
from chesseval.coach.notes import Passage

PRIMER = Path(__file__).with_name("primer")
LEAST_COSINE = 0.3
"""Tells other subjects from chess. It cannot tell whether a passage answers the question."""
LONGEST_QUESTION = 2_000


class Library:
    """A folder of text, Markdown and HTML, or else the shipped primer. Safe from any thread.

    Building one only checks the folder. The first search reads and embeds it.
    """

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = PRIMER if folder is None else folder.expanduser()
        self._paths = find_documents(self._folder)
        self._lock = threading.Lock()
        self._index: tuple[list[Passage], Any] | None = None

    def search(self, question: str, limit: int = 4) -> list[Passage]:
        """Return the nearest passages, best first, or none if none is near enough."""
        if not question.strip():
            return []
        passages, vectors = self._indexed()
        # Passages go into a prompt, so the last digit of a sum must not change their order.
        cosines = (vectors @ embed([question[:LONGEST_QUESTION]])[0]).round(4)
        nearest = (-cosines).argsort(kind="stable")[:limit]
        return [passages[number] for number in nearest if cosines[number] >= LEAST_COSINE]

    def _indexed(self) -> tuple[list[Passage], Any]:
        import numpy

        with self._lock:
            if self._index is None:
                documents = read_documents(self._folder, self._paths)
                if not documents:
                    raise UsageError(f"{self._folder}: its files hold no text")
                vectors = numpy.concatenate([embed_passages(document) for document in documents])
                self._index = [passage for document in documents for passage in document], vectors
            return self._index
