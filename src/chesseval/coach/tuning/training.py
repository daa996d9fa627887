"""Measure a model, train it, save it, and measure it again."""

import sys
import time
from contextlib import suppress
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from chesseval.coach.tuning.adapter import Training, TrainingSettings, save_adapter, save_record
from chesseval.coach.tuning.learner import Learner
from chesseval.coach.tuning.pairs import Header, Split, TrainingPair
from chesseval.coach.tuning.scores import HeldOutScores

PROGRESS_SECONDS = 10


def train(
    recipe: TrainingSettings, header: Header, split: Split, out: Path, device: str | None
) -> Training:
    """Train and save an adapter, and return its record.

    Ctrl-C keeps whatever has been learnt. The record then has no ``after``.
    """
    learner, known = Learner(recipe, device), {pair.prompt for pair in split.train}
    training = Training(
        recipe=recipe,
        prompt=header.prompt,
        player=header.player,
        pairs=len(split.train),
        familiar=sum(pair.prompt in known for pair in split.test),
        before=_measure(learner, recipe, split.test, "before"),
    )
    try:
        _teach(learner, split.train, training)
    except KeyboardInterrupt:
        if not training.learnt:
            raise
        save_adapter(out, learner.save, training)
        return training
    except RuntimeError:  # Such as a batch that does not fit, hours in.
        if training.learnt:
            save_adapter(out, learner.save, training)
        raise
    save_adapter(out, learner.save, training)
    with suppress(KeyboardInterrupt):
        training.after = _measure(learner, recipe, split.test, "after")
        save_record(out, training)
    return training


def _teach(learner: Learner, pairs: list[TrainingPair], training: Training) -> None:
    progress = _TrainingLog("training", len(pairs) * training.recipe.epochs)
    for size, loss in learner.learn(pairs):
        training.learnt += size
        progress.advance(size, loss)


def _measure(
    learner: Learner, recipe: TrainingSettings, pairs: list[TrainingPair], when: str
) -> HeldOutScores:
    progress = _TrainingLog(f"measuring {when}", len(pairs))
    pairs = sorted(pairs, key=lambda pair: len(pair.prompt))  # For less padding.
    replies, loss, tokens = [], 0.0, 0
    # Without gradients, a larger batch fits.
    for batch in replace(recipe, batch_size=4 * recipe.batch_size).batches(pairs):
        batch_loss, batch_tokens = learner.loss(batch)
        loss, tokens = loss + batch_loss, tokens + batch_tokens
        replies += learner.replies(batch)
        progress.advance(len(batch), batch_loss / batch_tokens)
    return HeldOutScores.of(pairs, replies, loss, tokens)


class _TrainingLog:
    """Reports progress in whole lines, which read as well in a log as on a terminal."""

    def __init__(self, stage: str, total: int) -> None:
        self._stage, self._total, self._done = stage, total, 0
        self._began, self._due = time.monotonic(), 0.0
        self._losses: list[float] = []

    def advance(self, pairs: int, loss: float) -> None:
        self._done += pairs
        self._losses.append(loss)
        elapsed = time.monotonic() - self._began
        if elapsed >= self._due or self._done == self._total:
            left = elapsed * (self._total - self._done) / self._done / 60
            done = f"{self._done:,}/{self._total:,} pairs, loss {fmean(self._losses):.3f}"
            print(f"{self._stage}: {done}, {left:,.0f} min left", file=sys.stderr, flush=True)
            self._due, self._losses = elapsed + PROGRESS_SECONDS, []
