"""Recompute ChessQA's keys on the board, and list each fault with its reason."""

import argparse
from collections import Counter
from collections.abc import Iterable
from typing import Any

from chesseval.cli.stored import print_json
from chesseval.core.attempt import Item
from chesseval.core.errors import UsageError
from chesseval.core.text import count
from chesseval.suites.chessqa.audit import AuditFinding, Flag, KeyFault, findings, right_answers
from chesseval.suites.chessqa.questions import load

ItemFindings = list[tuple[Item, AuditFinding]]


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("item", nargs="?", default="", help="an item's id, or part of it")
    parser.add_argument("--flags", action="store_true", help="list the flags too, not only counts")
    parser.add_argument(
        "--format-example", type=int, choices=[1, 2], default=1, help="the prompts' variant"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def main(args: argparse.Namespace) -> int:
    items = [item for item in load(example=args.format_example) if args.item in item.id]
    if not items:
        raise UsageError(
            f"no ChessQA item has {args.item!r} in its id: try a task type, such as motifs_pin"
        )
    found = [(item, finding) for item in items for finding in findings(item)]
    faults = [(item, finding) for item, finding in found if isinstance(finding.kind, KeyFault)]
    flags = [(item, finding) for item, finding in found if isinstance(finding.kind, Flag)]
    if args.json:
        print_json(_as_json(items, faults, flags))
        return 0
    listed = found if args.flags or len(items) == 1 else faults
    for item, finding in listed:
        print(f"{item.id}: {finding.reason}")
    print(f"\n{count(len(items), 'item')} on {count(_positions(items), 'position')}")
    _print_counts(f"{count(len(faults), 'key')} mended by the audited scoring", KeyFault, faults)
    _print_counts(f"{count(len(flags), 'flag')}, which change no score", Flag, flags)
    return 0


def _positions(items: list[Item]) -> int:
    return len({item.group for item in items})


def _print_counts(title: str, kinds: Iterable[KeyFault | Flag], found: ItemFindings) -> None:
    counts = Counter(finding.kind for _, finding in found)
    print(title, *(f"{counts[kind]:>7}  {kind.value}" for kind in kinds if counts[kind]), sep="\n")


def _as_json(items: list[Item], faults: ItemFindings, flags: ItemFindings) -> dict[str, Any]:
    return {
        "items": len(items),
        "positions": _positions(items),
        "counts": Counter(finding.kind.name.lower() for _, finding in faults + flags),
        "faults": [
            _entry(item, finding) | {"published": item.expected, "right": right_answers(item)}
            for item, finding in faults
        ],
        "flags": [_entry(item, finding) for item, finding in flags],
    }


def _entry(item: Item, finding: AuditFinding) -> dict[str, Any]:
    return {"item": item.id, "kind": finding.kind.name.lower(), "reason": finding.reason}
