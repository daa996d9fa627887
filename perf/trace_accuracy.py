"""Precision and recall of the trace checks on real text.

    CHESSEVAL_DATA=... python perf/trace_accuracy.py

It reads ``replies/game_replies.jsonl`` (from Kaggle/kaggle-environments) and
``replies/chessqa_traces.jsonl`` (from Ellipsoul/chessqa-benchmark), which the project does not
contain, and ChessQA's Semantic items. An error counts once, however often its trace repeats it.
"""

import os
import re
import sys
from pathlib import Path

from trace_labels import CHESSQA, HELD_OUT

from chesseval.core.files import read_json_lines
from chesseval.traces.check.text import check_trace


def measure(name: str, traces: dict[int, tuple[str, str]], labels: list) -> None:
    right, wrong, found = set(), {}, set()
    for row, (text, fen) in traces.items():
        for fault in check_trace(text, fen).faults:
            hits = {
                index
                for index, (at, kind, offsets) in enumerate(labels)
                if (at, kind) == (row, fault.kind)
                and any(fault.start <= offset < fault.end for offset in offsets)
            }
            found |= hits
            if hits:
                right.add((row, fault.claim))
            else:
                wrong[row, fault.claim] = fault
    reported = len(right | wrong.keys())
    precision, recall = f"{reported - len(wrong)}/{reported}", f"{len(found)}/{len(labels)}"
    print(f"{name}: {len(traces)} traces, precision {precision}, recall {recall}")
    for (row, _), fault in wrong.items():
        print(f"  not labelled: row {row} at {fault.start}: {fault.reason}")
    for index, (row, kind, offsets) in enumerate(labels):
        if index not in found:
            print(f"  missed: row {row} at {offsets[0]}: {kind}")


def commentary(rows: list[dict]) -> None:
    """People's published comments seldom err, so nearly any report on them is a false one."""
    comments = {
        (row["input"], re.search(r"makes the move: (\w+)", row["question"])[1]): (
            row["metadata"]["options"]["ABCD".index(row["correct_answer"])]
        )
        for row in rows
    }
    checks = [check_trace(text, fen, [move]) for (fen, move), text in comments.items()]
    faults = [fault for check in checks for fault in check.faults]
    lines, pieces = sum(len(check.lines) for check in checks), sum(c.pieces for c in checks)
    print(f"comments: {len(checks)}, {lines} lines, {pieces} pieces named, {len(faults)} reports")
    for fault in faults:
        print(f"  {fault.reason}")


def main(data: Path) -> None:
    def rows(name: str) -> list[dict]:
        return [row for _, row in read_json_lines(data / name)]

    games = enumerate(rows("replies/game_replies.jsonl"))
    measure("game replies", {n: (r["reply"], r["fen"]) for n, r in games if n % 3 == 2}, HELD_OUT)
    traces = enumerate(rows("replies/chessqa_traces.jsonl"))
    measure("ChessQA traces", {n: (row["text"], row["fen"]) for n, row in traces}, CHESSQA)
    commentary(rows("chessqa/semantic.jsonl"))


if __name__ == "__main__":
    if not (folder := os.environ.get("CHESSEVAL_DATA")):
        sys.exit("point CHESSEVAL_DATA at the folder of data sets")
    main(Path(folder))
