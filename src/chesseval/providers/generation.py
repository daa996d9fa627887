"""Batched decoding with transformers. Importing this module imports torch.

``generate()`` would hold every reply until the longest ends, and draw all rows from one random
stream. Here a row leaves the batch when it is done, and has a seed and a constraint of its own.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import transformers

from chesseval.core.answers import split_thinking
from chesseval.core.errors import ProviderError
from chesseval.core.reply import CHARS_PER_TOKEN, Reply, Stop, Usage
from chesseval.core.request import Request
from chesseval.core.spec import ModelSpec
from chesseval.providers.remote import without_none


@dataclass
class Row:
    index: int
    request: Request
    prompt: list[int]
    cap: int
    rng: torch.Generator
    choices: list[list[int]]
    tokens: list[int] = field(default_factory=list)

    def allowed(self) -> list[int]:
        """The tokens that go on toward one of the choices."""
        at = len(self.tokens)
        return sorted({ids[at] for ids in self.choices if ids[:at] == self.tokens})

    def pick(self, logits: torch.Tensor) -> int:
        allowed = self.allowed()
        logits = (logits[allowed] if allowed else logits).float()
        if temperature := self.request.temperature:
            odds = torch.softmax(logits.cpu() / temperature, dim=-1)
            best = int(torch.multinomial(odds, 1, generator=self.rng))
        else:
            best = int(logits.argmax())
        return allowed[best] if allowed else best


class Generator:
    def __init__(self, spec: ModelSpec, options: dict[str, Any]) -> None:
        library: Any = transformers
        library.logging.disable_progress_bar()
        folder = Path(spec.model).expanduser()
        source, revision = str(folder) if folder.is_dir() else spec.model, options.get("revision")
        self.device = options.get("device", "cuda" if torch.cuda.is_available() else "cpu")
        dtype = options.get("dtype", "float32" if self.device == "cpu" else "auto")
        safe = {"revision": revision, "trust_remote_code": False}
        self.tokenizer = library.AutoTokenizer.from_pretrained(source, **safe)
        self.model = library.AutoModelForCausalLM.from_pretrained(source, dtype=dtype, **safe)
        self.model.to(self.device).eval()
        commit = getattr(self.model.config, "_commit_hash", None)
        self.name = f"{spec.model}@{commit[:12]}" if commit else spec.model
        self.chat = options.get("api") != "completions" and bool(self.tokenizer.chat_template)
        self.switches = without_none(
            enable_thinking=spec.reasons if spec.reasoning_effort else None,
            reasoning_effort=spec.effort,
        )
        ends = self.model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id]
        self.ends = [end for end in ends if end is not None]
        self.context = getattr(self.model.config, "max_position_embeddings", 32_768)

    def run(
        self, requests: Sequence[Request], closing: threading.Event
    ) -> Iterator[tuple[int, int | Reply | ProviderError]]:
        """Yield (index, characters) for each token, then that request's reply or error."""
        rows = []
        for row in map(self._row, range(len(requests)), requests):
            if row.cap > 0:
                rows.append(row)
            else:
                sizes = f"{len(row.prompt)} tokens, and the model's context holds {self.context}"
                yield row.index, ProviderError(f"the prompt has {sizes}")
        if rows:
            with torch.inference_mode():
                yield from self._decode(rows, closing)

    def _decode(
        self, rows: list[Row], closing: threading.Event
    ) -> Iterator[tuple[int, int | Reply]]:
        width = max(len(row.prompt) for row in rows)
        ids = self._tensor([[0] * (width - len(row.prompt)) + row.prompt for row in rows])
        mask = self._tensor([[0] * (width - len(r.prompt)) + [1] * len(r.prompt) for r in rows])
        cache = None
        while not closing.is_set():
            positions = (mask.cumsum(-1) - 1).clamp(min=0)[:, -ids.shape[1] :]
            step = {"attention_mask": mask, "position_ids": positions, "cache": cache}
            output = self.model(ids, **step, use_cache=True, logits_to_keep=1)
            cache, going = output.cache, []
            for place, row in enumerate(rows):
                row.tokens.append(row.pick(output.logits[place, -1]))
                reply = self._finished(row)
                yield row.index, reply or CHARS_PER_TOKEN
                going += [] if reply else [place]
            if not going:
                return
            if len(going) < len(rows):
                cache.reorder_cache(self._tensor(going))
                rows, mask = [rows[place] for place in going], mask[going]
            ids = self._tensor([row.tokens[-1:] for row in rows])
            mask = torch.cat([mask, torch.ones_like(ids)], dim=-1)

    def _tensor(self, values: list[Any]) -> torch.Tensor:
        return torch.tensor(values, device=self.device)

    def _row(self, index: int, request: Request) -> Row:
        prompt = self._encode_prompt(request)
        cap = min(request.max_tokens or self.context, self.context - len(prompt))
        # A choice keeps its leading space, which belongs to its first token.
        choices = [
            [*self.tokenizer.encode(choice, add_special_tokens=False), self.ends[0]]
            for choice in request.choices
        ]
        rng = torch.Generator().manual_seed(request.hint.seed)
        return Row(index, request, prompt, cap, rng, choices)

    def _encode_prompt(self, request: Request) -> list[int]:
        if not self.chat:
            return list(self.tokenizer.encode(request.as_text()))
        turns = [{"role": "system", "content": request.system}] if request.system else []
        turns += [{"role": message.role, "content": message.text} for message in request.messages]
        text = self.tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, **self.switches
        )
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _finished(self, row: Row) -> Reply | None:
        ended, capped = row.tokens[-1] in self.ends, len(row.tokens) >= row.cap
        if not (ended or capped or row.request.stop):
            return None
        text = self.tokenizer.decode(row.tokens, skip_special_tokens=True)
        cuts = [text.index(stop) for stop in row.request.stop if stop in text]
        if not (ended or capped or cuts):
            return None
        trace, text = split_thinking(text[: min(cuts, default=None)])
        return Reply(
            text=text,
            trace=trace,
            stop=Stop.DONE if ended or cuts else Stop.TRUNCATED,
            usage=Usage(len(row.prompt), len(row.tokens)),
            served_model=self.name,
            reasoning_payload=self.switches if self.chat else {},
        )
