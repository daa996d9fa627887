"""How many published last-move problems the retro engine proves, and how fast.

Usage: python perf/retro_last_moves.py
"""

import json
import os
import statistics
import time
from pathlib import Path

import chess

from chesseval.retro.engine import budgets, cages, routes, tempo, victims
from chesseval.retro.engine.search import solve

DATA = Path(os.environ.get("CHESSEVAL_DATA", "../shared/data"))


def forget():
    """Empty the engine's caches, so that no problem profits from an earlier one."""
    for module in (budgets, cages, routes, tempo, victims):
        for function in vars(module).values():
            if hasattr(function, "cache_clear"):
                function.cache_clear()


def attempt(problem):
    forget()
    began = time.process_time()
    board = chess.BaseBoard(problem["placement"])
    solution = solve(board, problem["plies"], problem["last_mover"] == "w")
    seconds = time.process_time() - began
    endings = [ending.spelled() for ending in solution.endings]
    kept = problem["solution"] in endings
    unique = solution.complete and endings == [problem["solution"]]
    if not unique or problem["plies"] > 1:
        print(
            f"  {problem['id']}: {problem['plies']} plies, {len(endings)} standing, "
            f"published one {'kept' if kept else 'NOT LISTED'}, complete={solution.complete}, "
            f"{solution.nodes} nodes, {seconds:.2f} s"
        )
    return kept, unique, seconds


def main():
    problems, more = (
        [json.loads(line) for line in (DATA / name / "last_moves.jsonl").read_text().splitlines()]
        for name in ("retro", "more")
    )
    kinds = {"without a cage": False, "with a cage": True, "classics": None}
    groups = {
        name: [p for p in problems if p.get("needs_cage") is cage] for name, cage in kinds.items()
    }
    for name, group in (groups | {"further": more}).items():
        results = [attempt(problem) for problem in group]
        kept, unique, seconds = zip(*results, strict=True)
        print(
            f"{name}: kept {sum(kept)}/{len(kept)}, unique {sum(unique)}/{len(unique)}, "
            f"CPU s median {statistics.median(seconds):.3f}, most {max(seconds):.2f}"
        )


if __name__ == "__main__":
    main()
