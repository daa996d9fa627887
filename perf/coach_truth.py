"""Check all that the keyless coach says about real positions, and time its answers.

    CHESSEVAL_DATA=... python perf/coach_truth.py [--positions 300] [--seed 2] [--jobs 2] [--show]

A third of the positions begin Lichess puzzles, a third are from grandmasters' games, and a third
from games of language models and weak bots, which blunder often. The check is
tests/coach/auditor.py.
"""

import argparse
import csv
import gzip
import os
import random
import statistics
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import chess
import chess.engine

sys.path.insert(0, str(Path(__file__).parent.parent))

from chesseval import Session
from chesseval.toolkit import find_stockfish, game_outcome, read_records
from tests.coach.interview import interview


def from_games(path, number, rng):
    for record in rng.sample(list(islice(read_records(path), 2000)), 2 * number):
        nodes = [node for node in record.game().mainline() if node.variations and node.ply() > 3]
        if nodes and not game_outcome(board := rng.choice(nodes).board()):
            yield board


def from_puzzles(path, number, rng):
    with gzip.open(path, "rt") as file:
        for row in rng.sample(list(csv.DictReader(file)), number):
            board = chess.Board(row["FEN"])
            board.push_uci(row["Moves"].split()[0])
            yield board


def positions(data, number, seed):
    rng, third = random.Random(seed), number // 3
    return [
        *from_puzzles(data / "lichess/puzzles_sample.csv.gz", third, rng),
        *islice(from_games(data / "grandmasters/Caruana.pgn.gz", third, rng), third),
        *islice(from_games(data / "results/pool_games.pgn.gz", third, rng), third),
    ]


def audit(boards):
    with (
        TemporaryDirectory() as folder,
        Session(folder) as session,
        chess.engine.SimpleEngine.popen_uci(find_stockfish()) as engine,
    ):
        session.provider("coach").resources.prepare()
        return [interview(session, "coach", engine, b, random.Random(b.fen())) for b in boards]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--positions", type=int, default=300)
    parser.add_argument("--seed", type=int, default=2)
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--show", action="store_true", help="list the sentences that fail")
    args = parser.parse_args()
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    boards = positions(Path(os.environ["CHESSEVAL_DATA"]), args.positions, args.seed)
    shares = [boards[job :: args.jobs] for job in range(args.jobs)]
    with ProcessPoolExecutor(args.jobs) as pool:
        results = [each for share in pool.map(audit, shares) for each in share]
    kinds = Counter()
    for board, result in zip((b for share in shares for b in share), results, strict=True):
        for question, finding in result.findings:
            kinds[finding.kind] += 1
            if args.show:
                print(
                    finding.kind, board.fen(), question, finding.sentence, finding.reason, sep=" | "
                )
    seconds = sorted(each for result in results for each in result.seconds)
    sentences = sum(result.sentences for result in results)
    print(f"{len(boards)} positions, {len(seconds):,} answers, {sentences:,} statements")
    print(", ".join(f"{kinds[kind]} {kind}" for kind in ("untrue", "unknown", "disputed")))
    slow = sum(each >= 1 for each in seconds)
    print(
        f"seconds: median {statistics.median(seconds):.2f}, 99th percentile "
        f"{seconds[len(seconds) * 99 // 100]:.2f}, most {seconds[-1]:.2f}; {slow} took 1 or more"
    )


if __name__ == "__main__":
    main()
