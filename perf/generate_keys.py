"""How many of the shipped engine keys stand when Stockfish searches five times as long.

It tries every third key, which takes about a CPU minute.

Usage: python perf/generate_keys.py
"""

from collections import Counter

import chess

from chesseval.board.engine import MATE_SCORE, Engine
from chesseval.reading.tasks import read_tasks
from chesseval.suites.fresh.suite import SHIPPED


def deeper_answer(task, engine):
    [line] = engine.analyse(chess.Board(task.fen), nodes=5 * task.metadata["nodes"])
    score = line.score.white().score(mate_score=MATE_SCORE)
    return min(task.options, key=lambda option: abs(int(option) - score), default=line.move.uci())


def main():
    tasks = read_tasks([SHIPPED])
    searched = [task for task in tasks if "nodes" in task.metadata][::3]
    with Engine() as engine:
        stand = Counter(t.category for t in searched if deeper_answer(t, engine) == t.answer)
    for category, total in Counter(task.category for task in searched).items():
        print(f"{category}: {stand[category]}/{total}")


if __name__ == "__main__":
    main()
