"""Check one text against one position."""

from collections.abc import Sequence

import chess

from chesseval.analysis.traces.findings import Fault, TraceCheck
from chesseval.analysis.traces.lines import Replay
from chesseval.analysis.traces.mentions import find_runs
from chesseval.analysis.traces.pieces import check_pieces, find_claims


def check_trace(text: str, fen: str, moves: Sequence[str] = (), quotes: str = "") -> TraceCheck:
    """Replay the lines that a text calculates, and check what it says of the board.

    :param moves: played from ``fen`` by the prompt, in UCI. A line may begin after any of them.
    :param quotes: words that the prompt offers, such as comments on other games. To repeat their
        moves and pieces is no fault.
    :raises ValueError: if the FEN or one of ``moves`` is not valid.
    """
    board = chess.Board(fen)
    after = board.copy()
    given = [after.push_uci(move) for move in moves]
    runs = find_runs(text)
    quoted = {mention.move for run in find_runs(quotes) for mention in run}
    replay = Replay(text, board, given, quoted)
    lines, faults = replay.play(runs)
    boards = [node.board for node in replay.starts.given]
    pieces, phantoms = check_pieces(text, runs, boards, find_claims(quotes))
    ordered: list[Fault] = []
    for fault in sorted([*faults, *phantoms], key=lambda fault: fault.start):
        if not ordered or fault.start >= ordered[-1].end:
            ordered.append(fault)
    return TraceCheck(fen, tuple(lines), tuple(ordered), replay.unplaced, replay.set_aside, pieces)
