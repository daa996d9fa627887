"""How often the game index offers the move that was played, in games that it has not seen.

    python perf/coach_index_hits.py PGN_FOLDER WORK_FOLDER [--subset 150] [--positions 500]

PGN_FOLDER has games of the five PLAYERS. A tenth of the games is held out, by a hash of the moves,
so that copies of a game stay together. Every row is asked the same positions. The indexes are kept
in WORK_FOLDER for the next time: delete it when the games or the way of building change.
"""

import argparse
import random
import zlib
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

import chess

from chesseval.coach.advice.items import PHASES, phase_of
from chesseval.coach.index import GameIndex, boards
from chesseval.coach.index.build import build
from chesseval.coach.index.players import same_player
from chesseval.coach.index.sources import SIDES, pgn_files
from chesseval.coach.index.table import FILE, MoveTable
from chesseval.toolkit import out_of, read_records

PLAYERS = ["Carlsen,M", "Caruana,F", "Erigaisi,Arjun", "Gukesh,D", "Nakamura,Hi"]


class Question(NamedTuple):
    game: int
    player: str
    board: chess.Board
    played: chess.Move


def split(folder):
    """Return the distinct games that may be indexed, and those that are held out."""
    records = (record for file in pgn_files([folder]) for record in read_records(file))
    games = {(*map(r.tags.get, SIDES), " ".join(r.movetext.split())): r for r in records}
    kept, held_out = [], []
    for (*_, moves), record in games.items():
        (held_out if zlib.crc32(moves.encode()) % 10 == 0 else kept).append(record)
    return kept, held_out


def questions(records, size):
    """Return so many of the five players' own moves from each phase."""
    by_phase = defaultdict(list)
    for number, record in enumerate(records):
        game = record.game()
        board, names = game.board(), [record.tags[side] for side in SIDES]
        wanted = [any(same_player(name, player) for player in PLAYERS) for name in names]
        for move in game.mainline_moves():
            if wanted[board.turn]:
                asked = Question(number, names[board.turn], board.copy(stack=False), move)
                by_phase[phase_of(board)].append(asked)
            board.push(move)
    return {name: random.Random(42).sample(by_phase[name], size) for name in PHASES}


def index_of(records, folder, method="bitboards"):
    if not (folder / FILE).exists():
        folder.mkdir(parents=True, exist_ok=True)
        with (pgn := folder.with_suffix(".pgn")).open("w", encoding="utf-8") as file:
            for record in records:
                file.writelines(f'[{tag} "{value}"]\n' for tag, value in record.tags.items())
                file.write(f"\n{record.movetext} {record.tags['Result']}\n\n")
        build([pgn], folder, PLAYERS, method)
    return folder


def querying(folder, own=False):
    index = GameIndex(folder)
    return lambda asked: [p.move for p in index.query(asked.board, asked.player if own else None)]


def commonest(folder):
    """The legal moves by how often the index has them, whatever the position."""
    times = Counter(MoveTable.load(folder).move.tolist())
    return lambda asked: sorted(
        asked.board.legal_moves, key=lambda move: -times[boards.move_code(asked.board, move)]
    )


def at_random():
    rng = random.Random(42)
    return lambda asked: sorted(asked.board.legal_moves, key=lambda move: rng.random())


def report(title, methods, asked):
    print(f"\n{title}\n\n| phase | method | top 1 | top 5 | any move |\n|---|---|---|---|---|")
    for name in PHASES:
        for method, offer in methods.items():
            offers = [(question, offer(question)) for question in asked[name]]
            tops = [out_of((q.game, q.played in moves[:k]) for q, moves in offers) for k in (1, 5)]
            offered = sum(bool(moves) for _, moves in offers)
            print(f"| {name} | {method} | {' | '.join(tops)} | {offered}/{len(offers)} |")


def size(folder):
    table = MoveTable.load(folder)
    return f"{len(table.move):,} moves of {len(table.contents.games):,} games"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pgn", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--subset", type=int, default=150, help="games that both methods index")
    parser.add_argument("--positions", type=int, default=500, help="asked in each phase")
    args = parser.parse_args()
    kept, held_out = split(args.pgn)
    asked = questions(held_out, args.positions)
    print(f"{len(held_out):,} games are held out.")

    subset = random.Random(42).sample(kept, args.subset)
    small = index_of(subset, args.work / f"bitboards-{args.subset}")
    embedded = index_of(subset, args.work / f"minilm-{args.subset}", "minilm")
    methods = {"bitboards": querying(small), "minilm": querying(embedded)}
    methods |= {"commonest legal move": commonest(small), "random legal move": at_random()}
    report(f"The subset: {size(small)}", methods, asked)

    full = index_of(kept, args.work / "bitboards")
    methods = {"bitboards": querying(full), "bitboards, own games": querying(full, own=True)}
    report(f"All that is not held out: {size(full)}", methods, asked)


if __name__ == "__main__":
    main()
