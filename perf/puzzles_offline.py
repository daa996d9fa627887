"""Make the puzzles that ship: mates in two and three from Stockfish's games against itself.

    python perf/puzzles_offline.py > src/chesseval/suites/puzzles/mates.jsonl

Each mate is proved by trying every line. As at Lichess, every move of the solver but the mate
is the only one that mates in time, and the defence holds out longest. A game gives one puzzle.
"""

import itertools
import json
import random

from chesseval.board.engine import Engine
from chesseval.board.mates import only_mating_line
from chesseval.core.messages import digest
from chesseval.suites.fresh.generate.analyst import Analyst
from chesseval.suites.fresh.generate.tactics import MIN_CHOICE

WANTED = {3: 50, 2: 100}
"""By the length of the mate."""


def puzzle_in(game, length, analyst):
    for node in game.mainline():
        board = node.board()
        lines = analyst.glance(board.fen()) if board.ply() > 4 and not board.is_game_over() else []
        is_likely = lines and lines[0].score.relative.mate() == length
        is_choice = is_likely and board.legal_moves.count() >= MIN_CHOICE
        if is_choice and (line := only_mating_line(board, length)):
            return {
                "PuzzleId": f"mate{length}-{digest(board.epd())[:6]}",
                "FEN": node.parent.board().fen(),
                "Moves": " ".join(map(str, [node.move, *line])),
                "Themes": f"mateIn{length}",
                "Game": game.board().variation_san(board.move_stack),
            }
    return None


if __name__ == "__main__":
    left = dict(WANTED)
    with Engine() as engine:
        analyst = Analyst(engine, nodes=0)
        for number in itertools.count():
            if not any(left.values()):
                break
            game = analyst.self_play(random.Random(f"puzzle {number}"))
            for length in filter(left.get, left):
                if puzzle := puzzle_in(game, length, analyst):
                    print(json.dumps(puzzle), flush=True)
                    left[length] -= 1
                    break
