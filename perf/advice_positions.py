"""Make the ``advice`` suite's positions, by seeded self-play. One Stockfish gives one result.

python perf/advice_positions.py src/chesseval/coach/advice/positions.jsonl
"""

import random
import sys
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import chess
import msgspec

from chesseval.coach.advice.grading import CLOSE, Evaluations
from chesseval.coach.advice.items import PHASES, phase_of
from chesseval.toolkit import Engine, atomic_write, game_outcome

EACH_PHASE = 100
UNDECIDED = 200
"""Centipawns, either way."""
MAX_PLIES = 160
WAIT = {"opening": (6, 20), "middlegame": (2, 24), "endgame": (20, 44)}
"""Plies into the phase, before a position may be taken."""


def thinned(rng: random.Random) -> chess.Board:
    """Return the starting position with equal, endgame material: few full games stay level."""
    board = chess.Board()
    board.castling_rights = chess.BB_EMPTY
    kept, pawns = {"e", *rng.sample("abcdfgh", rng.randint(1, 3))}, rng.randint(4, 6)
    for home, front in ("12", "87"):
        gone = [file + home for file in "abcdefgh" if file not in kept]
        gone += [file + front for file in rng.sample("abcdefgh", 8 - pawns)]
        for square in gone:
            board.remove_piece_at(chess.parse_square(square))
    return board


def self_play(engine: Engine, board: chess.Board, rng: random.Random) -> Iterator[chess.Board]:
    """Each side picks among the good moves of a shallow search, and keeps the game level."""
    while not game_outcome(board) and board.ply() < MAX_PLIES:
        yield board
        lines = engine.analyse(board, depth=4, lines=6 if board.ply() < 6 else 3)
        if abs(best := lines[0].centipawns) > 2 * UNDECIDED:
            return
        margin = 60 if best > 0 or board.ply() < 6 else 10
        board.push(rng.choice([line.move for line in lines if line.centipawns >= best - margin]))


def is_a_question(evaluations: Evaluations, slack: float = 1) -> bool:
    """The game is open, and most moves would harm it: in a dead draw, any advice is right."""
    moves = evaluations.moves
    close = sum(evaluations.loss(move) <= CLOSE for move in moves)
    is_open = abs(moves[evaluations.best]) <= slack * UNDECIDED
    return is_open and len(moves) >= 8 and close <= slack * len(moves) / 2


def candidate(engine: Engine, phase: str, side: chess.Color, seed: str) -> chess.Board | None:
    """Return one position of a game, without its history, as a model will see it."""
    rng = random.Random(seed)
    wait = rng.randint(*WAIT[phase])
    start = thinned(rng) if phase == "endgame" else chess.Board()
    for game in self_play(engine, start, rng):
        if PHASES.index(phase_of(game)) > PHASES.index(phase):
            break
        wait -= phase_of(game) == phase
        if wait < 0 and phase_of(game) == phase and game.turn == side:
            board = chess.Board(game.fen())
            # A strict glance first, so that few of the full searches are wasted.
            if is_a_question(Evaluations.of(board, engine, depth=3), slack=0.7):
                return board
    return None


def positions(player: Engine, analyst: Engine, phase: str) -> Iterator[dict[str, object]]:
    """Each comes from a game of its own, and the sides take turns."""
    seen: set[str] = set()
    for game in count():
        board = candidate(player, phase, len(seen) % 2 == 0, f"{phase} {game}")
        if board is None or board.epd() in seen:
            continue
        if is_a_question(evaluations := Evaluations.of(board, analyst)):
            seen.add(board.epd())
            yield {"id": f"{phase}-{len(seen):03}", "fen": board.fen(), "evaluations": evaluations}
        if len(seen) == EACH_PHASE:
            return


def main(path: Path) -> None:
    with Engine(hash_mb=1) as player, Engine() as analyst, atomic_write(path) as file:
        for phase in PHASES:
            for position in positions(player, analyst, phase):
                file.write(msgspec.json.encode(position) + b"\n")
                print(position["id"], position["fen"], flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
