"""Write stored results as JSON Lines, CSV, Parquet, Markdown, or files for another tool."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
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
from chesseval.report.export import flat_records, records, write_csv, write_jsonl, write_parquet
from chesseval.report.series import Series

SUFFIXES = {".jsonl": "jsonl", ".csv": "csv", ".md": "markdown", ".parquet": "parquet"}
FORMATS = (*SUFFIXES.values(), "every-eval-ever")


def configure(parser: argparse.ArgumentParser) -> None:
    stored.add_selection(parser)
    formats = [*FORMATS, *parser.get_default("chesseval_plugins").table("export")]
    parser.add_argument(
        "--format", help=f"{', '.join(formats)} (default: by the output's name, or jsonl)"
    )
    parser.add_argument(
        "-o", "--output", type=Path, help="a file (default: standard output), or a format's folder"
    )


def main(args: argparse.Namespace) -> int:
    output = None if args.output == Path("-") else args.output
    kind = args.format or _format_of(output, args.chesseval_plugins)
    with stored.open_archive(args) as archive:
        selector = stored.selection(args, archive)
        if kind == "markdown":
            _markdown(archive, selector, output)
        elif kind in ("jsonl", "csv"):
            _rows(archive.select(selector), kind, output)
        elif kind == "parquet":
            _parquet(archive.select(selector), output)
        else:
            _added_format(archive, archive.select(selector), kind, output)
    return 0


def _format_of(output: Path | None, plugins: Plugins) -> str:
    if output and output.suffix.lower() not in SUFFIXES:
        formats = "|".join([*FORMATS, *plugins.table("export")])
        raise UsageError(f"{output} does not show its format: give --format {formats}")
    return SUFFIXES[output.suffix.lower()] if output else "jsonl"


def _rows(selected: list[Series], kind: str, output: Path | None) -> None:
    rows = records(selected)
    scores = sorted({name for series in selected for r in series.results for name in r.scores})
    with _opened(output) as file:
        if kind == "jsonl":
            write_jsonl(rows, file)
        elif cuts := write_csv(rows, scores, file):
            say(f"{count(cuts, 'cell')} cut to Excel's limit: see the column `cut`, or use JSONL")
    _say_caveats(selected)


def _parquet(selected: list[Series], output: Path | None) -> None:
    if output is None:
        raise UsageError("parquet cannot be printed: name a file with --output")
    with _opened(output) as file:
        write_parquet(flat_records(selected), file)
    _say_caveats(selected)


def _markdown(archive: Archive, selector: str, output: Path | None) -> None:
    if run := archive.parse(selector).whole_run:
        results = [archive.results(run)]
    else:
        results = [series.results for series in archive.select(selector)]
    with _opened(output) as file:
        for report in zip(archive.summaries(selector), results, strict=False):
            file.writelines(f"{line}\n".encode() for line in markdown.render(*report))


def _added_format(archive: Archive, selected: list[Series], kind: str, output: Path | None) -> None:
    is_ours = kind in ("every-eval-ever", "eee")
    write = every_eval_ever.write if is_ours else archive.plugins.find("export", kind, *FORMATS)
    if output is None:
        raise UsageError(f"{kind} cannot be printed: name a folder or file with --output")
    for path in write(selected, output):
        print(one_line(str(path), 1000))
    _say_caveats(selected)


def _say_caveats(selected: list[Series]) -> None:
    """Say what is missing from the results, which their rows cannot show."""
    for series in selected:
        notes = list(series.notes())
        if not series.complete:
            errors = sum(result.outcome is Outcome.ERROR for result in series.results)
            missing = f"{series.not_run:,} not run" + f", {errors:,} in error" * bool(errors)
            notes += [f"INCOMPLETE: answers are missing ({missing})"]
        notes += filter(None, [series.prompt_note])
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
