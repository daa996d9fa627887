"""Count the true and false sentences of coach_vetting.tsv that the coach would show.

    CHESSEVAL_DATA=... python perf/coach_vetting.py [--show]

A row names a file of wild_pgn, a game in it and a ply, and has a model-labelled sentence.
"""

import asyncio
import os
import sys
from collections import Counter
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

from chesseval import Session
from chesseval.coach.facts.analyst import GameAnalyst
from chesseval.coach.facts.case import CaseFile
from chesseval.coach.facts.situation import Situation
from chesseval.coach.vetting import vet
from chesseval.toolkit import read_records


async def main(session):
    async def engine(request):
        return (await asyncio.to_thread(session.ask, "stockfish,depth=12", request)).reply

    games, analyst = Path(os.environ["CHESSEVAL_DATA"], "wild_pgn"), GameAnalyst(engine)
    written, shown = Counter(), Counter()
    for row in Path(__file__).with_suffix(".tsv").read_text("utf-8").splitlines():
        file, number, ply, label, sentence = row.split("\t")
        game = next(islice(read_records(games / file), int(number), None)).game()
        board = [game, *game.mainline()][int(ply)].board()
        is_shown = not (
            await vet(sentence, CaseFile("", Situation(board, board.turn), analyst))
        ).struck
        written[label] += 1
        shown[label] += is_shown
        if "--show" in sys.argv and is_shown != (label == "true"):
            print(label, board.fen(), sentence, sep=" | ")
    print(", ".join(f"{shown[label]}/{written[label]} {label} shown" for label in written))


with TemporaryDirectory() as folder, Session(folder) as session:
    asyncio.run(main(session))
