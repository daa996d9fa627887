"""A model with a LoRA adapter, taught one batch at a time. Importing this module imports torch."""

import math
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from chesseval import ChessevalError, UsageError
from chesseval.coach.tuning.adapter import TrainingSettings
from chesseval.coach.tuning.pairs import TrainingPair
from chesseval.coach.tuning.prompts import MAX_TOKENS, turns
from chesseval.toolkit import one_line

IGNORED = -100
WARM_UP = 0.05
"""The share of the steps over which the learning rate rises. It then falls evenly to nothing."""


class Learner:
    """A base model with a new adapter, which changes nothing until it has learnt."""

    def __init__(self, recipe: TrainingSettings, device: str | None) -> None:
        self._recipe = recipe
        self._device = device or ("cuda" if torch.cuda.is_available() else "cpu")
        try:
            self._tokenizer, self._model = self._load()
        except Exception as error:  # transformers and torch raise many kinds.
            cause = one_line(str(error).strip().partition("\n")[0])
            raise UsageError(f"cannot load {recipe.model} on {self._device}: {cause}") from None

    def _load(self) -> tuple[Any, Any]:
        library: Any = transformers
        library.logging.disable_progress_bar()
        source, rank = self._recipe.model, self._recipe.rank
        dtype = "float32" if self._device == "cpu" else "auto"
        tokenizer = library.AutoTokenizer.from_pretrained(source, trust_remote_code=False)
        base = library.AutoModelForCausalLM.from_pretrained(
            source, dtype=dtype, trust_remote_code=False
        )
        torch.manual_seed(self._recipe.seed)
        lora = peft.LoraConfig(
            task_type="CAUSAL_LM", r=rank, lora_alpha=2 * rank, target_modules="all-linear"
        )
        return tokenizer, peft.get_peft_model(base, lora).to(self._device)

    def learn(self, pairs: list[TrainingPair]) -> Iterator[tuple[int, float]]:
        """Take a step for each batch, and yield its size and its loss a token."""
        recipe = self._recipe
        steps = recipe.epochs * math.ceil(len(pairs) / recipe.batch_size)
        weights = [weight for weight in self._model.parameters() if weight.requires_grad]
        optimizer = torch.optim.AdamW(weights, recipe.learning_rate, weight_decay=0)
        rising = math.ceil(WARM_UP * steps)
        schedule = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: min((step + 1) / rising, (steps - step) / (steps - rising + 1))
        )
        self._model.train()
        for batch in self._epochs(pairs):
            total, tokens = self._loss(batch)
            loss: Any = total / tokens
            if not loss.isfinite():
                raise ChessevalError("the training diverged: lower --learning-rate")
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
            yield len(batch), loss.item()

    def loss(self, batch: Sequence[TrainingPair]) -> tuple[float, int]:
        """Return the summed loss over the moves' tokens, in nats, and how many those are."""
        self._model.eval()
        with torch.no_grad():
            total, tokens = self._loss(batch)
        return total.item(), tokens

    def replies(self, batch: Sequence[TrainingPair]) -> list[str]:
        """Decode greedily, with nothing to hold the model to legal moves."""
        self._model.eval()
        ids, mask = self._padded([self.encode(pair)[0] for pair in batch])
        written = self._model.generate(
            input_ids=ids,
            attention_mask=mask,
            max_new_tokens=MAX_TOKENS,
            do_sample=False,
            repetition_penalty=1.0,
            pad_token_id=self._tokenizer.eos_token_id,
        )
        return list(self._tokenizer.decode(written[:, ids.shape[1] :], skip_special_tokens=True))

    def save(self, folder: Path) -> None:
        self._model.save_pretrained(str(folder), save_embedding_layers=False)

    def encode(self, pair: TrainingPair) -> tuple[list[int], list[int]]:
        """Return the prompt's tokens, as ``hf/`` gives them, and those of the move and its end."""
        tokenizer = self._tokenizer
        if chat := bool(tokenizer.chat_template):
            text = tokenizer.apply_chat_template(
                turns(pair.prompt), tokenize=False, add_generation_prompt=True
            )
        else:
            text = pair.request.as_text()
        prompt = tokenizer.encode(text, add_special_tokens=not chat)
        move = pair.move if chat else f" {pair.move}"
        whole = tokenizer.encode(text + move, add_special_tokens=not chat)
        return prompt, [*whole[len(prompt) :], tokenizer.eos_token_id]

    def _epochs(self, pairs: list[TrainingPair]) -> Iterator[list[TrainingPair]]:
        rng = random.Random(self._recipe.seed)
        for _ in range(self._recipe.epochs):
            yield from self._recipe.batches(rng.sample(pairs, len(pairs)))

    def _loss(self, batch: Sequence[TrainingPair]) -> tuple[torch.Tensor, int]:
        """Return the summed loss over the moves' tokens, and how many those are."""
        encoded = list(map(self.encode, batch))
        ids, mask = self._padded([prompt + move[:-1] for prompt, move in encoded])
        labels, counted = self._padded([move for _, move in encoded], IGNORED)
        # Rows are padded on the left, so only the last few positions need logits.
        logits = self._model(
            input_ids=ids,
            attention_mask=mask,
            position_ids=(mask.cumsum(-1) - 1).clamp(min=0),
            use_cache=False,
            logits_to_keep=labels.shape[1],
        ).logits[:, -labels.shape[1] :]
        total = torch.nn.functional.cross_entropy(
            logits.float().flatten(0, 1), labels.flatten(), ignore_index=IGNORED, reduction="sum"
        )
        return total, int(counted.sum())

    def _padded(self, rows: list[list[int]], pad: int = 0) -> tuple[torch.Tensor, torch.Tensor]:
        width = max(map(len, rows))
        ids = [[pad] * (width - len(row)) + row for row in rows]
        mask = [[0] * (width - len(row)) + [1] * len(row) for row in rows]
        return torch.tensor(ids, device=self._device), torch.tensor(mask, device=self._device)
