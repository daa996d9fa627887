"""Make new questions from games, Lichess's puzzles and evaluations, or Stockfish's own play."""

import argparse
import sys
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryFile

from chess.engine import EngineError

from chesseval.core.arguments import whole_number
from chesseval.core.errors import ChessevalError, UsageError
from chesseval.core.text import count, one_line
from chesseval.reading.tasks import write_tasks
from chesseval.suites.fresh.generate import GAMES_PLAYED, QuestionRecipe, generate
from chesseval.suites.fresh.generate.sources import GAMES_DRAWN


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "sources",
        nargs="*",
        type=Path,
        metavar="FILE",
        help="PGN, Lichess puzzles or Lichess evaluations; plain, .gz or .zst. "
        "With none, Stockfish plays games of its own",
    )
    add("-o", "--out", type=Path, default=Path("fresh.jsonl"), help="default: %(default)s")
    add("--force", action="store_true", help="replace the file if it exists")
    add(
        "--seed",
        type=whole_number(0, 2**63),
        default=QuestionRecipe.seed,
        help="default: %(default)s",
    )
    add(
        "--per-type",
        type=whole_number(1, 1000),
        default=QuestionRecipe.per_type,
        metavar="N",
        help="questions of each task type, at most (default: %(default)s)",
    )
    add(
        "--only",
        action="append",
        default=[],
        metavar="NAME",
        help="make only the task types with this in their names; repeatable",
    )
    add(
        "--games",
        type=whole_number(1, 5000),
        metavar="N",
        help=f"games to play (default: {GAMES_PLAYED}) or to draw from PGN ({GAMES_DRAWN})",
    )
    add(
        "--limit",
        type=whole_number(1),
        metavar="N",
        help="read only each file's first N games or rows",
    )
    add("--engine", action="store_true", help="also search PGN for tactics and evaluations")
    add(
        "--nodes",
        type=whole_number(1000),
        default=QuestionRecipe.nodes,
        metavar="N",
        help="size of the search that settles a key (default: %(default)s)",
    )
    add(
        "--embedder",
        default=QuestionRecipe.embedder,
        metavar="MODEL",
        help="a Hugging Face model or folder (default: %(default)s)",
    )


def main(args: argparse.Namespace) -> int:
    _check_writable(args)
    given = {field.name: getattr(args, field.name) for field in fields(QuestionRecipe)}
    given |= {"sources": tuple(args.sources), "only": tuple(args.only)}
    recipe = QuestionRecipe(**given)
    try:
        written = write_tasks(args.out, generate(recipe, _tell))
    except EngineError as error:
        raise ChessevalError(f"Stockfish failed: {error}") from None
    name = one_line(str(args.out))
    print(f"Wrote {count(written, 'question')}. To ask them: chesseval run --tasks {name}")
    return 0


def _check_writable(args: argparse.Namespace) -> None:
    """Refuse an output file that cannot be written, before minutes of searching."""
    if args.out.is_dir() or args.out.resolve() in map(Path.resolve, args.sources):
        raise UsageError(f"--out {args.out} is a folder or a source: name a new file")
    if args.out.exists() and not args.force:
        raise UsageError(f"{args.out} exists: name another file with --out, or give --force")
    try:
        nearest_folder = next(filter(Path.exists, args.out.absolute().parents))
        TemporaryFile(dir=nearest_folder).close()
    except OSError as error:
        raise UsageError(
            f"--out {args.out} cannot be written: {error.strerror}. Name another file"
        ) from None


def _tell(note: str) -> None:
    print(one_line(note, 1000), file=sys.stderr)
