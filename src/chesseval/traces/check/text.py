"""Check one text against one position."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import chess
import msgspec

from chesseval.core.answers import MAX_ANSWER
from chesseval.core.messages import digest
from chesseval.core.suite import Recall
from chesseval.traces.check.cues import Sentences
from chesseval.traces.check.findings import TraceCheck, TraceFault
from chesseval.traces.check.lines import LineReplayer
from chesseval.traces.check.mentions import find_runs
from chesseval.traces.check.pieces import check_pieces, find_claims
from chesseval.traces.check.starts import Starts

_ANSWER_LINE = re.compile(r"final[ _]answer[*_` ]{0,4}[:：]\s*+.*+\s*+\Z", re.I)


def check_trace(text: str, fen: str, moves: Sequence[str] = (), quotes: str = "") -> TraceCheck:
    """Replay the lines that a text calculates, and check what it says of the board.

    A closing ``FINAL ANSWER:`` is the suite's to grade, and is not checked.

    :param moves: played from ``fen`` by the prompt, in UCI. A line may begin after any of them.
    :param quotes: words that the prompt offers, such as comments on other games. To repeat their
        moves and pieces is no fault.
    :raises ValueError: if the FEN or one of ``moves`` is not valid.
    """
    board = chess.Board(fen)
    after = board.copy()
    given = [after.push_uci(move) for move in moves]
    text, answer = _split_answer(text)
    runs = find_runs(text)
    quoted = {mention.move for run in find_runs(quotes) for mention in run}
    sentences, starts = Sentences(text), Starts(board, given)
    replay = LineReplayer(text, sentences, starts, quoted)
    lines, faults = replay.play(runs)
    # Reasoning may speak of the board as its answer leaves it.
    answered = filter(None, (starts.given[0].play(run[0].move) for run in find_runs(answer)))
    boards = [node.board for node in (*starts.given, *answered)]
    pieces, phantoms = check_pieces(text, sentences, runs, boards, find_claims(quotes))
    faults = list(_apart([*faults, *phantoms]))
    counts = replay.unplaced, replay.set_aside, pieces
    return TraceCheck(fen, tuple(lines), tuple(faults), *counts, given=starts.given[0].moves)


def recalled_check(
    recall: Recall, text: str, fen: str, moves: Sequence[str], quotes: str
) -> TraceCheck:
    """Return what :func:`check_trace` would, from the store if these very checks made it."""
    read = text, fen, moves, quotes
    found = recall(("trace check", _version(), *read), lambda: check_trace(*read))
    return msgspec.convert(found, TraceCheck)


@cache
def _version() -> str:
    """Taken from the rules' source, for a number that must be raised by hand would be forgotten."""
    rules = [path.read_text("utf-8") for path in sorted(Path(__file__).parent.glob("*.py"))]
    return digest(version("chesseval"), chess.__version__, rules)


def _split_answer(text: str) -> tuple[str, str]:
    line = _ANSWER_LINE.search(text, max(len(text) - MAX_ANSWER, 0))
    return (text[: line.start()], line[0]) if line else (text, "")


def _apart(faults: list[TraceFault]) -> Iterator[TraceFault]:
    end = 0
    for fault in sorted(faults, key=lambda fault: fault.start):
        if fault.start >= end:
            end = fault.end
            yield fault
