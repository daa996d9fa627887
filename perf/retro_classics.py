"""How far the retro engine gets on RetroChessBench's positions.

Usage: python perf/retro_classics.py
"""

import time

import chess

from chesseval.retro.engine.search import solve
from chesseval.suites.retro.problems import inventory


def report(problem, plies):
    began = time.process_time()
    solution = solve(chess.BaseBoard(problem.placement), plies)
    endings = [ending.spelled() for ending in solution.endings]
    kept = problem.answers[0].split()[-plies:] in endings
    print(
        f"{problem.id}, last {plies}: {len(endings)} standing, published one "
        f"{'kept' if kept else 'NOT LISTED'}, complete={solution.complete}, "
        f"{solution.nodes} nodes, {time.process_time() - began:.1f} CPU s"
    )
    if 1 < len(endings) < 10:
        print("  " + ", ".join(map(" ".join, endings)))


if __name__ == "__main__":
    problems = inventory()
    # R0176 has R02's diagram, and profits from what the engine remembers of it.
    for name, plies in (("R02", 5), ("R0176", 40), ("R0178", 1), ("R0178", 2)):
        report(problems[name], plies)
