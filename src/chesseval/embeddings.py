"""Texts as unit vectors, by a sentence-embedding model."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from chesseval.core.errors import DataUnavailable
from chesseval.core.text import one_line

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
BATCH = 64
"""Texts that the model takes at once."""
LOADING = threading.Lock()
"""Held while a model loads. transformers patches torch then, so two would lose tied weights."""


class Embedder:
    """A Hugging Face model or folder. Loading it takes seconds, or raises ``DataUnavailable``."""

    def __init__(self, name: str = MINILM, dtype: str = "float32") -> None:
        self._lock = threading.Lock()  # A tokenizer serves one thread at a time.
        with LOADING:
            self._tokenizer, self._model = _load(name, dtype)

    def embed(self, texts: Sequence[str]) -> Any:
        """Return a NumPy array with a row for each text. What overruns the model is cut off."""
        import torch

        vectors = []
        with self._lock, torch.inference_mode():
            for start in range(0, len(texts), BATCH):
                batch = list(texts[start : start + BATCH])
                tokens = self._tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
                mask = tokens["attention_mask"].unsqueeze(-1)
                vectors.append((self._model(**tokens).last_hidden_state * mask).sum(dim=1))
        return torch.nn.functional.normalize(torch.cat(vectors)).numpy()


def similarities(texts: list[str], name: str) -> Callable[[int], list[float]]:
    """Return a function from one text's index to its cosine with each text."""
    # Double precision, then rounding, keeps the ranking the same from one processor to the next.
    unit = Embedder(name, "float64").embed(texts)
    return lambda index: [round(cosine, 6) for cosine in (unit @ unit[index]).tolist()]


def _load(name: str, dtype: str) -> tuple[Any, Any]:
    try:
        import torch
        from transformers import AutoModel, AutoTokenizer
        from transformers.utils import logging
    except ImportError:
        raise DataUnavailable('embeddings need torch: pip install ".[local]" in a clone') from None
    logging.disable_progress_bar()
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        return tokenizer, AutoModel.from_pretrained(name, dtype=getattr(torch, dtype))
    except (OSError, ValueError) as error:
        raise DataUnavailable(f"cannot load {name}: {one_line(str(error), 200)}") from None
