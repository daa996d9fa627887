"""Export pairs of a position and the move played, to fine-tune a model on.

The pairs are split by game, and written as chat and as completion JSONL.
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from chesseval.toolkit import count, number, one_line, whole_number

SKIPS_SHOWN = 5


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("games", nargs="+", type=Path, metavar="PGN", help="plain or compressed")
    add("--out", required=True, type=Path, metavar="FOLDER", help="where the files go")
    add("--player", metavar="NAME", help="only this player's moves, in any spelling")
    add(
        "--prompt",
        choices=("position", "history"),
        default="position",
        help="show a FEN, or the moves so far (default: position)",
    )
    add(
        "--held-out",
        type=number(0.000001, 0.999),
        default=0.1,
        metavar="SHARE",
        help="of the games, for testing (default: 0.1)",
    )
    add("--limit", type=whole_number(1), metavar="N", help="keep a sample of N pairs of each side")
    add("--seed", type=whole_number(0), default=42, metavar="S", help="of the split (default: 42)")
    add("--json", action="store_true", help="print the counts as JSON")


def main(args: argparse.Namespace) -> int:
    from chesseval.coach.tuning.pairs import Header, PairCollector, Split, check_vacant, write_pairs

    check_vacant(args.out)
    collector = PairCollector(args.player, history=args.prompt == "history")
    for path in args.games:
        collector.read(path)
    whole = collector.split(args.held_out, args.seed)
    split = Split(whole.train[: args.limit], whole.test[: args.limit])
    header = Header(prompt=args.prompt, player=args.player, seed=args.seed)
    summary: dict[str, Any] = {
        side: {"pairs": len(pairs), "games": len({pair.game for pair in pairs})}
        for side, pairs in (("train", split.train), ("test", split.test))
    }
    summary |= {
        "names": dict(collector.names.most_common()),
        "repeated": collector.repeated,
        "skipped": len(collector.skipped),
        "files": list(map(str, write_pairs(args.out, header, split))),
    }
    for reason in collector.skipped[:SKIPS_SHOWN]:
        print(f"skipped {reason}", file=sys.stderr)
    print(json.dumps(summary, indent=2) if args.json else _in_words(summary, args.out))
    return 0


def _in_words(summary: dict[str, Any], folder: Path) -> str:
    names, repeated = summary["names"].items(), count(summary["repeated"], "repeated game")
    lines = [f"{one_line(name, 80)}: {count(games, 'game')}" for name, games in names]
    for side in ("train", "test"):
        pairs, games = summary[side]["pairs"], summary[side]["games"]
        lines.append(f"{side}: {count(pairs, 'pair')} from {count(games, 'game')}")
    lines.append(f"left out: {repeated}, {count(summary['skipped'], 'unusable game')}")
    return "\n".join([*lines, f"written to {folder}"])
