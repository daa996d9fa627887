"""Merge results folders into one. The sources stay as they are, and merging again adds nothing."""

import argparse
from contextlib import closing, suppress
from pathlib import Path

from chesseval.cli.stored import print_json
from chesseval.core.files import atomic_write
from chesseval.core.plugins import Plugins
from chesseval.core.text import count, one_line
from chesseval.report.archive import Archive
from chesseval.report.summary import write_files
from chesseval.store.merge import Merged, merge
from chesseval.store.store import SUMMARY_NAME, Store
from chesseval.traces.judge import FOLDER as JUDGE_FOLDER

FORMAT = 1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", type=Path, metavar="SOURCE", help="a results folder")
    parser.add_argument(
        "--dir", type=Path, default=Path("results"), help="merge into this one (default: results)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    merged = merge(args.sources, args.dir, JUDGE_FOLDER)
    _write_summaries(args.dir, merged, args.chesseval_plugins)
    if args.json:
        sources = [vars(m) | {"source": str(m.source), "runs": sorted(m.runs)} for m in merged]
        print_json({"format": FORMAT, "sources": sources})
        return 0
    for added in merged:
        print(one_line(f"{added.source}: {_news(added)}"))
    print(one_line(f"`chesseval report --all --dir {args.dir}` shows like runs as one."))
    return 0


def _write_summaries(folder: Path, merged: list[Merged], plugins: Plugins) -> None:
    sources = {run: added.source for added in merged for run in added.runs}
    with closing(Store(folder)) as store:
        archive = Archive(store, plugins)
        for run in archive.runs:
            files = store.run_folder(run.id)
            if run.id in sources:
                _copy_summary(sources[run.id] / files.relative_to(folder), files)
            if run.id in sources or not (files / "traces.jsonl").exists():
                write_files(store, archive.run_summary(run), archive.results(run))


def _copy_summary(source: Path, target: Path) -> None:
    """Bring along a run's sections, which cannot be made again without their suite's code."""
    with suppress(OSError), atomic_write(target / SUMMARY_NAME) as file:
        file.write((source / SUMMARY_NAME).read_bytes())


def _news(added: Merged) -> str:
    """Say what one source added."""
    news = []
    if added.runs:
        counts = {"run": len(added.runs), "attempt": added.attempts, "reply": added.replies}
        news += [count(number, noun) for noun, number in counts.items()]
    if added.batched:
        news.append(f"{count(added.batched, 'call')} waiting in a batch")
    if added.analyses:
        news.append(f"{count(added.analyses, 'piece')} of analysis")
    if added.judge_replies:
        news.append(f"{count(added.judge_replies, 'reply')} of a trace judge")
    return ", ".join(news) or "nothing new"
