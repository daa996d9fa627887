"""How alike comments are in meaning, by a sentence-embedding model."""

from collections.abc import Callable
from typing import Any

from chesseval.core.errors import DataUnavailable
from chesseval.core.text import one_line

BATCH = 64


def similarities(texts: list[str], name: str) -> Callable[[int], list[float]]:
    """Return a function from one text's index to its cosine with each text."""
    tokenizer, model = _load(name)
    import torch

    vectors = []
    with torch.inference_mode():
        for start in range(0, len(texts), BATCH):
            batch = texts[start : start + BATCH]
            tokens = tokenizer(batch, padding=True, truncation=True, return_tensors="pt")
            mask = tokens["attention_mask"].unsqueeze(-1)
            vectors.append((model(**tokens).last_hidden_state * mask).sum(dim=1))
    unit = torch.nn.functional.normalize(torch.cat(vectors))
    # Double precision, then rounding, keeps the ranking the same from one processor to the next.
    return lambda index: [round(cosine, 6) for cosine in (unit @ unit[index]).tolist()]


def _load(name: str) -> tuple[Any, Any]:
    try:
        import torch
        from transformers import AutoModel, AutoTokenizer
        from transformers.utils import logging
    except ImportError:
        raise DataUnavailable("it needs `pip install 'chesseval[embeddings]'`") from None
    logging.disable_progress_bar()  # type: ignore[no-untyped-call]
    try:
        tokenizer = AutoTokenizer.from_pretrained(name)
        return tokenizer, AutoModel.from_pretrained(name, dtype=torch.float64)
    except (OSError, ValueError) as error:
        raise DataUnavailable(f"cannot load {name}: {one_line(str(error), 200)}") from None
