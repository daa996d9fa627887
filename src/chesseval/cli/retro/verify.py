"""Check every task's certificate. Exits 1 if one fails."""

import argparse
import json
from collections import Counter
from pathlib import Path

from chesseval.core.text import one_line
from chesseval.retro import tasks
from chesseval.retro.checker import CertificateError, verify


def configure(parser: argparse.ArgumentParser) -> None:
    text = "a folder that generate wrote (default: the shipped tasks)"
    parser.add_argument("folder", nargs="?", type=Path, default=tasks.SHIPPED, help=text)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")


def main(args: argparse.Namespace) -> int:
    listed, certificates = tasks.load_tasks(args.folder), tasks.load_certificates(args.folder)
    failures = {}
    for task in listed:
        try:
            if task.id not in certificates:
                raise CertificateError("it has no certificate")
            verify(task, certificates[task.id])
        except CertificateError as error:
            failures[task.id] = str(error)
    if args.json:
        print(json.dumps({"tasks": len(listed), "failures": failures}))
        return int(bool(failures))
    for identifier, reason in failures.items():
        print(f"{one_line(identifier)}: {reason}")
    verified = [task for task in listed if task.id not in failures]
    print(f"{len(verified)}/{len(listed)} certificates hold{inventory(verified)}")
    return int(bool(failures))


def inventory(listed: list[tasks.RetroTask]) -> str:
    counts = Counter((task.contract, task.tier) for task in listed)
    return "".join(f"\n  {kind:6} tier {tier}: {n}" for (kind, tier), n in sorted(counts.items()))
