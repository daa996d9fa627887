"""How far the retro engine gets on RetroChessBench's positions, ply by ply.

Usage: python perf/retro_classics.py [NODES]
"""

import json
import os
import sys
import time
from pathlib import Path

import chess

from chesseval.retro.engine.search import Limits, solve

DATA = Path(os.environ.get("CHESSEVAL_DATA", "../shared/data")) / "retro"


def report(problem, limits):
    """Take back one more ply each time, for as long as a single ending stands."""
    board = chess.BaseBoard(problem["placement"])
    for plies in range(1, problem["plies"] + 1):
        began = time.process_time()
        solution = solve(board, plies, problem["last_mover"] == "w", limits)
        endings = [ending.spelled() for ending in solution.endings]
        kept = problem["solution"][-plies:] in endings
        print(
            f"{problem['id']}, last {plies}: {len(endings)} standing, published one "
            f"{'kept' if kept else 'NOT LISTED'}, complete={solution.complete}, "
            f"{solution.nodes} nodes, {time.process_time() - began:.1f} CPU s"
        )
        if len(endings) > 1 and problem["plies"] > 5:
            break


def main():
    nodes = int(sys.argv[1]) if len(sys.argv) > 1 else Limits().nodes
    for line in (DATA / "retrochessbench.jsonl").read_text().splitlines():
        problem = json.loads(line)
        # R0176 has R02's diagram.
        if problem["kind"] == "suffix" and problem["id"] != "R0176":
            report(problem, Limits(nodes=nodes))


if __name__ == "__main__":
    main()
