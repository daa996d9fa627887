"""Train a LoRA adapter on exported pairs, and measure it on the held-out games.

Ctrl-C saves what has been learnt so far. Use the result as the model hf/ADAPTER.
"""

import argparse
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from chesseval import ChessevalError, UsageError
from chesseval.toolkit import number, whole_number

if TYPE_CHECKING:
    from chesseval.coach.tuning.adapter import Training

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
INTERRUPTED = 130


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("pairs", type=Path, metavar="FOLDER", help="what `chesseval coach pairs` wrote")
    add("--out", required=True, type=Path, metavar="ADAPTER", help="the adapter's folder")
    add("--model", default=MODEL, help="a Hugging Face model or folder (default: %(default)s)")
    add("--limit", type=whole_number(1), metavar="N", help="train on N pairs (default: all)")
    for name, default, what in (
        ("--test-limit", 200, "measure on N held-out pairs"),
        ("--epochs", 1, "passes over the pairs"),
        ("--batch-size", 4, "pairs a step"),
        ("--rank", 16, "of the adapter"),
    ):
        add(
            name,
            type=whole_number(1),
            default=default,
            metavar="N",
            help=f"{what} (default: {default})",
        )
    add(
        "--learning-rate",
        type=number(0.000001, 0.999),
        default=0.0005,
        metavar="R",
        help="(default: 0.0005)",
    )
    add(
        "--seed",
        type=whole_number(0),
        default=42,
        metavar="S",
        help="on one CPU, it fixes the weights (default: 42)",
    )
    add("--device", help="as torch names it (default: cuda if there is one, else cpu)")
    add("--json", action="store_true", help="print the record of the training as JSON")


def main(args: argparse.Namespace) -> int:
    from chesseval.coach.tuning.adapter import TrainingSettings, prepare
    from chesseval.coach.tuning.pairs import read_pairs

    if not all(map(find_spec, ("torch", "transformers", "peft"))):
        raise UsageError('training needs torch and peft: pip install ".[train]" in a clone')
    header, split = read_pairs(args.pairs, args.limit, args.test_limit)
    prepare(args.out)
    from chesseval.coach.tuning.training import train

    model = _source(args.model)
    recipe = TrainingSettings(
        model, args.epochs, args.batch_size, args.learning_rate, args.rank, args.seed
    )
    try:
        training = train(recipe, header, split, args.out, args.device)
    except (RuntimeError, IndexError) as error:  # Out of memory, or past the model's context.
        cause = str(error).strip().partition("\n")[0]
        raise ChessevalError(f"cannot run {model}: {type(error).__name__}: {cause}") from None
    print(training.as_json().decode().rstrip() if args.json else _in_words(training, args.out))
    return 0 if training.after else INTERRUPTED


def _source(model: str) -> str:
    """Return the base model's name, as the adapter can find it from any working directory."""
    from chesseval.coach.tuning.adapter import CONFIG

    folder = Path(model.removeprefix("hf/")).expanduser()
    if (folder / CONFIG).is_file():
        raise UsageError(f"--model: {folder} is an adapter: name the model that it adapts")
    return str(folder.resolve()) if folder.is_dir() else model.removeprefix("hf/")


def _in_words(training: "Training", folder: Path) -> str:
    before = {"held out": "before"} | training.before.column()
    after = {"held out": "after"} | training.after.column() if training.after else {}
    width = max(map(len, before.values()))
    rows = [f"{name:17}{cell:{width + 2}}{after.get(name, '')}" for name, cell in before.items()]
    planned = training.pairs * training.recipe.epochs
    stopped = f"Interrupted after {training.learnt:,}/{planned:,} pairs, and not measured again."
    return "\n".join(
        [
            *map(str.rstrip, rows),
            f"{training.familiar}/{training.before.pairs} held-out prompts also occur in training.",
            *([] if after else [stopped]),
            f"Saved in {folder}. Use it as the model hf/{folder}",
        ]
    )
