"""Write stored results as JSON Lines, CSV, Parquet, Markdown, or files for another tool."""

import argparse
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from chesseval.cli import say, stored
from chesseval.core.attempt import Outcome
from chesseval.core.errors import UsageError
from chesseval.core.files import atomic_write
from chesseval.core.plugins import Plugins
from chesseval.core.text import count, one_line
from chesseval.report import every_eval_ever, markdown
from chesseval.report.archive import Archive, selector_of
from chesseval.report.export import export_rows, flat_records, write_csv, write_jsonl, write_parquet
from chesseval.report.series import Series

SUFFIXES = {".jsonl": "jsonl", ".csv": "csv", ".md": "markdown", ".parquet": "parquet"}

Export = Callable[[Archive, str, Path | None], None]
"""Writes what a selector names to a path, or to the standard output."""
WriteFiles = Callable[[list[Series], Path], Iterable[Path]]
"""A format as ``chesseval_exports`` gives it."""


def configure(parser: argparse.ArgumentParser) -> None:
    stored.add_selection(parser)
    formats = _format_names(parser.get_default("chesseval_plugins"))
    parser.add_argument(
        "--format", help=f"{', '.join(formats)} (default: by the output's name, or jsonl)"
    )
    parser.add_argument(
        "-o", "--output", type=Path, help="a file (default: standard output), or a format's folder"
    )


def main(args: argparse.Namespace) -> int:
    output = None if args.output == Path("-") else args.output
    plugins: Plugins = args.chesseval_plugins
    name = args.format or _format_of(output, plugins)
    export = FORMATS.get(name) or partial(_files, name, plugins.find("export", name, *FORMATS))
    with stored.open_archive(args) as archive:
        export(archive, stored.selection(args, archive), output)
    return 0


def _format_names(plugins: Plugins) -> list[str]:
    return [*FORMATS, *plugins.table("export")]


def _format_of(output: Path | None, plugins: Plugins) -> str:
    if output is None:
        return "jsonl"
    if output.suffix.lower() not in SUFFIXES:
        formats = "|".join(_format_names(plugins))
        raise UsageError(f"{output} does not show its format: give --format {formats}")
    return SUFFIXES[output.suffix.lower()]


def _jsonl(archive: Archive, selector: str, output: Path | None) -> None:
    selected = archive.select(selector)
    with _opened(output) as file:
        write_jsonl(export_rows(selected), file)
    _say_caveats(selected)


def _csv(archive: Archive, selector: str, output: Path | None) -> None:
    selected = archive.select(selector)
    scores = sorted({name for series in selected for r in series.results for name in r.scores})
    with _opened(output) as file:
        if cuts := write_csv(export_rows(selected), scores, file):
            say(f"{count(cuts, 'cell')} cut to Excel's limit: see the column `cut`, or use JSONL")
    _say_caveats(selected)


def _parquet(archive: Archive, selector: str, output: Path | None) -> None:
    if output is None:
        raise UsageError("parquet cannot be printed: name a file with --output")
    selected = archive.select(selector)
    with _opened(output) as file:
        write_parquet(flat_records(selected), file)
    _say_caveats(selected)


def _markdown(archive: Archive, selector: str, output: Path | None) -> None:
    if run := archive.parse(selector).whole_run:
        results = [archive.results(run)]
    else:
        results = [series.results for series in archive.select(selector)]
    with _opened(output) as file:
        # A run that is going on may have gained a series since its results were read.
        for summary, own in zip(archive.summaries(selector), results, strict=False):
            file.writelines(f"{line}\n".encode() for line in markdown.render(summary, own))


def _files(
    name: str, write: WriteFiles, archive: Archive, selector: str, output: Path | None
) -> None:
    """Export in a format that writes its own files, and list them."""
    if output is None:
        raise UsageError(f"{name} cannot be printed: name a folder or file with --output")
    selected = archive.select(selector)
    for path in write(selected, output):
        print(one_line(str(path), 1000))
    _say_caveats(selected)


FORMATS: dict[str, Export] = {
    "jsonl": _jsonl,
    "csv": _csv,
    "markdown": _markdown,
    "parquet": _parquet,
    "every-eval-ever": partial(_files, "every-eval-ever", every_eval_ever.write),
}


def _say_caveats(selected: list[Series]) -> None:
    """Say what is missing from the results, which their rows cannot show."""
    for series in selected:
        notes = list(series.notes())
        if not series.complete:
            errors = sum(result.outcome is Outcome.ERROR for result in series.results)
            in_error = f", {errors:,} in error" if errors else ""
            notes += [f"INCOMPLETE: answers are missing ({series.not_run:,} not run{in_error})"]
        if series.prompt_note:
            notes += [series.prompt_note]
        selector = selector_of(series, selected)
        if selector != series.model:
            notes += ["unlike this model's other results here: do not add them up"]
        for note in notes:
            say(f"{selector} on {series.suite}: {note}")


@contextmanager
def _opened(output: Path | None) -> Iterator[IO[bytes]]:
    if output is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
    elif output.is_dir():
        raise UsageError(f"{output} is a folder: name a file")
    elif output.exists() and not output.is_file():  # A pipe or a device cannot be replaced.
        with output.open("wb") as stream:
            yield stream
    else:
        with atomic_write(output.resolve()) as file:
            yield file
