"""Calibrate the ladder: each rung plays the next two, and one fit rates them all.

    python perf/ladder_calibrate.py GAMES > src/chesseval/suites/games/ladder.json

Each pairing plays GAMES seeded games, colours alternating. The ratings are the most likely under
Elo's curve, with a draw as half a point and level 0 fixed at 1350. Their 95% intervals come from
drawing each pairing's games again, with replacement.
"""

import json
import random
import sys

import chess
import numpy as np

from chesseval.board.engine import Engine
from chesseval.board.levels import HASH_MB, RUNGS, Level
from chesseval.board.referee import game_outcome

ANCHOR, ANCHOR_RATING = RUNGS.index(Level(0)), 1350
ELO = 400 / np.log(10)
RESAMPLES = 2000
PAIRINGS = [(high, low) for high in range(len(RUNGS)) for low in (high - 2, high - 1) if low >= 0]


def winner(white, black, engine, rng):
    board = chess.Board()
    while not (ended := game_outcome(board)):
        board.push(RUNGS[white if board.turn else black].move(board, engine, rng))
    return {chess.WHITE: white, chess.BLACK: black, None: None}[ended.winner]


def play_round(number, engine):
    """Return a letter for each pairing: the higher rung won, drew or lost."""
    letters = ""
    for high, low in PAIRINGS:
        colours = (low, high) if number % 2 else (high, low)
        rng = random.Random(f"{high} {low} {number}")
        letters += {high: "W", None: "D", low: "L"}[winner(*colours, engine, rng)]
    print(f"round {number + 1}: {letters}", file=sys.stderr)
    return letters


def fit(counts):
    """Return the ratings, by Newton's method."""
    sides = np.zeros((len(PAIRINGS), len(RUNGS)))
    for row, pairing in zip(sides, PAIRINGS, strict=True):
        row[list(pairing)] = 1, -1
    sides = np.delete(sides, ANCHOR, axis=1)
    games, points, strength = counts.sum(axis=1), counts @ [1, 0.5, 0], np.zeros(len(RUNGS) - 1)
    for _ in range(25):
        chance = 1 / (1 + np.exp(-sides @ strength))
        curvature = sides.T * (games * chance * (1 - chance)) @ sides
        strength += np.linalg.solve(curvature, sides.T @ (points - games * chance))
    return ANCHOR_RATING + ELO * np.insert(strength, ANCHOR, 0)


def ladder(rounds, engine):
    counts = np.array([[*map(games.count, "WDL")] for games in zip(*rounds, strict=True)])
    rng, games = np.random.default_rng(0), len(rounds)
    resampled = [fit(rng.multinomial(games, counts / games)) for _ in range(RESAMPLES)]
    ratings = zip(fit(counts), *np.percentile(resampled, [2.5, 97.5], axis=0), strict=True)
    rungs = [dict(zip(("value", "low", "high"), map(round, row), strict=True)) for row in ratings]
    matches = [
        {"rungs": pairing, "wins_draws_losses": row}
        for pairing, row in zip(PAIRINGS, counts.tolist(), strict=True)
    ]
    text = json.dumps({"engine": engine, "rungs": rungs, "matches": matches})
    return text.replace("[{", "[\n  {").replace("}, {", "},\n  {").replace("}]", "}\n]")


if __name__ == "__main__":
    with Engine(hash_mb=HASH_MB) as stockfish:
        played = [play_round(number, stockfish) for number in range(int(sys.argv[1]))]
    print(ladder(played, stockfish.name))
