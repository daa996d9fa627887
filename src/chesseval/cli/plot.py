"""Draw figures of all models: cost against score, task types, ratings, a score against a key."""

import argparse
import re
import warnings
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING

from chesseval.cli import stored
from chesseval.core.attempt import CORRECT
from chesseval.core.errors import UsageError
from chesseval.core.files import atomic_write
from chesseval.core.prompting import TAG
from chesseval.core.text import one_line
from chesseval.report.factor import check_varies, without_key
from chesseval.report.table import ScoreTable, score_tables
from chesseval.traces.scores import scored_by

if TYPE_CHECKING:
    from matplotlib.figure import Figure

KINDS = ("cost", "types", "ratings", "key")
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
"""By format, what keeps the same results to the same bytes."""


def configure(parser: argparse.ArgumentParser) -> None:
    stored.add_selectors(parser)
    add = parser.add_argument
    add("--kind", choices=KINDS, help="only this figure (default: all that the results allow)")
    add("--by", metavar="KEY", help="the key or tag to draw against (default: each that was swept)")
    add("--common", action="store_true", help="use only the items that every model has")
    add("--format", choices=_UNDATED, help="default: by the output's name, or svg")
    add("-o", "--output", type=Path, help="a folder, or one figure's file (default: DIR/figures)")


def main(args: argparse.Namespace) -> int:
    try:
        from chesseval.report import figures
    except ImportError:
        raise UsageError('figures need `pip install ".[plot]"` in a clone') from None
    with stored.open_archive(args, args.scoring) as archive:
        selected = scored_by(archive.select_all(args.selectors), args.metric)
        tables = score_tables(selected, args.metric, all_common=args.common)
        output = args.output or archive.store.folder / "figures"
    if args.by:
        check_varies(args.by, [row.settings for table in tables for row in table.rows])
    file_format = _format_of(output, args.format)
    is_file = _suffix(output) in _UNDATED
    if not any(row.n for table in tables for row in table.rows):
        raise UsageError("nothing to draw: no item has this score. See `chesseval report`")
    with figures.style(), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        made = _draw(tables, _kinds(args, is_file), args.by)
        if not made:
            raise UsageError(
                "nothing to draw: cost needs a price, ratings games or rated puzzles, "
                "and key a swept key or a tag"
            )
        if is_file and len(made) > 1:
            raise UsageError(
                f"{output} is one file, for {', '.join(made)}: name a folder, or select less"
            )
        for name, figure in made.items():
            path = output if is_file else output / f"{name}.{file_format}"
            metadata = _UNDATED[file_format]
            with atomic_write(path) as file:
                figure.savefig(file, format=file_format, metadata=metadata, bbox_inches="tight")
            print(one_line(str(path), 1000))
    return 0


def _suffix(path: Path) -> str:
    return path.suffix.lower().removeprefix(".")


def _format_of(output: Path, given: str | None) -> str:
    """Return the files' format, or raise :class:`UsageError` if the output cannot take them."""
    suffix = _suffix(output)
    if suffix in _UNDATED:
        if given not in (None, suffix):
            raise UsageError(f"--format {given} does not go with {output.name}")
        return suffix
    if not output.is_dir() and (suffix or output.exists()):
        raise UsageError(f"{output}: name a folder, or a file that ends in .svg, .pdf or .png")
    return given or "svg"


def _kinds(args: argparse.Namespace, is_file: bool) -> Collection[str]:
    if args.kind:
        return [args.kind]
    if args.by:
        return ["key"]
    return ["cost"] if is_file else KINDS


def _draw(tables: list[ScoreTable], kinds: Collection[str], by: str | None) -> dict[str, "Figure"]:
    """Return the figures of these kinds that the tables allow, by their files' names."""
    from chesseval.report import figures

    drawn, pools = {}, []
    for stem, table in _named(tables).items():
        if "cost" in kinds:
            drawn[f"{stem}-cost"] = figures.cost_figure(table)
        if "types" in kinds:
            drawn[f"{stem}-types"] = figures.task_type_figure(table)
        # The tables of games against several opponents share one pool.
        if "ratings" in kinds and table.leaderboard and table.leaderboard.players not in pools:
            pools.append(table.leaderboard.players)
            drawn[f"{stem}-ratings"] = figures.rating_figure(table)
        if "key" in kinds:
            for key in [by] if by else _swept_keys(table):
                drawn[f"{stem}-{_plain(key)}"] = figures.key_figure(table, key)
    return {name: figure for name, figure in drawn.items() if figure}


def _named(tables: list[ScoreTable]) -> dict[str, ScoreTable]:
    """Return the tables by the beginning of their files' names."""
    named, seen = {}, Counter[str]()
    for table in tables:
        stem = _plain(table.suite + ("" if table.metric == CORRECT else f"-{table.metric}"))
        stem += f"-{table.variant['fidelity']}" if "fidelity" in table.variant else ""
        seen[stem] += 1
        named[stem if seen[stem] == 1 else f"{stem}-{seen[stem]}"] = table
    return named


def _swept_keys(table: ScoreTable) -> list[str]:
    """Return the tags, and the keys by which alone two of the models' names differ."""
    keys = sorted({key for row in table.rows for key in row.settings} - {"revision"})
    names = [row.model for row in table.rows]
    return [
        key
        for key in keys
        if key.startswith(TAG) or len({without_key(name, key) for name in names}) < len(names)
    ]


def _plain(name: str) -> str:
    return re.sub(r"[^\w-]+", "-", name)
