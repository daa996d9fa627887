"""Write stored results as JSON Lines, CSV, Markdown or the files of ChessQA's own harness."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from chesseval.cli import stored
from chesseval.core.errors import UsageError
from chesseval.core.files import atomic_write
from chesseval.core.text import count, one_line
from chesseval.report import markdown
from chesseval.report.archive import Archive, selector_of
from chesseval.report.export import records, write_csv, write_jsonl
from chesseval.report.series import Series
from chesseval.suites.chessqa.export import SUITE, write

SUFFIXES = {".jsonl": "jsonl", ".csv": "csv", ".md": "markdown"}
FORMATS = [*SUFFIXES.values(), "chessqa"]


def configure(parser: argparse.ArgumentParser) -> None:
    stored.add_selection(parser)
    parser.add_argument("--format", choices=FORMATS, help="default: by the output's name, or jsonl")
    parser.add_argument(
        "-o", "--output", type=Path, help="a file (default: standard output); for chessqa, a folder"
    )


def main(args: argparse.Namespace) -> int:
    output = None if args.output == Path("-") else args.output
    kind = args.format or _format_of(output)
    with stored.open_archive(args) as archive:
        selector = stored.selection(args, archive)
        if kind == "markdown":
            _markdown(archive, selector, output)
        elif kind == "chessqa":
            _chessqa(archive, archive.select(selector), output)
        else:
            _rows(archive, archive.select(selector), kind, output)
    return 0


def _format_of(output: Path | None) -> str:
    if output and output.suffix.lower() not in SUFFIXES:
        raise UsageError(f"{output} does not show its format: give --format {'|'.join(FORMATS)}")
    return SUFFIXES[output.suffix.lower()] if output else "jsonl"


def _rows(archive: Archive, selected: list[Series], kind: str, output: Path | None) -> None:
    rows = records(archive.store, selected)
    with _opened(output) as file:
        if kind == "jsonl":
            write_jsonl(rows, file)
        elif cuts := write_csv(rows, file):
            _say(f"{count(cuts, 'cell')} cut to Excel's limit: see the column `cut`, or use JSONL")
    _say_caveats(selected)


def _markdown(archive: Archive, selector: str, output: Path | None) -> None:
    if run := archive.parse(selector).whole_run:
        results = [archive.store.results(run.id)]
    else:
        results = [series.results for series in archive.select(selector)]
    with _opened(output) as file:
        for report in zip(archive.summaries(selector), results, strict=False):
            file.writelines(f"{line}\n".encode() for line in markdown.render(*report))


def _chessqa(archive: Archive, selected: list[Series], folder: Path | None) -> None:
    if folder is None or folder.is_file() or folder.suffix.lower() in SUFFIXES:
        raise UsageError("the chessqa format is several files: name a folder with --output")
    if not (taken := [s for s in selected if s.suite == SUITE and s.rows]):
        raise UsageError("the chessqa format holds ChessQA's results, and these have none")
    for path in write(archive.store, taken, folder):
        print(one_line(str(path), 1000))
    for suite in sorted({series.suite for series in selected} - {SUITE}):
        _say(f"{suite} is left out, for it is not ChessQA")
    _say_caveats(taken)


def _say_caveats(selected: list[Series]) -> None:
    """Rows cannot show what is missing from them."""
    for series in selected:
        notes = list(series.notes())
        if not series.complete:
            notes += [f"INCOMPLETE: answers are missing ({series.not_run:,} not run)"]
        if (selector := selector_of(series, selected)) != series.model:
            notes += ["unlike this model's other results here: do not add them up"]
        for note in notes:
            _say(f"{selector} on {series.suite}: {note}")


def _say(note: str) -> None:
    print(f"chesseval: {one_line(note, 1000)}", file=sys.stderr)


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
