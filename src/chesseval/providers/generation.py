"""Batched decoding with transformers. Importing this module imports torch.

``generate()`` would hold every reply until the longest ends, and draw all rows from one random
stream. Here a row leaves the batch when it is done, and has a seed and a constraint of its own.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
import transformers

from chesseval.core.errors import ProviderError
from chesseval.core.messages import CHARS_PER_TOKEN, Reply, Request, Stop, Usage
from chesseval.core.spec import ModelSpec
from chesseval.core.thinking import split_thinking
from chesseval.providers.fields import without_none

NO_TEMPLATE = "a chat prompt went to a model with no chat template: give it api=completions"


@dataclass
class Decoding:
    """One request in a batch, with the tokens that it has produced so far."""

    index: int
    request: Request
    prompt: list[int]
    cap: int
    rng: torch.Generator
    choices: list[list[int]]
    tokens: list[int] = field(default_factory=list)

    def open_choices(self) -> list[list[int]]:
        """Return the choices that begin with the tokens so far."""
        return [ids for ids in self.choices if ids[: len(self.tokens)] == self.tokens]

    def advance(self, logits: torch.Tensor) -> None:
        """Add a token, and the rest of a choice as soon as no other is left."""
        logits = logits.float().cpu()
        if not self.choices:
            self.tokens.append(self._draw(logits))
            return
        self.tokens.append(self._toward_a_choice(logits))
        left = self.open_choices()
        if len(left) == 1:
            self.tokens = left[0][: self.cap]

    def _toward_a_choice(self, logits: torch.Tensor) -> int:
        end = self.choices[0][-1]
        allowed = sorted({ids[len(self.tokens)] for ids in self.open_choices()})
        weights = logits[allowed]
        if end in allowed:
            # A base model ends O-O by going on with the game, not with an end token. Held to that
            # token, it would castle long whenever it could.
            onward = torch.tensor([token for token in allowed if token != end], dtype=torch.long)
            weights[allowed.index(end)] = logits.index_fill(0, onward, -torch.inf).logsumexp(0)
        return allowed[self._draw(weights)]

    def _draw(self, logits: torch.Tensor) -> int:
        if temperature := self.request.temperature:
            odds = torch.softmax(logits / temperature, dim=-1)
            return int(torch.multinomial(odds, 1, generator=self.rng))
        return int(logits.argmax())


def continuation(tokenizer: Any, text: str) -> list[int]:
    """Return the tokens that the text has in the middle of a document.

    A leading space belongs to the first token. Given the text alone, SentencePiece would add one
    of its own, so the text is split behind a character that does not merge with it.
    """
    for anchor in ("1", "\n"):
        before = tokenizer.encode(anchor, add_special_tokens=False)
        both = tokenizer.encode(anchor + text, add_special_tokens=False)
        if both[: len(before)] == before:
            return list(both[len(before) :])
    return list(tokenizer.encode(text, add_special_tokens=False))


class Generator:
    """A loaded model that decodes batches of requests."""

    def __init__(
        self, spec: ModelSpec, options: dict[str, Any], source: str, adapter: str | None = None
    ) -> None:
        library: Any = transformers
        library.logging.disable_progress_bar()
        self.device = options.get("device", "cuda" if torch.cuda.is_available() else "cpu")
        dtype = options.get("dtype", "float32" if self.device == "cpu" else "auto")
        safe = {"revision": options.get("revision"), "trust_remote_code": False}
        self.tokenizer = library.AutoTokenizer.from_pretrained(source, **safe)
        self.model = library.AutoModelForCausalLM.from_pretrained(source, dtype=dtype, **safe)
        if adapter:
            import peft

            self.model = peft.PeftModel.from_pretrained(self.model, adapter).merge_and_unload()
        self.model.to(self.device).eval()
        commit = getattr(self.model.config, "_commit_hash", None)
        self.name = f"{source}@{commit[:12]}" if commit else source
        if adapter:
            self.name += f" + {adapter}"
        self.chat = options.get("api") != "completions" and bool(self.tokenizer.chat_template)
        self.untemplated = options.get("api") != "completions" and not self.chat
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
        for index, request in enumerate(requests):
            row = self._row(index, request)
            if row.cap > 0:
                rows.append(row)
            else:
                sizes = f"{len(row.prompt)} tokens, and the model's context holds {self.context}"
                yield row.index, ProviderError(f"the prompt has {sizes}")
        if rows:
            with torch.inference_mode():
                yield from self._decode(rows, closing)

    def _decode(
        self, rows: list[Decoding], closing: threading.Event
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
                row.advance(output.logits[place, -1])
                reply = self._finished(row)
                yield row.index, reply or CHARS_PER_TOKEN
                if reply is None:
                    going.append(place)
            if not going:
                return
            if len(going) < len(rows):
                cache.reorder_cache(self._tensor(going))
                rows, mask = [rows[place] for place in going], mask[going]
            ids = self._tensor([row.tokens[-1:] for row in rows])
            mask = torch.cat([mask, torch.ones_like(ids)], dim=-1)

    def _tensor(self, values: list[Any]) -> torch.Tensor:
        return torch.tensor(values, device=self.device)

    def _row(self, index: int, request: Request) -> Decoding:
        prompt = self._encode_prompt(request)
        cap = min(request.max_tokens or self.context, self.context - len(prompt))
        choices = [[*continuation(self.tokenizer, c), self.ends[0]] for c in request.choices]
        rng = torch.Generator().manual_seed(request.hint.seed)
        return Decoding(index, request, prompt, cap, rng, choices)

    def _encode_prompt(self, request: Request) -> list[int]:
        if not self.chat:
            return list(self.tokenizer.encode(request.as_text()))
        turns = [{"role": "system", "content": request.system}] if request.system else []
        turns += [{"role": message.role, "content": message.text} for message in request.messages]
        text = self.tokenizer.apply_chat_template(
            turns, tokenize=False, add_generation_prompt=True, **self.switches
        )
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def _finished(self, row: Decoding) -> Reply | None:
        """Return a row's reply, or None if it has not ended."""
        ended, capped = row.tokens[-1] in self.ends, len(row.tokens) >= row.cap
        if not (ended or capped or row.request.stop):
            return None
        text = self.tokenizer.decode(row.tokens, skip_special_tokens=True)
        cuts = [text.index(stop) for stop in row.request.stop if stop in text]
        if not (ended or capped or cuts):
            return None
        if ended and row.choices:  # Decoding may drop a leading space.
            text = row.request.choices[row.choices.index(row.tokens)]
        trace, text = split_thinking(text[: min(cuts, default=None)])
        return Reply(
            text=text,
            trace=trace,
            stop=Stop.DONE if ended or cuts else Stop.TRUNCATED,
            usage=Usage(len(row.prompt), len(row.tokens)),
            served_model=self.name,
            reasoning_payload=self.switches if self.chat else {},
            warnings=(NO_TEMPLATE,) if self.untemplated and row.request.system else (),
        )
