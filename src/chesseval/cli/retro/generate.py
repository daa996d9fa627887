"""Make certified tasks. The same options give the same tasks. Exits 1 if one is left out."""

import argparse
import sys
from pathlib import Path

from chesseval.cli.retro.verify import inventory
from chesseval.core.arguments import whole_number
from chesseval.core.errors import UsageError
from chesseval.retro import generate, tasks


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folder", type=Path, help="where to write tasks.jsonl and certificates.jsonl.gz")
    add("--seed", type=int, required=True, help="keep it secret for a private set")
    add(
        "--count", type=whole_number(1, 10_000), metavar="N", help="default: as many as are shipped"
    )
    add("--contract", choices=["game", "suffix", "set"], help="only this kind")
    add("--tier", type=int, choices=range(1, 5), help="only this tier")
    add(
        "--time-limit",
        type=whole_number(0),
        default=generate.TIME_LIMIT,
        metavar="SECONDS",
        help="CPU time after which a task is left out (default: %(default)s)",
    )
    add("--force", action="store_true", help="replace the set that the folder holds")


def main(args: argparse.Namespace) -> int:
    orders = generate.orders(args.count, args.contract, args.tier)
    if not orders:
        raise UsageError(f"--tier {args.tier} has no tasks with --contract {args.contract}")
    if args.folder.exists() and not args.folder.is_dir():
        raise UsageError(f"{args.folder} is not a folder")
    if (args.folder / "tasks.jsonl").exists() and not args.force:
        raise UsageError(f"{args.folder} holds tasks already: name another folder, or give --force")
    certified: list[generate.Certified] = []
    try:
        for number, (recipe, serial) in enumerate(orders, 1):
            if made := generate.make(recipe, serial, args.seed, args.time_limit):
                certified.append(made)
            news = made[0].id if made else f"no {recipe.theme} task within --time-limit"
            print(f"[{number}/{len(orders)}] {news}", file=sys.stderr)
    finally:
        # A whole set takes minutes: Ctrl-C keeps what is finished.
        if certified:
            tasks.save(args.folder, certified, args.seed)
    listed = [task for task, _ in certified]
    print(f"Wrote {len(listed)}/{len(orders)} certified tasks to {args.folder}{inventory(listed)}")
    return int(len(listed) < len(orders))
