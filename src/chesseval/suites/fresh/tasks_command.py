"""Show how each row of a task file is read, and make no call."""

import argparse
from pathlib import Path
from typing import Any

import chess

from chesseval.board.drawing import BOARD_FORMS
from chesseval.board.moves import legal_reading
from chesseval.cli.stored import print_json
from chesseval.core.attempt import Item
from chesseval.core.messages import Form
from chesseval.core.text import count, one_line
from chesseval.reading.cells import RowErrors
from chesseval.reading.prompts import as_item
from chesseval.reading.tasks import placed_tasks
from chesseval.suites.fresh.suite import notes_on


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
    parser.add_argument(
        "--board",
        choices=BOARD_FORMS,
        default="fen",
        help="how the prompt shows the position (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print every task with its prompt")


def main(args: argparse.Namespace) -> int:
    faults = RowErrors()
    items = [(place, as_item(task, args.board)) for place, task in placed_tasks(args.files, faults)]
    notes = notes_on(item.data for _, item in items)
    if args.json:
        tasks = [_record(place, item) for place, item in items]
        print_json({"format": 1, "tasks": tasks, "notes": notes})
    elif items:
        _print(items, notes)
    elif not faults:
        print("These are all retrograde problems, which `chesseval run retro --tasks` asks.")
    faults.check()
    return 0


def _print(items: list[tuple[str, Item]], notes: list[str]) -> None:
    for place, item in items:
        print(one_line(f"{place}: {item.id} ({item.task_type})", 500))
        print(f"  position: {item.fen or 'none'}")
        print(f"  {item.form}: {one_line(' or '.join(_keys(item)), 500)}")
    _, first = items[0]
    print("\nThe first prompt:")
    for line in first.prompt.splitlines():
        print(f"  {one_line(line, 20_000)}")
    print(f"\n{count(len(items), 'task')}.", *notes)


def _keys(item: Item) -> list[str]:
    """Return every right answer, with a move's SAN beside it."""
    keys = [item.expected, *item.data.get("accepted", [])]
    if item.form is not Form.MOVE or not item.fen:
        return keys
    board = chess.Board(item.fen)
    moves = {key: legal_reading(key, board) for key in keys}
    return [f"{key} ({board.san(move)})" if move else key for key, move in moves.items()]


def _record(place: str, item: Item) -> dict[str, Any]:
    return {
        "place": place,
        "id": item.id,
        "task_type": item.task_type,
        "fen": item.fen,
        "form": item.form,
        "key": item.expected,
        "accepted": item.data.get("accepted", []),
        "avoid": item.data.get("avoid", []),
        "prompt": item.prompt,
    }
