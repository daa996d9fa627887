"""How much work a plain search needs on each tier of retrogen.

Usage: python perf/retro_hardness.py [NODES]

A proof game is searched backward, depth first, and a line is dropped when the diagram needs more
moves than are left. A suffix is searched with the counts of material and 4, 8, then 12 plies of
lookahead, until one ending stands. Neither search knows of tempo, cages or victims.
"""

import statistics
import sys
from collections import defaultdict

import chess

from chesseval.retro.certificates.tasks import load_tasks
from chesseval.retro.compose.generate import DEVICES
from chesseval.retro.compose.proofgames import fewest_moves
from chesseval.retro.engine.budgets import Flaw, overdrawn
from chesseval.retro.engine.lines import RetroLine
from chesseval.retro.engine.position import Position
from chesseval.retro.engine.search import Limits, Search
from chesseval.retro.engine.unmoves import retract, unmoves
from chesseval.suites.retro.problems import inventory

TASKS_PER_ROW = 12


def game_effort(task, most):
    """Return the positions examined until a game is found, or None if there are over *most*."""
    seen = set()
    stack = [(Position.of(chess.BaseBoard(task.placement), task.plies % 2 == 1), task.plies)]
    while stack and len(seen) < most:
        position, left = state = stack.pop()
        if state in seen:
            continue
        seen.add(state)
        if position.is_start() and not left:
            return len(seen)
        board, mover = position.board(), position.mover
        in_time = (
            fewest_moves(board, mover) <= (left + 1) // 2
            and fewest_moves(board, not mover) <= left // 2
        )
        if left and in_time and not overdrawn(position):
            events = sorted(unmoves(position), key=lambda event: not event.captured)
            stack += ((retract(position, event), left - 1) for event in events)
    return None


def suffix_effort(task, most):
    """Return the positions examined until one ending stands, or None if there are over *most*."""
    board, spent = chess.BaseBoard(task.placement), 0
    for depth in (4, 8, 12):
        search, standing = Search(Limits(depth, most - spent), counts), 0
        for mover in task.movers:
            for _ in search.endings(RetroLine(Position.of(board, mover)), task.plies, []):
                if (standing := standing + 1) > 1:
                    break
        spent += search.nodes
        if standing == 1 and not search.cut:
            return spent
    return None


def counts(position):
    return Flaw("check", "") if position.checkers(position.mover) else overdrawn(position)


def main():
    most = int(sys.argv[1]) if len(sys.argv) > 1 else 10_000
    rows = defaultdict(list)
    for task in load_tasks():
        device = next((theme for theme in task.themes if theme in DEVICES), "")
        rows[task.contract, f"tier {task.tier} {device}".strip()].append(task)
    for name in ("P0292", "R02"):
        rows[inventory()[name].contract, name].append(inventory()[name])
    for (contract, name), tasks in sorted(rows.items()):
        if contract != "set":
            chosen = tasks[:: max(1, len(tasks) // TASKS_PER_ROW)][:TASKS_PER_ROW]
            effort = game_effort if contract == "game" else suffix_effort
            nodes = [effort(task, most) for task in chosen]
            solved = [n for n in nodes if n is not None]
            median = f", after a median of {statistics.median(solved):,.0f}" if solved else ""
            print(f"{contract} {name}: solved {len(solved)}/{len(nodes)}{median}", flush=True)


if __name__ == "__main__":
    main()
