"""Precision and recall of the trace checks on real traces.

    CHESSEVAL_DATA=... python perf/trace_accuracy.py [--part development] [--show]

``trace_labels.jsonl`` has the mistakes of 350 traces, model-labelled with python-chess at hand and
without sight of the checks. It names each trace by the start of its SHA-256, and holds no text.
The rules are built on the part ``development``. Do not read the 80 traces that are ``held_out``.
The traces are from XiaoFaJiang/ChessArena, lucasdino/lang-chess, hunterchen7/chessbench and
Kaggle/kaggle-environments.

A mistake counts once, however often its trace repeats it. A report is right if one of its places
overlaps a labelled mistake, of whatever kind. Labels marked unsure make a report right, but are not
asked for.
"""

import argparse
import hashlib
import os
from collections import Counter, defaultdict
from itertools import product
from pathlib import Path

from chesseval.core.files import read_json_lines
from chesseval.traces.check.text import check_trace

BASIC = ("illegal_move", "phantom_piece", "false_check", "false_mate")
LABELS = Path(__file__).with_name("trace_labels.jsonl")


def labelled_traces(data, part):
    """Yield the text, the position and the mistakes of each trace of a part."""
    labels = {row["digest"]: row for _, row in read_json_lines(LABELS) if row["part"] == part}
    for name in sorted({row["file"] for row in labels.values()}):
        for _, row in read_json_lines(data / name):
            text = row.get("thinking") or row.get("response") or row.get("reply") or ""
            if label := labels.pop(hashlib.sha256(text.encode()).hexdigest()[:16], None):
                yield text, row["fen"], label["mistakes"]


def measure(traces, show=False):
    """Return counts by (what is counted, kind)."""
    counts = Counter()
    for number, (text, fen, mistakes) in enumerate(traces):
        check, reports, found = check_trace(text, fen), defaultdict(list), {}
        for fault in (*check.faults, *check.corrections):
            reports[fault.kind, fault.claim].append(fault)
        for (kind, _), places in reports.items():
            hits = [n for n, mistake in enumerate(mistakes) if overlaps(places, mistake["spans"])]
            found |= dict.fromkeys(hits, places[0] in check.corrections)
            counts.update([("reported", kind), *[("right", kind)] * bool(hits)])
            if show and not hits:
                first = places[0]
                print(f"wrong {number}: {first.reason}: {excerpt(text, first.start, first.end)}")
        for index, mistake in enumerate(mistakes):
            kind = mistake["kind"]
            if not mistake.get("unsure"):
                counts.update([("labelled", kind), *[("found", kind)] * (index in found)])
                if show and index not in found:
                    print(f"missed {number} {kind}: {excerpt(text, *mistake['spans'][0])}")
            if index in found:
                counts["taken back", (mistake.get("taken_back", False), found[index])] += 1
    return counts


def overlaps(faults, spans):
    return any(fault.start < end and start < fault.end for fault in faults for start, end in spans)


def excerpt(text, start, end):
    return (
        f"{text[max(start - 130, 0) : start]}[[{text[start:end]}]]{text[end : end + 50]}".replace(
            "\n", "⏎"
        )
    )


def share(counts, part, whole, kinds):
    some, every = (sum(counts[name, kind] for kind in kinds) for name in (part, whole))
    return f"{some}/{every}" + (f" ({some / every:.0%})" if every >= 30 else "")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=["development", "held_out"], default="held_out")
    parser.add_argument("--show", action="store_true", help="print what is wrong or missed")
    args = parser.parse_args()
    counts = measure(labelled_traces(Path(os.environ["CHESSEVAL_DATA"]), args.part), args.show)
    kinds = sorted({kind for name, kind in counts if name != "taken back"})
    print("| kind | right reports | mistakes found |")
    for name, some in {**{kind: [kind] for kind in kinds}, "basic": BASIC, "all": kinds}.items():
        right, found = (
            share(counts, "right", "reported", some),
            share(counts, "found", "labelled", some),
        )
        print(f"| {name} | {right} | {found} |")
    for label, check in product([True, False], repeat=2):
        number = counts["taken back", (label, check)]
        print(f"found, and taken back by label: {label}, by check: {check}: {number}")


if __name__ == "__main__":
    main()
