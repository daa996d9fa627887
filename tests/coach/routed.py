"""Model-labelled questions that were written after the router, and played no part in it."""

from pathlib import Path

import chess

from chesseval import Hint, Request
from chesseval.coach.routing.intents import Intent
from chesseval.coach.routing.question import _read, _turns


def routed(*, by_meaning):
    """Return each question, with its label and the router's choice."""
    rows = []
    for line in Path(__file__).with_name("routing.tsv").read_text("utf-8").splitlines():
        label, question = line.split("\t")
        request = Request.of(question, hint=Hint(fen=chess.STARTING_FEN))
        # Read alone, for a "Why?" would take the kind of the question that it follows.
        rows.append(
            (question, Intent(label), _read(request, _turns(request), 0, by_meaning).intent)
        )
    return rows
